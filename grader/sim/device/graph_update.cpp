#include "sim/device/graph_update.h"

#include <ranges>

#include "sim/device/graph_handles.h"

namespace gpulab::sim {
namespace {

// Pairs the nodes of two graphs, and then moves the parameters over.
class Update {
 public:
  explicit Update(const Memory& memory) : memory_(memory) {}

  // Exits are paired in the order in which they were added, and dependencies in the order given.
  UpdateResult pair_graphs(Graph& graph, const Graph& with) {
    constexpr auto kTopology = cudaGraphExecUpdateErrorTopologyChanged;
    if (graph.nodes.size() != with.nodes.size()) return {kTopology};
    const std::vector<Address> old_exits = graph.exits();
    const std::vector<Address> new_exits = with.exits();
    if (old_exits.size() != new_exits.size()) {
      return {.result = kTopology, .node = new_exits.empty() ? 0 : new_exits.back()};
    }
    std::vector<std::pair<Address, Address>> to_visit;
    std::map<Address, Address> old_of;
    std::set<Address> taken;
    const auto pair_up = [&](Address old_id, Address new_id) {
      const auto [known, is_new] = old_of.try_emplace(new_id, old_id);
      if (is_new) to_visit.emplace_back(old_id, new_id);
      return is_new ? taken.insert(old_id).second : known->second == old_id;
    };
    for (const auto [old_id, new_id] : std::views::zip(old_exits, new_exits)) {
      pair_up(old_id, new_id);
    }
    while (!to_visit.empty()) {
      const auto [old_id, new_id] = to_visit.back();
      to_visit.pop_back();
      Node& old_node = graph.nodes.at(old_id);
      const Node& new_node = with.nodes.at(new_id);
      if (old_node.after.size() != new_node.after.size()) return {kTopology, 0, new_id};
      for (const auto [old_tail, new_tail] : std::views::zip(old_node.after, new_node.after)) {
        if (!pair_up(old_tail, new_tail)) return {kTopology, 0, new_id, new_tail};
      }
      const UpdateResult inner = pair_operations(old_node.operation, new_node.operation, new_id);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    }
    if (old_of.size() != with.nodes.size()) return {kTopology};  // the rest lie on a cycle
    graphs_.emplace_back(&graph, &with);
    return {};
  }

  UpdateResult pair_operations(Operation& operation, const Operation& with, Address node) {
    if (operation.type != with.type) return {cudaGraphExecUpdateErrorNodeTypeChanged, 0, node};
    if (!can_become(operation, with)) return {cudaGraphExecUpdateErrorParametersChanged, 0, node};
    for (const auto [body, new_body] : std::views::zip(operation.bodies, with.bodies)) {
      const UpdateResult inner = pair_graphs(*body, *new_body);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    }
    operations_.emplace_back(&operation, &with);
    return {};
  }

  void apply() const {
    for (const auto& [operation, with] : operations_) {
      auto bodies = std::move(operation->bodies);
      *operation = *with;
      operation->bodies = std::move(bodies);
    }
    for (const auto& [graph, with] : graphs_) {
      graph->conditions = with->conditions;
      graph->references = with->references;
    }
  }

 private:
  bool is_on_device(const cudaPitchedPtr& end) const {
    const Allocation* const allocation = memory_.find(reinterpret_cast<Address>(end.ptr));
    return allocation != nullptr && allocation->residence != Residence::pinned;
  }

  // A copy keeps its direction, and a fill of several rows its shape.
  bool can_become(const Operation& operation, const Operation& with) const {
    const auto* const copy = std::get_if<cudaMemcpy3DParms>(&operation.work.parameters);
    const auto* const new_copy = std::get_if<cudaMemcpy3DParms>(&with.work.parameters);
    if (copy != nullptr && new_copy != nullptr) {
      return is_on_device(copy->srcPtr) == is_on_device(new_copy->srcPtr) &&
             is_on_device(copy->dstPtr) == is_on_device(new_copy->dstPtr);
    }
    const auto* const fill = std::get_if<cudaMemsetParams>(&operation.work.parameters);
    const auto* const new_fill = std::get_if<cudaMemsetParams>(&with.work.parameters);
    if (fill != nullptr && new_fill != nullptr) {
      return fill->height == new_fill->height &&
             (fill->height == 1 ||
              (fill->width == new_fill->width && fill->pitch == new_fill->pitch));
    }
    return operation.branching == with.branching && operation.bodies.size() == with.bodies.size();
  }

  const Memory& memory_;
  std::vector<std::pair<Operation*, const Operation*>> operations_;
  std::vector<std::pair<Graph*, const Graph*>> graphs_;
};

}  // namespace

Node& instantiated_node(Context& context, Address executable, Address node) {
  Node* const found = executable_of(context, executable).graph.find(node);
  graph_of_node(context, node);
  if (found == nullptr) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "its node is not in the graph that was instantiated");
  }
  return *found;
}

void update_node(Context& context, Node& node, const Operation& with) {
  Update update(context.memory);
  if (update.pair_operations(node.operation, with, 0).result != cudaGraphExecUpdateSuccess) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "an executable graph cannot be changed in this way",
                   "a copy keeps its direction, and a fill or a child graph its shape; for other "
                   "changes, instantiate the graph again");
  }
  update.apply();
}

UpdateResult update_graph(Context& context, Graph& graph, const Graph& with) {
  require_room_to_copy(context, with);
  Update update(context.memory);
  const UpdateResult result = update.pair_graphs(graph, with);
  if (result.result == cudaGraphExecUpdateSuccess) update.apply();
  return result;
}

}  // namespace gpulab::sim
