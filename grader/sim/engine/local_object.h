// A local array, or the parameters of a frame, for all the lanes of a warp.
//
// As on the chip, the lanes' copies are interleaved by word: row n holds word n of each. So when
// all the lanes use the same index, an access moves one row.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/engine/program.h"
#include "sim/memory/region.h"

namespace gpulab::sim {

class LocalObject {
 public:
  struct alignas(64) Row {
    std::array<std::uint32_t, kWarpSize> words;
    std::array<std::uint32_t, kWarpSize> shadows;  // one for each byte
  };

  LocalObject(std::uint32_t base, Extent extent);

  Address address() const { return address_; }
  Address chip_address() const { return view_.chip_address; }
  std::size_t size() const { return size_; }

  Row* rows() {
    if (checked_out_.size != 0) check_in();
    return rows_.data();
  }
  void unset(LaneMask lanes);
  void copy(std::size_t offset, LocalObject& from, std::size_t from_offset, std::size_t bytes,
            LaneMask lanes);

  // One lane's copy as an ordinary region, for the careful way. Only `reach` bytes from `address`
  // are filled in, and they go back when the object is next used.
  Region& check_out(unsigned lane, Address address, std::size_t reach);

 private:
  void check_in();

  Address address_;
  std::size_t size_;
  ZeroedArray<Row> rows_;
  Extent checked_out_;  // in whole words
  unsigned checked_out_lane_ = 0;
  Region view_;
};

}  // namespace gpulab::sim
