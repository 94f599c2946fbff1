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

  template <class T>
  void read(Cells<T>& cells, const Warp& warp, const Slot* slots) const {
    if (fragment.lines < kRowsAtOnce) cells.fill(0);
    for_each_register(slots, [&](Slot slot, std::size_t cell, std::size_t step) {
      // It stores bytes, so the cells may be of any type.
      u32* const first = reinterpret_cast<u32*>(&cells[cell]);
      const u32* const lanes = warp.lanes<u32>(slot);
      Vectors<kUnit>::transpose_quads({first, first + step, first + 2 * step, first + 3 * step},
                                      [&](std::size_t line) { return lanes + 4 * line; });
    });
  }

  void write(const Cells<float>& values, Warp& warp, const Slot* slots) const {
    const bool is_whole = warp.active == kAllLanes;
    for_each_register(slots, [&](Slot slot, std::size_t cell, std::size_t step) {
      const float* const first = &values[cell];
      Vectors<kUnit>::gather_quads(warp.lanes<u32>(is_whole ? slot : kSpareSlot),
                                   {first, first + step, first + 2 * step, first + 3 * step});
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

Format format_of(Operands operands) {
  if (operands == Operands::tf32) return Format::tf32;
  return operands == Operands::bf16 ? Format::bf16 : Format::f16;
}

struct FloatProduct {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    const auto shape = std::bit_cast<ProductShape>(op.mode);
    const Slot* const of_a = op.detail->inputs.data();
    const Slot* const of_b = of_a + shape.a().registers();
    const Slot* const of_c = of_b + shape.b().registers();
    const Format format = format_of(shape.operands);
    const std::size_t words = shape.k * shape.operand_bits() / 32;  // in a line
    // ptxas makes wmma's TF32 product out of two shallow ones.
    const std::size_t depth = format == Format::tf32 && shape.n == 16 ? 4 : words;

    Cells<u32> rows;
    Cells<u32> columns;
    read_columns(columns, shape.b(), warp, of_b);
    // All is read before any is written, as an output may be an input too.
    std::array<Cells<float>, 2> sums;
    for (unsigned top = 0; top < shape.m; top += kRowsAtOnce) {
      Cells<float>& c = sums[top / kRowsAtOnce];
      Strip<kUnit>{shape.a(), top}.read(rows, warp, of_a);
      Strip<kUnit>{shape.c(), top}.read(c, warp, of_c);
      for (std::size_t first = 0; first < words; first += depth) {
        const Factor a(&rows[first * kRowsAtOnce], depth * kRowsAtOnce, format);
        const Factor b(&columns[first * shape.n], depth * shape.n, format);
        Accumulation<kUnit>{a, b, c, kRowsAtOnce * shape.n}.sum(warp.worker.checking);
      }
    }
    for (unsigned top = 0; top < shape.m; top += kRowsAtOnce) {
      Strip<kUnit>{shape.c(), top}.write(sums[top / kRowsAtOnce], warp, op.detail->outputs.data());
    }
  }
};

}  // namespace
}  // namespace tensor

Handler float_product() { return fastest<tensor::FloatProduct>(); }

}  // namespace gpulab::sim
