// Where a function's registers are read and written, and the slices that follow from that. nvcc
// gives nearly every value a register of its own, so no analysis here minds the order of writes.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_set>
#include <vector>

#include "sim/ir/module.h"

namespace gpulab::sim::ir {

using Instructions = std::vector<const Instruction*>;
using Slice = std::unordered_set<const Instruction*>;

class RegisterUses {
 public:
  using Filter = std::function<bool(const Instruction&)>;

  explicit RegisterUses(const Function& function);

  // An instruction is listed once for each time that it names the register.
  const Instructions& readers(std::uint32_t reg) const { return readers_[reg]; }
  const Instructions& writers(std::uint32_t reg) const { return writers_[reg]; }
  // Null unless one instruction, with no guard, gives the register its value.
  const Instruction* only_writer(std::uint32_t reg) const;
  bool is_result_used(const Instruction& instruction) const;
  // What the operand is a copy of.
  const Operand& root_of(const Operand& operand) const;
  // Whether two instructions spell their addresses alike, copies aside.
  bool have_same_address(const Instruction& one, const Instruction& other) const;

  // The users of an instruction's result, and theirs in turn where they `pass` it on.
  Slice users_of(const Instruction& source, const Filter& passes) const;
  // The writers of these registers, and of their own inputs in turn where they `pass` those on.
  Slice sources_of(std::vector<std::uint32_t> registers, const Filter& passes) const;

 private:
  std::vector<Instructions> readers_;
  std::vector<Instructions> writers_;
};

// A `mov`, or a conversion between address spaces.
bool is_copy(const Instruction& instruction);

// Its result depends on its operands, and not on memory.
bool is_computation(const Instruction& instruction);

// An ordinary load of memory that other threads can reach.
bool is_plain_load(const Instruction& instruction);

// One that the compiler may move, and that the SM's own cache may serve.
inline bool is_cached_load(const Instruction& instruction) {
  return instruction.opcode == Opcode::ld && instruction.order == Order::weak &&
         !instruction.bypasses_l1;
}

// What a register's value may differ with, a bit for each.
constexpr unsigned kWithThread = 1;
constexpr unsigned kWithBlock = 2;
constexpr unsigned kWithPath = 4;  // the path taken, the time, or what other threads have done
std::vector<unsigned> variation_of_registers(const Function& function, const RegisterUses& uses);

}  // namespace gpulab::sim::ir
