// Estimates a large launch's counts from a few of its blocks and warps.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/engine/launch.h"
#include "sim/model/locality.h"
#include "sim/model/tally.h"

namespace gpulab::sim::model {

// Up to `wanted` distinct blocks, spread evenly over each dimension of the grid.
std::vector<std::uint64_t> spread_blocks(const Dim3& grid, std::uint64_t wanted);

struct SampledLaunch {
  Counts counts;
  std::uint64_t executed = 0;       // warp instructions, which the budget limits
  std::vector<AllocationUse> uses;  // the first of each allocation
  bool is_whole = false;            // else memory is left meaningless
};

// Runs the samples, and `tracer` over the start of its blocks.
SampledLaunch sample_launch(const Launch& launch, const Code& code, Memory& memory, Tracer& tracer,
                            const LaunchOptions& options);

}  // namespace gpulab::sim::model
