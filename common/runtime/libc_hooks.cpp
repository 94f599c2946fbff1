// Stands in front of a few C library functions. Each is weak, so a program may define its own.
//
// The heap's tell the device how large a host buffer is, and catch `free` of a device pointer.
// Those of input and output open managed memory first, since a system call that meets a closed page
// fails where an instruction would fault.
#undef _FORTIFY_SOURCE  // it would define some of these inline

#include <dlfcn.h>
#include <malloc.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "common/runtime/connection.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t size) noexcept;
void* __libc_calloc(std::size_t count, std::size_t size) noexcept;
void* __libc_realloc(void* block, std::size_t size) noexcept;
void __libc_free(void* block) noexcept;
}

namespace gpulab::runtime {
namespace {

// Recent heap blocks, by a hash of their address. An entry is one word, so that threads need no
// lock: the address, and below it how much more than was asked for the block holds.
constexpr int kSlackBits = 16;
constexpr int kSlotBits = 14;
std::array<std::atomic<Word>, std::size_t{1} << kSlotBits> blocks;

std::atomic<Word>& slot_of(Word address) {
  return blocks[address * 0x9e3779b97f4a7c15 >> (64 - kSlotBits)];
}

struct Allocator {
  decltype(&::malloc) malloc = __libc_malloc;
  decltype(&::calloc) calloc = __libc_calloc;
  decltype(&::realloc) realloc = __libc_realloc;
  decltype(&::free) free = __libc_free;
};

// The one that we stand in front of, which may not be the C library's. It is looked up whole at the
// first allocation, before there are threads, as dlsym must not be entered from its own `free`.
const Allocator& next_allocator() {
  static constinit Allocator next;
  static constinit std::atomic<bool> is_sought = false;  // dlsym may allocate
  if (!is_sought.load(std::memory_order_relaxed)) {
    is_sought = true;
#define NEXT(function) reinterpret_cast<decltype(next.function)>(dlsym(RTLD_NEXT, #function))
    next = {NEXT(malloc), NEXT(calloc), NEXT(realloc), NEXT(free)};
#undef NEXT
  }
  return next;
}

void* remember(void* block, std::size_t size) {
  if (block == nullptr || !uses_cuda()) return block;
  const Word slack = malloc_usable_size(block) - size;
  if (slack >> kSlackBits == 0) {
    slot_of(word(block)).store(word(block) << kSlackBits | slack, std::memory_order_relaxed);
  }
  return block;
}

void forget(void* block) {
  if (!uses_cuda()) return;
  if (is_device_address(word(block))) call("gpulabFree", {word(block)});
  std::atomic<Word>& slot = slot_of(word(block));
  if (slot.load(std::memory_order_relaxed) >> kSlackBits == word(block)) {
    slot.store(0, std::memory_order_relaxed);
  }
}

void announce(const void* buffer, std::size_t size, wire::Touch touch) {
  if (is_device_address(word(buffer)) && size > 0 && uses_cuda()) {
    call("gpulabAccess", {word(buffer), size, static_cast<Word>(touch)});
  }
}

}  // namespace

std::size_t heap_block_size(Word address) {
  const Word entry = slot_of(address).load(std::memory_order_relaxed);
  if (entry == 0 || entry >> kSlackBits != address) return 0;
  return malloc_usable_size(pointer(address)) - (entry & ((Word{1} << kSlackBits) - 1));
}

#define PASS_ON(function, ...)                                                                 \
  static const auto next = reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function)); \
  return next(__VA_ARGS__)

extern "C" {

[[gnu::weak]] void* malloc(std::size_t size) noexcept {
  return remember(next_allocator().malloc(size), size);
}

[[gnu::weak]] void* calloc(std::size_t count, std::size_t size) noexcept {
  return remember(next_allocator().calloc(count, size), count * size);
}

[[gnu::weak]] void* realloc(void* block, std::size_t size) noexcept {
  forget(block);
  return remember(next_allocator().realloc(block, size), size);
}

[[gnu::weak]] void free(void* block) noexcept {
  forget(block);
  next_allocator().free(block);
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

}  // extern "C"
}  // namespace gpulab::runtime
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
