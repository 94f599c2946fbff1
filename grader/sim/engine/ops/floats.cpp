#include "sim/engine/ops/floats.h"

#include <cfenv>
#include <limits>

#include "sim/engine/ops/vectorised_if.h"

namespace gpulab::sim {
namespace {

void run_rounded(const Op& op, Warp& warp) {
  std::fesetround(static_cast<int>(op.mode));
  op.detail->inner(op, warp);
  std::fesetround(FE_TONEAREST);
}

Value flush_subnormals(Emitter& e, Value value, ir::Type type) {
  if (!e.has(Modifier::ftz) || value.wide) return value;
  const bool half = type.kind == ir::Type::floating && type.width == 16;
  if (half && e.is(Opcode::cvt)) return value;  // there .ftz is about floats alone
  const float smallest = half ? 0x1p-14F : std::numeric_limits<float>::min();
  return e.apply(vectorised([](float x, float least) { return flushed(x, least); }),
                 {value, e.constant(std::bit_cast<u32>(smallest))});
}

// In the top bits of a word for tf32, and the bottom ones for the others.
template <int kExponentBits, int kFractionBits, Rounding kUsual>
Value narrow_to(Emitter& e, Value value) {
  static constexpr int kPadding = kExponentBits + kFractionBits < 16 ? 0 : 23 - kFractionBits;
  static constexpr auto kNarrow = [](float x, Rounding how) {
    return narrow_float<kExponentBits, kFractionBits>(x, how) << kPadding;
  };
  const Rounding how = rounding_of(e);
  if (how == kUsual)
    return e.apply(vectorised([](float x) { return kNarrow(x, kUsual); }), {value});
  return e.apply(scalar(kNarrow), {value, e.constant(static_cast<u32>(how))});
}

// With .satfinite, what would overflow becomes the largest finite number.
Value clamp_to_finite(Emitter& e, Value value, ir::Type type) {
  float largest = 65504;
  if (type.kind == ir::Type::bfloat) largest = 0x1.fep127F;
  if (type.kind == ir::Type::tf32) largest = 0x1.ffcp127F;
  if (type.is_float8()) largest = type.kind == ir::Type::e4m3 ? 448 : 57344;
  const Lanewise clamp =
      scalar([](float x, float most) { return std::abs(x) > most ? std::copysign(most, x) : x; });
  return e.apply(clamp, {value, e.constant(std::bit_cast<u32>(largest))});
}

// E4M3's last exponent holds numbers, so it is rounded as if it had a fifth bit of exponent.
u32 narrow_to_e4m3(float x) {
  const u32 wider = narrow_float<5, 3>(x * 0x1p-8F, Rounding::nearest_even);
  return (wider >> 1 & 0x80) | (wider & 0x7f);
}

Value narrow(Emitter& e, Value value, ir::Type type) {
  if (e.has(Modifier::satfinite)) value = clamp_to_finite(e, value, type);
  if (type.is_float8()) {
    if (!e.has(Modifier::rn) || !e.has(Modifier::satfinite)) e.refuse();
    return e.apply(
        type.kind == ir::Type::e4m3
            ? scalar([](float x) { return narrow_to_e4m3(x); })
            : scalar([](float x) { return narrow_float<5, 2>(x, Rounding::nearest_even); }),
        {value});
  }
  if (type.kind == ir::Type::tf32) return narrow_to<8, 10, Rounding::nearest_away>(e, value);
  if (type.kind == ir::Type::bfloat) return narrow_to<8, 7, Rounding::nearest_even>(e, value);
  return narrow_to<5, 10, Rounding::nearest_even>(e, value);
}

}  // namespace

Rounding rounding_of(Emitter& e) {
  return static_cast<Rounding>(
      e.which({Modifier::rn, Modifier::rz, Modifier::rm, Modifier::rp, Modifier::rna}).value_or(0));
}

void round_last_op(Emitter& e) {
  static constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const auto rounding = static_cast<std::size_t>(rounding_of(e));
  if (rounding == 0) return;
  if (rounding >= kModes.size()) e.refuse();
  e.wrap_last_op(run_rounded);
  e.last_op().mode = kModes[rounding];
}

Value to_working(Emitter& e, Value value, ir::Type type) {
  if (type.is_float8()) {
    return e.apply(type.kind == ir::Type::e4m3 ? scalar([](u32 x) { return widen_e4m3(x); })
                                               : scalar([](u32 x) { return widen_e5m2(x); }),
                   {value});
  }
  if (type.width == 16) {
    value =
        e.apply(type.kind == ir::Type::bfloat ? vectorised([](u32 x) { return widen_bfloat(x); })
                                              : vectorised([](u32 x) { return widen_half(x); }),
                {value});
  }
  return flush_subnormals(e, value, type);
}

Value from_working(Emitter& e, Value value, ir::Type type) {
  value = flush_subnormals(e, value, type);
  if (e.has(Modifier::sat)) {
    const auto clamp = []<class T>(T) {
      return vectorised_if<sizeof(T) == 4>([](T x) { return x > 0 ? (x < 1 ? x : T{1}) : T{0}; });
    };
    value = e.apply(by_float(value.wide, clamp), {value});
  }
  if (e.has(Modifier::relu))
    value = e.apply(scalar([](float x) { return x <= 0 ? 0.0F : x; }), {value});
  return type.width <= 16 || type.kind == ir::Type::tf32 ? narrow(e, value, type) : value;
}

}  // namespace gpulab::sim
