// The emitter's ops and basic blocks. Its operands are in operands.cpp.
#include "sim/engine/decode/emitter.h"

#include <algorithm>
#include <ranges>

#include "sim/engine/ops/basics.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

// These only promise that a warp's lanes are together.
bool is_hint(Modifier modifier) {
  return modifier == Modifier::sync || modifier == Modifier::aligned || modifier == Modifier::uni ||
         modifier == Modifier::cache_policy;
}

void throw_unsupported(const Op& op, Warp& warp) {
  const ir::Instruction& instruction = *op.detail->instruction;
  std::string what = "the PTX instruction `" + instruction.spelling + "`";
  for (const ir::Operand& operand : instruction.operands) {
    if (operand.kind != ir::Operand::symbol) continue;
    const std::string name = "`" + ir::plain_name(operand.name) + "`";
    what =
        instruction.opcode == Opcode::call ? "the device function " + name : what + " on " + name;
    break;
  }
  throw Unsupported(what + " is not supported by the simulator",
                    warp.worker.reporter().locate(warp.at(op, 0)));
}

}  // namespace

Emitter::Emitter(Draft& draft, std::size_t routine)
    : draft_(draft),
      function_(*draft.program.routines[routine].function),
      frame_(draft, draft.program.routines[routine]),
      code_(draft.program.analyses[routine]),
      registers_(function_.registers.size()),
      carry_(draft.fresh(false)),
      current_(draft.add_block()) {
  draft.program.routines[routine].entry = current_;
}

void Emitter::lower_function() {
  instruction_ = function_.instructions.data();
  for (const ir::Instruction* join : std::views::keys(code_.choices.joins())) {
    doubts_[join] = copy_of(*this, constant(0));
  }
  for (std::size_t index = 0; index < function_.instructions.size(); ++index) {
    instruction_ = &function_.instructions[index];
    if (instruction_->is_branch_target) continue_in(block_at(index));
    current().instructions.push_back(instruction_);
    if (doubts_.contains(instruction_)) join_choices();
    lower_instruction();
  }
  current().exit = Exit::stop;  // follows the last `ret`, and is never reached
}

void Emitter::join_choices() {
  std::vector<Value> chosen;
  for (const std::uint32_t reg : code_.choices.joins().at(instruction_)) {
    chosen.push_back(register_value({.kind = ir::Operand::reg, .index = reg}));
  }
  emit_join(*this, doubts_.at(instruction_), chosen);
}

void Emitter::lower_instruction() {
  asked_.assign(instruction_->modifiers.size(), false);
  last_op_ = nullptr;
  first_temporary_ = draft_.values.size();
  const auto& guard = instruction_->guard;
  if (!guard) return lower_unguarded();
  if (!is_predicate(*guard)) throw Unsupported("an instruction's guard is not a predicate");
  const Value condition = register_value(*guard);
  if (instruction_->opcode == Opcode::bra) return branch_to(operand(0), condition, guard->negated);

  const BlockIndex body = draft_.add_block();
  const BlockIndex after = draft_.add_block();
  branch(condition, guard->negated ? after : body, guard->negated ? body : after);
  current_ = body;
  lower_unguarded();
  continue_in(after);
}

// A program is refused for what it executes, not for what its headers bring along.
void Emitter::lower_unguarded() {
  const BlockIndex first_block = current_;
  const auto first_op = static_cast<std::ptrdiff_t>(current().ops.size());
  try {
    const Lowering lower = find_lowering(*instruction_);
    if (lower == nullptr) refuse();
    remember_gated_loads(*this);
    lower(*this);
    for (std::size_t i = 0; i < asked_.size(); ++i) {
      if (!asked_[i] && !is_hint(instruction_->modifiers[i])) refuse();
    }
  } catch (const Unsupported&) {
    std::vector<Op>& ops = draft_.program.blocks[first_block].ops;
    Op refusal = make_op(throw_unsupported, {}, {}, 0);
    refusal.detail->is_refusal = true;
    ops.insert(ops.begin() + first_op, std::move(refusal));
  }
}

bool Emitter::has(Modifier modifier) {
  bool found = false;
  for (std::size_t i = 0; i < asked_.size(); ++i) {
    if (instruction_->modifiers[i] == modifier) asked_[i] = found = true;
  }
  return found;
}

std::optional<std::size_t> Emitter::which(std::initializer_list<Modifier> modifiers) {
  for (const Modifier& modifier : modifiers) {
    if (has(modifier)) return &modifier - modifiers.begin();
  }
  return std::nullopt;
}

ir::Type Emitter::type(std::size_t index) const {
  const std::vector<ir::Type>& types = instruction_->types;
  if (index >= types.size() || types[index].width > 64) refuse();
  return types[index];
}

void Emitter::refuse() const { throw Unsupported(instruction_->spelling); }

Op Emitter::make_op(Handler run, const std::vector<Value>& inputs,
                    const std::vector<Value>& outputs, std::uint32_t mode) const {
  Op op{.run = run, .mode = mode, .detail = std::make_unique<OpDetail>()};
  op.detail->instruction = instruction_;
  for (const Value input : inputs) op.detail->inputs.push_back(input.id);
  for (const Value output : outputs) op.detail->outputs.push_back(output.id);
  return op;
}

Op& Emitter::emit(Handler run, const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                  std::uint32_t mode) {
  return *(last_op_ = &current().ops.emplace_back(make_op(run, inputs, outputs, mode)));
}

Op& Emitter::emit(GangHandler run, const std::vector<Value>& inputs,
                  const std::vector<Value>& outputs, std::uint32_t mode) {
  emit(Handler{}, inputs, outputs, mode).set_handler(run);
  return *last_op_;
}

Value Emitter::apply(Lanewise function, std::initializer_list<Value> inputs, Flow flow) {
  unsigned wide_inputs = 0;
  for (const Value& input : inputs)
    wide_inputs |= unsigned{input.wide} << (&input - inputs.begin());
  if (function.run == nullptr || inputs.size() != function.arity ||
      wide_inputs != function.wide_inputs) {
    refuse();
  }
  const Value result = draft_.fresh(function.wide_result);
  GangHandler run = function.run;
  for (const std::size_t n : std::views::iota(0UZ, inputs.size()) | std::views::reverse) {
    if (!draft_.values[inputs.begin()[n].id].is_uniform) break;
    if (n < function.uniform_from.size() && function.uniform_from[n] != nullptr) {
      run = function.uniform_from[n];
    }
  }
  OpDetail& detail = *emit(run, inputs, {result}).detail;
  detail.flow = flow;
  detail.purity = Purity::pure;
  detail.wide_inputs = wide_inputs;
  detail.wide_output = result.wide;
  return result;
}

void Emitter::wrap_last_op(Handler wrapper) {
  last_op_->detail->inner = std::exchange(last_op_->run, wrapper);
  last_op_->run_gang = run_on_each_warp;
  last_op_->detail->purity = Purity::other;
}

void Emitter::on_tainted(Handler handler) {
  last_op_->detail->flow = Flow::own;
  last_op_->detail->on_tainted = handler;
}

std::uint32_t Emitter::add_site(Site site) {
  site.instruction = site.instruction != nullptr ? site.instruction : instruction_;
  site.block = current_;
  const Access access = draft_.program.accesses.classify(*site.instruction, code_);
  site.access = draft_.program.accesses.add(access);
  const bool is_plain = site.kind == AccessKind::load
                            ? access.strength == Strength::plain
                            : access.strength != Strength::strong && !access.may_signal;
  site.lane_by_lane = site.kind != AccessKind::atomic && !is_plain;
  site.add_strand(
      {.site = static_cast<std::uint32_t>(draft_.program.sites.size()), .access = site.access});
  return draft_.add_site(std::move(site));
}

void Emitter::end_block(Exit exit, Handler run, const std::vector<Value>& inputs,
                        const std::vector<Value>& outputs, std::uint32_t mode) {
  const BlockIndex next = draft_.add_block();
  BasicBlock& block = current();
  block.exit = exit;
  block.next = next;
  block.control = make_op(run, inputs, outputs, mode);
  last_op_ = &block.control;
  current_ = next;
}

void Emitter::branch_to(const ir::Operand& label, std::optional<Value> condition, bool negated) {
  if (label.kind != ir::Operand::label) refuse();
  const BlockIndex target = block_at(label.index);
  const BlockIndex after = draft_.add_block();
  if (condition) {
    branch(*condition, negated ? after : target, negated ? target : after);
  } else {
    continue_in(target);
  }
  current_ = after;
}

void Emitter::branch(Value condition, BlockIndex if_true, BlockIndex if_false) {
  const ir::Instruction* const join = code_.choices.join_of(*instruction_);
  emit_branch_test(*this, condition,
                   join != nullptr ? std::optional(doubts_.at(join)) : std::nullopt);
  BasicBlock& block = current();
  block.exit = Exit::branch;
  block.taken = if_true;
  block.next = if_false;
  block.control = make_op(nullptr, {}, {}, 0);
  last_op_ = nullptr;
}

void Emitter::continue_in(BlockIndex block) {
  current().next = block;
  current().control = make_op(nullptr, {}, {}, 0);
  current_ = block;
  last_op_ = nullptr;
}

BlockIndex Emitter::block_at(std::size_t instruction) {
  const auto [known, is_new] = labels_.try_emplace(instruction);
  if (is_new) known->second = draft_.add_block();
  return known->second;
}

}  // namespace gpulab::sim
