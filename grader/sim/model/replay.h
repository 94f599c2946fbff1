// What traced blocks show of the caches. Each function adds its part to a Locality.
#pragma once

#include <span>
#include <vector>

#include "sim/model/locality.h"

namespace gpulab::sim::model {

constexpr std::uint64_t kMostNeighbours = 8;

// The blocks run side by side on one SM, with their share of its L1. There are no more than
// kMostNeighbours.
void replay(const std::vector<const BlockTrace*>& blocks, const Code& code,
            const Residency& residency, Locality& locality);

void find_clashes(std::span<const BlockTrace> blocks, const Code& code, Locality& locality);

void note_ranges(std::span<const BlockTrace> blocks, Locality& locality);

// The share of some data that L2 has lost by the time that so many bytes have been read since.
double lost_from_l2(double bytes);

}  // namespace gpulab::sim::model
