#include "sim/checks/region.h"

#include <algorithm>
#include <bit>

namespace gpulab::sim {

Region::Region(ptx::Space space, Address address, std::size_t size, std::byte* backing)
    : address(address),
      size(size),
      data(backing),
      unsound_bytes(size),
      marks(size),
      space(space),
      chip_address(address) {
  if (backing == nullptr) {
    storage_ = ZeroedArray<std::byte>(size);
    data = storage_.data();
  }
  history.part_shift = size == 0 ? 0 : std::bit_width((size - 1) / 64);
}

Mark Region::mark_of(std::size_t offset, std::size_t bytes) const {
  if (unsound_bytes == 0) return kSound;
  return *std::max_element(&marks[offset], &marks[offset + bytes]);
}

void Region::set_marks(std::size_t offset, std::size_t bytes, Mark mark) {
  if (mark == kSound && unsound_bytes == 0) return;
  if (!marks) {
    marks = ZeroedArray<Mark>(size);
    std::fill_n(marks.data(), size, kSound);
  }
  Mark* const first = marks.data() + offset;
  unsound_bytes -= bytes - std::count(first, first + bytes, kSound);
  if (mark != kSound) unsound_bytes += bytes;
  std::fill_n(first, bytes, mark);
}

}  // namespace gpulab::sim
