// Which instructions of a function work on what it has loaded, and not on indices and arguments.
#pragma once

#include <vector>

#include "sim/ir/module.h"

namespace gpulab::sim::ir {

// How many loaded values go into a value. One that is loaded from an address which is itself
// loaded, as `bins[keys[i]]` is, comes of several.
enum class Data : std::uint8_t { none, one, several };

class LoadedData {
 public:
  explicit LoadedData(const Function& function);

  Data in(const Operand& operand) const;
  // What a calculation takes in. `none` for any other instruction.
  Data calculated_by(const Instruction& instruction) const;

 private:
  Data in_result_of(const Instruction& instruction, const Function& function) const;

  std::vector<Data> registers_;
};

// It makes a new value from its operands, where a copy, a conversion or a choice hands one on.
bool is_calculation(const Instruction& instruction);

}  // namespace gpulab::sim::ir
