// Finds the plain loads that are only a first look at a value which an atomic then settles, as
// before a compare-and-swap loop. A stale value does no harm there, so it is not a race.
#pragma once

#include <unordered_set>

#include "sim/ptx/register_uses.h"

namespace gpulab::sim {

std::unordered_set<const ptx::Instruction*> find_optimistic_loads(const ptx::Function& function,
                                                                  const ptx::RegisterUses& uses);

}  // namespace gpulab::sim
