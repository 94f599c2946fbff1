// Floats narrower than 32 bits, as bit patterns.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace gpulab::sim {

enum class Rounding : std::uint32_t { nearest_even, toward_zero, down, up, nearest_away };

constexpr std::uint32_t kCanonicalNan = 0x7fffffff;

// The chip gives every NaN that it computes the same bits.
inline float canonical(float x) { return x == x ? x : std::bit_cast<float>(kCanonicalNan); }
inline double canonical(double x) { return x; }

// What is below the least normal number becomes a zero.
inline float flushed(float x, float least = std::numeric_limits<float>::min()) {
  return std::abs(x) < least ? std::copysign(0.0F, x) : x;
}

template <int kExponentBits, int kFractionBits>
std::uint32_t narrow_float(float x, Rounding rounding) {
  using std::uint32_t;
  constexpr uint32_t kSmallestExponent = 129 - (1U << (kExponentBits - 1));  // biased as in a float
  constexpr uint32_t kInfinity = ((1U << kExponentBits) - 1) << kFractionBits;
  constexpr uint32_t kSign = 1U << (kExponentBits + kFractionBits);

  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t magnitude = bits & 0x7fffffff;
  const uint32_t negative = bits >> 31;
  const uint32_t exponent = std::max(magnitude >> 23, 1U);
  const uint32_t significand = magnitude - ((exponent - 1) << 23);
  const uint32_t normal = std::max(exponent, kSmallestExponent);
  const uint32_t dropped = std::min(23 - kFractionBits + normal - exponent, 26U);
  const uint32_t all = (1U << dropped) - 1;

  const uint32_t outward = static_cast<uint32_t>(Rounding::up) - negative;
  uint32_t bias = static_cast<uint32_t>(rounding) == outward ? all : 0;
  if (rounding == Rounding::nearest_even) bias = all / 2 + (significand >> dropped & 1);
  if (rounding == Rounding::nearest_away) bias = all / 2 + 1;
  const uint32_t rounded =
      ((normal - kSmallestExponent) << kFractionBits) + ((significand + bias) >> dropped);
  const uint32_t largest = bias != 0 || magnitude == 0x7f800000 ? kInfinity : kInfinity - 1;
  return magnitude > 0x7f800000 ? kSign - 1 : std::min(rounded, largest) + negative * kSign;
}

inline float widen_half(std::uint32_t half) {
  const auto magnitude = static_cast<std::int32_t>(half & 0x7fff);  // AVX2 compares with a sign
  const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
  std::uint32_t bits = (magnitude << 13) + ((magnitude >= 0x7c00 ? 224U : 112U) << 23);
  if (magnitude < 0x400) bits = std::bit_cast<std::uint32_t>(subnormal);
  return std::bit_cast<float>(magnitude > 0x7c00 ? kCanonicalNan : bits | (half & 0x8000) << 16);
}

inline float widen_bfloat(std::uint32_t bfloat) { return std::bit_cast<float>(bfloat << 16); }

// The tensor cores ignore the bits that it has no room for.
inline float widen_tf32(std::uint32_t bits) { return std::bit_cast<float>(bits & 0xffffe000); }

// E5M2 is the upper byte of a half. E4M3 has no infinity, and one NaN of each sign.
inline float widen_e5m2(std::uint32_t byte) { return widen_half((byte & 0xff) << 8); }
inline float widen_e4m3(std::uint32_t byte) {
  const float scaled = widen_half((byte & 0x80) << 8 | (byte & 0x7f) << 7) * 0x1p8F;
  return (byte & 0x7f) == 0x7f ? std::bit_cast<float>(kCanonicalNan) : scaled;
}

// The float nearest to `x`, and on which side of it `x + rest` lies; `rest` is what rounding took
// from `x`. The roundings made from it have no branch, so that loops over them become vectors.
struct NearestFloat {
  explicit NearestFloat(double x, double rest = 0) : value(static_cast<float>(x)) {
    const double error = x - value + rest;  // a NaN, unless `x` is finite
    // Only the error's sign matters. Scaling keeps even the least from becoming a float's 0.
    const auto scaled = static_cast<float>(error * 0x1p1000);
    shortfall = std::copysign(1.0F, value) * scaled;
  }

  // The float that is `steps` further from zero.
  float moved(std::uint32_t steps) const {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) + steps);
  }

  float value;
  float shortfall;  // positive if the exact number is further from zero, negative if nearer
};

inline float toward_zero(NearestFloat x) { return x.moved(x.shortfall < 0 ? -1 : 0); }
inline float away_from_zero(NearestFloat x) { return x.moved(x.shortfall > 0 ? 1 : 0); }

// Rounding to odd keeps enough to round again to a narrower format as if from the exact value.
inline float round_to_odd(NearestFloat x) {
  const std::uint32_t inexact = std::abs(x.shortfall) > 0 ? 1 : 0;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(toward_zero(x)) | inexact);
}

inline float round_to_odd(double x) { return round_to_odd(NearestFloat(x)); }

// a * b + c
inline NearestFloat fused(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double from_c = sum - product;
  return NearestFloat(sum, (product - (sum - from_c)) + (c - from_c));
}

// `how` is toward zero, down or up. To round down is to round the negative up, which also gives an
// exact 0 its sign.
inline float fused_directed(float a, float b, float c, Rounding how) {
  const float sign = how == Rounding::down ? -1.0F : 1.0F;
  const NearestFloat sum = fused(sign * a, b, sign * c);
  const bool outward = (how != Rounding::toward_zero) & (std::copysign(1.0F, sum.value) > 0);
  return sign * (outward ? away_from_zero(sum) : toward_zero(sum));
}

}  // namespace gpulab::sim
