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
  std::size_t done = 0;
  for (; bytes - done >= 64; done += 64) set_marks(Piece<64>{offset + done}, mark);
  for (; bytes - done >= 16; done += 16) set_marks(Piece<16>{offset + done}, mark);
  for (; bytes - done >= 4; done += 4) set_marks(Piece<4>{offset + done}, mark);
  for (; done < bytes; ++done) set_marks(Piece<1>{offset + done}, mark);
}

void Region::unset_all() {
  std::fill_n(marks.data(), size, kNeverWritten);
  unsound_bytes = size;
  ++spoilings;
}

}  // namespace gpulab::sim
