#include "sim/engine/async/warp_product.h"

#include <cstring>
#include <span>

#include "sim/engine/ops/tensor_sums.h"

namespace gpulab::sim {
namespace {

using tensor::Terms;
using Lines = std::span<const WarpProduct::Line>;

constexpr unsigned kColumnsAtOnce = 16;
// With 8-bit floats the tensor cores keep only so many bits, of the terms and of the sum.
constexpr i32 kKeptBitsOfFloat8 = 13;

// Line by line, as they come.
template <class Element, class Widen>
void read_lines(Terms& terms, Lines lines, tensor::Exponent least, Widen widen) {
  const std::byte* const elements = std::as_bytes(lines).data();
  tensor::for_each_cell(terms.size, [&](std::size_t at) {
    terms.values[at] = widen(read_unaligned<Element>(elements + at * sizeof(Element)));
  });
  terms.find_exponents(least);
}

void read_factor(Terms& terms, Lines lines, ir::Type type) {
  constexpr tensor::Exponent kLeastE4m3Exponent = -6;
  switch (type.kind) {
    case ir::Type::bfloat:
      return read_lines<std::uint16_t>(terms, lines, tensor::kLeastFloatExponent,
                                       [](u32 x) { return widen_bfloat(x); });
    case ir::Type::tf32:
      return read_lines<u32>(terms, lines, tensor::kLeastFloatExponent,
                             [](u32 x) { return widen_tf32(x); });
    case ir::Type::e4m3:
      return read_lines<std::uint8_t>(terms, lines, kLeastE4m3Exponent,
                                      [](u32 x) { return widen_e4m3(x); });
    case ir::Type::e5m2:
      return read_lines<std::uint8_t>(terms, lines, tensor::kLeastHalfExponent,
                                      [](u32 x) { return widen_e5m2(x); });
    default:
      return read_lines<std::uint16_t>(terms, lines, tensor::kLeastHalfExponent,
                                       [](u32 x) { return widen_half(x); });
  }
}

struct MultiplyFloats {
  template <VectorUnit>
  static void run(WarpProduct& product) {
    const std::size_t depth = sizeof(WarpProduct::Line) / product.a_type.bytes();
    const bool has_halves = product.sum_type.width == 16;
    const bool is_float8 = product.a_type.is_float8();
    Terms rows(WarpProduct::kRows * depth);
    read_factor(rows, product.a, product.a_type);
    Terms a(rows.size);
    a.furthest_exponent = rows.furthest_exponent;
    for (std::size_t term = 0, at = 0; term < depth; ++term) {
      for (std::size_t from = term; from < rows.size; from += depth, ++at) {
        a.values[at] = product.negates ? -rows.values[from] : rows.values[from];
        a.exponents[at] = rows.exponents[from];
      }
    }
    for (std::size_t first = 0; first < product.columns; first += kColumnsAtOnce) {
      const std::size_t columns = std::min<std::size_t>(kColumnsAtOnce, product.columns - first);
      Terms b(columns * depth);
      read_factor(b, std::span(product.b).subspan(first, columns), product.b_type);
      Terms c(WarpProduct::kRows * columns);
      u32* const sums = &product.sums[first * WarpProduct::kRows];
      if (has_halves) {
        tensor::for_each_cell(c.size, [&](std::size_t at) { c.values[at] = widen_half(sums[at]); });
      } else {
        std::memcpy(c.values.data(), sums, c.size * sizeof(float));
      }
      c.find_exponents(has_halves ? tensor::kLeastHalfExponent : tensor::kLeastFloatExponent);
      const i32 kept_bits = is_float8 ? kKeptBitsOfFloat8 : tensor::kKeptBits;
      tensor::Accumulation{a, b, {depth, tensor::kTermsAtOnce}, c, 0, depth, kept_bits}.sum();
      write_sums(sums, c, has_halves, is_float8);
    }
  }

  static void write_sums(u32* sums, const Terms& c, bool has_halves, bool is_float8) {
    if (has_halves) {
      return tensor::for_each_cell(c.size, [&](std::size_t at) {
        const u32 half = narrow_float<5, 10>(c.values[at], Rounding::nearest_even);
        sums[at] = half == 0x8000 ? 0 : half;  // what rounds to 0 loses its sign
      });
    }
    const u32 kept = is_float8 ? ~0U << (23 - kKeptBitsOfFloat8) : ~0U;
    tensor::for_each_cell(c.size, [&](std::size_t at) {
      const u32 bits = std::bit_cast<u32>(c.values[at]);
      sums[at] = bits == kCanonicalNan ? bits : bits & kept;
    });
  }
};

struct MultiplyBytes {
  using Shorts = std::array<std::int16_t, sizeof(WarpProduct::Line)>;

  template <VectorUnit>
  static void run(WarpProduct& product) {
    std::array<Shorts, WarpProduct::kRows> rows;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] = extended(product.a[row], product.a_type);
    }
    u32* sum = product.sums.data();
    for (std::size_t column = 0; column < product.columns; ++column) {
      const Shorts b = extended(product.b[column], product.b_type);
      for (const Shorts& a : rows) {
        i32 terms = 0;
        GPULAB_KEEP_LOOP
        for (std::size_t i = 0; i < b.size(); ++i) terms += a[i] * b[i];
        const i64 total = i64{static_cast<i32>(*sum)} + terms;
        *sum++ = product.saturates ? std::clamp<i64>(total, INT32_MIN, INT32_MAX) : total;
      }
    }
  }

  static Shorts extended(const WarpProduct::Line& bytes, ir::Type type) {
    const int sign = type.kind == ir::Type::signed_int ? 0x80 : 0;
    Shorts shorts;
    for (std::size_t i = 0; i < shorts.size(); ++i) {
      shorts[i] = static_cast<std::int16_t>((bytes[i] ^ sign) - sign);
    }
    return shorts;
  }
};

}  // namespace

void WarpProduct::compute() {
  if (a_type.is_integer()) return fastest_of<MultiplyBytes, WarpProduct&>()(*this);
  fastest_of<MultiplyFloats, WarpProduct&>()(*this);
}

}  // namespace gpulab::sim
