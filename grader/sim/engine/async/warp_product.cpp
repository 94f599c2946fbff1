#include "sim/engine/async/warp_product.h"

#include <cstring>
#include <span>

#include "sim/engine/ops/tensor_sums.h"

namespace gpulab::sim {
namespace {

using tensor::Cells;
using tensor::Factor;
using tensor::Format;

constexpr unsigned kColumnsAtOnce = 16;
constexpr std::size_t kLineWords = sizeof(WarpProduct::Line) / sizeof(u32);
// With 8-bit floats the tensor cores keep only so many bits, of the terms and of the sum.
constexpr i32 kKeptBitsOfFloat8 = 13;

Format format_of(ir::Type type) {
  switch (type.kind) {
    case ir::Type::bfloat:
      return Format::bf16;
    case ir::Type::tf32:
      return Format::tf32;
    case ir::Type::e4m3:
      return Format::e4m3;
    case ir::Type::e5m2:
      return Format::e5m2;
    default:
      return Format::f16;
  }
}

// Lays the lines' words out as a `Factor` takes them, with `kRun` of one line side by side.
template <std::size_t kRun>
Factor factor_of(std::span<const WarpProduct::Line> lines, ir::Type type) {
  Cells<u32> words;
  u32* next = words.data();
  for (std::size_t word = 0; word < kLineWords; word += kRun) {
    for (const WarpProduct::Line& line : lines) {
      std::memcpy(next, &line[word * sizeof(u32)], kRun * sizeof(u32));
      next += kRun;
    }
  }
  return {words.data(), lines.size() * kLineWords, format_of(type)};
}

struct MultiplyFloats {
  template <VectorUnit kUnit>
  static void run(WarpProduct& product) {
    const bool has_halves = product.sum_type.width == 16;
    const bool is_float8 = product.a_type.is_float8();
    const i32 least_exponent =
        has_halves ? tensor::kLeastHalfExponent : tensor::kLeastFloatExponent;
    const i32 kept_bits = is_float8 ? kKeptBitsOfFloat8 : tensor::kKeptBits;
    Factor a = factor_of<1>(product.a, product.a_type);
    if (product.negates) {
      tensor::for_each_cell(a.size, [&](std::size_t at) { a.values[at] = -a.values[at]; });
    }
    for (std::size_t first = 0; first < product.columns; first += kColumnsAtOnce) {
      const std::size_t columns = std::min<std::size_t>(kColumnsAtOnce, product.columns - first);
      const Factor b = factor_of<tensor::kTermsAtOnce>(std::span(product.b).subspan(first, columns),
                                                       product.b_type);
      const std::span sums(&product.sums[first * WarpProduct::kRows], columns * WarpProduct::kRows);
      Cells<float> c;
      if (has_halves) {
        tensor::for_each_cell(sums.size(), [&](std::size_t at) { c[at] = widen_half(sums[at]); });
      } else {
        std::memcpy(c.data(), sums.data(), sums.size_bytes());
      }
      tensor::Accumulation<kUnit>{a, b, c, sums.size(), least_exponent, kept_bits}.sum(
          product.is_exact);
      write_sums(sums, c, has_halves, is_float8);
    }
  }

  static void write_sums(std::span<u32> sums, const Cells<float>& c, bool has_halves,
                         bool is_float8) {
    if (has_halves) {
      return tensor::for_each_cell(sums.size(), [&](std::size_t at) {
        const u32 half = narrow_float<5, 10>(c[at], Rounding::nearest_even);
        sums[at] = half == 0x8000 ? 0 : half;  // what rounds to 0 loses its sign
      });
    }
    const u32 kept = is_float8 ? ~0U << (23 - kKeptBitsOfFloat8) : ~0U;
    tensor::for_each_cell(sums.size(), [&](std::size_t at) {
      const u32 bits = std::bit_cast<u32>(c[at]);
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
