#include "sim/ir/loops.h"

#include <algorithm>

namespace gpulab::sim::ir {

Loops::Loops(Node entry, const Successors& successors_of) {
  rank_nodes(entry, successors_of);
  for (const Node node : order_) {
    if (!latches(node).empty()) enclose(node);
  }
}

const std::vector<Loops::Node>& Loops::around(Node node) const {
  static const std::vector<Node> kNone;
  const auto found = nodes_.find(node);
  return found == nodes_.end() ? kNone : found->second.headers;
}

std::vector<Loops::Node> Loops::latches(Node header) const {
  std::vector<Node> found = nodes_.at(header).predecessors;
  std::erase_if(found, [&](Node from) { return rank(from) < rank(header); });
  return found;
}

void Loops::rank_nodes(Node entry, const Successors& successors_of) {
  struct Visit {
    Node node;
    std::vector<Node> successors;
    std::size_t done = 0;
  };
  std::vector<Visit> path{{entry, successors_of(entry)}};
  nodes_[entry];
  while (!path.empty()) {
    Visit& visit = path.back();
    const Node node = visit.node;
    if (visit.done == visit.successors.size()) {
      order_.push_back(node);
      path.pop_back();
      continue;
    }
    const Node next = visit.successors[visit.done++];
    if (!nodes_.contains(next)) path.push_back({next, successors_of(next)});
    nodes_[next].predecessors.push_back(node);
  }
  std::reverse(order_.begin(), order_.end());
  for (std::uint32_t rank = 0; rank < order_.size(); ++rank) nodes_[order_[rank]].rank = rank;
}

void Loops::enclose(Node header) {
  for (const Node outer : nodes_[header].headers) nodes_[outer].has_inner_loop = true;
  nodes_[header].headers.push_back(header);
  for (std::vector<Node> work = latches(header); !work.empty();) {
    Facts& node = nodes_[work.back()];
    work.pop_back();
    const bool is_known = !node.headers.empty() && node.headers.back() == header;
    if (is_known || node.rank < rank(header)) continue;
    node.headers.push_back(header);
    work.insert(work.end(), node.predecessors.begin(), node.predecessors.end());
  }
}

}  // namespace gpulab::sim::ir
