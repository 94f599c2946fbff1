#include "judge/simulation.h"

#include <algorithm>

#include "common/harness/harness_protocol.h"
#include "judge/call_time.h"
#include "support/hash.h"

namespace gpulab::judge {

// A naive product takes about a quarter of one for each multiply-add.
std::uint64_t budget_for(double work, bool is_speed_test) {
  constexpr double kAnyCall = 40e6;
  if (is_speed_test) return static_cast<std::uint64_t>(kAnyCall + 2 * work);
  // A large call's budget grows slowly, so that a grading can afford to use it up.
  const double at_first = std::min(work, kLargeWork);
  return static_cast<std::uint64_t>(kAnyCall + 64 * at_first + 4 * (work - at_first));
}

// Several times what it takes to check the result with plain loops, as learners do.
std::uint64_t host_steps_for(double work) {
  return harness::kLeastHostSteps + static_cast<std::uint64_t>(16 * work);
}

// Each test runs its blocks, warps and lanes in an order of its own, so that an answer which counts
// on one fails. The speed test keeps that of their indices, so that no time depends on the seed.
sim::DeviceOptions device_options(const Subject& subject, const std::string& test,
                                  sim::trace::Recorder* recorder) {
  constexpr std::uint64_t kDeviceMemory = std::uint64_t{1} << 30;
  const bool is_speed_test = subject.lab->is_speed_test(test);
  const bool is_in_order = is_speed_test || (subject.replay && subject.replay->runs_in_index_order);
  const auto user_source = [&subject](const std::string& path) -> std::optional<std::string> {
    for (const submission::Source& source : subject.program.sources) {
      if (path == std::string(build::kSourceRoot) + source.name) return source.text;
    }
    return std::nullopt;
  };
  return {.user_source = user_source,
          .trusted_fatbins = subject.program.fatbin_hashes,
          .estimate = subject.sampled_from_work > 0,
          .order_seed = is_in_order ? 0 : derive_seed(subject.seed, "order of " + test),
          .threads = static_cast<unsigned>(is_speed_test ? subject.cores : 1),
          .memory_limit = kDeviceMemory,
          .managed_limit = kDeviceMemory,
          .recorder = recorder};
}

void take_findings(sim::Activity& activity, CallOutcome& outcome) {
  outcome.findings = std::move(activity.findings);
  outcome.timed_out |= std::ranges::contains(outcome.findings, Kind::hang, &Finding::kind);
  outcome.is_stuck |= activity.is_stuck;
}

Usage usage_of(sim::Activity activity, double work) {
  Usage usage{.work = work, .totals = activity.totals, .modelled_ms = scored_ms(activity)};
  usage.kernels = std::move(activity.kernels);
  usage.timeline = std::move(activity.timeline);
  return usage;
}

}  // namespace gpulab::judge
