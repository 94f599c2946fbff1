// A graph's life, and its shape: which nodes it has, and which edges.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "sim/device/calls.h"
#include "sim/device/graph_handles.h"
#include "sim/device/host_access.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

void on_graph_create(Context& context, Address result, unsigned flags) {
  context.require_flags(flags, 0);
  store(context, result, new_graph(context)->handle);
}

void on_graph_destroy(Context& context, Address handle) {
  const std::shared_ptr<Graph> graph = graph_of(context, handle);
  if (graph->depth > 0) {
    context.reject(cudaErrorInvalidValue, Severity::warning, "the graph belongs to a node");
  }
  if (std::ranges::any_of(std::views::values(context.graphs.captures),
                          [&](const auto& capture) { return capture->graph == graph; })) {
    context.reject(cudaErrorIllegalState, Severity::warning, "the graph is still being captured");
  }
  forget_graph(context, *graph);
}

void on_graph_clone(Context& context, Address result, Address handle) {
  const std::shared_ptr<Graph> graph = graph_of(context, handle);
  if (graph->find_if(is_unique_node) != nullptr) {
    context.reject(cudaErrorNotSupported, Severity::error,
                   "a graph with memory nodes or conditional nodes cannot be copied");
  }
  store(context, result, clone_graph(context, *graph, 0)->handle);
}

void on_find_in_clone(Context& context, Address result, Address node, Address handle) {
  const std::shared_ptr<Graph> clone = graph_of(context, handle);
  const Address twin = clone->handle + node % kNodeNumbers;
  if (graph_of_node(context, node).handle != clone->cloned_from || !clone->nodes.contains(twin)) {
    context.reject(cudaErrorInvalidValue, Severity::error, "the clone has no copy of this node");
  }
  store(context, result, twin);
}

void on_node_type(Context& context, Address node, Address result) {
  store(context, result, node_of(context, node).operation.type);
}

// Answers a query for a list, of which each column goes to an array of its own. With no first array
// the call only counts. Otherwise `count` says how long the arrays are, and what is left of them is
// cleared.
void tell_columns(Context& context, Address count,
                  std::initializer_list<std::pair<Address, std::vector<Address>>> columns) {
  constexpr std::size_t kLongestArray = 1 << 20;
  const auto& [first_array, first_column] = *columns.begin();
  context.charge(first_column.size() * sizeof(Node));
  if (first_array == 0) return store(context, count, first_column.size());
  const std::size_t room = std::min(load<std::size_t>(context, count), kLongestArray);
  context.charge(room * sizeof(Address));
  for (auto [array, column] : columns) {
    column.resize(room);
    if (array != 0 && room > 0) store_bytes(context, array, std::as_bytes(std::span(column)));
  }
  store(context, count, std::min(room, first_column.size()));
}

template <class Test>
std::vector<Address> nodes_where(Context& context, const Graph& graph, Test test) {
  context.charge(graph.nodes.size() * sizeof(Node));
  std::vector<Address> found;
  for (const auto& [id, node] : graph.nodes) {
    if (test(node)) found.push_back(id);
  }
  return found;
}

template <bool kOnlyRoots>
void on_get_nodes(Context& context, Address graph, Address array, Address count) {
  const auto is_wanted = [](const Node& node) { return !kOnlyRoots || node.after.empty(); };
  tell_columns(context, count,
               {{array, nodes_where(context, *graph_of(context, graph), is_wanted)}});
}

// The last two arguments of many calls: the data on edges, if this version has it, and a count.
struct EdgeArguments {
  EdgeArguments(const Context& context, wire::Word first, wire::Word second)
      : data(takes_edge_data(context) ? first : 0),
        count(takes_edge_data(context) ? second : first) {}

  Address data;
  wire::Word count;
};

void on_get_edges(Context& context, Address handle, Address from, Address to, wire::Word fourth,
                  wire::Word fifth) {
  const EdgeArguments edges(context, fourth, fifth);
  std::vector<Address> tails;
  std::vector<Address> heads;
  for (const auto& [id, node] : graph_of(context, handle)->nodes) {
    tails.append_range(node.after);
    heads.resize(tails.size(), id);
  }
  tell_columns(context, edges.count, {{from, tails}, {to, heads}, {edges.data, {}}});
}

void on_get_dependencies(Context& context, Address node, Address array, wire::Word third,
                         wire::Word fourth) {
  const EdgeArguments edges(context, third, fourth);
  tell_columns(context, edges.count, {{array, node_of(context, node).after}, {edges.data, {}}});
}

void on_get_dependents(Context& context, Address node, Address array, wire::Word third,
                       wire::Word fourth) {
  const EdgeArguments edges(context, third, fourth);
  const auto depends = [&](const Node& other) { return std::ranges::contains(other.after, node); };
  tell_columns(
      context, edges.count,
      {{array, nodes_where(context, graph_of_node(context, node), depends)}, {edges.data, {}}});
}

void refuse_removal_among_memory_nodes(Context& context, const Graph& graph) {
  context.charge(graph.nodes.size() * sizeof(Node));
  if (graph.find_if(is_memory_node) == nullptr) return;
  context.reject(cudaErrorNotSupported, Severity::error,
                 "nothing can be removed from a graph that allocates or frees memory");
}

template <bool kAdds>
void on_change_edges(Context& context, Address handle, Address from, Address to, wire::Word fourth,
                     wire::Word fifth) {
  const EdgeArguments edges(context, fourth, fifth);
  Graph& graph = *graph_of(context, handle);
  require_plain_edges(context, edges.data, edges.count);
  if (!kAdds) refuse_removal_among_memory_nodes(context, graph);
  const std::vector<Address> tails = load_nodes(context, graph, from, edges.count);
  const std::vector<Address> heads = load_nodes(context, graph, to, edges.count);
  for (const auto [tail, head] : std::views::zip(tails, heads)) {
    std::vector<Address>& after = graph.nodes.at(head).after;
    context.charge(after.size() * sizeof(Address));
    if (tail == head || std::ranges::contains(after, tail) == kAdds) {
      context.reject(cudaErrorInvalidValue, Severity::error,
                     tail == head ? "a node cannot depend on itself"
                     : kAdds      ? "the graph has this dependency already"
                                  : "the graph has no such dependency");
    }
    if (kAdds) {
      after.push_back(tail);
    } else {
      std::erase(after, tail);
    }
  }
}

void on_destroy_node(Context& context, Address handle) {
  Graph& graph = graph_of_node(context, handle);
  refuse_removal_among_memory_nodes(context, graph);
  forget_bodies(context, graph.nodes.at(handle).operation);
  graph.nodes.erase(handle);
  for (Node& node : std::views::values(graph.nodes)) std::erase(node.after, handle);
}

// The runtime writes the file, from the text that this lends it.
void on_dot_text(Context& context, Address handle, Address result) {
  std::string text = "digraph {\n";
  graph_of(context, handle)->for_each_graph([&](const Graph& graph) {
    for (const auto& [id, node] : graph.nodes) {
      context.charge((1 + node.after.size()) * sizeof(Node));
      const Work& work = node.operation.work;
      text += fmt::format("  {} [label=\"{}\\nline {}\"];\n", id, replace_all(work.name, "`", ""),
                          context.lines.line_of(work.issued_at).line);
      for (const Address earlier : node.after) text += fmt::format("  {} -> {};\n", earlier, id);
      for (const auto& body : node.operation.bodies) {
        for (const Address inner : std::views::keys(body->nodes)) {
          text += fmt::format("  {} -> {} [style=dotted];\n", id, inner);
        }
      }
    }
  });
  text += "}\n";
  store(context, result,
        lend(context, handle + kNodeNumbers - 1,
             std::as_bytes(std::span(text.c_str(), text.size() + 1))));
}

}  // namespace

Calls graph_calls() {
  return {
      {"cudaGraphCreate", device_call<on_graph_create>()},
      {"cudaGraphDestroy", device_call<on_graph_destroy>()},
      {"cudaGraphClone", device_call<on_graph_clone>()},
      {"cudaGraphNodeFindInClone", device_call<on_find_in_clone>()},
      {"cudaGraphNodeGetType", device_call<on_node_type>()},
      {"cudaGraphGetNodes", device_call<on_get_nodes<false>>()},
      {"cudaGraphGetRootNodes", device_call<on_get_nodes<true>>()},
      {"cudaGraphGetEdges", device_call<on_get_edges>()},
      {"cudaGraphNodeGetDependencies", device_call<on_get_dependencies>()},
      {"cudaGraphNodeGetDependentNodes", device_call<on_get_dependents>()},
      {"cudaGraphAddDependencies", device_call<on_change_edges<true>>()},
      {"cudaGraphRemoveDependencies", device_call<on_change_edges<false>>()},
      {"cudaGraphDebugDotPrint", device_call<on_dot_text>()},
      {"cudaGraphDestroyNode", device_call<on_destroy_node>()},
  };
}

}  // namespace gpulab::sim
