// One warp's request to memory, taken lane by lane: finds each lane's object, checks its bounds,
// and reports the request to the observers.
#pragma once

#include <array>

#include "sim/engine/worker.h"

namespace gpulab::sim {

struct Place {
  Region* region = nullptr;  // null if the lane's access is left out
  std::size_t offset = 0;
  Shadow shadow = kDefined;  // then, for the value that a load gives
};

// Of an access to an address that lies in no live object.
Fault::Facts facts_of_unmapped(const Memory& memory, Address address, bool writes);
// As Observer::tally promises, if all the lanes are in this region.
void shift_to_first_line(WarpAccess& access, const Region& region);

class Request {
 public:
  Request(const Op& op, Warp& warp);

  const Site& site() const { return site_; }
  Place locate(unsigned lane, unsigned bytes);
  Touch touch(const Place& place, unsigned lane, unsigned bytes) const {
    return warp_.touch(site_, lane, *place.region, place.offset, bytes);
  }
  void finish();

 private:
  Place locate_unusual(unsigned lane, unsigned bytes);
  [[gnu::cold]] Place refuse(Region* region, unsigned lane, unsigned bytes);
  Place place_in(Region& region, unsigned lane);
  Shadow report_overrun(const ThreadAt& thread, Address address, Region& region);

  const Op& op_;
  Warp& warp_;
  const Site& site_;
  LaneAddresses addresses_;
  LaneMask suspect_;
  Region* last_ = nullptr;
  std::array<LaneMask, 6> lanes_by_space_{};
  WarpAccess seen_;
};

inline Place Request::locate(unsigned lane, unsigned bytes) {
  const Address address = addresses_[lane];
  if (last_ == nullptr || !last_->contains(address, bytes) || has_lane(suspect_, lane) ||
      (address & (site_.lane_bytes() - 1)) != 0) {
    return locate_unusual(lane, bytes);
  }
  return place_in(*last_, lane);
}

inline Place Request::place_in(Region& region, unsigned lane) {
  const std::size_t offset = addresses_[lane] - region.address;
  lanes_by_space_[static_cast<std::size_t>(region.space)] |= lane_bit(lane);
  seen_.addresses[lane] = region.chip_address + offset;
  return {&region, offset};
}

}  // namespace gpulab::sim
