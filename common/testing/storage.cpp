#include "common/testing/suite.h"

namespace gpulab::suite {

std::shared_ptr<Storage> make_storage(std::string name, Role role, std::span<std::byte> bytes,
                                      std::shared_ptr<void> owner, std::size_t element_bytes,
                                      Number number) {
  return std::make_shared<Storage>(std::move(name), role, bytes, std::move(owner), element_bytes,
                                   number);
}

// Pages that nothing touches take no memory.
std::shared_ptr<Storage> make_unset_storage(std::string name, Role role, std::size_t count,
                                            std::size_t element_bytes, Number number) {
  const std::size_t size = count * element_bytes;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const std::shared_ptr<std::byte[]> owner = std::make_unique_for_overwrite<std::byte[]>(size);
  return make_storage(std::move(name), role, {owner.get(), size}, owner, element_bytes, number);
}

}  // namespace gpulab::suite
