// Comparisons and selections.
#include "sim/engine/ops/floats.h"
#include "sim/engine/ops/lowering.h"

namespace gpulab::sim {
namespace {

enum class Relation { equal, unequal, less, at_most, both_numbers };

// Every comparison is one of a few relations, perhaps with the sides swapped or the answer negated.
struct Comparison {
  Modifier name;
  Relation relation;
  bool swapped = false;
  bool negated = false;
};

constexpr auto kComparisons = std::to_array<Comparison>({
    {Modifier::eq, Relation::equal},
    {Modifier::ne, Relation::unequal},
    {Modifier::lt, Relation::less},
    {Modifier::le, Relation::at_most},
    {Modifier::gt, Relation::less, true},
    {Modifier::ge, Relation::at_most, true},
    {Modifier::lo, Relation::less},
    {Modifier::ls, Relation::at_most},
    {Modifier::hi, Relation::less, true},
    {Modifier::hs, Relation::at_most, true},
    {Modifier::equ, Relation::unequal, false, true},
    {Modifier::neu, Relation::equal, false, true},
    {Modifier::ltu, Relation::at_most, true, true},
    {Modifier::leu, Relation::less, true, true},
    {Modifier::gtu, Relation::at_most, false, true},
    {Modifier::geu, Relation::less, false, true},
    {Modifier::num, Relation::both_numbers},
    {Modifier::nan, Relation::both_numbers, false, true},
});

// Each op's third input is all ones to negate its answer, which saves an op of its own.
template <class T>
Lanewise equality() {
  return vectorised<1>([](T a, T b, u32 negated) { return as_predicate(a == b) ^ negated; });
}

template <class T>
Lanewise order() {
  return vectorised<1, 2>([](T a, T b, u32 negated) { return as_predicate(a < b) ^ negated; });
}

template <class T>
Lanewise float_relation(Relation relation) {
  switch (relation) {
    case Relation::equal:
      return equality<T>();
    case Relation::less:
      return order<T>();
    case Relation::at_most:
      return vectorised([](T a, T b, u32 negated) { return as_predicate(a <= b) ^ negated; });
    case Relation::unequal:
      return scalar([](T a, T b, u32 negated) { return as_predicate(a < b || b < a) ^ negated; });
    default:
      return scalar([](T a, T b, u32 negated) { return as_predicate(a <= b || b <= a) ^ negated; });
  }
}

// With no NaN among integers, `equal` and `less` can say everything.
Comparison for_integers(Emitter& e, const Comparison& given) {
  switch (given.relation) {
    case Relation::unequal:
      return {given.name, Relation::equal, given.swapped, !given.negated};
    case Relation::at_most:
      return {given.name, Relation::less, !given.swapped, !given.negated};
    case Relation::both_numbers:
      e.refuse();
    default:
      return given;
  }
}

Value compare(Emitter& e, Comparison comparison, Value a, Value b, ir::Type type) {
  Lanewise test;
  if (is_float(type)) {
    a = to_working(e, a, type);
    b = to_working(e, b, type);
    test = by_float(a.wide, [&]<class T>(T) { return float_relation<T>(comparison.relation); });
  } else {
    comparison = for_integers(e, comparison);
    test = comparison.relation == Relation::equal
               ? by_width(a.wide, []<class T>(T) { return equality<T>(); })
               : by_integer(type, []<class T>(T) { return order<T>(); });
  }
  if (comparison.swapped) std::swap(a, b);
  return e.apply(test, {a, b, e.constant(as_predicate(comparison.negated))});
}

// The comparison of operands 1 and 2, or of one half of them.
Value compare_operands(Emitter& e, ir::Type type, unsigned half) {
  for (const Comparison& comparison : kComparisons) {
    if (!e.has(comparison.name)) continue;
    const Value a = shift_right(e, e.read(1, type), 16 * half);
    const Value b = shift_right(e, e.read(2, type), 16 * half);
    return compare(e, comparison, a, b, {type.kind, type.width});
  }
  e.refuse();
}

Value combine_with_third(Emitter& e, Value holds) {
  static constexpr std::array kCombiners{bit_and, bit_or, bit_xor};
  const auto how = e.which({Modifier::and_, Modifier::or_, Modifier::xor_});
  return how ? kCombiners[*how](e, holds, e.read(3, kPredicate)) : holds;
}

void lower_set_predicate(Emitter& e) {
  const auto targets = e.parts(0);
  const Value holds = compare_operands(e, e.type(), 0);
  if (targets.size() == 1) return e.write(targets[0], kPredicate, combine_with_third(e, holds));
  const Value first = combine_with_third(e, holds);
  const Value other = e.type().count == 2 ? compare_operands(e, e.type(), 1) : bit_not(e, holds);
  e.write(targets[1], kPredicate, combine_with_third(e, other));
  e.write(targets[0], kPredicate, first);
}

void lower_set(Emitter& e) {
  const ir::Type result = e.type(0);
  u32 truth = ~0U;
  if (result.kind == ir::Type::floating) truth = result.width == 32 ? 0x3f800000 : 0x3c00;
  if (result.kind == ir::Type::bfloat) truth = 0x3f80;
  const auto answer = [&](unsigned half) {
    return bit_and(e, combine_with_third(e, compare_operands(e, e.type(1), half)),
                   e.constant(truth));
  };
  const Value low = answer(0);
  e.write(0, result, e.type(1).count == 2 ? pack(e, low, answer(1), 16) : low);
}

void lower_select(Emitter& e) {
  const Value a = e.read(1, e.type());
  const Value b = e.read(2, e.type());
  const Value condition = e.is(Opcode::selp)
                              ? e.read(3, kPredicate)
                              : compare(e, {Modifier::ge, Relation::at_most}, e.constant(0),
                                        e.read(3, e.type(1)), e.type(1));
  e.write(0, e.type(), select(e, a, b, condition));
}

}  // namespace

Rules comparison_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::setp, lower_set_predicate},
      {Opcode::set, lower_set},
      {Opcode::selp, lower_select},
      {Opcode::slct, lower_select},
  });
  return kRules;
}

}  // namespace gpulab::sim
