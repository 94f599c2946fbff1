// Changing an executable graph, which keeps its shape, its handles, and which nodes are enabled.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// The executable graph's copy of a node.
Node& instantiated_node(Context& context, Address executable, Address node);

// Fails the call if an H100 would not make this change.
void update_node(Context& context, Node& node, const Operation& with);

// Laid out as cudaGraphExecUpdateResultInfo.
struct UpdateResult {
  cudaGraphExecUpdateResult result = cudaGraphExecUpdateSuccess;
  int padding = 0;
  Address node = 0;
  Address dependency = 0;
};

// Changes nothing unless it succeeds.
UpdateResult update_graph(Context& context, Graph& graph, const Graph& with);

}  // namespace gpulab::sim
