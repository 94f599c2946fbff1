#include "gpu/timing.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "support/statistics.h"

namespace gpulab::gpu {
namespace {

constexpr std::size_t kFewestPairs = 8;
constexpr std::size_t kMostPairs = 100;
constexpr std::chrono::seconds kPatience(8);
constexpr double kSettledSpread = 0.003;
constexpr double kNoisySpread = 0.02;
// A card that is running another process's kernels hands out slices of about 2 ms.
constexpr double kBusyResponseMs = 1;
constexpr double kMostSlowdown = 1.08;
constexpr double kHostJitterMs = 0.003;
// An answer could know its inputs again and do less, so repeats may lower its ratio only so far.
constexpr double kMostGainFromRepeats = 1.05;
// An answer could hold the judge's copies up and work meanwhile, so the rest of their time counts.
constexpr double kMostCopySlowdown = 1.5;
constexpr double kClockTickMs = 1e-3;

struct Estimate {
  double ratio = 0;
  double spread = 0;
};

// Whichever program goes first in a round may be a little slower for it. They take turns, so the
// odd and the even rounds each get a median, and the two are averaged.
Estimate estimate_from(const std::vector<double>& ratios) {
  std::array<std::vector<double>, 2> by_turn;
  for (std::size_t i = 0; i < ratios.size(); ++i) by_turn[i % 2].push_back(ratios[i]);
  const std::array medians = {median(by_turn[0]), median(by_turn[1])};

  // The standard error goes by the quartiles, so that one wild sample does not move it.
  constexpr double kErrorPerRange = 1.2533 / 1.349;  // for normally distributed values
  std::vector<double> errors;
  errors.reserve(ratios.size());
  for (std::size_t i = 0; i < ratios.size(); ++i) errors.push_back(ratios[i] / medians[i % 2]);
  std::sort(errors.begin(), errors.end());
  const std::size_t quarter = (errors.size() - 1) / 4;
  const double range = errors[errors.size() - 1 - quarter] - errors[quarter];
  return {std::sqrt(medians[0] * medians[1]),
          kErrorPerRange * range / std::sqrt(static_cast<double>(errors.size()))};
}

Estimate estimate_from(const std::vector<double>& repeated, const std::vector<double>& checked) {
  Estimate least = estimate_from(checked);
  least.ratio /= kMostGainFromRepeats;
  return std::ranges::max(estimate_from(repeated), least, {}, &Estimate::ratio);
}

double charged_ms(const Lap& lap, const Lap& usual) {
  const double held_up_ms = std::max(0.0, lap.copies_ms - kMostCopySlowdown * usual.copies_ms);
  return std::max(lap.call_ms + held_up_ms, kClockTickMs);
}

}  // namespace

Lap& Lap::operator+=(const Lap& other) {
  call_ms += other.call_ms;
  copies_ms += other.copies_ms;
  return *this;
}

void Stopwatch::add_baseline(const Turn& reference) {
  for (const auto lap : {&Turn::checked, &Turn::repeated}) {
    slowest_.*lap = {std::max((slowest_.*lap).call_ms, (reference.*lap).call_ms),
                     std::max((slowest_.*lap).copies_ms, (reference.*lap).copies_ms)};
  }
  warm_up_ms_ = std::max(warm_up_ms_, reference.checked.call_ms - reference.repeated.call_ms);
}

// A first call finds the host's caches cold, which costs both programs the same few microseconds.
// If the reference takes 63 µs at first and 46 when repeated, an answer's first call of 85 µs
// stands for 68.
void Stopwatch::add_pair(const Turn& answer, const Turn& reference) {
  const double reference_ms = charged_ms(reference.repeated, slowest_.repeated);
  const double warm_up_ms =
      std::clamp(charged_ms(reference.checked, slowest_.checked) - reference_ms, 0.0, warm_up_ms_);
  const double checked_ms = charged_ms(answer.checked, slowest_.checked) - warm_up_ms;
  references_.push_back(reference_ms);
  answers_.push_back(charged_ms(answer.repeated, slowest_.repeated));
  ratios_.push_back(answers_.back() / reference_ms);
  checked_ratios_.push_back(std::max(checked_ms, kClockTickMs) / reference_ms);
}

bool Stopwatch::card_is_busy() const { return response_ms_ > kBusyResponseMs; }

bool Stopwatch::has_settled(std::chrono::duration<double> spent) const {
  if (card_is_busy()) return true;
  if (ratios_.size() < kFewestPairs) return false;
  const double good_enough = spent < kPatience ? kSettledSpread : kNoisySpread / 2;
  return estimate_from(ratios_, checked_ratios_).spread <= good_enough ||
         ratios_.size() >= kMostPairs || spent > 4 * kPatience;
}

Timing Stopwatch::timing() const {
  if (card_is_busy()) {
    return {.doubt = fmt::format("the card is busy: it took {:.1f} ms to answer a trivial call",
                                 response_ms_),
            .highest = std::numeric_limits<double>::infinity()};
  }
  const Estimate estimate = estimate_from(ratios_, checked_ratios_);
  Timing timing{.ms = estimate.ratio * median(references_),
                .reference_ms = median(references_),
                .ratio = estimate.ratio,
                .spread = estimate.spread,
                .pairs = static_cast<int>(ratios_.size())};
  timing.lowest = timing.ratio / (1 + 2 * timing.spread);
  timing.highest = timing.ratio * (1 + 2 * timing.spread);
  if (timing.spread > kNoisySpread) {
    timing.doubt = fmt::format("the times are noisy: the ratio is {:.2f}, give or take {:.0f}%",
                               timing.ratio, 200 * timing.spread);
  }
  // Else an answer could look fast by keeping the card busy during the reference's turns.
  const double alone = slowest_.repeated.call_ms;
  if (timing.reference_ms > kMostSlowdown * alone + kHostJitterMs) {
    timing.highest = std::max(timing.highest, timing.ms / alone);
    timing.ms = median(answers_);  // the pairs' ratios mean little now
    timing.ratio = timing.ms / alone;
    timing.lowest = std::min(timing.lowest, timing.ratio);
    timing.highest = std::max(timing.highest, timing.ratio);
    timing.doubt = fmt::format(
        "something else used the card: the reference took {:.3g} ms by itself and {:.3g} ms later",
        alone, std::exchange(timing.reference_ms, alone));
  }
  // Else it could do most of its work on the inputs while it claims to be getting ready.
  if (const double delay = median(delays_); delay > kBusyResponseMs) {
    timing.highest = std::max(timing.highest, (timing.ms + delay) / alone);
    timing.doubt =
        fmt::format("the answer's process was busy for {:.3g} ms before each call", delay);
  }
  return timing;
}

}  // namespace gpulab::gpu
