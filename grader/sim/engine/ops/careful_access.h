// Memory accesses one lane at a time. They handle everything, and make all the findings.
#pragma once

#include <cstddef>

#include "sim/engine/worker.h"

namespace gpulab::sim {

[[gnu::noinline]] void careful_load(const Op& op, Warp& warp);
[[gnu::noinline]] void careful_store(const Op& op, Warp& warp);
// Slots: the address, two operands, the old value.
[[gnu::noinline]] void careful_atomic(const Op& op, Warp& warp);

// For an access of only the first `bytes` of what the site would load. The rest comes out as 0.
void careful_partial_load(const Op& op, Warp& warp, unsigned lane, unsigned bytes);

// The shadow for a value that is read from these bytes.
Shadow shadow_of_read(const Warp& warp, const ThreadAt& reader, const Region& region,
                      std::size_t offset, std::size_t bytes);
inline bool is_all_defined(const Region& region, std::size_t offset, std::size_t bytes) {
  if (region.undefined_bytes == 0) return true;
  Shadow all = kDefined;
  for (std::size_t i = 0; i < bytes; ++i) all &= region.shadows[offset + i];
  return all == kDefined;
}

// The object of any space that a lane's generic address names, or null. Of a local one, only
// `reach` bytes from there may be used, and only until the next call.
Region* region_for(Warp& warp, unsigned lane, Address address, std::size_t reach = 16);

// Completes an atomic's touch, given the value that it finds and its first operand.
inline Touch as_atomic(Touch touch, const Warp& warp, const Site& site, std::uint64_t old,
                       std::uint64_t operand) {
  touch.writes = site.compares ? old == operand : true;
  touch.writes &= !warp.worker.program.accesses[site.access].only_reads;
  touch.same_value = site.exchanges && old == operand;
  return touch;
}

}  // namespace gpulab::sim
