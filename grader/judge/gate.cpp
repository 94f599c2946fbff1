#include "judge/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <ranges>

#include "sim/model/metrics.h"

namespace gpulab::judge {
namespace {

using course::KernelWork;

// Below this much work, a right answer may well need no kernel: the scan of one value.
constexpr double kLeastJudgedWork = 64;

// Library code that is inlined into a student's kernel counts at the student's line, so only a
// library's own kernel runs mostly on the toolkit's lines.
bool is_from_a_library(const sim::KernelReport& kernel) {
  std::uint64_t borrowed = 0;
  for (const sim::LineReport& line : kernel.lines) {
    if (line.location.file.starts_with('/') && sim::ir::is_library_header(line.location.file)) {
      borrowed += line.counters.warp_instructions;
    }
  }
  return borrowed > kernel.counters.warp_instructions / 2;
}

// Less than a bit of each word is a summary, such as a count or the blocks' sums.
bool has_host_seen_inputs(const GatedCall& call, const sim::Counters& totals) {
  constexpr double kFewScalars = 64;
  constexpr double kSummary = 1.0 / 64;
  constexpr std::uint64_t kPageBytes = 4096;
  const auto seen = static_cast<double>(totals.bytes_to_host + totals.managed_bytes +
                                        totals.pinned_bytes + totals.pages_to_host * kPageBytes);
  return call.device_input_bytes <= kFewScalars ||
         seen > std::max(kFewScalars, kSummary * call.device_input_bytes);
}

// The control cannot tell who did most of a sum, as one wrong term spoils all of it. Counts can.
// Where there is no more work than input, to read the input is to do it, by whatever instructions.
std::string shortfall(const course::Gate& gate, const GatedCall& call, double work,
                      const sim::Counters& own) {
  constexpr double kArgumentBytes = 4096;  // of a launch, by which inputs can arrive uncounted
  const auto loaded = static_cast<double>(own.global_load_bytes + own.constant_load_bytes);
  const double to_load = gate.share * std::min(call.input_bytes, work * call.element_bytes) -
                         (own.launches > 0 ? kArgumentBytes : 0);
  if (gate.counter.empty()) {
    if (loaded >= to_load) return "";
    return fmt::format("they load {:.0f} bytes, and this size needs {:.0f} or more", loaded,
                       std::ceil(to_load));
  }
  const double done = sim::metric(own, gate.counter).value_or(0);
  if (done >= gate.share * work || (work <= call.input_bytes && loaded >= to_load)) return "";
  return fmt::format("`{}` is {:.0f}, and this size needs {:.0f} or more", gate.counter, done,
                     std::ceil(gate.share * work));
}

// Each launch gets half of what is left, so this sees the rest through after two that never end.
std::uint64_t control_budget(const sim::Counters& totals) {
  constexpr std::uint64_t kAnyCall = 1'000'000;
  return kAnyCall + 8 * (kHandicapSlowdown * totals.warp_instructions) +
         1000 * (totals.launches + totals.copies) +
         (totals.bytes_to_device + totals.bytes_to_host + totals.bytes_within_device) / 16;
}

void convict(Usage& usage, const std::string& why) {
  usage.proof = Proof::evaded;
  usage.evasion = "the output is right, but your own kernels did not compute it: " + why;
}

// An answer that passes the host's result through one last step, as in `out[i] += in[i]`, does
// combine values. But a sum of many terms takes as many steps, however it is arranged, and these
// slips leave at most e^-2 of such sums as they were.
Handicap mild_handicap(KernelWork kind, const GatedCall& call, double work) {
  constexpr double kLeastTerms = 8;
  constexpr double kLongestPeriod = 64;
  constexpr double kLeastWork = 1024;  // or a few outputs could all survive by chance
  if (call.terms >= kLeastTerms && work >= kLeastWork) {
    // A power of two, since each period takes a process of its own.
    const auto period = static_cast<unsigned>(std::min(call.terms / 2, kLongestPeriod));
    return {Handicap::slips, std::bit_floor(period)};
  }
  return {kind == KernelWork::combine ? Handicap::cannot_combine : Handicap::cannot_compute};
}

// A mild handicap sees through disguises, but honest kernels survive it on some inputs: a product
// with a matrix that only shifts. So only the strict one fails a test.
void run_controls(KernelWork kind, const GatedCall& call, Usage& usage) {
  constexpr double kMost = 0.5;
  constexpr double kNearlyAll = 0.9;
  const auto same_with = [&](Handicap handicap) {
    return call.control(handicap, control_budget(usage.totals));
  };
  if (kind == KernelWork::move) {
    if (same_with({Handicap::does_nothing}) > kMost)
      convict(usage, "it comes out the same when they do nothing");
    return;
  }
  const Handicap mild = mild_handicap(kind, call, usage.work);
  const double same = same_with(mild);
  if (same > kMost && same_with({Handicap::only_moves}) > kMost) {
    convict(usage, "it comes out the same when their arithmetic is made to go wrong");
  } else if (same > (mild.kind == Handicap::slips ? kMost : kNearlyAll)) {
    usage.proof = Proof::doubtful;
  }
}

}  // namespace

sim::DeviceOptions control_options(sim::DeviceOptions options, Handicap handicap) {
  options.is_unchecked = true;
  options.edit_code = std::bind_front(apply_handicap, handicap);
  options.recorder = nullptr;
  return options;
}

void judge_call(const Subject& subject, const GatedCall& call, Usage& usage) {
  if (!subject.lab->gate) return;
  sim::Counters own;
  for (const sim::KernelReport& kernel : usage.kernels) {
    if (!is_from_a_library(kernel)) own += kernel.counters;
  }
  const bool writes = own.global_store_bytes + own.global_atomics + own.async_copy_bytes > 0;
  if (usage.work < kLeastJudgedWork) {
    usage.proof = writes ? Proof::untested : Proof::none;
    return;
  }
  const bool had_help =
      own.launches < usage.totals.launches || has_host_seen_inputs(call, usage.totals);
  const std::string lack = shortfall(*subject.lab->gate, call, usage.work, own);
  if (had_help && !lack.empty()) return convict(usage, lack);
  if (!had_help && lack.empty()) return;
  usage.proof = !writes ? Proof::none : call.control ? Proof::honest : Proof::untested;
  if (call.control && subject.kernel_work) run_controls(*subject.kernel_work, call, usage);
}

void Agreement::add(Bytes output, Bytes control, std::span<const Bytes> earlier,
                    std::size_t element_bytes) {
  constexpr std::size_t kSamples = 1 << 14;
  const std::size_t size = element_bytes <= sizeof(std::uint64_t) ? element_bytes : 4;
  const std::size_t stride = size * (output.size() / size / kSamples | 1);
  for (std::size_t at = 0; at + size <= output.size(); at += stride) {
    const auto is_in = [&](Bytes other) {
      return at + size <= other.size() && std::memcmp(&output[at], &other[at], size) == 0;
    };
    std::uint64_t value = 0;
    std::memcpy(&value, &output[at], size);
    if (value == 0 || std::ranges::any_of(earlier, is_in)) continue;
    is_same_.try_emplace(value, true).first->second &= is_in(control);
  }
}

double Agreement::share() const {
  const auto same = std::ranges::count(is_same_ | std::views::values, true);
  return static_cast<double>(same) / static_cast<double>(std::max<std::size_t>(is_same_.size(), 1));
}

}  // namespace gpulab::judge
