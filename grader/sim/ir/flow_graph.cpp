#include "sim/ir/flow_graph.h"

namespace gpulab::sim::ir {
namespace {

using Node = FlowGraph::Node;

// One more than there are instructions, for the function's end.
std::vector<Node> number_nodes(const Function& function) {
  std::vector<Node> nodes{0};
  const std::vector<Instruction>& code = function.instructions;
  for (std::size_t i = 1; i <= code.size(); ++i) {
    const bool starts =
        i == code.size() || code[i].is_branch_target || code[i - 1].does(kChangesFlow);
    nodes.push_back(nodes.back() + (starts ? 1 : 0));
  }
  return nodes;
}

std::vector<std::vector<Node>> link_nodes(const Function& function,
                                          const std::vector<Node>& nodes) {
  std::vector<std::vector<Node>> successors(nodes.back() + 1);
  for (std::size_t i = 0; i < function.instructions.size(); ++i) {
    if (nodes[i] == nodes[i + 1]) continue;
    const Instruction& last = function.instructions[i];
    std::vector<Node>& next = successors[nodes[i]];
    const auto add_target = [&](const Operand& operand) {
      if (operand.kind == Operand::label) next.push_back(nodes[operand.index]);
    };
    if (last.does(kChangesFlow)) {
      for (const Operand& operand : last.operands) {
        add_target(operand);
        std::ranges::for_each(operand.parts, add_target);
      }
      if (next.empty()) next.push_back(nodes.back());
    }
    if (last.guard || !last.does(kChangesFlow)) next.push_back(nodes[i + 1]);
  }
  return successors;
}

}  // namespace

FlowGraph::FlowGraph(const Function& function)
    : first_(function.instructions.data()),
      nodes_(number_nodes(function)),
      successors_(link_nodes(function, nodes_)),
      loops_(0, [this](Node node) { return successors_[node]; }) {}

std::optional<Node> FlowGraph::loop_of(const Instruction& instruction) const {
  const std::vector<Node>& headers = loops_.around(node_of(instruction));
  return headers.empty() ? std::nullopt : std::optional(headers.back());
}

bool FlowGraph::is_in_loop(Node node, Node header) const {
  return std::ranges::count(loops_.around(node), header) > 0;
}

bool FlowGraph::exits_loop(const Instruction& instruction) const {
  if (!instruction.does(kChangesFlow)) return false;
  const std::optional<Node> loop = loop_of(instruction);
  return loop && !std::ranges::all_of(successors_[node_of(instruction)],
                                      [&](Node next) { return is_in_loop(next, *loop); });
}

std::vector<bool> FlowGraph::reachable(Node from, Node avoided) const {
  std::vector<bool> reached(successors_.size());
  for (std::vector<Node> work{from}; !work.empty();) {
    const Node node = work.back();
    work.pop_back();
    if (node == avoided || reached[node]) continue;
    reached[node] = true;
    work.insert(work.end(), successors_[node].begin(), successors_[node].end());
  }
  return reached;
}

bool FlowGraph::dominates(const Instruction& earlier, const Instruction& later) const {
  if (earlier.guard) return false;
  if (node_of(earlier) == node_of(later)) return &earlier < &later;
  return !reachable(0, node_of(earlier))[node_of(later)];
}

}  // namespace gpulab::sim::ir
