// Floating-point arithmetic. Approximate instructions give the correctly rounded result, which is
// within the error that the PTX ISA allows them.
#include <cmath>
#include <limits>

#include "sim/engine/ops/floats.h"
#include "sim/engine/ops/lowering.h"

namespace gpulab::sim {
namespace {

Value apply_to(Emitter& e, Lanewise function, const std::vector<Value>& in) {
  if (in.size() == 1) return e.apply(function, {in[0]});
  return in.size() == 2 ? e.apply(function, {in[0], in[1]})
                        : e.apply(function, {in[0], in[1], in[2]});
}

// `make(T{})` gives the function on floats or doubles.
template <class Make>
void lower_arithmetic(Emitter& e, Make make) {
  e.which({Modifier::approx, Modifier::full});
  const Lanewise function = by_float(e.type().width == 64, make);
  lower_elementwise(e, e.type(), function.arity, [&](std::vector<Value> in, ir::Type type) {
    for (Value& input : in) input = to_working(e, input, type);
    const Value result = apply_to(e, function, in);
    round_last_op(e);
    return from_working(e, result, type);
  });
}

void lower_float_add(Emitter& e) {
  lower_arithmetic(e,
                   []<class T>(T) { return vectorised([](T a, T b) { return computed(a + b); }); });
}

void lower_float_subtract(Emitter& e) {
  lower_arithmetic(e,
                   []<class T>(T) { return vectorised([](T a, T b) { return computed(a - b); }); });
}

void lower_float_multiply(Emitter& e) {
  lower_arithmetic(e,
                   []<class T>(T) { return vectorised([](T a, T b) { return computed(a * b); }); });
}

void lower_fused(Emitter& e) {
  if (e.type().width == 16) {
    return lower_arithmetic(e, [](auto) {
      return scalar([](float a, float b, float c) { return fused_to_odd(a, b, c); });
    });
  }
  lower_arithmetic(e, []<class T>(T) {
    return vectorised([](T a, T b, T c) { return computed(std::fma(a, b, c)); });
  });
}

void lower_float_divide(Emitter& e) {
  if (e.has(Modifier::approx)) {
    return lower_arithmetic(e, [](auto) {
      return scalar([](float a, float b) {
        return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
      });
    });
  }
  if (e.type().width == 32 &&
      e.has(Modifier::ftz)) {  // the chip flushes a quotient before it rounds it
    return lower_arithmetic(e, [](auto) {
      return scalar([](float a, float b) {
        const bool tiny =
            std::abs(double{a}) < std::abs(double{b}) * std::numeric_limits<float>::min();
        return canonical(tiny ? std::copysign(0.0F, a / b) : a / b);
      });
    });
  }
  lower_arithmetic(
      e, []<class T>(T) { return vectorised([](T a, T b) { return canonical(a / b); }); });
}

void lower_square_root(Emitter& e) {
  lower_arithmetic(
      e, []<class T>(T) { return vectorised([](T a) { return canonical(std::sqrt(a)); }); });
}

// The approximate double forms look at, and give, only the upper 32 bits.
double upper_half(double x) {
  if (std::isnan(x)) return std::bit_cast<double>(u64{kCanonicalNan} << 32);
  if (std::abs(x) < std::numeric_limits<double>::min()) return std::copysign(0.0, x);
  return std::bit_cast<double>(std::bit_cast<u64>(x) >> 32 << 32);
}

template <double (*kFunction)(double)>
void lower_approximation(Emitter& e) {
  if (e.type().width == 64 && e.has(Modifier::ftz)) {
    return lower_arithmetic(e, [](auto) {
      return scalar([](double a) { return upper_half(kFunction(upper_half(a))); });
    });
  }
  lower_arithmetic(e, []<class T>(T) {
    return scalar([](T a) { return canonical(static_cast<T>(kFunction(a))); });
  });
}

double reciprocal(double x) { return 1 / x; }
double reciprocal_root(double x) { return 1 / std::sqrt(x); }
double sine(double x) { return std::sin(x); }
double cosine(double x) { return std::cos(x); }
double logarithm(double x) { return std::log2(x); }
double power_of_two(double x) { return std::exp2(x); }
double hyperbolic_tangent(double x) { return std::tanh(x); }

void lower_reciprocal(Emitter& e) {
  if (e.type().width == 64 && e.has(Modifier::approx)) return lower_approximation<reciprocal>(e);
  lower_arithmetic(e, []<class T>(T) { return vectorised([](T a) { return canonical(1 / a); }); });
}

void lower_float_negate(Emitter& e) {
  lower_arithmetic(e, []<class T>(T) { return vectorised([](T a) { return canonical(-a); }); });
}

void lower_float_absolute(Emitter& e) {
  lower_arithmetic(
      e, []<class T>(T) { return vectorised([](T a) { return canonical(std::abs(a)); }); });
}

void lower_copy_sign(Emitter& e) {
  lower_arithmetic(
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
    return lower_arithmetic(e, [](auto) {
      return scalar([](float a, float b) {
        return std::isunordered(a, b) ? canonical(a + b) : float_extreme<kLargest>(a, b);
      });
    });
  }
  lower_arithmetic(e, []<class T>(T) {
    return vectorised([](T a, T b) { return float_extreme<kLargest>(a, b); });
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
      {Opcode::rsqrt, lower_approximation<reciprocal_root>},
      {Opcode::sin, lower_approximation<sine>},
      {Opcode::cos, lower_approximation<cosine>},
      {Opcode::lg2, lower_approximation<logarithm>},
      {Opcode::ex2, lower_approximation<power_of_two>},
      {Opcode::tanh, lower_approximation<hyperbolic_tangent>},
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
