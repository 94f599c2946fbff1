// cvt, between all integer and float types.
#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/engine/ops/floats.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/vectorised_if.h"

namespace gpulab::sim {
namespace {

bool has_sign(ir::Type type) { return type.kind == ir::Type::signed_int; }

// The conversions that programs make most, and that AVX2 has or nearly has.
template <class Integer, class Float>
constexpr bool kConvertsInVectors =
    std::is_same_v<Integer, i32> || (sizeof(Integer) == 4 && sizeof(Float) == 4);

// `value` is 64 bits, signed if `from_signed`.
Value clamp_to(Emitter& e, Value value, bool from_signed, ir::Type to) {
  const u64 highest = ~u64{0} >> (64 - to.width + (has_sign(to) ? 1 : 0));
  const u64 lowest = has_sign(to) ? ~highest : 0;
  const Lanewise clamp = scalar([](u64 a, u64 low, u64 high, u32 is_signed) {
    if (is_signed == 0 || static_cast<i64>(a) >= 0) return std::min(a, high);
    return low == 0 ? 0 : std::max(a, low);
  });
  return e.apply(clamp, {value, e.constant(lowest, true), e.constant(highest, true),
                         e.constant(from_signed ? 1 : 0)});
}

Value integer_to_integer(Emitter& e, Value value, ir::Type from, ir::Type to) {
  if (e.has(Modifier::sat))
    value = clamp_to(e, resize(e, value, true, has_sign(from)), has_sign(from), to);
  return resize(e, value, to.width == 64, has_sign(from));
}

Value double_to_odd_float(Emitter& e, Value value) {
  return e.apply(scalar([](double a) { return round_to_odd(a); }), {value});
}

Value integer_to_float(Emitter& e, Value value, ir::Type from, ir::Type to) {
  const auto convert = [&]<class Float>(Float) {
    return by_integer(from, []<class T>(T) {
      return vectorised_if<kConvertsInVectors<T, Float>>([](T a) { return static_cast<Float>(a); });
    });
  };
  value = e.apply(by_float(to.width != 32, convert), {value});
  round_last_op(e);
  return from_working(e, to.width == 16 ? double_to_odd_float(e, value) : value, to);
}

// Not every processor's way of rounding makes a signalling NaN quiet.
template <class T>
T unless_nan(T a, T rounded) {
  return std::isnan(a) ? canonical(a + a) : rounded;
}

Value round_to_whole(Emitter& e, Value value) {
  const auto how = e.which({Modifier::rni, Modifier::rzi, Modifier::rmi, Modifier::rpi});
  if (!how) return value;
  const auto make = [&]<class T>(T) {
    constexpr bool kNarrow = sizeof(T) == 4;
    return std::array{vectorised([](T a) { return unless_nan(a, std::nearbyint(a)); }),
                      vectorised_if<kNarrow>([](T a) { return unless_nan(a, std::trunc(a)); }),
                      vectorised([](T a) { return unless_nan(a, std::floor(a)); }),
                      scalar([](T a) { return unless_nan(a, std::ceil(a)); })}[*how];
  };
  return e.apply(by_float(value.wide, make), {value});
}

// Truncates. Out-of-range values saturate.
template <class Integer, class Float>
Integer saturated(Float a, Integer for_nan) {
  using Limits = std::numeric_limits<Integer>;
  const bool too_high = a >= static_cast<Float>(Limits::max());
  const bool in_range = !too_high && a > static_cast<Float>(Limits::min());
  const Integer outside = too_high ? Limits::max() : Limits::min();
  const auto inside = static_cast<Integer>(in_range ? a : 0);
  const Integer number = in_range ? inside : outside;
  return std::isnan(a) ? for_nan : number;
}

Value float_to_integer(Emitter& e, Value value, ir::Type from, ir::Type to) {
  e.has(Modifier::sat);  // it always does
  value = to_working(e, value, from);
  if (!e.has(Modifier::rzi)) value = round_to_whole(e, value);
  const u64 for_nan =
      from.width == 64 || to.width == 64 ? extend_bits(u64{1} << (to.width - 1), to) : 0;
  const auto convert = [&]<class Float>(Float) {
    return by_integer(to, []<class T>(T) {
      return vectorised_if<kConvertsInVectors<T, Float>>(
          [](Float a, T nan) { return saturated(a, nan); });
    });
  };
  value = e.apply(by_float(value.wide, convert), {value, e.constant(for_nan, to.width == 64)});
  if (to.width >= 32) return value;
  return resize(e, clamp_to(e, resize(e, value, true, has_sign(to)), has_sign(to), to), false);
}

Value float_to_float(Emitter& e, Value value, ir::Type from, ir::Type to) {
  value = round_to_whole(e, to_working(e, value, from));
  if (!value.wide && to.width == 64) {
    value = e.apply(vectorised([](float a) { return double{a}; }), {value});
  } else if (value.wide && to.width == 32) {
    value = e.apply(vectorised([](double a) { return static_cast<float>(a); }), {value});
    round_last_op(e);
  } else if (value.wide && to.width == 16) {
    value = double_to_odd_float(e, value);
  }
  return from_working(e, value, to);
}

Value convert(Emitter& e, Value value, ir::Type from, ir::Type to) {
  if (from.is_float8() || to.is_float8()) return float_to_float(e, value, from, to);
  if (is_float(from)) {
    return is_float(to) ? float_to_float(e, value, from, to) : float_to_integer(e, value, from, to);
  }
  return is_float(to) ? integer_to_float(e, value, from, to)
                      : integer_to_integer(e, value, from, to);
}

void lower_conversion(Emitter& e) {
  const ir::Type to = e.type(0);
  const ir::Type from = e.type(1);
  if (from.count > to.count) e.refuse();
  const Value first = e.read(1, from);
  if (to.count == 1) return e.write(0, to, convert(e, first, from, to));
  const auto convert_half = [&](Value value) {
    return convert(e, value, {from.kind, from.width}, {to.kind, to.width});
  };
  const bool is_pair = from.count == 2;
  const Value high = convert_half(is_pair ? shift_right(e, first, from.width) : first);
  e.write(0, to, pack(e, convert_half(is_pair ? first : e.read(2, from)), high, to.width));
}

}  // namespace

Rules conversion_rules() {
  static constexpr auto kRules = std::to_array<Rule>({{Opcode::cvt, lower_conversion}});
  return kRules;
}

}  // namespace gpulab::sim
