// Where a function's registers are read and written.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/module.h"

namespace gpulab::sim::ir {

class RegisterUses {
 public:
  explicit RegisterUses(const Function& function);

  std::uint32_t read_count(std::uint32_t reg) const { return reads_[reg]; }
  bool is_read(const Operand& operand) const {
    return operand.kind == Operand::reg && reads_[operand.index] != 0;
  }
  // Null unless one instruction, with no guard, gives the register its value.
  const Instruction* only_writer(std::uint32_t reg) const {
    return writes_[reg] == 1 ? writers_[reg] : nullptr;
  }
  // What the operand is a copy of.
  const Operand& root_of(const Operand& operand) const;

 private:
  std::vector<std::uint32_t> reads_;
  std::vector<std::uint32_t> writes_;
  std::vector<const Instruction*> writers_;
};

// A `mov`, or a conversion between address spaces.
bool is_copy(const Instruction& instruction);

// Whether the second operand is an address, as in a load or an atomic.
bool has_address(const Instruction& instruction);

// An ordinary load of memory that other threads can reach.
bool is_plain_load(const Instruction& instruction);

}  // namespace gpulab::sim::ir
