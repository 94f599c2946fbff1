// atom and red.
#include <algorithm>
#include <limits>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/combination.h"
#include "sim/engine/ops/float_formats.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/waiting.h"

namespace gpulab::sim {
namespace {

float without_subnormals(float x) {
  return std::abs(x) < std::numeric_limits<float>::min() ? std::copysign(0.0F, x) : x;
}

template <bool kFlushes>
u64 add_floats(u64 old, u64 a, u64 /*b*/) {
  const auto flush = [](float x) { return kFlushes ? without_subnormals(x) : x; };
  const auto value = [&](u64 bits) { return flush(std::bit_cast<float>(static_cast<u32>(bits))); };
  return std::bit_cast<u32>(canonical(flush(value(old) + value(a))));
}

u64 add_doubles(u64 old, u64 a, u64 /*b*/) {
  return std::bit_cast<u64>(std::bit_cast<double>(old) + std::bit_cast<double>(a));
}

template <bool kBfloat, unsigned kCount>
u64 add_halves(u64 old, u64 a, u64 /*b*/) {
  u64 sums = 0;
  for (unsigned shift = 0; shift < 16 * kCount; shift += 16) {
    const u32 x = old >> shift;
    const u32 y = a >> shift;
    sums |= (kBfloat ? narrow_float<8, 7>(widen_bfloat(x) + widen_bfloat(y), Rounding::nearest_even)
                     : narrow_float<5, 10>(widen_half(x) + widen_half(y), Rounding::nearest_even))
            << shift;
  }
  return sums;
}

Combination float_addition(ir::Type type, Space space) {
  if (type.width == 64) return combination<u64, add_doubles>;
  if (type.width == 32) {
    return space == Space::shared ? combination<u32, add_floats<false>>
                                  : combination<u32, add_floats<true>>;
  }
  if (type.kind == ir::Type::bfloat) {
    return type.count == 2 ? combination<u32, add_halves<true, 2>>
                           : combination<std::uint16_t, add_halves<true, 1>>;
  }
  return type.count == 2 ? combination<u32, add_halves<false, 2>>
                         : combination<std::uint16_t, add_halves<false, 1>>;
}

template <class T, bool kLargest>
u64 extreme_of(u64 old, u64 a, u64 /*b*/) {
  return (static_cast<T>(a) < static_cast<T>(old)) != kLargest ? a : old;
}

u64 swap_if_equal(u64 old, u64 a, u64 b) { return old == a ? b : old; }

template <class T>
Combination integer_combination(Emitter& e, bool is_signed) {
  using Signed = std::make_signed_t<T>;
  const auto combinations = std::to_array<Combination>({
      combination<T, +[](u64 old, u64 a, u64) -> u64 { return static_cast<T>(old + a); }>,
      is_signed ? combination<T, extreme_of<Signed, false>> : combination<T, extreme_of<T, false>>,
      is_signed ? combination<T, extreme_of<Signed, true>> : combination<T, extreme_of<T, true>>,
      combination<T, +[](u64 old, u64 a, u64) -> u64 { return old >= a ? 0 : old + 1; }>,
      combination<T, +[](u64 old, u64 a, u64) -> u64 { return old == 0 || old > a ? a : old - 1; }>,
      combination<T, +[](u64 old, u64 a, u64) -> u64 { return old & a; }>,
      combination<T, +[](u64 old, u64 a, u64) -> u64 { return old | a; }>,
      combination<T, +[](u64 old, u64 a, u64) -> u64 { return old ^ a; }>,
      combination<T, +[](u64, u64 a, u64) -> u64 { return a; }>,
      combination<T, swap_if_equal>,
  });
  const auto which =
      e.which({Modifier::add, Modifier::min, Modifier::max, Modifier::inc, Modifier::dec,
               Modifier::and_, Modifier::or_, Modifier::xor_, Modifier::exch, Modifier::cas});
  if (!which) e.refuse();
  return combinations[*which];
}

Combination combination_of(Emitter& e) {
  const ir::Type type = e.type();
  if (type.kind == ir::Type::floating || type.kind == ir::Type::bfloat) {
    e.has(Modifier::noftz);
    if (!e.has(Modifier::add)) e.refuse();
    return float_addition(type, e.instruction().space);
  }
  if (type.width < 32) {
    if (type.width != 16 || !e.has(Modifier::cas)) e.refuse();
    return combination<std::uint16_t, swap_if_equal>;
  }
  const bool is_signed = type.kind == ir::Type::signed_int;
  return type.width == 64 ? integer_combination<u64>(e, is_signed)
                          : integer_combination<u32>(e, is_signed);
}

void lower_atomic(Emitter& e) {
  const bool returns = e.is(Opcode::atom);
  const std::size_t at = returns ? 1 : 0;
  const bool result_used = e.code().uses.is_result_used(e.instruction());
  const ir::Type type = e.type();
  const Pointer pointer =
      (result_used ? pointer_of : indexed_pointer_of)(e, e.operand(at), e.instruction().space);
  const Value a = e.read(at + 1, type);
  const Value b = e.has(Modifier::cas) ? e.read(at + 2, type) : a;
  if (result_used) {
    emit_poll(e, pointer, type.bytes());
    if (e.which({Modifier::add, Modifier::inc}))
      e.emit(note_fetch, {pointer.base}, {}, e.last_op().mode);
  }
  const Site site{.compares = e.has(Modifier::cas),
                  .exchanges = e.has(Modifier::exch),
                  .element_bytes = type.bytes(),
                  .combine = combination_of(e)};
  for (const Value old : emit_atomic(e, pointer, site, a, b, result_used)) e.write(0, type, old);
}

}  // namespace

std::vector<Value> emit_atomic(Emitter& e, const Pointer& pointer, Site site, Value a, Value b,
                               bool wanted) {
  site.kind = AccessKind::atomic;
  std::vector<Value> results;
  if (wanted) results.push_back(e.draft().fresh(a.wide));
  note_usage(e, pointer,
             {.atomics = true,
              .is_observed = wanted || site.compares,
              .narrowest_write = site.element_bytes});
  const std::uint32_t id = add_site_at(e, pointer, std::move(site));
  e.emit(quick_atomic(e.draft().program.sites[id]), {pointer.base, a, b}, results, id);
  e.on_tainted(careful_atomic);
  return results;
}

Rules atomic_rules() {
  static constexpr auto kRules =
      std::to_array<Rule>({{Opcode::atom, lower_atomic}, {Opcode::red, lower_atomic}});
  return kRules;
}

}  // namespace gpulab::sim
