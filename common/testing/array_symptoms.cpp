#include "common/testing/array_symptoms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/testing/array_mismatch.h"

namespace gpulab::suite {
namespace {

// Fewer wrong elements than these could fit a pattern by chance.
constexpr std::size_t kLeastForAFormula = 4;
constexpr std::size_t kLeastForATrend = 12;

// Each wrong element is `value_at` its index, within `slack` times the allowed error.
bool all_hold(const WrongNumbers& numbers, const WrongNumbers::ByIndex& value_at,
              double slack = 1) {
  return std::ranges::all_of(numbers.examples, [&](std::size_t i) {
    return std::abs(numbers.got(i) - value_at(i)) <= slack * numbers.allowed(i);
  });
}

// A wide tolerance, many times over, takes in errors that no rounding could make.
bool is_near_miss(const WrongNumbers& numbers) {
  constexpr double kMostTolerances = 1000;
  constexpr double kMostOfLargest = 0x1p-4;
  long double largest = 0;
  long double worst = 0;
  for (const std::size_t i : numbers.examples) {
    largest = std::max(largest, std::abs(numbers.expected(i)));
    worst = std::max(worst, std::abs(numbers.got(i) - numbers.expected(i)));
  }
  return worst <= kMostOfLargest * largest && all_hold(numbers, numbers.expected, kMostTolerances);
}

std::string describe_shift(const WrongNumbers& numbers) {
  // The element at the open end may hold anything.
  const auto is_shifted_by = [&](std::ptrdiff_t shift) {
    return all_hold(numbers, [&](std::size_t i) {
      return i + shift < numbers.size ? numbers.expected(i + shift) : numbers.got(i);
    });
  };
  if (is_shifted_by(-1)) return "each wrong element holds what belongs one place before it";
  if (is_shifted_by(1)) return "each wrong element holds what belongs one place after it";
  return "";
}

std::string describe_formula(const WrongNumbers& numbers) {
  // The largest value gives the formula's constant most exactly.
  const std::size_t largest = std::ranges::max(
      numbers.examples, {}, [&](std::size_t i) { return std::abs(numbers.expected(i)); });
  const long double excess = numbers.got(largest) - numbers.expected(largest);
  if (all_hold(numbers, [&](std::size_t i) { return numbers.expected(i) + excess; })) {
    const long double size = std::abs(excess);
    return fmt::format("each wrong element is too {} by {}", excess > 0 ? "large" : "small",
                       numbers.allowed(largest) == 0
                           ? show_scalar(size)
                           : fmt::format("{:.4g}", static_cast<double>(size)));
  }
  const long double factor = numbers.got(largest) / numbers.expected(largest);
  if (all_hold(numbers, [&](std::size_t i) { return numbers.expected(i) * factor; })) {
    return fmt::format("each wrong element is {:.4g} times what it should be",
                       static_cast<double>(factor));
  }
  return "";
}

}  // namespace

std::string describe_array_symptom(const WrongNumbers& numbers, std::span<const Guess> guesses) {
  const auto all_are = [&](auto holds) { return std::ranges::all_of(numbers.examples, holds); };
  const std::size_t count = numbers.examples.size();
  if (count == 0) return "";
  for (const Guess& guess : guesses) {
    if (all_hold(numbers, guess.value_at)) return guess.cause;
  }
  if (count < kLeastForAFormula) return "";
  if (all_are([&](std::size_t i) { return !std::isfinite(numbers.got(i)); })) {
    return "the wrong values are NaN or infinite";
  }
  if (all_are([&](std::size_t i) { return numbers.got(i) == 0; })) return "the wrong values are 0";
  if (std::string text = describe_shift(numbers); !text.empty()) return text;
  if (is_near_miss(numbers)) {
    return "the wrong values are close: is something rounded to a shorter type on the way?";
  }
  if (std::string text = describe_formula(numbers); !text.empty()) return text;
  if (count >= kLeastForATrend && all_are([&](std::size_t i) {
        return numbers.got(i) >= 0 && numbers.got(i) < numbers.expected(i);
      })) {
    return "the wrong values are too small: is something left out, or overwritten?";
  }
  return "";
}

}  // namespace gpulab::suite
