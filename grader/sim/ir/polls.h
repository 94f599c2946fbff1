// Finds the reads by which a thread waits for another.
#pragma once

#include <unordered_map>

#include "sim/ir/flow_graph.h"
#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {

enum class Polling : std::uint8_t {
  none,
  tested,  // its value only steers branches, as in `if (*found) return;`
  polled,  // its value decides whether a loop ends
  spun,    // and that loop will go round in just the same way until some word changes
};

class Polls {
 public:
  Polls(const Function& function, const RegisterUses& uses, const FlowGraph& flow);

  // A plain load is `none` unless it is `spun`.
  Polling of(const Instruction& read) const;

 private:
  std::unordered_map<const Instruction*, Polling> found_;
};

// An atomic that by its operands leaves the word as it is, such as `atomicAdd(flag, 0)`.
bool only_reads(const Instruction& atomic, const RegisterUses& uses);

}  // namespace gpulab::sim::ir
