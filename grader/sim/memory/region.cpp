#include "sim/memory/region.h"

#include <algorithm>
#include <bit>

namespace gpulab::sim {

Region::Region(Space space, Address address, std::size_t size, std::byte* backing)
    : Region(space, address, size, backing, nullptr, size) {
  shadow_storage_ = ZeroedArray<Shadow>(size);
  shadows = shadow_storage_.data();
  if (backing == nullptr) {
    storage_ = ZeroedArray<std::byte>(size);
    data = storage_.data();
  }
}

Region::Region(Space space, Address address, std::size_t size, std::byte* bytes, Shadow* shadows,
               std::size_t undefined_bytes)
    : address(address),
      size(size),
      data(bytes),
      undefined_bytes(undefined_bytes),
      shadows(shadows),
      space(space),
      chip_address(address) {
  forget_accesses();
}

void Region::drop_shadows() {
  if (undefined_bytes != 0) return;
  shadow_storage_ = {};
  shadows = nullptr;
}

void Region::forget_accesses() {
  history = {.words = size / kWordBytes + 1,
             .part_shift = size == 0 ? 0U : std::bit_width((size - 1) / 64)};
  prepared_at = 0;
}

Shadow Region::shadow_of(std::size_t offset, std::size_t bytes) const {
  if (undefined_bytes == 0) return kDefined;
  return *std::max_element(&shadows[offset], &shadows[offset + bytes]);
}

void Region::set_shadows(std::size_t offset, std::size_t bytes, Shadow shadow) {
  if (shadow == kDefined && undefined_bytes == 0) return;
  if (shadows == nullptr) {
    shadow_storage_ = ZeroedArray<Shadow>(size);
    shadows = shadow_storage_.data();
    std::fill_n(shadows, size, kDefined);
  }
  std::size_t done = 0;
  for (; bytes - done >= 64; done += 64) set_shadows(Piece<64>{offset + done}, shadow);
  for (; bytes - done >= 16; done += 16) set_shadows(Piece<16>{offset + done}, shadow);
  for (; bytes - done >= 4; done += 4) set_shadows(Piece<4>{offset + done}, shadow);
  for (; done < bytes; ++done) set_shadows(Piece<1>{offset + done}, shadow);
}

std::size_t Region::count_undefined(std::size_t offset, std::size_t bytes) const {
  return bytes - std::count(shadows + offset, shadows + offset + bytes, kDefined);
}

void Region::unset_all() {
  std::fill_n(shadows, size, kNeverWritten);
  undefined_bytes = size;
  ++version;
}

}  // namespace gpulab::sim
