#include "sim/engine/isolation.h"

namespace gpulab::sim {

void take_description(Region& region, const Allocation& allocation) {
  region.data = allocation.data;
  region.name = allocation.name;
  region.allocated_at = allocation.allocated_at;
  region.host_sees =
      allocation.residence == Residence::managed || allocation.residence == Residence::pinned;
}

Claims* ClaimsOfLaunch::of(const Allocation& allocation) {
  const Usage usage = usage_.of(allocation);
  if (!usage.writes()) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!all_.contains(&allocation)) {
    take_description(*allocation.region, allocation);
    allocation.region->forget_accesses();  // to make room for the backup
  }
  return &all_.try_emplace(&allocation, *allocation.region, usage, are_shared_).first->second;
}

void ClaimsOfLaunch::undo() {
  for (auto& [allocation, claims] : all_) claims.undo.restore();
}

Region& Isolation::view_of(const Allocation& allocation) {
  if (const auto known = views_.find(&allocation); known != views_.end()) {
    return known->second.region;
  }
  const Region& whole = *allocation.region;
  View made{{whole.space, whole.address, whole.size, nullptr, whole.shadows, whole.undefined_bytes},
            whole.undefined_bytes};
  Region& view = views_.emplace(&allocation, std::move(made)).first->second.region;
  take_description(view, allocation);
  if (Claims* const claims = claims_.of(allocation)) screen.watch(view, *claims);
  return view;
}

void Isolation::commit() const {
  for (const auto& [allocation, view] : views_) {
    Region& whole = *allocation->region;
    whole.undefined_bytes -= view.undefined_at_first - view.region.undefined_bytes;
    whole.drop_shadows();
  }
}

}  // namespace gpulab::sim
