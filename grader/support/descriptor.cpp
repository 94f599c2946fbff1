#include "support/descriptor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/errors.h"

namespace gpulab {
namespace {

// Calls `read_some(buffer, size, offset)` until it reports the end or `limit` bytes have come.
template <typename ReadSome>
std::string read_until_end(std::size_t limit, ReadSome read_some) {
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  while (bytes.size() < limit) {
    const std::size_t wanted = std::min(buffer.size(), limit - bytes.size());
    const ssize_t count = read_some(buffer.data(), wanted, static_cast<off_t>(bytes.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw system_failure("cannot read");
    if (count > 0) bytes.append(buffer.data(), count);
  }
  return bytes;
}

}  // namespace

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

Descriptor open_file(const std::filesystem::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file) throw system_failure("cannot open " + path.string());
  return file;
}

Descriptor memory_file() {
  Descriptor file(memfd_create("gpulab", MFD_CLOEXEC));
  if (!file) throw system_failure("cannot make a file in memory");
  return file;
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_failure("cannot make a pair of sockets");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string read_all(int descriptor, std::size_t limit) {
  return read_until_end(
      limit, [&](char* buffer, std::size_t size, off_t) { return read(descriptor, buffer, size); });
}

std::string read_from_start(int descriptor, std::size_t limit) {
  return read_until_end(limit, [&](char* buffer, std::size_t size, off_t offset) {
    return pread(descriptor, buffer, size, offset);
  });
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw system_failure("cannot write to " + std::string(name));
    if (count > 0) bytes.remove_prefix(count);
  }
}

}  // namespace gpulab
