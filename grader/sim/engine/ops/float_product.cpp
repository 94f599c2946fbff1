#include "sim/engine/ops/float_product.h"

#include "sim/engine/ops/matrix_product.h"
#include "sim/engine/ops/tensor_sums.h"

namespace gpulab::sim {
namespace tensor {
namespace {

struct FloatMatrix : Terms {
  FloatMatrix(const Fragment& layout, std::size_t fewest_lines)
      : Terms(std::max<std::size_t>(layout.lines, fewest_lines), layout.length), fragment(layout) {}

  // Calls visit(slot, its first lane's cell) for each register.
  template <class Visit>
  void for_each_register(const Slot* slots, Visit visit) const {
    fragment.for_each_tile([&](unsigned line, unsigned position) {
      for (unsigned i = 0; i < fragment.registers_per_tile(); ++i) {
        visit(*slots++, (position + i) * lines + line);
      }
    });
  }

  // Calls visit(lane, cell) for one register.
  template <class Visit>
  void for_each_lane(std::size_t first_cell, Visit visit) const {
    const std::size_t step = fragment.per_lane() * lines;
    GPULAB_KEEP_LOOP
    GPULAB_INDEPENDENT_LANES
    for (std::size_t line = 0; line < 8; ++line) {
#pragma GCC unroll 4
      for (std::size_t quarter = 0; quarter < 4; ++quarter) {
        visit(4 * line + quarter, first_cell + quarter * step + line);
      }
    }
  }

  // Gives the slots that follow.
  const Slot* read(const Warp& warp, const Slot* slots, Operands operands) {
    Cells<u32> bits;  // at the top of each word
    if (lines != fragment.lines) std::fill_n(bits.begin(), size(), 0);
    for_each_register(slots, [&](Slot slot, std::size_t first_cell) {
      const u32* const words = warp.lanes<u32>(slot);
      if (fragment.element_bits == 32) {
        for_each_lane(first_cell,
                      [&](std::size_t lane, std::size_t at) { bits[at] = words[lane]; });
      } else {
        for_each_lane(first_cell, [&](std::size_t lane, std::size_t at) {
          const u32 pair = words[lane];
          bits[at] = pair << 16;
          bits[at + lines] = pair & 0xffff0000;
        });
      }
    });
    const bool is_factor = fragment.role != Fragment::accumulator;
    if (is_factor && operands == Operands::f16) {
      for_each_cell(size(), [&](std::size_t at) { values[at] = widen_half(bits[at] >> 16); });
      find_exponents(kLeastHalfExponent);
    } else {
      const u32 kept = is_factor ? 0xffffe000 : ~0U;
      for_each_cell(size(),
                    [&](std::size_t at) { values[at] = std::bit_cast<float>(bits[at] & kept); });
      find_exponents(kLeastFloatExponent);
    }
    return slots + fragment.registers();
  }

  void write(Warp& warp, const Slot* slots) const {
    for_each_register(slots, [&](Slot slot, std::size_t first_cell) {
      alignas(64) std::array<float, kWarpSize> own;
      for_each_lane(first_cell, [&](std::size_t lane, std::size_t at) { own[lane] = values[at]; });
      u32* const words = warp.lanes<u32>(slot);
      const LaneMask active = warp.active;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const u32 keep = (active & kLaneBits[lane]) != 0 ? 0 : ~0U;
        words[lane] = (words[lane] & keep) | (std::bit_cast<u32>(own[lane]) & ~keep);
      }
    });
  }

  const Fragment fragment;
};

struct FloatProduct {
  template <VectorUnit>
  static void run(const Op& op, Warp& warp) {
    const auto shape = std::bit_cast<ProductShape>(op.mode);
    std::array<FloatMatrix, 3> matrices{
        {{shape.a(), kRowsAtOnce}, {shape.b(), 0}, {shape.c(), kRowsAtOnce}}};
    const Slot* slots = op.detail->inputs.data();
    GPULAB_KEEP_LOOP
    for (FloatMatrix& matrix : matrices) slots = matrix.read(warp, slots, shape.operands);
    auto& [a, b, c] = matrices;

    // ptxas makes wmma's TF32 product out of two shallow ones.
    const std::size_t depth = shape.operands == Operands::tf32 && shape.n == 16 ? 4 : shape.k;
    for (std::size_t first = 0; first < shape.k; first += depth) {
      if (first != 0) c.find_exponents(kLeastFloatExponent);
      Accumulation{a, b, c, first, first + depth}.sum();
    }
    c.write(warp, op.detail->outputs.data());
  }
};

}  // namespace
}  // namespace tensor

Handler float_product() { return fastest<tensor::FloatProduct>(); }

}  // namespace gpulab::sim
