// Stands in front of the C library's input and output, to open managed memory first: a system call
// that meets a closed page fails where an instruction would fault. Registered memory is never
// closed, so here alone is a missing wait for it seen. Each function is weak, so a program may
// define its own.
#undef _FORTIFY_SOURCE  // it would define some of these inline

#include <dlfcn.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "common/runtime/connection.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
namespace gpulab::runtime {
namespace {

// All that was ever registered lies between these.
std::atomic<Word> registered_begin = ~Word{0};
std::atomic<Word> registered_end = 0;

void note_registered(Word begin, Word end) {
  Word old = registered_begin;
  while (begin < old && !registered_begin.compare_exchange_weak(old, begin)) continue;
  old = registered_end;
  while (end > old && !registered_end.compare_exchange_weak(old, end)) continue;
}

void announce(const void* buffer, std::size_t size, wire::Touch touch) {
  const Word first = word(buffer);
  const bool may_be_registered = first < registered_end && first + size > registered_begin;
  if (size > 0 && (is_device_address(first) ? uses_cuda() : may_be_registered && can_make_call())) {
    call("gpulabAccess", {first, size, static_cast<Word>(touch)});
  }
}

}  // namespace

#define PASS_ON(function, ...)                                                                 \
  static const auto next = reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function)); \
  return next(__VA_ARGS__)

extern "C" {

// NOLINTNEXTLINE(readability-identifier-naming)
[[gnu::weak]] int cudaHostRegister(Word first, Word size, Word flags) {
  const int error = call("cudaHostRegister", {first, size, flags});
  if (error == 0) note_registered(first, first + size);
  return error;
}

[[gnu::weak]] ssize_t read(int file, void* to, std::size_t size) {
  announce(to, size, wire::Touch::write);
  PASS_ON(read, file, to, size);
}

[[gnu::weak]] ssize_t pread(int file, void* to, std::size_t size, off_t offset) {
  announce(to, size, wire::Touch::write);
  PASS_ON(pread, file, to, size, offset);
}

[[gnu::weak]] ssize_t write(int file, const void* from, std::size_t size) {
  announce(from, size, wire::Touch::read);
  PASS_ON(write, file, from, size);
}

[[gnu::weak]] ssize_t pwrite(int file, const void* from, std::size_t size, off_t offset) {
  announce(from, size, wire::Touch::read);
  PASS_ON(pwrite, file, from, size, offset);
}

[[gnu::weak]] ssize_t writev(int file, const iovec* parts, int count) {
  for (int i = 0; i < count; ++i) announce(parts[i].iov_base, parts[i].iov_len, wire::Touch::read);
  PASS_ON(writev, file, parts, count);
}

[[gnu::weak]] std::size_t fread(void* to, std::size_t size, std::size_t count, std::FILE* file) {
  announce(to, size * count, wire::Touch::write);
  PASS_ON(fread, to, size, count, file);
}

[[gnu::weak]] std::size_t fwrite(const void* from, std::size_t size, std::size_t count,
                                 std::FILE* file) {
  announce(from, size * count, wire::Touch::read);
  PASS_ON(fwrite, from, size, count, file);
}

// The device then knows that this thread's time is no earlier than the other's.
[[gnu::weak]] int pthread_join(pthread_t thread, void** result) {
  const int error = [&] { PASS_ON(pthread_join, thread, result); }();
  if (has_several_callers() && can_make_call()) call("gpulabJoined", {});
  return error;
}

}  // extern "C"
}  // namespace gpulab::runtime
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
