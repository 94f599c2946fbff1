// File descriptors that close themselves. All are close-on-exec; errors throw Failure.
#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace gpulab {

inline constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close();

 private:
  int number_ = -1;
};

// `flags` as for open(2).
Descriptor open_file(const std::filesystem::path& path, int flags);

// A file that lives in memory, so a full disk cannot affect it.
Descriptor memory_file();

// The reading end, then the writing end.
std::pair<Descriptor, Descriptor> make_pipe();

// Two connected stream sockets.
std::pair<Descriptor, Descriptor> make_socket_pair();

// Reads from the current position to the end, or `limit` bytes if that comes first.
std::string read_all(int descriptor, std::size_t limit = kNoLimit);

// A seekable file from its start. Leaves its position alone, so a writer may still be at work.
std::string read_from_start(int descriptor, std::size_t limit = kNoLimit);

// `name` is for the error message.
void write_all(int descriptor, std::string_view bytes, std::string_view name = "a pipe");

}  // namespace gpulab
