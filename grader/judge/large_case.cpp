#include "judge/large_case.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "judge/workers.h"
#include "sim/model/metrics.h"

namespace gpulab::judge {
namespace {

constexpr double kLeastGrowth = 4;  // of the work, for a sample to tell anything new

// For a counter's amount for each unit of work: the large case's over the checked one's. What is
// done once for each output weighs less in a larger case, and a search takes more steps.
struct Allowance {
  std::string_view counter;
  double least = 0;
  double most = 2;
  double set_up = 0;  // what a warp may do just once, however much work it is given
};

constexpr std::array<Allowance, 4> kAllowances{{
    {"global_load_bytes", 0.75},
    {"shared_load_bytes", 0.75},
    {"barriers", 0.7, 2, 4},
    {"warp_instructions", 0.5},
}};

// One kernel's counts, or a whole call's.
struct Share {
  const sim::Counters& counters;
  double work = 0;

  double of(std::string_view counter) const {
    return sim::metric(counters, counter).value_or(0) / work;
  }
  double warps() const { return static_cast<double>(counters.threads) / kWarpSize / work; }
};

std::string breach(const Share& checked, const Share& sampled, const Allowance& allowance) {
  const double small = checked.of(allowance.counter);
  const double large = sampled.of(allowance.counter);
  const double set_up_saved = allowance.set_up * std::max(0.0, checked.warps() - sampled.warps());
  if (large >= allowance.least * (small - set_up_saved) && large <= allowance.most * small)
    return "";
  return fmt::format("`{}` is {:.3g} for each unit of work there, and {:.3g} in the checked case",
                     allowance.counter, large, small);
}

bool may_read_garbage(const std::vector<sim::KernelReport>& kernels, std::size_t reader) {
  // They come in the order of their first launches, and may take turns after that.
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (kernels[i].ran_in_part && (i < reader || kernels[reader].counters.launches > 1))
      return true;
  }
  return false;
}

// Garbage may send all of a kernel's atomics to one word, or all its loads to one line. That
// matters unless the kernel is short in both cases, as is one that adds up a long one's partial
// sums.
const sim::KernelReport* misled_kernel(const Usage& checked, const Usage& sampled) {
  constexpr double kShort = 0.1;
  const auto is_short = [](const Usage& usage, std::size_t kernel) {
    return usage.kernels[kernel].time.working_ms() <= kShort * usage.modelled_ms;
  };
  for (std::size_t i = 0; i < sampled.kernels.size(); ++i) {
    if (may_read_garbage(sampled.kernels, i) && !(is_short(checked, i) && is_short(sampled, i))) {
      return &sampled.kernels[i];
    }
  }
  return nullptr;
}

// Other errors at this size, as in a call that sets up, may come of the simulator's own limits.
bool has_refused_launch(const TestResult& result) {
  return std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.kind == Kind::bad_launch && finding.severity == Severity::error;
  });
}

// What a second try would need, to run all but the last kernel whole; 0 if that is too much, or
// would change nothing.
std::uint64_t budget_for_second_try(const Usage& sampled) {
  constexpr std::uint64_t kMostBudget = 400'000'000;
  constexpr std::uint64_t kForSamples = 20'000'000;
  if (sampled.kernels.empty()) return 0;
  const auto earlier = std::span(sampled.kernels).first(sampled.kernels.size() - 1);
  if (std::ranges::none_of(earlier, &sim::KernelReport::ran_in_part)) return 0;
  std::uint64_t budget = kForSamples;
  for (const sim::KernelReport& kernel : earlier) {
    budget += kernel.counters.warp_instructions * 3 / 2;
  }
  return budget <= kMostBudget ? budget : 0;
}

}  // namespace

std::string disagreement(const Usage& checked, const Usage& sampled,
                         std::string_view gate_counter) {
  using sim::KernelReport;
  if (sampled.kernels.empty() || !std::ranges::equal(checked.kernels, sampled.kernels, {},
                                                     &KernelReport::name, &KernelReport::name)) {
    return "it launches other kernels there than in the checked case";
  }
  if (const KernelReport* misled = misled_kernel(checked, sampled)) {
    return fmt::format("`{}` follows a launch that is too long to run whole there", misled->name);
  }
  std::string why = breach({checked.totals, checked.work}, {sampled.totals, sampled.work},
                           {gate_counter, 0.95, 1.15});
  // The other kernels prepare or finish, so their work may grow at any rate.
  const auto longest = std::ranges::max_element(
      sampled.kernels, {}, [](const KernelReport& kernel) { return kernel.time.ms; });
  const KernelReport& same = checked.kernels[longest - sampled.kernels.begin()];
  for (Allowance allowance : kAllowances) {
    if (!why.empty()) break;
    // Only scaling up can make a rise that is not real.
    if (!longest->ran_in_part) allowance.most = std::numeric_limits<double>::max();
    why = breach({same.counters, checked.work}, {longest->counters, sampled.work}, allowance);
  }
  return why;
}

SampledCase sample_large_case(Subject subject, const PlannedTest& speed_test, const Record& checked,
                              bool may_try_again) {
  // A test cannot go on from a call whose outputs are meaningless.
  if (checked.calls.size() != 1 || checked.calls[0].work <= 0) return {};
  subject.sampled_from_work = kLeastGrowth * checked.calls[0].work;
  const std::optional<course::Gate>& gate = subject.lab->gate;
  for (;;) {
    const Record record = in_worker([&] { return run_test(subject, speed_test); });
    if (has_refused_launch(record.result)) return {.failure = record.result};
    if (record.calls.empty()) return {.doubt = "a sample of it did not run to its end"};
    const Usage& sampled = record.calls[0];
    std::string why = disagreement(checked.calls[0], sampled, gate ? gate->counter : "");
    if (why.empty()) return {.large = LargeCase{sampled.sizes, sampled.modelled_ms}};
    // Answers' ratios compare best on one case, so an answer gets a second try at the reference's.
    const std::uint64_t budget = budget_for_second_try(sampled);
    if (!std::exchange(may_try_again, false) || budget <= subject.sample_budget) {
      return {.doubt = std::move(why)};
    }
    subject.sample_budget = budget;
  }
}

}  // namespace gpulab::judge
