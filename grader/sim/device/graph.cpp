#include "sim/device/graph.h"

#include <ranges>
#include <set>

namespace gpulab::sim {

Graph Graph::snapshot() const {
  Graph copy = *this;
  for (Node& node : std::views::values(copy.nodes)) {
    for (auto& body : node.operation.bodies) body = std::make_shared<Graph>(body->snapshot());
  }
  return copy;
}

Node* Graph::find(Address node) {
  if (const auto found = nodes.find(node); found != nodes.end()) return &found->second;
  for (const Node& holder : std::views::values(nodes)) {
    for (const auto& body : holder.operation.bodies) {
      if (Node* const found = body->find(node)) return found;
    }
  }
  return nullptr;
}

void Graph::for_each_graph(const std::function<void(const Graph&)>& visit) const {
  visit(*this);
  for (const Node& node : std::views::values(nodes)) {
    for (const auto& body : node.operation.bodies) body->for_each_graph(visit);
  }
}

const Operation* Graph::find_if(const std::function<bool(const Operation&)>& test) const {
  for (const Node& node : std::views::values(nodes)) {
    if (test(node.operation)) return &node.operation;
    for (const auto& body : node.operation.bodies) {
      if (const Operation* const found = body->find_if(test)) return found;
    }
  }
  return nullptr;
}

// Of the nodes that are ready, the one that was added first goes first.
std::vector<Address> Graph::in_order() const {
  std::map<Address, std::vector<Address>> dependents;
  std::map<Address, std::size_t> awaited;
  std::set<Address> ready;
  for (const auto& [id, node] : nodes) {
    for (const Address earlier : node.after) dependents[earlier].push_back(id);
    awaited[id] = node.after.size();
    if (node.after.empty()) ready.insert(id);
  }
  std::vector<Address> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const Address later : dependents[order.back()]) {
      if (--awaited[later] == 0) ready.insert(later);
    }
  }
  return order;
}

std::vector<Address> Graph::exits() const {
  auto found = std::views::keys(nodes) | std::ranges::to<std::set>();
  for (const Node& node : std::views::values(nodes)) {
    for (const Address earlier : node.after) found.erase(earlier);
  }
  return {found.begin(), found.end()};
}

bool is_memory_node(const Operation& operation) { return operation.memory != nullptr; }

bool is_unique_node(const Operation& operation) {
  return is_memory_node(operation) || operation.type == kConditionalNode;
}

}  // namespace gpulab::sim
