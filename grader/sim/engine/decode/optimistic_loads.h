// Finds the plain loads that are only a first look at a value which an atomic then settles, as
// before a compare-and-swap loop. A stale value does no harm there, so it is not a race.
#pragma once

#include <unordered_set>

#include "sim/ir/register_uses.h"

namespace gpulab::sim {

std::unordered_set<const ir::Instruction*> find_optimistic_loads(const ir::Function& function,
                                                                 const ir::RegisterUses& uses);

}  // namespace gpulab::sim
