// The terms on which an answer runs on the simulator, be it one call or a whole program.
#pragma once

#include <cstdint>
#include <string>

#include "judge/test_job.h"
#include "sandbox/confined.h"
#include "sim/device/device.h"

namespace gpulab::judge {

// Host code is limited by its steps. Its time only keeps it from holding up the grading for ever.
inline constexpr sandbox::Limits kHostLimits{.cpu_seconds = 120, .idle_seconds = 5};

// In warp instructions.
std::uint64_t budget_for(double work, bool is_speed_test);
std::uint64_t host_steps_for(double work);

// They refer to `subject`.
sim::DeviceOptions device_options(const Subject& subject, const std::string& test,
                                  sim::trace::Recorder* recorder);

// Moves the activity's findings into the outcome, with what they say of its time.
void take_findings(sim::Activity& activity, CallOutcome& outcome);

Usage usage_of(sim::Activity activity, double work);

}  // namespace gpulab::judge
