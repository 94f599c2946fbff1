#include "judge/large_case.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "judge/workers.h"
#include "sim/model/metrics.h"

namespace gpulab::judge {
namespace {

constexpr double kLeastGrowth = 4;  // of the work, for a sample to tell anything new

// For a counter's amount for each unit of work: the large case's over the checked one's.
struct Allowance {
  std::string_view counter;
  double least = 0;
};

// What is done once for each output weighs less in a larger case, so counts may fall somewhat.
constexpr double kMostRise = 1.15;
constexpr double kLeastOfGate = 0.95;
constexpr std::array<Allowance, 4> kAllowances{{
    {"global_load_bytes", 0.75},
    {"shared_load_bytes", 0.75},
    {"barriers", 0.7},
    {"warp_instructions", 0.5},
}};

// One kernel's counts, or a whole call's.
struct Share {
  const sim::Counters& counters;
  double work = 0;

  double of(std::string_view counter) const {
    return sim::metric(counters, counter).value_or(0) / work;
  }
};

std::string breach(const Share& checked, const Share& sampled, const Allowance& allowance) {
  const double small = checked.of(allowance.counter);
  const double large = sampled.of(allowance.counter);
  if (large >= allowance.least * small && large <= kMostRise * small) return "";
  return fmt::format("`{}` is {:.3g} for each unit of work there, and {:.3g} in the checked case",
                     allowance.counter, large, small);
}

}  // namespace

std::string disagreement(const Usage& checked, const Usage& sampled,
                         std::string_view gate_counter) {
  using sim::KernelReport;
  if (sampled.kernels.empty() || !std::ranges::equal(checked.kernels, sampled.kernels, {},
                                                     &KernelReport::name, &KernelReport::name)) {
    return "it launches other kernels there than in the checked case";
  }
  std::string why = breach({checked.totals, checked.work}, {sampled.totals, sampled.work},
                           {gate_counter, kLeastOfGate});
  // The other kernels prepare or finish, so their work may grow at any rate.
  const auto longest = std::ranges::max_element(
      sampled.kernels, {}, [](const KernelReport& kernel) { return kernel.time.ms; });
  const KernelReport& same = checked.kernels[longest - sampled.kernels.begin()];
  for (const Allowance& allowance : kAllowances) {
    if (!why.empty()) break;
    why = breach({same.counters, checked.work}, {longest->counters, sampled.work}, allowance);
  }
  return why;
}

SampledCase sample_large_case(Subject subject, const PlannedTest& speed_test,
                              const Record& checked) {
  // A test cannot go on from a call whose outputs are meaningless.
  if (checked.calls.size() != 1 || checked.calls[0].work <= 0) return {};
  subject.sampled_from_work = kLeastGrowth * checked.calls[0].work;
  const Record record = in_worker([&] { return run_test(subject, speed_test); });
  if (record.calls.empty()) return {.doubt = "a sample of it did not run to its end"};
  const Usage& sampled = record.calls[0];
  const std::optional<course::Gate>& gate = subject.lab->gate;
  std::string why = disagreement(checked.calls[0], sampled, gate ? gate->counter : "");
  if (!why.empty()) return {.doubt = std::move(why)};
  return {.large = LargeCase{sampled.sizes, sampled.modelled_ms}};
}

}  // namespace gpulab::judge
