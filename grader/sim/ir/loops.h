// The natural loops of a graph.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

namespace gpulab::sim::ir {

class Loops {
 public:
  using Node = std::uint32_t;
  using Successors = std::function<std::vector<Node>(Node)>;

  Loops(Node entry, const Successors& successors_of);

  // The nodes that can be reached, in reverse postorder.
  const std::vector<Node>& order() const { return order_; }
  std::uint32_t rank(Node node) const { return nodes_.at(node).rank; }
  // The headers of the loops around a node, outermost first. Empty if it cannot be reached.
  const std::vector<Node>& around(Node node) const;
  bool is_innermost(Node header) const { return !nodes_.at(header).has_inner_loop; }
  // The nodes that jump back to this one. Empty unless it heads a loop.
  std::vector<Node> latches(Node header) const;

 private:
  struct Facts {
    std::uint32_t rank = 0;
    std::vector<Node> predecessors;
    std::vector<Node> headers;
    bool has_inner_loop = false;
  };

  void rank_nodes(Node entry, const Successors& successors_of);
  void enclose(Node header);

  std::unordered_map<Node, Facts> nodes_;
  std::vector<Node> order_;
};

}  // namespace gpulab::sim::ir
