// Floating-point arithmetic. Approximate instructions stay within the error that the PTX ISA allows
// them, and give the same bits on every processor.
#include <cmath>
#include <limits>

#include "sim/engine/ops/approximations.h"
#include "sim/engine/ops/floats.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/multiply_add.h"
#include "sim/engine/ops/vectorised_if.h"

namespace gpulab::sim {
namespace {

using Floats = const std::vector<Value>&;

bool on_doubles(const Emitter& e) { return e.type().width == 64; }

Value one(Emitter& e, bool wide) {
  return e.constant(wide ? std::bit_cast<u64>(1.0) : std::bit_cast<u32>(1.0F), wide);
}

// `compute` gets `count` floats or doubles.
void lower_computation(Emitter& e, std::size_t count, const std::function<Value(Floats)>& compute) {
  e.which({Modifier::approx, Modifier::full});
  lower_elementwise(e, e.type(), count, [&](std::vector<Value> in, ir::Type type) {
    for (Value& input : in) input = to_working(e, input, type);
    return from_working(e, compute(in), type);
  });
}

Value apply_rounded(Emitter& e, Lanewise function, std::initializer_list<Value> inputs) {
  const Value result = e.apply(function, inputs);
  round_last_op(e);
  return result;
}

void lower_arithmetic(Emitter& e, Lanewise function) {
  lower_computation(e, function.arity, [&](Floats in) {
    if (in.size() == 1) return apply_rounded(e, function, {in[0]});
    return in.size() == 2 ? apply_rounded(e, function, {in[0], in[1]})
                          : apply_rounded(e, function, {in[0], in[1], in[2]});
  });
}

// `make(T{})` gives the function on floats or doubles.
template <class Make>
void lower_by_width(Emitter& e, Make make) {
  lower_arithmetic(e, by_float(on_doubles(e), make));
}

// expf and roundf round this way, and changing the processor's mode costs more than all their work.
bool is_directed_float(Emitter& e) {
  const Rounding how = rounding_of(e);
  return e.type().width == 32 && how != Rounding::nearest_even && how != Rounding::nearest_away;
}

Value directed_sum(Emitter& e, Value a, Value b, Value c) {
  return e.apply(vectorised<3>([](float x, float y, float z, Rounding how) {
                   return computed(fused_directed(x, y, z, how));
                 }),
                 {a, b, c, e.constant(static_cast<u32>(rounding_of(e)))});
}

void lower_float_add(Emitter& e) {
  if (is_directed_float(e)) {
    return lower_computation(
        e, 2, [&](Floats in) { return directed_sum(e, in[0], one(e, false), in[1]); });
  }
  lower_by_width(e,
                 []<class T>(T) { return vectorised([](T a, T b) { return computed(a + b); }); });
}

void lower_float_subtract(Emitter& e) {
  lower_by_width(e,
                 []<class T>(T) { return vectorised([](T a, T b) { return computed(a - b); }); });
}

void lower_float_multiply(Emitter& e) {
  lower_by_width(e,
                 []<class T>(T) { return vectorised([](T a, T b) { return computed(a * b); }); });
}

bool is_infinite_double(const ir::Operand& operand) {
  return operand.kind == ir::Operand::float64 && std::isinf(std::bit_cast<double>(operand.value));
}

void lower_fused(Emitter& e) {
  if (e.type().width == 16) {
    return lower_arithmetic(
        e, vectorised([](float a, float b, float c) { return round_to_odd(fused(a, b, c)); }));
  }
  if (is_directed_float(e)) {
    return lower_computation(e, 3, [&](Floats in) { return directed_sum(e, in[0], in[1], in[2]); });
  }
  // This is how the library's logarithm makes a NaN of a negative number.
  if (on_doubles(e) && is_infinite_double(e.operand(2))) {
    return lower_arithmetic(
        e, scalar([](double a, double b, double c) { return Watched{std::fma(a, b, c)}; }));
  }
  if (!on_doubles(e)) return lower_arithmetic(e, float_multiply_add());
  lower_arithmetic(e,
                   vectorised<2>([](double a, double b, double c) { return std::fma(a, b, c); }));
}

Lanewise float_division(bool wide) {
  return by_float(wide,
                  []<class T>(T) { return vectorised([](T a, T b) { return Watched{a / b}; }); });
}

Lanewise square_root(bool wide) {
  return by_float(wide,
                  []<class T>(T) { return vectorised([](T a) { return Watched{std::sqrt(a)}; }); });
}

void lower_float_divide(Emitter& e) {
  if (e.has(Modifier::approx)) {
    return lower_arithmetic(
        e, vectorised([](float a, float b) {
          const float quotient = a / b;
          return Watched{std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : quotient};
        }));
  }
  if (e.type().width == 32 && e.has(Modifier::ftz)) {
    // The chip flushes a quotient before it rounds it.
    return lower_arithmetic(e, scalar([](float a, float b) {
                              const bool tiny =
                                  std::abs(double{a}) <
                                  std::abs(double{b}) * std::numeric_limits<float>::min();
                              return Watched{tiny ? std::copysign(0.0F, a / b) : a / b};
                            }));
  }
  lower_arithmetic(e, float_division(on_doubles(e)));
}

void lower_square_root(Emitter& e) { lower_arithmetic(e, square_root(on_doubles(e))); }

Value upper_half(Emitter& e, Value value) {
  return e.apply(vectorised([](double x) {
                   const u64 kept = std::abs(x) < std::numeric_limits<double>::min()
                                        ? u64{1} << 63
                                        : ~u64{0} << 32;
                   return std::isnan(x) ? u64{kCanonicalNan} << 32 : std::bit_cast<u64>(x) & kept;
                 }),
                 {value});
}

// rcp and rsqrt. Their approximate double forms look at, and give, only the upper 32 bits.
void lower_reciprocal(Emitter& e) {
  const bool wide = on_doubles(e);
  const bool coarse = wide && e.has(Modifier::approx) && e.has(Modifier::ftz);
  lower_computation(e, 1, [&](Floats in) {
    Value value = coarse ? upper_half(e, in[0]) : in[0];
    if (e.is(Opcode::rsqrt)) value = e.apply(square_root(wide), {value});
    value = apply_rounded(e, float_division(wide), {one(e, wide), value});
    return coarse ? upper_half(e, value) : value;
  });
}

void lower_sine(Emitter& e) {
  const Lanewise sine = vectorised(
      [](float x, float half_turns) { return canonical(approximate::sine(x, half_turns)); });
  // Adding -0 leaves even -0 as it is.
  const Value half_turns = e.constant(std::bit_cast<u32>(e.is(Opcode::cos) ? 0.5F : -0.0F));
  lower_computation(e, 1, [&](Floats in) { return e.apply(sine, {in[0], half_turns}); });
}

void lower_logarithm(Emitter& e) {
  lower_arithmetic(e, vectorised([](float x) { return Watched{approximate::logarithm(x)}; }));
}

void lower_power_of_two(Emitter& e) {
  lower_arithmetic(e, vectorised([](float x) { return canonical(approximate::power_of_two(x)); }));
}

void lower_hyperbolic_tangent(Emitter& e) {
  lower_arithmetic(e,
                   scalar([](float x) { return canonical(approximate::hyperbolic_tangent(x)); }));
}

// Only floats' NaNs become canonical, so for doubles these are logic on the sign bit.
constexpr u64 kDoubleSign = u64{1} << 63;

void lower_float_negate(Emitter& e) {
  if (!on_doubles(e)) return lower_arithmetic(e, vectorised([](float a) { return canonical(-a); }));
  lower_computation(e, 1,
                    [&](Floats in) { return bit_xor(e, in[0], e.constant(kDoubleSign, true)); });
}

void lower_float_absolute(Emitter& e) {
  if (!on_doubles(e)) {
    return lower_arithmetic(e, vectorised([](float a) { return canonical(std::abs(a)); }));
  }
  lower_computation(e, 1,
                    [&](Floats in) { return bit_and(e, in[0], e.constant(~kDoubleSign, true)); });
}

void lower_copy_sign(Emitter& e) {
  lower_by_width(
      e, []<class T>(T) { return scalar([](T sign, T b) { return std::copysign(b, sign); }); });
}

// A NaN loses to any number, and -0 is less than +0.
template <bool kLargest, class T>
T float_extreme(T a, T b) {
  using Bits = Stored<T>;
  const Bits x = std::bit_cast<Bits>(a);
  const Bits y = std::bit_cast<Bits>(b);
  const T tie = std::bit_cast<T>(kLargest ? x & y : x | y);
  const T winner = (kLargest ? a > b : a < b) ? a : b;
  const T ordered = a == b ? tie : winner;
  return canonical(std::isnan(b) ? a : ordered);
}

template <bool kLargest>
void lower_float_extreme(Emitter& e) {
  if (e.has(Modifier::NaN)) {
    return lower_arithmetic(e, scalar([](float a, float b) {
                              return std::isunordered(a, b) ? canonical(a + b)
                                                            : float_extreme<kLargest>(a, b);
                            }));
  }
  lower_by_width(e, []<class T>(T) {
    return vectorised_if<sizeof(T) == 4>([](T a, T b) { return float_extreme<kLargest>(a, b); });
  });
}

void lower_classify(Emitter& e) {
  const auto test = e.which({Modifier::finite, Modifier::infinite, Modifier::number,
                             Modifier::notanumber, Modifier::normal, Modifier::subnormal});
  if (!test) e.refuse();
  const auto classify = []<class T>(T) {
    return scalar([](T a, u32 which) {
      const std::array holds{std::isfinite(a),
                             std::isinf(a),
                             !std::isnan(a),
                             std::isnan(a),
                             std::isnormal(a) || a == 0,
                             std::fpclassify(a) == FP_SUBNORMAL};
      return as_predicate(holds[which % holds.size()]);
    });
  };
  const Value a = e.read(1, e.type());
  e.write(0, kPredicate, e.apply(by_float(a.wide, classify), {a, e.constant(*test)}));
}

}  // namespace

Rules float_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::add, lower_float_add},
      {Opcode::sub, lower_float_subtract},
      {Opcode::mul, lower_float_multiply},
      {Opcode::fma, lower_fused},
      {Opcode::mad, lower_fused},
      {Opcode::div, lower_float_divide},
      {Opcode::sqrt, lower_square_root},
      {Opcode::rcp, lower_reciprocal},
      {Opcode::rsqrt, lower_reciprocal},
      {Opcode::sin, lower_sine},
      {Opcode::cos, lower_sine},
      {Opcode::lg2, lower_logarithm},
      {Opcode::ex2, lower_power_of_two},
      {Opcode::tanh, lower_hyperbolic_tangent},
      {Opcode::neg, lower_float_negate},
      {Opcode::abs, lower_float_absolute},
      {Opcode::copysign, lower_copy_sign},
      {Opcode::min, lower_float_extreme<false>},
      {Opcode::max, lower_float_extreme<true>},
      {Opcode::testp, lower_classify},
  });
  return kRules;
}

}  // namespace gpulab::sim
