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
  for (; bytes - done >= 64; done += 64) mark_sound(Piece<64>{offset + done});
  for (; bytes - done >= 4; done += 4) mark_sound(Piece<4>{offset + done});
  for (; done < bytes; ++done) mark_sound(Piece<1>{offset + done});
  if (mark == kSound) return;
  std::fill_n(&marks[offset], bytes, mark);
  unsound_bytes += bytes;
  ++spoilings;
}

void Region::unset_all() {
  std::fill_n(marks.data(), size, kNeverWritten);
  unsound_bytes = size;
  ++spoilings;
}

}  // namespace gpulab::sim
