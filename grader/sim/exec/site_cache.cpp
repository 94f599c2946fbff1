#include "sim/exec/site_cache.h"

#include <utility>

#include "sim/checks/history.h"
#include "sim/exec/machine.h"

namespace gpulab::sim {

LaneAddresses addresses_of(const Op& op, const Warp& warp) {
  const Site& site = warp.machine.program.sites[op.mode];
  LaneAddresses addresses;
  const auto fill = [&](const auto* lanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = lanes[lane] + site.offset;
  };
  if (site.wide_address) {
    fill(warp.lanes<std::uint64_t>(op.slots[0]));
  } else {
    fill(warp.lanes<std::uint32_t>(op.slots[0]));
  }
  return addresses;
}

bool SiteCache::bind(const Op& op, Warp& warp) {
  const Site& site = program_.sites[op.mode];
  const LaneAddresses addresses = addresses_of(op, warp);
  const Address first = addresses[first_lane(warp.active)];
  Region* const region = warp.machine.find_region(*warp.block, first);
  if (region == nullptr || acts_atomically(site, *region, program_) ||
      (site.kind != AccessKind::load && !is_writable(*region))) {
    return false;
  }
  if (patterns_.full()) {
    unbind_all();
    warp.block->settle_deferred_reads();  // they point into the patterns
    patterns_.clear();
  }
  const unsigned bytes = site.lane_bytes();
  const Pattern* pattern = patterns_.find(addresses, warp.active, site.element_bytes, bytes);
  if (pattern == nullptr || !region->contains(first - pattern->first_offset, pattern->span) ||
      ((first | region->address) & (bytes - 1)) != 0) {
    return false;
  }

  unbind(op.mode);
  Binding& binding = bindings_[op.mode];
  binding.lanes = warp.active;
  binding.first_lane = pattern->first_lane;
  binding.elements = site.elements;
  binding.misalignment = bytes - 1;
  binding.remembered = site.remembered;
  binding.pattern = pattern;
  binding.region = region;
  binding.origin = site.offset - pattern->first_offset - region->address;
  binding.limit = region->size - pattern->span;
  binding.hits.resize(Binding::kLineBytes / site.element_bytes);
  return true;
}

WarpAccess SiteCache::access(std::size_t site, std::size_t begin) const {
  const Site& info = program_.sites[site];
  const Binding& binding = bindings_[site];
  WarpAccess access{info.instruction, binding.region->space, info.kind, info.lane_bytes(),
                    binding.lanes};
  const Address lowest = binding.region->chip_address + begin;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    access.addresses[lane] = lowest + binding.pattern->offsets[lane];
  }
  return access;
}

void SiteCache::tally(const WarpAccess& access, std::uint64_t times) const {
  if (access.space == ptx::Space::param) return;
  for (Observer* observer : observers_) observer->tally(access, times);
}

void SiteCache::unbind(std::size_t site) {
  Binding& binding = bindings_[site];
  if (binding.lanes == 0) return;
  const Site& info = program_.sites[site];
  for (std::size_t i = 0; i < binding.hits.size(); ++i) {
    if (binding.hits[i] == 0) continue;
    const std::uint64_t times = std::exchange(binding.hits[i], 0);
    if (info.counted) tally(access(site, i * info.element_bytes), times);
  }
  binding.lanes = 0;
}

void SiteCache::unbind_all() {
  for (std::size_t site = 0; site < bindings_.size(); ++site) unbind(site);
}

}  // namespace gpulab::sim
