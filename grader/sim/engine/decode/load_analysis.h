// Finds the loads that must not be taken at face value by the race check.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sim/ir/register_uses.h"

namespace gpulab::sim {

class LoadAnalysis {
 public:
  // nvcc turns `if (p) v = s[0];` into a load by every thread and a `selp`. The load then counts as
  // the source's own only at that gate, and only in the lanes that keep its value.
  struct Gate {
    const ir::Instruction* load = nullptr;
    ir::Operand keeps;  // a predicate
  };

  explicit LoadAnalysis(const ir::Function& function);

  const ir::RegisterUses& uses() const { return uses_; }
  bool may_be_hoisted(const ir::Instruction& load) const { return hoisted_.contains(&load); }
  std::span<const Gate> gates_at(const ir::Instruction& instruction) const;
  bool is_optimistic(const ir::Instruction& load) const { return optimistic_.contains(&load); }

 private:
  struct Registers {
    std::vector<std::uint32_t> read;
    std::vector<std::uint32_t> written;
  };

  void follow_load(std::size_t index);

  const std::vector<ir::Instruction>& instructions_;
  std::vector<Registers> registers_;  // by instruction
  ir::RegisterUses uses_;
  std::unordered_set<const ir::Instruction*> hoisted_;
  std::unordered_set<const ir::Instruction*> optimistic_;
  std::unordered_map<const ir::Instruction*, std::vector<Gate>> gates_;
};

}  // namespace gpulab::sim
