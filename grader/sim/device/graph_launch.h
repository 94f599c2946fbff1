// Launching an executable graph: each node becomes work in the queue, ordered only by its edges.
// So a missing edge is found as a missing wait between two streams is.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

void launch_graph(Context& context, Address executable, Stream stream);

}  // namespace gpulab::sim
