// Moves, and conversions between address spaces.
#include "sim/engine/ops/basics.h"
#include "sim/engine/ops/lowering.h"

namespace gpulab::sim {
namespace {

// The width of each part of `{a, b}` or `{a, b, c, d}`.
std::uint8_t part_width(const Emitter& e, std::size_t parts) {
  if ((parts != 2 && parts != 4) || e.type().width / parts < 8) e.refuse();
  return e.type().width / parts;
}

Value pack_parts(Emitter& e, std::span<const ir::Operand> parts, std::uint8_t width) {
  if (parts.size() == 1) return e.read(parts[0], {ir::Type::bits, width});
  const std::size_t half = parts.size() / 2;
  const Value low = pack_parts(e, parts.first(half), width);
  return pack(e, low, pack_parts(e, parts.subspan(half), width), half * width);
}

void lower_move(Emitter& e) {
  const auto targets = e.parts(0);
  const auto sources = e.parts(1);
  if (sources.size() > 1) {
    return e.write(0, e.type(), pack_parts(e, sources, part_width(e, sources.size())));
  }
  const Value whole = e.read(sources[0], e.type());
  if (targets.size() == 1) return e.write(targets[0], e.type(), whole);
  const std::uint8_t width = part_width(e, targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Value part = shift_right(e, whole, i * width);
    e.write(targets[i], {ir::Type::bits, width},
            part.wide ? resize(e, part, false) : copy_of(e, part));
  }
}

Address window_for(Space space) {
  if (space == Space::shared) return kSharedWindow;
  return space == Space::local ? kLocalWindow : 0;
}

// Global, constant and parameter addresses are generic already.
void lower_address_conversion(Emitter& e) {
  const Address window = window_for(e.instruction().space);
  const bool to_space = e.has(Modifier::to);
  Value address = e.read(1, e.type());
  if (window != 0 && address.wide) {
    address = e.apply(vectorised([](u64 a, u64 base) { return (a & 0xffffffff) + base; }),
                      {address, e.constant(to_space ? 0 : window, true)});
  }
  e.write(0, e.type(), address);
}

void lower_space_test(Emitter& e) {
  const Space space = e.instruction().space;
  if (space == Space::constant || space == Space::param) e.refuse();
  const Lanewise test =
      scalar([](u64 a, u64 window) { return as_predicate(a >> 56 == window >> 56); });
  e.write(0, kPredicate, e.apply(test, {e.read(1, kB64), e.constant(window_for(space), true)}));
}

}  // namespace

Rules move_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::mov, lower_move},
      {Opcode::cvta, lower_address_conversion},
      {Opcode::isspacep, lower_space_test},
  });
  return kRules;
}

}  // namespace gpulab::sim
