// An H100 forms the products exactly, lines them and C up under the largest, keeps 25 bits below
// its leading place, adds, and truncates. That truncation is what biases long sums.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/engine/ops/tensor_factor.h"

namespace gpulab::sim::tensor {

constexpr i32 kKeptBits = 25;

// Adds A B to C. C has `kRowsAtOnce` rows, and lies column by column, so that a loop over rows is a
// vector.
template <VectorUnit kUnit>
struct Accumulation {
  const Factor& a;
  const Factor& b;
  Cells<float>& c;
  std::size_t cells;  // of C
  i32 least_exponent_of_c = kLeastFloatExponent;
  i32 kept_bits = kKeptBits;

  static constexpr i32 kPlaceOfUnitProduct = 2 * kPlaceOfOne;
  // The leading place of a sum whose terms are all 0.
  static constexpr Place kPlaceOfNothing = kPlaceOfOne + 256;

  // A sampled run checks no result, so its sums need only steer it as the exact ones would.
  void sum(bool is_exact) const {
    if (!is_exact) {
      return fold_terms(c, [](float sum, std::size_t, float x, float y) { return sum + x * y; });
    }
    const Cells<i32> tops = leading_places();
    if (!a.is_finite || !b.is_finite || !try_sum_in_floats(tops)) sum_in_doubles(tops);
  }

  // For each term, sets its cell of `totals` to step(that total, its cell, its factors).
  template <class T, class Step>
  void fold_terms(Cells<T>& totals, Step step) const {
    const float* of_b = b.values.data();
    for (std::size_t first = 0; first < a.size; first += kTermsAtOnce * kRowsAtOnce) {
      // A copy can stay in registers.
      std::array<float, kTermsAtOnce * kRowsAtOnce> of_a;
      std::copy_n(&a.values[first], of_a.size(), of_a.begin());
      for (std::size_t top = 0; top < cells; top += kRowsAtOnce, of_b += kTermsAtOnce) {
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

  // For each cell, the leading places of its first and its second terms, as one word. Compilers
  // make no such vectors out of plain loops.
  Cells<u32> leading_pairs() const {
    constexpr std::size_t kWords = std::max(shuffled_words(kUnit), 4U);
    constexpr std::size_t kVectors = kRowsAtOnce / kWords;
    using Words [[gnu::vector_size(4 * kWords), gnu::may_alias]] = u32;
    using Places [[gnu::vector_size(4 * kWords), gnu::may_alias]] = Place;

    Cells<u32> tops;
    for_each_cell(cells, [&](std::size_t at) { tops[at] = kPlaceOfNothing; });
    const u32* of_b = b.places.data();
    for (std::size_t first = 0; first < a.pairs; first += kTermsAtOnce * kRowsAtOnce) {
      Words of_a[kTermsAtOnce * kVectors];
#pragma GCC unroll 16
      for (std::size_t i = 0; i < std::size(of_a); ++i) {
        of_a[i] = reinterpret_cast<const Words*>(&a.places[first])[i];
      }
      for (std::size_t top = 0; top < cells; top += kRowsAtOnce, of_b += kTermsAtOnce) {
        const u32 quad[] = {of_b[0], of_b[1], of_b[2], of_b[3]};
#pragma GCC unroll 4
        for (std::size_t rows = 0; rows < kVectors; ++rows) {
          Places& total = reinterpret_cast<Places*>(&tops[top])[rows];
          Places highest = total;
#pragma GCC unroll 4
          for (std::size_t i = 0; i < kTermsAtOnce; ++i) {
            const auto places = reinterpret_cast<Places>(of_a[i * kVectors + rows] + quad[i]);
            highest = highest > places ? highest : places;
          }
          total = highest;
        }
      }
    }
    return tops;
  }

  Cells<i32> leading_places() const {
    const Cells<u32> pairs = leading_pairs();
    Cells<i32> tops;
    for_each_cell(cells, [&](std::size_t at) {
      const auto of_terms = static_cast<i32>(std::max(pairs[at] & 0xffff, pairs[at] >> 16));
      tops[at] = std::max(of_terms, place_of(c[at], least_exponent_of_c, kPlaceOfUnitProduct));
    });
    return tops;
  }

  // What makes a whole number of each term of a sum. One that leads below `lowest` is all zeros.
  template <class Real>
  Real scale_for(i32 top, i32 lowest) const {
    using Limits = std::numeric_limits<Real>;
    const i32 exponent = kept_bits + kPlaceOfUnitProduct - std::max(top, lowest);
    const Stored<Real> field = exponent + Limits::max_exponent - 1;
    return std::bit_cast<Real>(field << (Limits::digits - 1));
  }

  // False, with C as it was, if a sum is too large or too small for floats, or may have overflowed
  // its word.
  bool try_sum_in_floats(const Cells<i32>& tops) const {
    // Between these, floats hold the scale and each product that is not cut to 0, exactly.
    constexpr i32 kLowest = kPlaceOfUnitProduct - 100;
    constexpr i32 kHighest = kPlaceOfUnitProduct + 120;
    // C is under 2^26 and each of up to 16 terms under 2^27, or each of 32 under 2^15.
    constexpr u32 kSurelyNotWrapped = (1U << 31) - (1U << 26);
    const auto whole = [](float x) -> u32 { return static_cast<i32>(x); };
    const auto magnitude = [](u32 x) { return std::min(x, -x); };

    i32 highest = 0;
    u32 lowest = ~0U;  // above `kPlaceOfNothing`, which wraps round and so does not count
    for_each_cell(cells, [&](std::size_t at) {
      highest = std::max(highest, tops[at]);
      lowest = std::min<u32>(lowest, tops[at] - kPlaceOfNothing - 1);
    });
    if (highest > kHighest || lowest < kLowest - kPlaceOfNothing - 1) return false;

    Cells<float> scales;
    Cells<u32> units;
    for_each_cell(cells, [&](std::size_t at) {
      scales[at] = scale_for<float>(tops[at], kLowest);
      units[at] = whole(c[at] * scales[at]);
    });
    fold_terms(units, [&](u32 sum, std::size_t at, float x, float y) {
      return sum + whole(x * y * scales[at]);
    });
    u32 largest = 0;
    for_each_cell(cells,
                  [&](std::size_t at) { largest = std::max(largest, magnitude(units[at])); });
    if (largest > kSurelyNotWrapped) return false;
    for_each_cell(cells, [&](std::size_t at) {
      // Without the first bit that a float has no room for, rounding to the nearest truncates.
      const u32 size = magnitude(units[at]);
      const auto kept = static_cast<float>(static_cast<i32>(size & ~(size >> 24)));
      const float sum = kept * inverse_of(scales[at]);
      c[at] = std::bit_cast<float>(std::bit_cast<u32>(sum) | (units[at] & 1U << 31));
    });
    return true;
  }

  static float inverse_of(float power_of_two) {
    return std::bit_cast<float>(2 * std::bit_cast<u32>(1.0F) - std::bit_cast<u32>(power_of_two));
  }

  // Doubles hold every product exactly, and they also meet infinities and NaNs.
  void sum_in_doubles(const Cells<i32>& tops) const {
    constexpr i32 kLowest = kPlaceOfUnitProduct + 2 * kLeastFloatExponent;
    const auto whole = [](double x) { return static_cast<i32>(std::isfinite(x) ? x : 0); };

    Cells<double> plain;  // says which sums an infinity or a NaN reaches
    Cells<double> scales;
    Cells<i32> units;
    for_each_cell(cells, [&](std::size_t at) {
      plain[at] = c[at];
      scales[at] = scale_for<double>(tops[at], kLowest);
      units[at] = 0;
    });
    fold_terms(plain,
               [](double sum, std::size_t, float x, float y) { return sum + double{x} * y; });
    fold_terms(units, [&](i32 sum, std::size_t at, float x, float y) {
      return sum + whole(double{x} * y * scales[at]);
    });
    for_each_cell(cells, [&](std::size_t at) {
      const double total = static_cast<double>(units[at]) + whole(c[at] * scales[at]);
      const float special = canonical(static_cast<float>(plain[at]));
      c[at] = std::isfinite(plain[at]) ? truncate(total / scales[at]) : special;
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
};

}  // namespace gpulab::sim::tensor
