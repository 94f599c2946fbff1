// Runs a launch in the hope that it is clean, as nearly all long ones are.
//
// Such a run need not explain anything, only notice. So its race check is a cheap screen, the warps
// of a block run in step, and blocks run on several cores. At the first doubt it puts memory back
// as it was, and leaves the launch to the careful run, which alone makes findings.
#pragma once

#include <optional>

#include "sim/checks/screen.h"
#include "sim/engine/launch.h"

namespace gpulab::sim {

// What a kernel's earlier launches have shown.
struct SpeculationHints {
  ScreenHints screen;
  std::optional<std::uint64_t> instructions_of_a_block;  // on average, last time
};

// Nothing, with memory and observers as they were, unless the launch ran to its end with no fault.
// Which it is does not depend on the number of threads.
std::optional<LaunchResult> speculate(const Launch& launch, Memory& memory,
                                      const LaunchOptions& options);

}  // namespace gpulab::sim
