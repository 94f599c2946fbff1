#include <sys/mman.h>

#include <new>

#include "common/testing/suite.h"

namespace gpulab::suite {

std::shared_ptr<Storage> make_storage(std::string name, Role role, std::span<std::byte> bytes,
                                      std::shared_ptr<void> owner, std::size_t element_bytes,
                                      Number number) {
  return std::make_shared<Storage>(std::move(name), role, bytes, std::move(owner), element_bytes,
                                   number);
}

// Of zeros. Pages that nothing touches take no memory, and huge ones spare a large array most of
// its faults.
std::shared_ptr<Storage> make_blank_storage(std::string name, Role role, std::size_t count,
                                            std::size_t element_bytes, Number number) {
  const std::size_t size = count * element_bytes;
  const std::size_t mapped = size + 1;  // no mapping is empty
  void* const pages =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, mapped, MADV_HUGEPAGE);
  const std::shared_ptr<void> owner(pages, [mapped](void* first) { munmap(first, mapped); });
  return make_storage(std::move(name), role, {static_cast<std::byte*>(pages), size}, owner,
                      element_bytes, number);
}

}  // namespace gpulab::suite
