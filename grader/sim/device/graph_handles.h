// Making graphs and nodes, and finding the ones that a call names. A bad handle fails the call.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

Address new_graph_handle(Context& context);
// Throws Unsupported unless so many more nodes and graphs may exist.
void require_graph_room(Context& context, std::size_t count);
// The same for a copy of this graph, whose making is charged for.
void require_room_to_copy(Context& context, const Graph& graph);

std::shared_ptr<Graph> new_graph(Context& context, unsigned depth = 0);
// With new handles, whose numbers within their graphs stay the same.
std::shared_ptr<Graph> clone_graph(Context& context, const Graph& original, unsigned depth);
// Its handle, and those of its bodies, are no longer valid.
void forget_graph(Context& context, const Graph& graph);
void forget_bodies(Context& context, const Operation& operation);

// Signs it with the current call, and counts it.
Operation admitted(Context& context, Operation operation);
// `after` are nodes of this graph.
Address add_node(Context& context, Graph& graph, Operation operation, std::vector<Address> after);

std::shared_ptr<Graph> graph_of(Context& context, Address handle);
Graph& graph_of_node(Context& context, Address node);
Node& node_of(Context& context, Address node);
ExecutableGraph& executable_of(Context& context, Address handle);
// For a call that is made for nodes of one type.
void require_type(Context& context, const Node& node, int type);

// An array of the process's, of nodes in this graph. Dependencies must also differ from each other.
std::vector<Address> load_nodes(Context& context, const Graph& graph, Address array,
                                std::size_t count);
std::vector<Address> load_dependencies(Context& context, const Graph& graph, Address array,
                                       std::size_t count);

// CUDA 13 gives many calls an array of data on edges. In CUDA 12 only their `_v2` forms have it.
bool takes_edge_data(const Context& context);
// The array may be null. Anything but a full dependency is unsupported.
void require_plain_edges(Context& context, Address edge_data, std::size_t count);

}  // namespace gpulab::sim
