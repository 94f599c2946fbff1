// A or B of a product on the tensor cores, unpacked from its words.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "sim/engine/ops/float_formats.h"
#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim::tensor {

constexpr std::size_t kRowsAtOnce = 16;
constexpr std::size_t kTermsAtOnce = 4;

template <class T>
struct alignas(64) Cells : std::array<T, 512> {};

// Every matrix has some cells for each lane, and saying so leaves the vectors no remainder.
template <class Visit>
void for_each_cell(std::size_t count, Visit visit) {
  for (std::size_t cell = 0; cell < count / kWarpSize * kWarpSize; ++cell) visit(cell);
}

enum class Format : std::uint8_t { f16, bf16, tf32, e4m3, e5m2 };

// A subnormal has its format's least exponent.
constexpr i32 kLeastE4m3Exponent = -6;
constexpr i32 kLeastHalfExponent = -14;
constexpr i32 kLeastFloatExponent = -126;

// A number's *place* is its exponent plus a bias, or 0 for a zero. The bias is so large that a
// product's place, which is the sum of its factors', is below all others if either is a zero.
using Place = std::int16_t;
constexpr i32 kPlaceOfOne = 1024;

inline i32 place_of(float value, i32 least_exponent, i32 place_of_one = kPlaceOfOne) {
  const u32 magnitude = std::bit_cast<u32>(value) << 1;
  const i32 field = std::max(static_cast<i32>(magnitude >> 24), least_exponent + 127);
  return magnitude == 0 ? 0 : field - 127 + place_of_one;
}

// The words hold `kRowsAtOnce` rows of A, or columns of B. In A, word w of row r is at [w][r]. B
// lies in *quads*, which are `kTermsAtOnce` words of one column: its word w of column c is at
// [w / 4][c][w % 4]. The order of the terms makes no difference to a sum, so where a word holds
// several, all the words' first ones come first, then their second ones, and so on.
struct Factor {
  Factor(const u32* words, std::size_t count, Format format) {
    switch (format) {
      case Format::f16:
        unpack_values<2>(words, count, [](u32 half) { return widen_half(half); });
        find_places_of_halves<10>(words, count);
        return;
      case Format::bf16:
        unpack_values<2>(words, count, [](u32 bfloat) { return widen_bfloat(bfloat); });
        find_places_of_halves<7>(words, count);
        return;
      case Format::tf32:
        unpack_values<1>(words, count, [](u32 word) { return widen_tf32(word); });
        find_places_of_values(kLeastFloatExponent);
        return;
      case Format::e4m3:
        unpack_values<4>(words, count, [](u32 byte) { return widen_e4m3(byte); });
        find_places_of_values(kLeastE4m3Exponent);
        return;
      case Format::e5m2:
        unpack_values<4>(words, count, [](u32 byte) { return widen_e5m2(byte); });
        find_places_of_values(kLeastHalfExponent);
        return;
    }
  }

  Cells<float> values;
  std::size_t size = 0;
  // Laid out as the words are, with two places in each. An unused one is 0.
  Cells<u32> places;
  std::size_t pairs = 0;
  bool is_finite = true;

 private:
  template <unsigned kParts, class Widen>
  void unpack_values(const u32* __restrict words, std::size_t count, Widen widen) {
    constexpr unsigned kBits = 32 / kParts;
    size = kParts * count;
#pragma GCC unroll 4
    for (unsigned part = 0; part < kParts; ++part) {
      float* __restrict const out = &values[part * count];
      for_each_cell(count, [&](std::size_t at) {
        out[at] = widen(words[at] >> part * kBits & ~0U >> (32 - kBits));
      });
    }
  }

  // Straight from the bits, so that a vector takes twice as many at once.
  template <int kFractionBits>
  void find_places_of_halves(const u32* words, std::size_t count) {
    using Half [[gnu::may_alias]] = Place;
    constexpr Place kSpecial = 0x7fff >> kFractionBits;
    constexpr Place kShift = kPlaceOfOne - kSpecial / 2;
    const Half* __restrict const halves = reinterpret_cast<const Half*>(words);
    Half* __restrict const out = reinterpret_cast<Half*>(places.data());
    Place highest = 0;
    for_each_cell(2 * count, [&](std::size_t at) {
      const auto magnitude = static_cast<Place>(halves[at] & 0x7fff);
      const auto field = static_cast<Place>(magnitude >> kFractionBits);
      const auto place = static_cast<Place>(std::max(field, Place{1}) + kShift);
      out[at] = magnitude == 0 ? Place{0} : place;
      highest = std::max(highest, field);
    });
    pairs = count;
    is_finite = highest != kSpecial;
  }

  void find_places_of_values(i32 least_exponent) {
    i32 highest = 0;
    for_each_cell(size, [&](std::size_t at) {
      const i32 place = place_of(values[at], least_exponent);
      places[at] = place;
      highest = std::max(highest, place);
    });
    pairs = size;
    is_finite = highest != kPlaceOfOne + 128;
  }
};

}  // namespace gpulab::sim::tensor
