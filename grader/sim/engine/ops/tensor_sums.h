// An H100 forms the products exactly, lines them and C up under the largest, keeps 25 bits below
// its leading place, adds, and truncates. That truncation is what biases long sums.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/engine/ops/float_formats.h"
#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim::tensor {

using Exponent = std::int16_t;

constexpr i32 kKeptBits = 25;
constexpr std::size_t kRowsAtOnce = 16;
constexpr std::size_t kTermsAtOnce = 4;

constexpr Exponent kLeastHalfExponent = -14;
constexpr Exponent kLeastFloatExponent = -126;
constexpr Exponent kExponentOfSpecials = 128;  // infinities and NaNs
constexpr Exponent kExponentOfZero = -1000;    // puts a product with 0 below all others
// Within this of 0, floats hold every product and every scale exactly.
constexpr Exponent kModerateExponent = 48;

template <class T>
struct alignas(64) Cells : std::array<T, 512> {};

// Every matrix has some cells for each lane, and saying so leaves the vectors no remainder.
template <class Visit>
void for_each_cell(std::size_t count, Visit visit) {
  for (std::size_t cell = 0; cell < count / kWarpSize * kWarpSize; ++cell) visit(cell);
}

// A, B or C.
struct Terms {
  explicit Terms(std::size_t cells) : size(cells) {}

  // A subnormal has its format's `least` exponent.
  void find_exponents(Exponent least) {
    constexpr int kBias = 127;
    const u32 least_field = least + kBias;
    std::uint16_t highest = 0;
    std::uint16_t below_lowest = kBias;  // a zero's wraps round, and so counts for nothing
    for_each_cell(size, [&](std::size_t at) {
      const u32 magnitude = std::bit_cast<u32>(values[at]) << 1;
      // 0 for a zero alone.
      const std::uint16_t field = std::min(magnitude, std::max(magnitude >> 24, least_field));
      exponents[at] = field == 0 ? kExponentOfZero : static_cast<Exponent>(field - kBias);
      highest = std::max(highest, field);
      below_lowest = std::min<std::uint16_t>(below_lowest, field - 1);
    });
    furthest_exponent = static_cast<Exponent>(std::max(highest - kBias, kBias - 1 - below_lowest));
  }

  Cells<float> values;
  Cells<Exponent> exponents;
  const std::size_t size;
  Exponent furthest_exponent = 0;  // from 0, of any value but a zero
};

// Where B's cells lie. A *quad* is as many terms of one column as are taken at once, side by side.
struct Steps {
  std::size_t to_next_column = 0;
  std::size_t to_next_quad = 0;
};

// Adds the terms of A B from `first` to `end` to C. A and C have `kRowsAtOnce` rows, and lie column
// by column, so that a loop over rows is a vector. Which term comes first makes no difference.
struct Accumulation {
  const Terms& a;
  const Terms& b;
  Steps in_b;
  Terms& c;
  std::size_t first;
  std::size_t end;
  i32 kept_bits = kKeptBits;

  // For each term, sets its cell of `totals` to step(that total, its cell, its factors).
  template <class T, class Factor, class Step>
  void fold_terms(Cells<T>& totals, Cells<Factor> Terms::* factors, Step step) const {
    const std::size_t cells = c.size;
    const Steps steps = in_b;
    for (std::size_t term = first; term < end; term += kTermsAtOnce) {
      // A copy can stay in registers.
      std::array<Factor, kTermsAtOnce * kRowsAtOnce> of_a;
      std::copy_n(&(a.*factors)[term * kRowsAtOnce], of_a.size(), of_a.begin());
      const Factor* of_b = &(b.*factors)[term / kTermsAtOnce * steps.to_next_quad];
      for (std::size_t top = 0; top < cells; top += kRowsAtOnce, of_b += steps.to_next_column) {
        GPULAB_INDEPENDENT_LANES
        for (std::size_t row = 0; row < kRowsAtOnce; ++row) {
          T total = totals[top + row];
#pragma GCC unroll 4
          for (std::size_t i = 0; i < kTermsAtOnce; ++i) {
            total = step(total, top + row, of_a[i * kRowsAtOnce + row], of_b[i]);
          }
          totals[top + row] = total;
        }
      }
    }
  }

  Cells<Exponent> leading_places() const {
    Cells<Exponent> tops;
    for_each_cell(c.size, [&](std::size_t at) { tops[at] = c.exponents[at]; });
    fold_terms(tops, &Terms::exponents, [](Exponent top, std::size_t, Exponent x, Exponent y) {
      return std::max(top, static_cast<Exponent>(x + y));
    });
    return tops;
  }

  template <class Real>
  static Real two_to_the(i32 exponent) {
    using Limits = std::numeric_limits<Real>;
    const Stored<Real> field = exponent + Limits::max_exponent - 1;
    return std::bit_cast<Real>(field << (Limits::digits - 1));
  }

  // For moderate exponents, where floats hold each product exactly. False, with C as it was, if a
  // sum may have overflowed its word.
  bool try_sum_in_floats() const {
    // The place of a sum whose terms are all 0, raised to where its scale is still a number.
    constexpr i32 kLowestPlace = -2 * kModerateExponent;
    // C is under 2^26 and each of up to 16 terms under 2^27, or each of 32 under 2^15.
    constexpr u32 kSurelyNotWrapped = (1U << 31) - (1U << 26);
    const auto whole = [](float x) -> u32 { return static_cast<i32>(x); };
    const auto magnitude = [](u32 x) { return std::min(x, -x); };

    const Cells<Exponent> tops = leading_places();
    Cells<float> scales;
    Cells<u32> units;
    for_each_cell(c.size, [&](std::size_t at) {
      scales[at] = two_to_the<float>(kept_bits - std::max<i32>(tops[at], kLowestPlace));
      units[at] = whole(c.values[at] * scales[at]);
    });
    fold_terms(units, &Terms::values, [&](u32 sum, std::size_t at, float x, float y) {
      return sum + whole(x * y * scales[at]);
    });
    u32 largest = 0;
    for_each_cell(c.size,
                  [&](std::size_t at) { largest = std::max(largest, magnitude(units[at])); });
    if (largest > kSurelyNotWrapped) return false;
    for_each_cell(c.size, [&](std::size_t at) {
      // Without the first bit that a float has no room for, rounding to the nearest truncates.
      const u32 size = magnitude(units[at]);
      const auto kept = static_cast<float>(static_cast<i32>(size & ~(size >> 24)));
      const float sum = kept * inverse_of(scales[at]);
      c.values[at] = std::bit_cast<float>(std::bit_cast<u32>(sum) | (units[at] & 1U << 31));
    });
    return true;
  }

  static float inverse_of(float power_of_two) {
    return std::bit_cast<float>(2 * std::bit_cast<u32>(1.0F) - std::bit_cast<u32>(power_of_two));
  }

  // Doubles hold every product exactly, and they also meet infinities and NaNs.
  void sum_in_doubles() const {
    constexpr i32 kLowestPlace = 2 * kLeastFloatExponent;
    const auto whole = [](double x) { return static_cast<i32>(std::isfinite(x) ? x : 0); };

    const Cells<Exponent> tops = leading_places();
    Cells<double> scales;
    Cells<i32> units;
    for_each_cell(c.size, [&](std::size_t at) {
      scales[at] = two_to_the<double>(kept_bits - std::max<i32>(tops[at], kLowestPlace));
      units[at] = 0;
    });
    fold_terms(units, &Terms::values, [&](i32 sum, std::size_t at, float x, float y) {
      return sum + whole(double{x} * y * scales[at]);
    });
    for_each_cell(c.size, [&](std::size_t at) {
      const double total = static_cast<double>(units[at]) + whole(c.values[at] * scales[at]);
      c.values[at] = truncate(total / scales[at]);
    });
  }

  // Toward zero, for 0 or what is no smaller than a normal float. From 2^128 it gives infinity.
  static float truncate_normal(double x) {
    constexpr int kExtraBits =
        std::numeric_limits<double>::digits - std::numeric_limits<float>::digits;
    return static_cast<float>(
        std::bit_cast<double>(std::bit_cast<u64>(x) >> kExtraBits << kExtraBits));
  }

  static float truncate(double x) {
    return std::abs(x) < 0x1p128 ? toward_zero(NearestFloat(x)) : truncate_normal(x);
  }

  void sum() const {
    const Exponent furthest =
        std::max({a.furthest_exponent, b.furthest_exponent, c.furthest_exponent});
    if (furthest <= kModerateExponent && try_sum_in_floats()) return;

    // Plain arithmetic says which sums an infinity or a NaN reaches.
    const bool has_specials = furthest == kExponentOfSpecials;
    Cells<double> plain;
    if (has_specials) {
      for_each_cell(c.size, [&](std::size_t at) { plain[at] = c.values[at]; });
      fold_terms(plain, &Terms::values,
                 [](double sum, std::size_t, float x, float y) { return sum + double{x} * y; });
    }
    sum_in_doubles();
    for_each_cell(has_specials ? c.size : 0, [&](std::size_t at) {
      const float special = canonical(static_cast<float>(plain[at]));
      c.values[at] = std::isfinite(plain[at]) ? c.values[at] : special;
    });
  }
};

}  // namespace gpulab::sim::tensor
