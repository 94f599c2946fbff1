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

// A matrix by position along a line, then by line, so that a loop over rows is a vector.
template <class T>
struct alignas(64) Cells : std::array<T, 512> {};

// Every matrix has some cells for each lane, and saying so leaves the vectors no remainder.
template <class Visit>
void for_each_cell(std::size_t count, Visit visit) {
  for (std::size_t cell = 0; cell < count / kWarpSize * kWarpSize; ++cell) visit(cell);
}

// A, B or C.
struct Terms {
  Terms(std::size_t line_count, std::size_t line_length) : lines(line_count), length(line_length) {}

  std::size_t size() const { return lines * length; }

  // A subnormal has its format's `least` exponent.
  void find_exponents(Exponent least) {
    Exponent furthest = 0;
    for_each_cell(size(), [&](std::size_t at) {
      const u32 magnitude = std::bit_cast<u32>(values[at]) << 1;
      // 0 for a zero alone, since a subnormal leaves its trace in the lowest bit.
      const auto top = static_cast<std::uint16_t>(magnitude >> 16 | std::min(magnitude, 1U));
      const auto exponent = std::max(static_cast<Exponent>((top >> 8) - 127), least);
      exponents[at] = top == 0 ? kExponentOfZero : exponent;
      const auto distance = std::max(exponent, static_cast<Exponent>(-exponent));
      furthest = std::max(furthest, top == 0 ? Exponent{0} : distance);
    });
    furthest_exponent = furthest;
  }

  Cells<float> values;
  Cells<Exponent> exponents;
  const std::size_t lines;  // with any that pad it
  const std::size_t length;
  Exponent furthest_exponent = 0;  // from 0, of any value but a zero
};

// Adds the terms of A B from `first` to `end` to C.
struct Accumulation {
  const Terms& a;
  const Terms& b;
  Terms& c;
  std::size_t first;
  std::size_t end;
  i32 kept_bits = kKeptBits;

  // For each term, sets its cell of `totals` to step(that total, its cells in C, A and B).
  template <class T, class Step>
  void fold_terms(Cells<T>& totals, Step step) const {
    const std::size_t rows = a.lines;
    const std::size_t columns = b.lines;
    for (std::size_t term = first; term < end; term += kTermsAtOnce) {
      for (std::size_t top = 0; top < rows; top += kRowsAtOnce) {
        for (std::size_t column = 0; column < columns; ++column) {
          GPULAB_INDEPENDENT_LANES
          for (std::size_t row = 0; row < kRowsAtOnce; ++row) {
            const std::size_t at = column * rows + top + row;
            T total = totals[at];
#pragma GCC unroll 4
            for (std::size_t i = 0; i < kTermsAtOnce; ++i) {
              total = step(total, at, (term + i) * rows + top + row, (term + i) * columns + column);
            }
            totals[at] = total;
          }
        }
      }
    }
  }

  Cells<Exponent> leading_places() const {
    Cells<Exponent> tops;
    for_each_cell(c.size(), [&](std::size_t at) { tops[at] = c.exponents[at]; });
    fold_terms(tops, [&](Exponent top, std::size_t, std::size_t x, std::size_t y) {
      return std::max(top, static_cast<Exponent>(a.exponents[x] + b.exponents[y]));
    });
    return tops;
  }

  template <class Real>
  static Real two_to_the(i32 exponent) {
    using Limits = std::numeric_limits<Real>;
    const Stored<Real> field = exponent + Limits::max_exponent - 1;
    return std::bit_cast<Real>(field << (Limits::digits - 1));
  }

  // `Real` holds each product exactly. Doubles always do, and they also meet infinities and NaNs.
  template <class Real>
  void sum_in() const {
    constexpr bool kModerate = std::is_same_v<Real, float>;
    // The place of a sum whose terms are all 0, raised to where its scale is still a number.
    constexpr i32 kLowestPlace = 2 * (kModerate ? -kModerateExponent : kLeastFloatExponent);
    const auto whole = [](Real x) {
      return static_cast<i32>(kModerate || std::isfinite(x) ? x : 0);
    };

    const Cells<Exponent> tops = leading_places();
    Cells<Real> scales;
    Cells<i32> units;  // each of up to 16 terms is under 2^27, and of 32 under 2^15
    for_each_cell(c.size(), [&](std::size_t at) {
      scales[at] = two_to_the<Real>(kept_bits - std::max<i32>(tops[at], kLowestPlace));
      units[at] = 0;
    });
    fold_terms(units, [&](i32 sum, std::size_t at, std::size_t x, std::size_t y) {
      return sum + whole(Real{a.values[x]} * b.values[y] * scales[at]);
    });
    for_each_cell(c.size(), [&](std::size_t at) {
      const double total = static_cast<double>(units[at]) + whole(c.values[at] * scales[at]);
      if constexpr (kModerate) {
        c.values[at] = truncate_normal(total) / scales[at];
      } else {
        c.values[at] = truncate(total / scales[at]);
      }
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
    if (furthest <= kModerateExponent) return sum_in<float>();

    // Plain arithmetic says which sums an infinity or a NaN reaches.
    const bool has_specials = furthest == kExponentOfSpecials;
    Cells<double> plain;
    if (has_specials) {
      for_each_cell(c.size(), [&](std::size_t at) { plain[at] = c.values[at]; });
      fold_terms(plain, [&](double sum, std::size_t, std::size_t x, std::size_t y) {
        return sum + double{a.values[x]} * b.values[y];
      });
    }
    sum_in<double>();
    for_each_cell(has_specials ? c.size() : 0, [&](std::size_t at) {
      const float special = canonical(static_cast<float>(plain[at]));
      c.values[at] = std::isfinite(plain[at]) ? c.values[at] : special;
    });
  }
};

}  // namespace gpulab::sim::tensor
