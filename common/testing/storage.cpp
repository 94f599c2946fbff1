#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "common/testing/suite.h"

namespace gpulab::suite {

std::shared_ptr<Storage> make_storage(std::string name, Role role, std::span<std::byte> bytes,
                                      std::shared_ptr<void> owner, std::size_t element_bytes,
                                      Number number) {
  return std::make_shared<Storage>(std::move(name), role, bytes, std::move(owner), element_bytes,
                                   number);
}

// Of zeros. Fresh pages take no memory until they are touched, and huge ones spare a large array
// most of its faults. They come from the heap, which keeps them between a GPU's rounds of timing.
std::shared_ptr<Storage> make_blank_storage(std::string name, Role role, std::size_t count,
                                            std::size_t element_bytes, Number number) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t size = count * element_bytes;
  const std::shared_ptr<void> owner(std::calloc(size + 1, 1), std::free);
  if (!owner) throw std::bad_alloc();
  const std::span bytes(static_cast<std::byte*>(owner.get()), size);
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(bytes.data()) % kHugePage;
  if (size >= lead + kHugePage) madvise(&bytes[lead], size - lead, MADV_HUGEPAGE);
  return make_storage(std::move(name), role, bytes, owner, element_bytes, number);
}

}  // namespace gpulab::suite
