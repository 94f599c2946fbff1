#include "sim/device/graph_handles.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "sim/device/host_access.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostNodes = 200'000;
constexpr unsigned kDeepestGraph = 32;
constexpr std::size_t kEffortPerNode = 1024;  // in the bytes of a copy

// After an error, a missing graph is only its consequence.
[[noreturn]] void reject_handle(Context& context, std::string_view what, std::string help = {}) {
  if (context.has_had_error) throw CallFailed(cudaErrorInvalidValue);
  const bool is_cleanup = context.call.name.ends_with("Destroy");
  context.reject(cudaErrorInvalidValue, is_cleanup ? Severity::warning : Severity::error,
                 fmt::format("its {} was never created, or has been destroyed", what),
                 std::move(help));
}

std::vector<Address> load_words(Context& context, Address array, std::size_t count) {
  if (count > kMostNodes) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   fmt::format("it is given a count of {}", static_cast<std::int64_t>(count)));
  }
  context.charge(count * kEffortPerNode);
  std::vector<Address> words(count);
  if (count > 0) load_bytes(context, array, std::as_writable_bytes(std::span(words)));
  return words;
}

}  // namespace

// Beyond the handles of streams and events, and unlike any pointer.
Address new_graph_handle(Context& context) {
  return (Address{1} << 60) + ++context.graphs.handles_given * kNodeNumbers;
}

void require_graph_room(Context& context, std::size_t count) {
  if (static_cast<std::size_t>(context.graphs.tally.use_count()) + count > kMostNodes) {
    throw lacking("more than 200,000 graphs and nodes at once");
  }
}

void require_room_to_copy(Context& context, const Graph& graph) {
  std::size_t count = 0;
  std::size_t edges = 0;
  graph.for_each_graph([&](const Graph& part) {
    count += 1 + part.nodes.size();
    for (const Node& node : std::views::values(part.nodes)) edges += node.after.size();
  });
  require_graph_room(context, count);
  context.charge((count + edges) * kEffortPerNode);
}

std::shared_ptr<Graph> new_graph(Context& context, unsigned depth) {
  if (depth > kDeepestGraph) throw lacking("graphs nested more than 32 deep");
  require_graph_room(context, 1);
  const Address handle = new_graph_handle(context);
  return context.graphs.by_handle[handle] = std::make_shared<Graph>(
             Graph{.handle = handle, .depth = depth, .tally = context.graphs.tally});
}

std::shared_ptr<Graph> clone_graph(Context& context, const Graph& original, unsigned depth) {
  require_room_to_copy(context, original);
  const std::shared_ptr<Graph> clone = new_graph(context, depth);
  const Address shift = clone->handle - original.handle;
  clone->cloned_from = original.handle;
  clone->nodes_added = original.nodes_added;
  clone->references = original.references;
  for (const auto& [id, node] : original.nodes) {
    Node& copy = clone->nodes[id + shift] = node;
    for (Address& earlier : copy.after) earlier += shift;
    for (auto& body : copy.operation.bodies) body = clone_graph(context, *body, depth + 1);
  }
  return clone;
}

void forget_graph(Context& context, const Graph& graph) {
  const std::shared_ptr<Graph> kept = context.graphs.by_handle[graph.handle];  // until we are done
  graph.for_each_graph([&](const Graph& part) {
    context.graphs.by_handle.erase(part.handle);
    take_back_loans(context, part.handle, kNodeNumbers);
  });
}

void forget_bodies(Context& context, const Operation& operation) {
  for (const auto& body : operation.bodies) forget_graph(context, *body);
}

Operation admitted(Context& context, Operation operation) {
  const auto* const call = std::get_if<KernelCall>(&operation.work.parameters);
  const std::size_t count = 1 + (call != nullptr ? call->launch->parameters.size() / 1024 : 0);
  require_graph_room(context, count);
  operation.tallies.assign(count, context.graphs.tally);
  context.sign(operation.work);
  return operation;
}

Address add_node(Context& context, Graph& graph, Operation operation, std::vector<Address> after) {
  if (++graph.nodes_added == kNodeNumbers) throw lacking("this many changes to one graph");
  const Address handle = graph.handle + graph.nodes_added;
  graph.nodes[handle] = {admitted(context, std::move(operation)), std::move(after)};
  return handle;
}

std::shared_ptr<Graph> graph_of(Context& context, Address handle) {
  const auto found = context.graphs.by_handle.find(handle);
  if (found == context.graphs.by_handle.end()) {
    reject_handle(context, "graph", "get one from `cudaGraphCreate` or `cudaStreamEndCapture`");
  }
  return found->second;
}

Graph& graph_of_node(Context& context, Address node) {
  const auto found = context.graphs.by_handle.find(node - node % kNodeNumbers);
  if (found == context.graphs.by_handle.end() || !found->second->nodes.contains(node)) {
    reject_handle(context, "node", "a node lasts only as long as its graph");
  }
  return *found->second;
}

Node& node_of(Context& context, Address node) {
  return graph_of_node(context, node).nodes.at(node);
}

ExecutableGraph& executable_of(Context& context, Address handle) {
  const auto found = context.graphs.executables.find(handle);
  if (found == context.graphs.executables.end()) {
    reject_handle(context, "executable graph", "get one from `cudaGraphInstantiate`");
  }
  return found->second;
}

void require_type(Context& context, const Node& node, int type) {
  if (node.operation.type == type) return;
  context.fail(
      cudaErrorInvalidValue,
      {.kind = Kind::api_error,
       .message = fmt::format("`{}` fails: its node is of another type", context.call.name),
       .locations = {
           context.lines.line_of(node.operation.work.issued_at, "the node is added here")}});
}

std::vector<Address> load_nodes(Context& context, const Graph& graph, Address array,
                                std::size_t count) {
  std::vector<Address> nodes = load_words(context, array, count);
  for (const Address node : nodes) {
    if (&graph_of_node(context, node) != &graph) {
      context.reject(cudaErrorInvalidValue, Severity::error, "it is given another graph's node");
    }
  }
  return nodes;
}

std::vector<Address> load_dependencies(Context& context, const Graph& graph, Address array,
                                       std::size_t count) {
  std::vector<Address> nodes = load_nodes(context, graph, array, count);
  if (std::set(nodes.begin(), nodes.end()).size() != count) {
    context.reject(cudaErrorInvalidValue, Severity::error, "a dependency is listed twice",
                   "clear the list of dependencies before it is filled for the next node");
  }
  return nodes;
}

bool takes_edge_data(const Context& context) {
  return CUDART_VERSION >= 13000 || context.call.is_second_version;
}

void require_plain_edges(Context& context, Address edge_data, std::size_t count) {
  if (edge_data == 0) return;
  if (std::ranges::any_of(load_words(context, edge_data, count), std::identity())) {
    throw lacking("programmatic dependencies between the nodes of a graph");
  }
}

}  // namespace gpulab::sim
