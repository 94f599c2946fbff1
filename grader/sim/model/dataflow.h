// What a compiler can tell about a function's registers without running it.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ptx/syntax.h"

namespace gpulab::sim::model {

class Dataflow {
 public:
  explicit Dataflow(const ptx::Function& function);

  // The only instruction that writes this operand; null if it is no register, or several do.
  const ptx::Instruction* definition(const ptx::Operand& operand) const;
  // The only instruction that reads this operand; null likewise.
  const ptx::Instruction* only_use(const ptx::Operand& operand) const;
  // Computed from the thread's place in its block, and not from the block's place in the grid.
  bool follows_thread_only(const ptx::Operand& operand) const;

 private:
  struct Register {
    const ptx::Instruction* definition = nullptr;
    const ptx::Instruction* use = nullptr;
    unsigned definitions = 0;
    unsigned uses = 0;
    bool follows_thread = false;
    bool follows_block = false;
  };

  void note(const ptx::Instruction& instruction);

  std::vector<Register> registers_;
};

}  // namespace gpulab::sim::model
