// Finds the loads that must not be taken at face value by the race check.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sim/ptx/syntax.h"

namespace gpulab::sim {

class LoadAnalysis {
 public:
  // nvcc turns `if (p) v = s[0];` into a load by every thread and a `selp`. The load then counts as
  // the source's own only at that gate, and only in the lanes that keep its value.
  struct Gate {
    const ptx::Instruction* load = nullptr;
    ptx::Operand keeps;  // a predicate
  };

  explicit LoadAnalysis(const ptx::Function& function);

  bool is_written_once(std::uint32_t reg) const { return writes_[reg] == 1; }
  bool is_read(std::uint32_t reg) const { return reads_[reg] != 0; }
  bool may_be_hoisted(const ptx::Instruction& load) const { return hoisted_.contains(&load); }
  std::span<const Gate> gates_at(const ptx::Instruction& instruction) const;
  // A first look at a value that a later atomic confirms, as before a compare-and-swap loop.
  bool is_optimistic(const ptx::Instruction& load) const { return optimistic_.contains(&load); }

 private:
  struct Registers {
    std::vector<std::uint32_t> read;
    std::vector<std::uint32_t> written;
  };

  void follow_load(std::size_t index);
  void find_optimistic_loads();
  const ptx::Operand& root_of(const ptx::Operand& operand) const;

  const std::vector<ptx::Instruction>& instructions_;
  std::vector<Registers> registers_;  // by instruction
  std::vector<std::uint32_t> reads_;  // by register
  std::vector<std::uint32_t> writes_;
  std::vector<const ptx::Instruction*> writers_;
  std::unordered_set<const ptx::Instruction*> hoisted_;
  std::unordered_set<const ptx::Instruction*> optimistic_;
  std::unordered_map<const ptx::Instruction*, std::vector<Gate>> gates_;
};

}  // namespace gpulab::sim
