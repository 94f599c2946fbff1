// The emitter's operands: registers, literals and symbols as values.
#include <bit>

#include "sim/engine/decode/emitter.h"
#include "sim/engine/ops/basics.h"
#include "sim/engine/presets.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

bool is_wide(ir::Type type) { return type.bytes() > 4; }

void find_own_frame(const Op& op, Warp& warp) {
  for (const unsigned lane : EachLane{warp.active}) {
    warp.lanes<std::uint32_t>(op.slots[0])[lane] =
        frame_address(warp.stack.depth(lane), false) + op.mode;
  }
}

// Time passes with the instructions of the block, so that it is the same on any number of cores.
void read_clock(const Op& op, Warp& warp) {
  constexpr std::uint64_t kCyclesPerInstruction = 8;
  ++warp.effects;
  for (const unsigned lane : EachLane{warp.active}) {
    warp.lanes<std::uint64_t>(op.slots[0])[lane] =
        warp.block->instructions_so_far() * kCyclesPerInstruction;
  }
}

template <auto kNan>
void give_unset_nan(const Op& op, Warp& warp) {
  const Shadow shadow =
      warp.worker.checking ? unset_variable_shadow(op, warp, first_lane(warp.active)) : kDefined;
  for (const unsigned lane : EachLane{warp.active}) {
    warp.lanes<decltype(kNan)>(op.slots[0])[lane] = kNan;
    warp.shadows.set(op.slots[0], lane, shadow);
  }
}

}  // namespace

std::uint64_t immediate_bits(const ir::Operand& literal, ir::Type type) {
  if (type.kind == ir::Type::predicate) return literal.value != 0 ? ~0U : 0;
  if (type.kind != ir::Type::floating || type.width < 32) return literal.value;
  if (literal.kind == (type.width == 32 ? ir::Operand::float32 : ir::Operand::float64)) {
    return literal.value;
  }
  auto number = static_cast<double>(literal.value);
  if (literal.kind == ir::Operand::float64) number = std::bit_cast<double>(literal.value);
  if (literal.kind == ir::Operand::float32)
    number = std::bit_cast<float>(static_cast<u32>(literal.value));
  return type.width == 32 ? std::bit_cast<u32>(static_cast<float>(number))
                          : std::bit_cast<u64>(number);
}

const ir::Operand& Emitter::operand(std::size_t index) const {
  if (index >= instruction_->operands.size()) refuse();
  return instruction_->operands[index];
}

std::span<const ir::Operand> Emitter::parts(std::size_t index) const {
  const ir::Operand& whole = operand(index);
  if (whole.kind != ir::Operand::list) return {&whole, 1};
  if (whole.parts.empty()) refuse();
  return whole.parts;
}

bool Emitter::is_predicate(const ir::Operand& operand) const {
  return operand.kind == ir::Operand::reg && function_.registers[operand.index] == kPredicate;
}

Value Emitter::constant(std::uint64_t bits, bool wide) {
  return draft_.preset({.wide = wide, .value = wide ? bits : static_cast<u32>(bits)});
}

Value Emitter::register_value(const ir::Operand& operand) {
  std::optional<Value>& value = registers_[operand.index];
  if (!value) value = draft_.fresh(is_wide(function_.registers[operand.index]));
  return draft_.values[value->id].alias.value_or(*value);
}

Value Emitter::frame_value(const FrameLayout::Place& place) {
  if (place.part == FrameLayout::kernel_parameters) {
    return constant(kParameterWindow + stretch_address(0) + place.extent.offset, true);
  }
  const std::uint32_t address =
      frame_address(0, place.part == FrameLayout::parameters) + place.extent.offset;
  if (in_kernel()) return constant(address);
  const Value value = draft_.fresh(false);
  emit(find_own_frame, {}, {value}, address - frame_address(0, false));
  return value;
}

Value Emitter::symbol_value(const ir::Operand& operand, bool wide) {
  const std::string& name = operand.name;
  if (const auto place = frame_.find(name)) {
    FrameLayout::Place displaced = *place;
    displaced.extent.offset += operand.value;
    return frame_value(displaced);
  }
  if (const ir::Variable* shared = frame_.find_shared(name)) {
    return constant(draft_.place_shared(*shared) + static_cast<u64>(operand.value));
  }
  if (const auto known = draft_.symbols.find(name); known != draft_.symbols.end()) {
    return constant(known->second + operand.value, wide);
  }
  if (name == "%reserved_smem_offset_1") return constant(draft_.place_reserved_shared());
  draft_.program.reads_grid_barrier |= name == kGridBarrierRegister;
  if (const auto special = special_register(name)) return draft_.preset(*special);
  if (!ir::is_clock(operand)) refuse();
  const Value time = draft_.fresh(true);
  emit(read_clock, {}, {time});
  return time;
}

Value Emitter::read_natural(const ir::Operand& operand) {
  if (operand.kind == ir::Operand::reg) return register_value(operand);
  if (operand.kind == ir::Operand::symbol) return symbol_value(operand, true);
  return read(operand, kB64);
}

Value Emitter::read(const ir::Operand& operand, ir::Type type) {
  if (draft_.nan_literals_are_unset && is_nan_literal(operand, instruction())) {
    const Value unset = draft_.fresh(is_wide(type));
    emit(unset.wide ? give_unset_nan<ir::kDoubleNan> : give_unset_nan<ir::kFloatNan>, {}, {unset});
    return unset;
  }
  switch (operand.kind) {
    case ir::Operand::integer:
    case ir::Operand::float32:
    case ir::Operand::float64:
      return constant(extend_bits(immediate_bits(operand, type), type) + frame_.move_of(operand),
                      is_wide(type));
    case ir::Operand::reg:
    case ir::Operand::symbol: {
      const Value value = resize(*this, read_natural(operand), is_wide(type));
      return operand.negated ? bit_not(*this, value) : extend(*this, value, type);
    }
    default:
      refuse();
  }
}

bool Emitter::redirect_last_output(Value from, Value to) {
  if (last_op_ == nullptr || from.wide != to.wide || from.id < first_temporary_) return false;
  for (Slot& output : last_op_->detail->outputs) {
    if (output != from.id) continue;
    output = to.id;
    return true;
  }
  return false;
}

void Emitter::write(const ir::Operand& operand, ir::Type type, Value value) {
  if (operand.kind == ir::Operand::sink) return;
  if (operand.kind != ir::Operand::reg) refuse();
  const ir::Type declared = function_.registers[operand.index];
  if (declared.bytes() > type.bytes()) {
    value = resize(*this, extend(*this, value, type), is_wide(declared),
                   type.kind == ir::Type::signed_int);
  }
  const Value target = register_value(operand);
  if (target.wide != value.wide || draft_.values[target.id].preset) refuse();

  const bool is_only_writer = code_.uses.only_writer(operand.index) != nullptr;
  if (is_only_writer) draft_.values[target.id].used_bits = draft_.values[value.id].used_bits;
  if (draft_.values[value.id].preset && is_only_writer) {
    draft_.values[target.id].alias = value;
  } else if (!redirect_last_output(value, target)) {
    redirect_last_output(copy_of(*this, value), target);
  }
}

}  // namespace gpulab::sim
