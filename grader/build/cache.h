// Compiler output, kept by a hash of all that went into it.
//
// Only gpulab writes here: confined code cannot see the folder. Any number of processes may share
// it. A cache that is full, damaged or read-only costs time and nothing else.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpulab::build {

struct Artifact {
  std::string bytes;
  std::string log;
  std::string fatbin_hash;  // of the device code that nvcc made, for an answer
};

// Files that the compiler read beyond those in the key, such as headers.
struct Inputs {
  std::vector<std::filesystem::path> files;  // may name absent files, whose coming would matter
  std::chrono::system_clock::time_point read_from = std::chrono::system_clock::now();
};

class Cache {
 public:
  static constexpr std::uint64_t kDefaultCapacity = 512 << 20;

  Cache();  // the user's own
  Cache(std::filesystem::path folder, std::uint64_t capacity);

  // Nothing if one of the entry's inputs has changed. `key` comes from Hasher::hex.
  std::optional<Artifact> load(const std::string& key) const;

  // Makes room by dropping the entries that were used longest ago.
  void store(const std::string& key, const Artifact& artifact, const Inputs& inputs = {}) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
  std::uint64_t capacity_;
};

// The prerequisites in a rule that a compiler wrote for make.
std::vector<std::filesystem::path> parse_dependencies(std::string_view rule);

}  // namespace gpulab::build
