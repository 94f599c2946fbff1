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

// The object of any space that a lane's generic address names, or null.
Region* region_for(Warp& warp, unsigned lane, Address address);

// Shows a request to global memory to the observers that trace this block.
void trace(const Warp& warp, const WarpAccess& access);

}  // namespace gpulab::sim
