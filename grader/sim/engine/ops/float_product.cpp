#include "sim/engine/ops/float_product.h"

#include <cstring>

#include "sim/engine/ops/matrix_product.h"
#include "sim/engine/ops/tensor_sums.h"

namespace gpulab::sim {
namespace tensor {
namespace {

// The rows of A or of C from `top` on, as many as are taken at once.
template <VectorUnit kUnit>
struct Strip {
  // Calls visit(slot, its first lane's cell, the step to the next lane's) for each register.
  template <class Visit>
  void for_each_register(const Slot* slots, Visit visit) const {
    const unsigned count = fragment.registers_per_tile();
    const unsigned packed = fragment.per_lane() / count;
    fragment.for_each_tile([&](unsigned line, unsigned position) {
      for (unsigned i = 0; i < count && line - top < kRowsAtOnce; ++i) {
        visit(slots[i], (position / packed + i) * kRowsAtOnce + line - top, count * kRowsAtOnce);
      }
      slots += count;
    });
  }

  void read(Cells<u32>& words, const Warp& warp, const Slot* slots) const {
    if (fragment.lines < kRowsAtOnce) words.fill(0);
    for_each_register(slots, [&](Slot slot, std::size_t cell, std::size_t step) {
      u32* const first = &words[cell];
      const u32* const lanes = warp.lanes<u32>(slot);
      Vectors<kUnit>::transpose_quads({first, first + step, first + 2 * step, first + 3 * step},
                                      [&](std::size_t line) { return lanes + 4 * line; });
    });
  }

  void write(const Cells<float>& values, Warp& warp, const Slot* slots) const {
    const bool is_whole = warp.active == kAllLanes;
    for_each_register(slots, [&](Slot slot, std::size_t cell, std::size_t step) {
      u32* const lanes = warp.lanes<u32>(is_whole ? slot : kSpareSlot);
      GPULAB_KEEP_LOOP
      GPULAB_INDEPENDENT_LANES
      for (std::size_t line = 0; line < kOctet; ++line) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4; ++i) {
          lanes[4 * line + i] = std::bit_cast<u32>(values[cell + i * step + line]);
        }
      }
      if (is_whole) return;
      Vectors<kUnit>::blend(warp.lanes<u32>(slot), warp.lanes<u32>(kSpareSlot), warp.active);
    });
  }

  Fragment fragment;
  unsigned top;
};

// A register of B is a quad for each of eight columns, which needs no rearranging.
void read_columns(Cells<u32>& words, const Fragment& fragment, const Warp& warp,
                  const Slot* slots) {
  const unsigned tile_length = fragment.tile_length();
  fragment.for_each_tile([&](unsigned line, unsigned position) {
    std::memcpy(&words[kTermsAtOnce * (position / tile_length * fragment.lines + line)],
                warp.lanes<u32>(*slots++), kRowBytes);
  });
}

// Where a word holds two terms, all the lower ones come first.
void widen_factors(Terms& terms, const Cells<u32>& words, Operands operands) {
  const auto widen_pairs = [&](auto widen) {
    const std::size_t pairs = terms.size / 2;
    float* __restrict const lower = terms.values.data();
    float* __restrict const upper = lower + pairs;
    for_each_cell(pairs, [&](std::size_t at) {
      lower[at] = widen(words[at] & 0xffff);
      upper[at] = widen(words[at] >> 16);
    });
  };
  if (operands == Operands::f16) {
    widen_pairs([](u32 half) { return widen_half(half); });
  } else if (operands == Operands::bf16) {
    widen_pairs([](u32 bfloat) { return widen_bfloat(bfloat); });
  } else {
    for_each_cell(terms.size, [&](std::size_t at) { terms.values[at] = widen_tf32(words[at]); });
  }
  terms.find_exponents(operands == Operands::f16 ? kLeastHalfExponent : kLeastFloatExponent);
}

struct FloatProduct {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    const auto shape = std::bit_cast<ProductShape>(op.mode);
    const Slot* const of_a = op.detail->inputs.data();
    const Slot* const of_b = of_a + shape.a().registers();
    const Slot* const of_c = of_b + shape.b().registers();
    // ptxas makes wmma's TF32 product out of two shallow ones.
    const std::size_t depth = shape.operands == Operands::tf32 && shape.n == 16 ? 4 : shape.k;

    Cells<u32> words;
    Terms b(std::size_t{shape.n} * shape.k);
    read_columns(words, shape.b(), warp, of_b);
    widen_factors(b, words, shape.operands);
    // All is read before any is written, as an output may be an input too.
    std::array<Terms, 2> sums{Terms(kRowsAtOnce * shape.n), Terms(kRowsAtOnce * shape.n)};
    for (unsigned top = 0; top < shape.m; top += kRowsAtOnce) {
      Terms a(kRowsAtOnce * shape.k);
      Strip<kUnit>{shape.a(), top}.read(words, warp, of_a);
      widen_factors(a, words, shape.operands);
      Terms& c = sums[top / kRowsAtOnce];
      Strip<kUnit>{shape.c(), top}.read(words, warp, of_c);
      for_each_cell(c.size,
                    [&](std::size_t at) { c.values[at] = std::bit_cast<float>(words[at]); });
      for (std::size_t first = 0; first < shape.k; first += depth) {
        c.find_exponents(kLeastFloatExponent);
        Accumulation{a, b, {kTermsAtOnce, kTermsAtOnce * shape.n}, c, first, first + depth}.sum();
      }
    }
    for (unsigned top = 0; top < shape.m; top += kRowsAtOnce) {
      Strip<kUnit>{shape.c(), top}.write(sums[top / kRowsAtOnce].values, warp,
                                         op.detail->outputs.data());
    }
  }
};

}  // namespace
}  // namespace tensor

Handler float_product() { return fastest<tensor::FloatProduct>(); }

}  // namespace gpulab::sim
