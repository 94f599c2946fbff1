#include "sim/memory/zeroed_array.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace gpulab::sim {
namespace {

constexpr std::size_t kSmallestMapping = std::size_t{256} << 10;
constexpr std::align_val_t kCacheLine{64};

}  // namespace

void* allocate_zeroed_bytes(std::size_t bytes) {
  if (bytes < kSmallestMapping) return std::memset(operator new(bytes, kCacheLine), 0, bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);  // column walks would otherwise miss the TLB every step
  return memory;
}

void ZeroedBytesDeleter::operator()(void* memory) const {
  if (bytes < kSmallestMapping) {
    operator delete(memory, kCacheLine);
  } else {
    munmap(memory, bytes);
  }
}

}  // namespace gpulab::sim
