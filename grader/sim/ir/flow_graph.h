// A function's control-flow graph. Its nodes are basic blocks.
#pragma once

#include <optional>
#include <vector>

#include "sim/ir/loops.h"
#include "sim/ir/module.h"

namespace gpulab::sim::ir {

class FlowGraph {
 public:
  using Node = Loops::Node;

  explicit FlowGraph(const Function& function);

  Node node_of(const Instruction& instruction) const { return nodes_[&instruction - first_]; }
  const std::vector<Node>& successors(Node node) const { return successors_[node]; }
  // The header of the innermost loop around the instruction.
  std::optional<Node> loop_of(const Instruction& instruction) const;
  bool is_in_loop(Node node, Node header) const;
  bool is_innermost(Node header) const { return loops_.is_innermost(header); }
  // Whether it is a branch that can leave the innermost loop around it.
  bool exits_loop(const Instruction& instruction) const;

  // By node, whether a path leads there that does not enter `avoided`.
  std::vector<bool> reachable(Node from, Node avoided) const;
  // Whether every path to `later` runs `earlier`.
  bool dominates(const Instruction& earlier, const Instruction& later) const;

 private:
  const Instruction* first_;
  std::vector<Node> nodes_;                    // by instruction
  std::vector<std::vector<Node>> successors_;  // the last node stands for the function's end
  Loops loops_;
};

}  // namespace gpulab::sim::ir
