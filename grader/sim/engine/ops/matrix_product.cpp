#include "sim/engine/ops/matrix_product.h"

#include <algorithm>
#include <cmath>

#include "sim/engine/ops/float_formats.h"
#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kLongestSide = 32;
constexpr unsigned kRowsAtOnce = 16;

// By position along a line, then by line, so that a loop over rows is a vector.
template <class T>
using Matrix = std::array<std::array<T, kLongestSide>, kLongestSide>;

// Calls visit(slot, lane, part of the register, line, position) for each element.
template <class Visit>
void for_each_element(const Fragment& fragment, const Slot* slots, Visit visit) {
  const unsigned per_lane = fragment.per_lane();
  const bool packed = fragment.element_bits < 32;
  for (unsigned tile = 0; tile < fragment.tiles(); ++tile) {
    const unsigned line = fragment.first_line(tile);
    const unsigned position = fragment.first_position(tile);
    for (unsigned i = 0; i < per_lane; ++i) {
      const Slot slot = packed ? slots[tile] : slots[tile * per_lane + i];
      for (unsigned quarter = 0; quarter < 4; ++quarter) {
        for (unsigned row = 0; row < 8; ++row) {
          visit(slot, 4 * row + quarter, packed ? i : 0, line + row,
                position + quarter * per_lane + i);
        }
      }
    }
  }
}

template <class Bits>
struct Operation {
  Operation(const Op& op, const Warp& warp) : shape(std::bit_cast<ProductShape>(op.mode)) {
    const Slot* slots = op.detail->inputs.data();
    for (const auto& [fragment, matrix] :
         {std::pair(shape.a(), &a), {shape.b(), &b}, {shape.c(), &c}}) {
      for_each_element(
          fragment, slots,
          [&, &into = *matrix, bits = fragment.element_bits](
              Slot slot, unsigned lane, unsigned part, unsigned line, unsigned position) {
            into[position][line] = warp.lanes<Bits>(slot)[lane] >> (part * bits);
          });
      slots += fragment.registers();
    }
  }

  void write_result(const Op& op, Warp& warp) const {
    for_each_element(shape.c(), op.detail->outputs.data(),
                     [&](Slot slot, unsigned lane, unsigned, unsigned line, unsigned position) {
                       if (has_lane(warp.active, lane))
                         warp.lanes<Bits>(slot)[lane] = c[position][line];
                     });
  }

  // Calls step(c, a, b) for each term of each sum, in order.
  template <class Step>
  void accumulate(Step step) {
    for (unsigned column = 0; column < shape.n; ++column) {
      for (unsigned i = 0; i < shape.k; ++i) {
        for (unsigned row = 0; row < shape.m; ++row) step(c[column][row], a[i][row], b[i][column]);
      }
    }
  }

  ProductShape shape;
  alignas(64) Matrix<Bits> a;
  alignas(64) Matrix<Bits> b;
  alignas(64) Matrix<Bits> c;
};

void multiply_doubles(const Op& op, Warp& warp) {
  Operation<u64> operation(op, warp);
  operation.accumulate([](u64& c, u64 a, u64 b) {
    c = std::bit_cast<u64>(
        std::fma(std::bit_cast<double>(a), std::bit_cast<double>(b), std::bit_cast<double>(c)));
  });
  operation.write_result(op, warp);
}

template <class A, class B>
void multiply_bytes(const Op& op, Warp& warp) {
  Operation<u32> operation(op, warp);
  operation.accumulate([](u32& c, u32 a, u32 b) { c += static_cast<A>(a) * static_cast<B>(b); });
  operation.write_result(op, warp);
}

// A float as fraction * 2^exponent, where the fraction is below 2.
struct Split {
  float fraction;
  i32 exponent;
};
constexpr i32 kZeroBelow = 1000;  // puts 0 below every number
constexpr i32 kSpecial = 500;     // and infinities and NaNs above

// Branch-free, so that loops over it become vectors.
template <int kExponentBits, int kFractionBits>
Split split(u32 bits) {
  constexpr i32 kAllOnes = (1 << kExponentBits) - 1;
  constexpr i32 kOne = 1 << kFractionBits;
  const i32 field = static_cast<i32>(bits >> kFractionBits) & kAllOnes;
  const i32 whole = (static_cast<i32>(bits) & (kOne - 1)) + std::min(field, 1) * kOne;
  const u32 sign = bits >> (kExponentBits + kFractionBits) << 31;
  return {std::bit_cast<float>(std::bit_cast<u32>(static_cast<float>(whole) / kOne) | sign),
          std::max(field, 1) - kAllOnes / 2 + (std::min(whole, 1) - 1) * kZeroBelow +
              (field + 1) / (kAllOnes + 1) * kSpecial};
}

// An H100 forms the products exactly, lines them and C up under the largest, keeps 25 bits below
// its leading place, adds, and truncates. That truncation is what biases long sums.
template <Operands kOperands>
struct FloatProduct {
  static constexpr i32 kKeptBits = 25;
  static constexpr unsigned kDeepest = 16;
  using Rows = std::array<float, kRowsAtOnce>;
  using Exponents = std::array<i32, kRowsAtOnce>;

  static float widen(u32 bits) {
    if (kOperands == Operands::tf32) return std::bit_cast<float>(bits & 0xffffe000);
    return kOperands == Operands::f16 ? widen_half(bits) : widen_bfloat(bits);
  }

  static Split split_operand(u32 bits) {
    if (kOperands == Operands::tf32) return split<8, 10>(bits >> 13);
    return kOperands == Operands::f16 ? split<5, 10>(bits) : split<8, 7>(bits);
  }

  static i32 aligned(float fraction, i32 below_top) {
    const u32 power = 127 + kKeptBits - std::min(below_top, 64);
    return static_cast<i32>(fraction * std::bit_cast<float>(power << 23));
  }

  static float truncated(double units, i32 top) {
    const double unit = std::bit_cast<double>(
        static_cast<u64>(std::clamp(top, -400, 400) - kKeptBits + 1023) << 52);
    const double exact = units * unit;
    const auto nearest = static_cast<float>(exact);
    const bool rounded_out =
        std::abs(double{nearest}) > std::abs(exact) && std::abs(exact) < 0x1p128;
    return std::bit_cast<float>(std::bit_cast<u32>(nearest) - (rounded_out ? 1 : 0));
  }

  struct Factors {
    alignas(64) std::array<std::array<float, kLongestSide>, kDeepest> fractions;
    alignas(64) std::array<std::array<i32, kLongestSide>, kDeepest> exponents;
    u32 special = 0;  // an infinity or a NaN

    Factors(const Matrix<u32>& bits, unsigned lines, unsigned depth) {
      std::array<u32, 8> specials{};
      for (unsigned i = 0; i < depth; ++i) {
        for (std::size_t first = 0; first < lines; first += specials.size()) {
          GPULAB_KEEP_LOOP
          GPULAB_INDEPENDENT_LANES
          for (std::size_t j = 0; j < specials.size(); ++j) {
            const Split parts = split_operand(bits[i][first + j]);
            fractions[i][first + j] = parts.fraction;
            exponents[i][first + j] = parts.exponent;
            specials[j] |= parts.exponent > kSpecial ? 1 : 0;
          }
        }
      }
      for (const u32 found : specials) special |= found;
    }
  };

  static void sum_column(const Factors& a, const Factors& b, unsigned first, unsigned end,
                         unsigned first_row, unsigned column, u32* c) {
    Rows own;
    Exponents own_exponent;
    Exponents top;
    GPULAB_KEEP_LOOP
    for (unsigned r = 0; r < kRowsAtOnce; ++r) {
      const Split parts = split<8, 23>(c[r]);
      own[r] = parts.fraction;
      top[r] = own_exponent[r] = parts.exponent;
    }
    for (unsigned i = first; i < end; ++i) {
      const i32* const exponents = &a.exponents[i][first_row];
      const i32 theirs = b.exponents[i][column];
      GPULAB_KEEP_LOOP
      for (unsigned r = 0; r < kRowsAtOnce; ++r) top[r] = std::max(top[r], exponents[r] + theirs);
    }
    Exponents units{};  // each term is under 2^27
    for (unsigned i = first; i < end; ++i) {
      const float* const fractions = &a.fractions[i][first_row];
      const i32* const exponents = &a.exponents[i][first_row];
      GPULAB_KEEP_LOOP
      for (unsigned r = 0; r < kRowsAtOnce; ++r) {
        units[r] += aligned(fractions[r] * b.fractions[i][column],
                            top[r] - exponents[r] - b.exponents[i][column]);
      }
    }
    for (unsigned r = 0; r < kRowsAtOnce; ++r) {
      const float sum = truncated(
          static_cast<double>(units[r]) + aligned(own[r], top[r] - own_exponent[r]), top[r]);
      c[r] = std::bit_cast<u32>(own_exponent[r] > kSpecial ? canonical(std::bit_cast<float>(c[r]))
                                                           : sum);
    }
  }

  // Plain arithmetic says which sums an infinity or a NaN reaches.
  [[gnu::noinline]] static void spread_specials(const Op& op, const Warp& warp, Matrix<u32>& sums) {
    Operation<u32> plain(op, warp);
    plain.accumulate([](u32& c, u32 x, u32 y) {
      c = std::bit_cast<u32>(canonical(std::fma(widen(x), widen(y), std::bit_cast<float>(c))));
    });
    for (unsigned column = 0; column < plain.shape.n; ++column) {
      for (unsigned row = 0; row < plain.shape.m; ++row) {
        const u32 sum = plain.c[column][row];
        if (!std::isfinite(std::bit_cast<float>(sum))) sums[column][row] = sum;
      }
    }
  }

  template <VectorUnit>
  static void run(const Op& op, Warp& warp) {
    Operation<u32> operation(op, warp);
    const ProductShape shape = operation.shape;
    for (unsigned i = 0; shape.m < kRowsAtOnce && i < kLongestSide; ++i) {
      std::fill_n(&operation.a[i][shape.m], kRowsAtOnce - shape.m, 0);
      std::fill_n(&operation.c[i][shape.m], kRowsAtOnce - shape.m, 0);
    }
    const Factors a(operation.a, std::max<unsigned>(shape.m, kRowsAtOnce), shape.k);
    const Factors b(operation.b, shape.n, shape.k);
    // ptxas makes wmma's TF32 product out of two shallow ones.
    const unsigned depth = kOperands == Operands::tf32 && shape.n == 16 ? 4 : shape.k;
    for (unsigned first = 0; first < shape.k; first += depth) {
      for (unsigned row = 0; row < shape.m; row += kRowsAtOnce) {
        for (unsigned column = 0; column < shape.n; ++column) {
          sum_column(a, b, first, first + depth, row, column, &operation.c[column][row]);
        }
      }
    }
    if ((a.special | b.special) != 0) spread_specials(op, warp, operation.c);
    operation.write_result(op, warp);
  }
};

}  // namespace

Handler matrix_product(Operands operands) {
  using std::int8_t;
  using std::uint8_t;
  const std::array<Handler, 8> handlers{
      fastest<FloatProduct<Operands::f16>>(),  fastest<FloatProduct<Operands::bf16>>(),
      fastest<FloatProduct<Operands::tf32>>(), multiply_doubles,
      multiply_bytes<int8_t, int8_t>,          multiply_bytes<int8_t, uint8_t>,
      multiply_bytes<uint8_t, int8_t>,         multiply_bytes<uint8_t, uint8_t>};
  return handlers[static_cast<std::size_t>(operands)];
}

// An output is suspect if its row of A, its column of B or its own C is.
void matrix_product_of_tainted(const Op& op, Warp& warp) {
  const auto shape = std::bit_cast<ProductShape>(op.mode);
  Matrix<Shadow> shadows;
  for (auto& column : shadows) column.fill(kDefined);
  const Slot* slots = op.detail->inputs.data();
  for (const Fragment& fragment : {shape.a(), shape.b(), shape.c()}) {
    for_each_element(
        fragment, slots, [&](Slot slot, unsigned lane, unsigned, unsigned line, unsigned position) {
          const Shadow shadow = shadow_in_use(op, warp, slot, lane);
          if (shadow == kDefined) return;
          if (fragment.role == Fragment::accumulator) shadows[position][line] = shadow;
          if (fragment.role == Fragment::b) shadows[line].fill(shadow);
          for (unsigned column = 0; fragment.role == Fragment::a && column < shape.n; ++column)
            shadows[column][line] = shadow;
        });
    slots += fragment.registers();
  }
  op.run(op, warp);
  for_each_element(shape.c(), op.detail->outputs.data(),
                   [&](Slot slot, unsigned lane, unsigned, unsigned line, unsigned position) {
                     warp.shadows.set(slot, lane, shadows[position][line]);
                   });
}

}  // namespace gpulab::sim
