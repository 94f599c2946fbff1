#include "sim/engine/launch_usage.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "sim/engine/program.h"

namespace gpulab::sim {

LaunchUsage::LaunchUsage(const Launch& launch, const Memory& memory)
    : anywhere_(launch.kernel->program->usage.anywhere) {
  const auto add = [&](Address pointer, const Usage& usage) {
    if (const Allocation* const allocation = memory.reach(pointer)) {
      named_.try_emplace(allocation, anywhere_).first->second.include(usage);
    }
  };
  const PointerUsage& pointers = launch.kernel->program->usage;
  for (const auto& [variable, usage] : pointers.variables) add(variable, usage);
  for (const auto& [offset, usage] : pointers.parameters) {
    Address pointer = 0;
    const std::size_t size = launch.parameters.size();
    if (offset > size || size - offset < sizeof pointer) continue;
    std::memcpy(&pointer, &launch.parameters[offset], sizeof pointer);
    add(pointer, usage);
  }
}

Usage LaunchUsage::of(const Allocation& allocation) const {
  if (allocation.residence == Residence::constant_variable) return {.loads = true};
  const auto named = named_.find(&allocation);
  return named != named_.end() ? named->second : anywhere_;
}

bool LaunchUsage::has_writes_to_queue() const {
  return anywhere_.can_be_queued() ||
         std::ranges::any_of(std::views::values(named_), &Usage::can_be_queued);
}

bool LaunchUsage::needs_blocks_in_order() const {
  const auto can_be_seen_changing = [](const Usage& usage) {
    return (usage.is_observed && usage.writes()) || (usage.atomics && !usage.cannot_race());
  };
  return can_be_seen_changing(anywhere_) ||
         std::ranges::any_of(std::views::values(named_), can_be_seen_changing);
}

}  // namespace gpulab::sim
