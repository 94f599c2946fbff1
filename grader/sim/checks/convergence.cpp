#include "sim/checks/convergence.h"

#include <fmt/core.h>

namespace gpulab::sim {
namespace {

constexpr const char* kBarrierHelp =
    "every thread of a block must reach the same `__syncthreads()`: move it out of the `if` or the "
    "loop, and guard only the work";
constexpr const char* kMaskHelp =
    "the mask must name exactly the lanes that make this call: let the whole warp take part, with "
    "idle lanes passing a neutral value such as 0, or build the mask with `__ballot_sync` first";

Finding at_witness(const Witness& witness, const char* kind, std::string message,
                   const std::string& action, std::string help) {
  return {.kind = kind,
          .message = std::move(message),
          .locations = {witness.doing(action)},
          .notes = {witness.context()},
          .help = std::move(help)};
}

}  // namespace

Finding describe_different_barriers(const Witness& one, const Witness& other) {
  Finding finding = at_witness(one, "barrier", "threads of one block wait at different barriers",
                               "waits", kBarrierHelp);
  finding.locations.push_back(other.doing("waits"));
  return finding;
}

Finding describe_skipped_barrier(const Witness& waiter, const Witness& skipper) {
  Finding finding = at_witness(waiter, "barrier", "only some threads of a block reach this barrier",
                               "waits", kBarrierHelp);
  finding.locations.push_back(skipper.doing("skips it and carries on"));
  return finding;
}

Finding describe_return_before_barrier(const Witness& waiter, unsigned returned_thread) {
  Witness returned = waiter;
  returned.thread = returned_thread;
  Finding finding =
      at_witness(waiter, "barrier", "some threads return before this barrier", "waits",
                 "keep idle threads going to the end, and guard only their work");
  finding.severity = Severity::warning;
  finding.notes.push_back(fmt::format(
      "{} has already returned; GPUs allow that, but it can no longer help to fill shared memory",
      returned.thread_name()));
  return finding;
}

Finding describe_lane_outside_mask(const Witness& caller, LaneMask mask) {
  return at_witness(caller, "barrier",
                    fmt::format("lane {} makes a warp-wide call whose mask {:#010x} leaves it out",
                                caller.thread % kWarpSize, mask),
                    "calls it", kMaskHelp);
}

Finding describe_lanes_never_arriving(const Witness& caller, LaneMask missing) {
  return at_witness(
      caller, "barrier",
      fmt::format("a warp-wide call waits for lanes {:#010x}, which never make it", missing),
      "waits", kMaskHelp);
}

Finding describe_absent_lane(const Witness& reader, unsigned lane) {
  return at_witness(reader, "barrier",
                    fmt::format("a shuffle reads from lane {}, which does not take part", lane),
                    "gets an undefined value", kMaskHelp);
}

Finding describe_partial_warp(const Witness& caller) {
  return at_witness(caller, "barrier", "only part of a warp reaches a tensor-core operation",
                    "calls it",
                    "all 32 lanes must make the call together: guard it only with conditions that "
                    "are the same across the warp");
}

Finding describe_deadlock(const Witness& spinner) {
  return at_witness(spinner, "hang", "threads wait in a loop for a change that never comes",
                    "spins",
                    "check that the lock or flag is released; a block must not wait for one that "
                    "may not have started, since a GPU runs only so many at once");
}

Finding describe_endless_loop(const Witness& runner) {
  return at_witness(runner, "hang",
                    fmt::format("a loop in `{}` can never end", runner.scene->kernel),
                    "keeps coming back",
                    "check that the loop changes the variable that its condition tests, and that "
                    "the step is not 0");
}

Finding describe_spent_budget(const Witness& runner, std::uint64_t budget) {
  return at_witness(
      runner, "hang",
      fmt::format("`{}` is still running after {} warp instructions, far more than the job needs",
                  runner.scene->kernel, budget),
      "was last seen",
      "look for a loop whose counter does not advance, or for threads that each do the whole job");
}

Finding describe_stop(const Witness& stopper, std::string message) {
  return at_witness(stopper, "api-error", std::move(message), "stops the kernel",
                    "every later CUDA call fails too, so fix this first");
}

}  // namespace gpulab::sim
