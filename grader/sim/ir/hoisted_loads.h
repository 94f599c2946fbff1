// Finds the loads that nvcc may have lifted out of an `if`, which the checks must not take at face
// value.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {

class HoistedLoads {
 public:
  // nvcc turns `if (p) v = s[0];` into a load by every thread and a `selp`. The load then counts as
  // the source's own only at that gate, and only in the lanes that keep its value.
  struct Gate {
    const Instruction* load = nullptr;
    Operand keeps;  // a predicate
  };

  HoistedLoads(const Function& function, const RegisterUses& uses);

  bool may_be_hoisted(const Instruction& load) const { return hoisted_.contains(&load); }
  std::span<const Gate> gates_at(const Instruction& instruction) const;

 private:
  struct Registers {
    std::vector<std::uint32_t> read;
    std::vector<std::uint32_t> written;
  };

  void follow_load(std::size_t index);

  const std::vector<Instruction>& instructions_;
  std::vector<Registers> registers_;  // by instruction
  const RegisterUses& uses_;
  std::unordered_set<const Instruction*> hoisted_;
  std::unordered_map<const Instruction*, std::vector<Gate>> gates_;
};

}  // namespace gpulab::sim::ir
