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

template <class T>
Lanewise relation_on(Relation relation) {
  switch (relation) {
    case Relation::equal:
      return vectorised([](T a, T b) { return as_predicate(a == b); });
    case Relation::unequal:
      return vectorised([](T a, T b) { return as_predicate(a < b) | as_predicate(b < a); });
    case Relation::less:
      return vectorised([](T a, T b) { return as_predicate(a < b); });
    case Relation::at_most:
      return vectorised([](T a, T b) { return as_predicate(a <= b); });
    default:
      return scalar([](T a, T b) { return as_predicate(a <= b || b <= a); });
  }
}

Value compare(Emitter& e, const Comparison& comparison, Value a, Value b, ir::Type type) {
  const auto make = [&]<class T>(T) { return relation_on<T>(comparison.relation); };
  if (is_float(type)) {
    a = to_working(e, a, type);
    b = to_working(e, b, type);
  }
  if (comparison.swapped) std::swap(a, b);
  const Value holds =
      e.apply(is_float(type) ? by_float(a.wide, make) : by_integer(type, make), {a, b});
  return comparison.negated ? bit_not(e, holds) : holds;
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
