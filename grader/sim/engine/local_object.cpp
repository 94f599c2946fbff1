#include "sim/engine/local_object.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "sim/engine/vector_unit.h"

namespace gpulab::sim {
namespace {

std::size_t words_in(std::size_t bytes) { return (bytes + kWordBytes - 1) / kWordBytes; }

}  // namespace

LocalObject::LocalObject(std::uint32_t base, Extent extent)
    : address_(kLocalWindow + base + extent.offset),
      size_(extent.size),
      rows_(words_in(extent.size)),
      view_(Space::local, address_, words_in(extent.size) * kWordBytes) {
  view_.size = extent.size;
  view_.chip_address = extent.offset;
}

void LocalObject::unset(LaneMask lanes) {
  static constexpr std::array<std::uint32_t, kWarpSize> kUnset{};
  static_assert(kNeverWritten == 0);
  for (Row& row : std::span(rows(), words_in(size()))) {
    if (lanes == kAllLanes) {
      row.shadows = kUnset;
    } else {
      blend_lanes(row.shadows.data(), kUnset.data(), lanes);
    }
  }
}

void LocalObject::copy(std::size_t offset, LocalObject& from, std::size_t from_offset,
                       std::size_t bytes, LaneMask lanes) {
  if ((offset | from_offset | bytes) % kWordBytes == 0) {
    Row* target = rows() + offset / kWordBytes;
    for (const Row& row : std::span(from.rows() + from_offset / kWordBytes, bytes / kWordBytes)) {
      blend_lanes(target->words.data(), row.words.data(), lanes);
      blend_lanes(target++->shadows.data(), row.shadows.data(), lanes);
    }
    return;
  }
  for (const unsigned lane : EachLane{lanes}) {
    const Region& source = from.check_out(lane, from.address() + from_offset, bytes);
    const Region& target = check_out(lane, address() + offset, bytes);
    std::copy_n(source.data + from_offset, bytes, target.data + offset);
    std::copy_n(source.shadows + from_offset, bytes, target.shadows + offset);
  }
}

Region& LocalObject::check_out(unsigned lane, Address address, std::size_t reach) {
  const Row* const all = rows();
  const std::size_t offset = std::min(address - view_.address, size());
  const std::size_t end = words_in(std::min(offset + reach, size()));
  for (std::size_t word = offset / kWordBytes; word < end; ++word) {
    std::memcpy(view_.data + word * kWordBytes, &all[word].words[lane], kWordBytes);
    std::memcpy(view_.shadows + word * kWordBytes, &all[word].shadows[lane], kWordBytes);
  }
  checked_out_ = {offset / kWordBytes, end - offset / kWordBytes};
  checked_out_lane_ = lane;
  view_.undefined_bytes = size() + 1;  // they are not counted, so this must never reach 0
  return view_;
}

void LocalObject::check_in() {
  const auto [first, count] = std::exchange(checked_out_, {});
  for (std::size_t word = first; word < first + count; ++word) {
    Row& row = rows_[word];
    std::memcpy(&row.words[checked_out_lane_], view_.data + word * kWordBytes, kWordBytes);
    std::memcpy(&row.shadows[checked_out_lane_], view_.shadows + word * kWordBytes, kWordBytes);
  }
}

}  // namespace gpulab::sim
