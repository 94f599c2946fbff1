// Content hashes (BLAKE2b), secrets, and seeds derived from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace gpulab {

// Hashes a sequence of parts. ("ab", "c") and ("a", "bc") differ.
class Hasher {
 public:
  Hasher();
  ~Hasher();

  Hasher& add(std::string_view part);

  // The names and contents of the files under `folder`.
  Hasher& add_folder(const std::filesystem::path& folder);

  // 32 hexadecimal digits for the parts so far.
  std::string hex() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string hash_hex(std::string_view bytes);

// Twice `bytes` hexadecimal digits from the system's secure generator.
std::string random_hex(std::size_t bytes);

// The same on every machine. Any number of results says nothing about `secret`.
std::uint64_t derive_seed(std::string_view secret, std::string_view purpose);

}  // namespace gpulab
