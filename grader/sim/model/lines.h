// Turns each instruction's counts into the counters of its source line.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/model/counters.h"
#include "sim/model/tally.h"

namespace gpulab::sim::model {

// An estimate's fractions are rounded, and absurd grids stop short of overflowing a sum.
inline std::uint64_t whole_count(double amount) {
  return static_cast<std::uint64_t>(std::clamp(amount + 0.5, 0.0, 0x1p56));
}

// Only the lines that ran.
std::vector<LineReport> report_lines(const Kernel& kernel, const Code& code, const Counts& counts);

}  // namespace gpulab::sim::model
