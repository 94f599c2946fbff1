// What an instruction's lowering works with: its operands as values, and a place to put ops.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/engine/decode/draft.h"
#include "sim/engine/decode/frame_layout.h"

namespace gpulab::sim {

using ir::Modifier;
using ir::Opcode;

constexpr ir::Type kB32{ir::Type::bits, 32};
constexpr ir::Type kB64{ir::Type::bits, 64};
constexpr ir::Type kPredicate{ir::Type::predicate, 32};

// A function of one lane's values, compiled for a whole warp.
struct Lanewise {
  GangHandler run = nullptr;
  unsigned arity = 0;
  unsigned wide_inputs = 0;  // a bit for each
  bool wide_result = false;
  // Quicker ones, where there are any, for when the inputs from the n-th on are uniform.
  std::array<GangHandler, 4> uniform_from{};
};

// Some methods are marked cold. So then is every lowering, which is quicker to compile that way.
class Emitter {
 public:
  Emitter(Draft& draft, std::size_t routine);

  void lower_function();

  // The instruction. A modifier that its lowering never asks about makes it unsupported.
  const ir::Instruction& instruction() const { return *instruction_; }
  bool is(Opcode opcode) const { return instruction_->opcode == opcode; }
  [[gnu::cold]] bool has(Modifier modifier);
  [[gnu::cold]] std::optional<std::size_t> which(std::initializer_list<Modifier> modifiers);
  [[gnu::cold]] ir::Type type(std::size_t index = 0) const;
  const ir::Operand& operand(std::size_t index) const;
  // The parts of a list, or the operand alone.
  std::span<const ir::Operand> parts(std::size_t index) const;
  [[noreturn]] void refuse() const;

  // Integers narrower than 32 bits are extended on reading, and truncated only by their readers.
  [[gnu::cold]] Value read(const ir::Operand& operand, ir::Type type);
  Value read(std::size_t index, ir::Type type) { return read(operand(index), type); }
  [[gnu::cold]] void write(const ir::Operand& operand, ir::Type type, Value value);
  void write(std::size_t index, ir::Type type, Value value) { write(operand(index), type, value); }
  // A register, a literal or a symbol's address, in the width that it has.
  Value read_natural(const ir::Operand& operand);
  bool is_predicate(const ir::Operand& operand) const;
  [[gnu::cold]] Value constant(std::uint64_t bits, bool wide = false);
  Value carry() const { return carry_; }

  [[gnu::cold]] Value apply(Lanewise function, std::initializer_list<Value> inputs,
                            Flow flow = Flow::any);
  [[gnu::cold]] Op& emit(Handler run, const std::vector<Value>& inputs,
                         const std::vector<Value>& outputs, std::uint32_t mode = 0);
  [[gnu::cold]] Op& emit(GangHandler run, const std::vector<Value>& inputs,
                         const std::vector<Value>& outputs, std::uint32_t mode = 0);
  Op& last_op() { return *last_op_; }
  // Makes `wrapper` run in place of the last op, which becomes its `inner`.
  void wrap_last_op(Handler wrapper);
  // Makes `handler` run in place of the last op when one of its inputs is suspect.
  void on_tainted(Handler handler);
  std::uint32_t add_site(Site site);

  // Ends the basic block with a control op; what follows goes in a new one.
  [[gnu::cold]] void end_block(Exit exit, Handler run = nullptr,
                               const std::vector<Value>& inputs = {},
                               const std::vector<Value>& outputs = {}, std::uint32_t mode = 0);
  void branch_to(const ir::Operand& label, std::optional<Value> condition = {},
                 bool negated = false);

  Draft& draft() { return draft_; }
  const FrameLayout& frame() const { return frame_; }
  const ir::Analysis& code() const { return code_; }
  bool in_kernel() const { return function_.is_kernel; }

 private:
  void lower_instruction();
  void lower_unguarded();
  void join_choices();
  void branch(Value condition, BlockIndex if_true, BlockIndex if_false);
  void continue_in(BlockIndex block);
  BlockIndex block_at(std::size_t instruction);
  BasicBlock& current() { return draft_.program.blocks[current_]; }
  Op make_op(Handler run, const std::vector<Value>& inputs, const std::vector<Value>& outputs,
             std::uint32_t mode) const;

  Value register_value(const ir::Operand& operand);
  Value symbol_value(const ir::Operand& operand, bool wide);
  Value frame_value(const FrameLayout::Place& place);
  bool redirect_last_output(Value from, Value to);

  Draft& draft_;
  const ir::Function& function_;
  FrameLayout frame_;
  const ir::Analysis& code_;
  std::vector<std::optional<Value>> registers_;
  Value carry_;
  // For each join, a value whose shadow is that of the conditions which led there.
  std::unordered_map<const ir::Instruction*, Value> doubts_;
  std::unordered_map<std::size_t, BlockIndex> labels_;
  BlockIndex current_ = 0;

  const ir::Instruction* instruction_ = nullptr;
  std::vector<bool> asked_;
  Op* last_op_ = nullptr;  // of this instruction
  std::uint32_t first_temporary_ = 0;
};

}  // namespace gpulab::sim
