#include "sim/engine/ops/multiply_add.h"

#include <cmath>

#include "sim/engine/ops/lanewise.h"
#include "sim/engine/ops/memory_access.h"

namespace gpulab::sim {
namespace {

// Its inputs and outputs are those of its members, in their order.
struct MultiplyAdds {
  template <VectorUnit kUnit>
  static void run(const Op& op, Gang gang) {
    const OpDetail& detail = *op.detail;
    if (!gang.is_whole()) {
      for (const Op& member : detail.bundled) member.run_gang(member, gang);
      return;
    }
    const auto real = [](u32 bits) { return std::bit_cast<float>(bits); };
    for (Warp& warp : gang) {
      std::byte* const registers = warp.registers.data();
      const auto row = [registers](Slot slot) {
        return static_cast<u32*>(__builtin_assume_aligned(registers + slot, 64));
      };
      const Slot* inputs = detail.inputs.data();
      for (const Slot& output : detail.outputs) {
        const u32* const a = row(*inputs++);
        const u32* const b = row(*inputs++);
        const u32* const c = row(*inputs++);
        u32* const out = row(output);
        GPULAB_INDEPENDENT_LANES
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          out[lane] = std::bit_cast<u32>(std::fma(real(a[lane]), real(b[lane]), real(c[lane])));
        }
        if (Vectors<kUnit>::has_nan(out)) [[unlikely]] {
          settle_non_finite(detail.bundled[&output - detail.outputs.data()], gang_of(warp), output);
        }
      }
    }
  }
};

}  // namespace

Lanewise float_multiply_add() {
  return vectorised<2>([](float a, float b, float c) { return computed(std::fma(a, b, c)); });
}

bool is_plain_multiply_add(const Op& op) {
  return op.run_gang == float_multiply_add().run && op.uniform_inputs == 0;
}

Op bundle_of_multiply_adds(std::span<Op> ops) {
  Op bundle{.detail =
                std::make_unique<OpDetail>(OpDetail{.instruction = ops.front().detail->instruction,
                                                    .flow = Flow::own,
                                                    .on_tainted = run_unbundled})};
  bundle.set_handler(fastest<MultiplyAdds, Gang>());
  for (Op& op : ops) {
    bundle.detail->inputs.append_range(op.detail->inputs);
    bundle.detail->outputs.append_range(op.detail->outputs);
    bundle.detail->bundled.push_back(std::move(op));
  }
  return bundle;
}

}  // namespace gpulab::sim
