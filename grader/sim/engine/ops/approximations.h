// The functions behind `ex2.approx` and its kin. Each sums a Taylor series with no branch and no
// fused step, so that it runs as a vector and gives the same bits on any processor.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

namespace gpulab::sim::approximate {

// The coefficient `first`, and then each from the one before it and its own index.
template <class T, std::size_t kTerms, class Next>
consteval std::array<T, kTerms> series(double first, Next next) {
  std::array<T, kTerms> terms{};
  double term = first;
  for (std::size_t i = 0; i < kTerms; ++i) {
    terms[i] = static_cast<T>(term);
    term = next(term, static_cast<double>(i + 1));
  }
  return terms;
}

template <class T, std::size_t kTerms>
T polynomial(const std::array<T, kTerms>& terms, T x) {
  T sum = terms.back();
#pragma GCC unroll 16
  for (std::size_t i = 2; i <= kTerms; ++i) sum = sum * x + terms[kTerms - i];
  return sum;
}

// A NaN passes through.
template <class T>
T limited(T x, T limit) {
  x = x > limit ? limit : x;
  return x < -limit ? -limit : x;
}

// A number of moderate size as the nearest whole one, and the rest.
template <class T>
struct Parts {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  // Adding this leaves no room for a fraction.
  static constexpr T kShift = 3 * static_cast<T>(Bits{1} << (kFractionBits - 1));

  explicit Parts(T x)
      : whole(std::bit_cast<Bits>(x + kShift) - std::bit_cast<Bits>(kShift)),
        rest(x - (x + kShift - kShift)) {}

  Bits whole;  // in two's complement
  T rest;
};

template <class T>
T power_of_two(T x) {
  static constexpr auto kTerms =
      series<T, 8>(1, [](double last, double i) { return last * std::numbers::ln2 / i; });
  const auto two_to_the = [](auto whole) {
    return std::bit_cast<T>((whole + std::numeric_limits<T>::max_exponent - 1)
                            << Parts<T>::kFractionBits);
  };
  const Parts<T> parts(limited<T>(x, 200));
  // Two factors reach the subnormals and infinity, where one would not. The top bit of a
  // negative number's half is wrong, but is shifted out.
  const auto half = parts.whole >> 1;
  return polynomial(kTerms, parts.rest) * two_to_the(half) * two_to_the(parts.whole - half);
}

inline float hyperbolic_tangent(float x) {
  const double growth = power_of_two(2 * std::numbers::log2e * x);
  const auto quotient = static_cast<float>((growth - 1) / (growth + 1));
  return std::abs(x) < 0x1p-12F ? x : quotient;
}

// Of x + pi * half_turns. As on the chip, a huge angle gives only some number from -1 to 1.
inline float sine(float x, float half_turns) {
  static constexpr auto kTerms = series<double, 7>(std::numbers::pi, [](double last, double i) {
    return -last * std::numbers::pi * std::numbers::pi / (2 * i * (2 * i + 1));
  });
  const Parts angle(x * std::numbers::inv_pi + half_turns);
  const double rest = limited(angle.rest, 0.5);
  const double unflipped = rest * polynomial(kTerms, rest * rest);
  return static_cast<float>(
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(unflipped) ^ angle.whole << 63));
}

// To base 2, by the series of artanh.
inline float logarithm(float x) {
  using Limits = std::numeric_limits<float>;
  static constexpr auto kTerms =
      series<float, 5>(2 * std::numbers::log2e,
                       [](double last, double i) { return last * (2 * i - 1) / (2 * i + 1); });
  constexpr auto kLeastFraction = std::bit_cast<std::uint32_t>(std::numbers::sqrt2_v<float> / 2);
  const bool subnormal = x < Limits::min();
  const auto bits = std::bit_cast<std::uint32_t>(x * (subnormal ? 0x1p24F : 1));
  const std::int32_t exponent = static_cast<std::int32_t>(bits - kLeastFraction) >> 23;
  const auto fraction = std::bit_cast<float>(bits - (exponent << 23));
  const float ratio = (fraction - 1) / (fraction + 1);
  const float finite = static_cast<float>(subnormal ? exponent - 24 : exponent) +
                       ratio * polynomial(kTerms, ratio * ratio);
  const float of_positive = x < Limits::infinity() ? finite : x;
  const float of_others = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
  return x > 0 ? of_positive : of_others;
}

}  // namespace gpulab::sim::approximate
