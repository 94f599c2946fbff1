// atom and red.
#include "sim/engine/ops/atomics.h"

#include <algorithm>
#include <limits>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/combination.h"
#include "sim/engine/ops/float_formats.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/ops/request.h"
#include "sim/engine/waiting.h"

namespace gpulab::sim {
namespace {

template <bool kFlushes>
u64 add_floats(u64 old, u64 a, u64 /*b*/) {
  const auto flush = [](float x) { return kFlushes ? flushed(x) : x; };
  const auto value = [&](u64 bits) { return flush(std::bit_cast<float>(static_cast<u32>(bits))); };
  return std::bit_cast<u32>(canonical(flush(value(old) + value(a))));
}

u64 add_doubles(u64 old, u64 a, u64 /*b*/) {
  return std::bit_cast<u64>(std::bit_cast<double>(old) + std::bit_cast<double>(a));
}

// In the order of `integer_combination`'s table.
constexpr std::array kOperations{Modifier::add,  Modifier::min,  Modifier::max, Modifier::inc,
                                 Modifier::dec,  Modifier::and_, Modifier::or_, Modifier::xor_,
                                 Modifier::exch, Modifier::cas};

// A NaN gives way to a number, and -0 is less than 0.
template <Modifier kOperation>
float combine_floats(float a, float b) {
  if (kOperation == Modifier::add) return a + b;
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  const bool is_less = a < b || (a == b && std::signbit(a));
  return is_less == (kOperation == Modifier::min) ? a : b;
}

template <Modifier kOperation, bool kBfloat, unsigned kCount>
u64 combine_halves(u64 old, u64 a, u64 /*b*/) {
  constexpr auto kWiden = kBfloat ? widen_bfloat : widen_half;
  constexpr auto kNarrow = kBfloat ? narrow_float<8, 7> : narrow_float<5, 10>;
  u64 results = 0;
  for (unsigned shift = 0; shift < 16 * kCount; shift += 16) {
    const float result = combine_floats<kOperation>(kWiden(old >> shift), kWiden(a >> shift));
    results |= kNarrow(result, Rounding::nearest_even) << shift;
  }
  return results;
}

template <Modifier kOperation>
Combination half_combination(ir::Type type) {
  if (type.kind == ir::Type::bfloat) {
    return type.count == 2 ? combination<u32, combine_halves<kOperation, true, 2>>
                           : combination<std::uint16_t, combine_halves<kOperation, true, 1>>;
  }
  return type.count == 2 ? combination<u32, combine_halves<kOperation, false, 2>>
                         : combination<std::uint16_t, combine_halves<kOperation, false, 1>>;
}

std::optional<Combination> float_combination(Modifier operation, ir::Type type, bool flushes) {
  if (type.width == 16 && operation == Modifier::min) return half_combination<Modifier::min>(type);
  if (type.width == 16 && operation == Modifier::max) return half_combination<Modifier::max>(type);
  if (operation != Modifier::add) return std::nullopt;
  if (type.width == 16) return half_combination<Modifier::add>(type);
  if (type.width == 64) return combination<u64, add_doubles>;
  return flushes ? combination<u32, add_floats<true>> : combination<u32, add_floats<false>>;
}

template <class T, bool kLargest>
u64 extreme_of(u64 old, u64 a, u64 /*b*/) {
  return (static_cast<T>(a) < static_cast<T>(old)) != kLargest ? a : old;
}

u64 swap_if_equal(u64 old, u64 a, u64 b) { return old == a ? b : old; }

template <class T>
Combination integer_combination(std::size_t operation, bool is_signed) {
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
  return combinations[operation];
}

// Checks a vector's alignment and bounds, and counts it as one request.
void request_whole_vector(const Op& op, Warp& warp) {
  Request request(op, warp);
  for (const unsigned lane : EachLane{warp.active})
    request.locate(lane, request.site().lane_bytes());
  request.finish();
}

// Only each element is atomic, so that is how it is done.
void lower_vector_atomic(Emitter& e, std::size_t at) {
  const ir::Type type = e.type();
  const unsigned count = e.instruction().vector_length();
  const bool result_used = e.code().uses.is_result_used(e.instruction());
  if (e.parts(at + 1).size() != count || (at != 0 && e.parts(0).size() != count)) e.refuse();
  const Pointer pointer = pointer_of(e, e.operand(at), e.instruction().space);
  const Site whole{.kind = AccessKind::atomic,
                   .element_bytes = kWordBytes,
                   .elements = count * type.bytes() / unsigned{kWordBytes}};
  e.emit(request_whole_vector, {pointer.base}, {}, add_site_at(e, pointer, whole));
  const Site site{
      .counted = false, .element_bytes = type.bytes(), .combine = named_combination(e, true)};
  std::vector<Value> olds;
  for (unsigned i = 0; i < count; ++i) {
    const Value value = e.read(e.parts(at + 1)[i], type);
    const Pointer element{pointer.base, pointer.offset + Address{i} * type.bytes()};
    olds.append_range(emit_atomic(e, element, site, value, value, result_used));
  }
  for (std::size_t i = 0; i < olds.size(); ++i) e.write(e.parts(0)[i], type, copy_of(e, olds[i]));
}

void lower_atomic(Emitter& e) {
  const bool returns = e.is(Opcode::atom);
  const std::size_t at = returns ? 1 : 0;
  if (e.which({Modifier::v2, Modifier::v4, Modifier::v8})) return lower_vector_atomic(e, at);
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
                  .combine = named_combination(e, e.instruction().space != Space::shared)};
  for (const Value old : emit_atomic(e, pointer, site, a, b, result_used)) e.write(0, type, old);
}

}  // namespace

std::optional<Combination> combination_of(const ir::Instruction& instruction, ir::Type type,
                                          bool flushes_subnormals) {
  const auto* const operation = std::ranges::find_first_of(kOperations, instruction.modifiers);
  if (operation == kOperations.end()) return std::nullopt;
  if (type.is_real()) return float_combination(*operation, type, flushes_subnormals);
  if (type.width < 32) {
    if (type.width != 16 || *operation != Modifier::cas) return std::nullopt;
    return combination<std::uint16_t, swap_if_equal>;
  }
  const bool is_signed = type.kind == ir::Type::signed_int;
  const std::size_t index = operation - kOperations.begin();
  return type.width == 64 ? integer_combination<u64>(index, is_signed)
                          : integer_combination<u32>(index, is_signed);
}

Combination named_combination(Emitter& e, bool flushes_subnormals) {
  e.has(Modifier::noftz);
  for (const Modifier operation : kOperations) e.has(operation);
  const auto found = combination_of(e.instruction(), e.type(), flushes_subnormals);
  if (!found) e.refuse();
  return *found;
}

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
