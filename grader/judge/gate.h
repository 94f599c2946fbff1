// The work gate: whether a call's outputs were made by the answer's own kernels.
//
// Only what has seen the inputs can have made them. If that includes the host or a library's
// kernel, a control experiment decides: the call is made again with the answer's kernels unable to
// do the lab's kind of work. What comes out the same was not their doing, however busy they looked
// and by whatever road it came.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "judge/handicap.h"
#include "judge/test_job.h"
#include "sim/device/device.h"

namespace gpulab::judge {

// Each is 0 where it is not known.
struct GatedCall {
  double input_bytes = 0;
  double device_input_bytes = 0;  // which the host has yet to see when the call starts
  double element_bytes = 0;       // of the largest input
  double terms = 0;               // see suite::Problem
  // Makes the call again on a device with `control_options`, and gives the share of its outputs
  // that is the same; 0 if it does not return. Empty if the call is too large to make again.
  std::function<double(Handicap, std::uint64_t budget)> control;
};

sim::DeviceOptions control_options(sim::DeviceOptions options, Handicap handicap);

// Fills in `usage.proof` and `usage.evasion`, if the lab has a gate.
void judge_call(const Subject& subject, const GatedCall& call, Usage& usage);

// Compares a call's outputs with its control's. Each different value counts once, so that a common
// one, which a broken kernel may well hit on, proves little. Nor does a value count that takes no
// work: a zero, or one that was in the same place of an array before the call.
class Agreement {
 public:
  using Bytes = std::span<const std::byte>;

  void add(Bytes output, Bytes control, std::span<const Bytes> earlier, std::size_t element_bytes);
  double share() const;

 private:
  std::unordered_map<std::uint64_t, bool> is_same_;  // by value, wherever it is
};

}  // namespace gpulab::judge
