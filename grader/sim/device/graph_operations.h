// What each type of node does, made from the arguments of the calls that add or change one.
// `parameters` is the address of the type's own structure. Bad ones fail the call.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// The node of a stream's work.
Operation operation_of(Work work);

// All take the graph that the node is for, so that they have one form.
Operation empty_operation(Context& context, Graph& graph);
Operation kernel_operation(Context& context, Graph& graph, Address parameters);
Operation copy_operation(Context& context, Graph& graph, Address parameters);
Operation linear_copy_operation(Context& context, Graph& graph, Address to, Address from,
                                std::size_t size, int kind);
Operation copy_to_symbol_operation(Context& context, Graph& graph, Address symbol, Address from,
                                   std::size_t size, std::size_t offset, int kind);
Operation copy_from_symbol_operation(Context& context, Graph& graph, Address to, Address symbol,
                                     std::size_t size, std::size_t offset, int kind);
Operation fill_operation(Context& context, Graph& graph, Address parameters);
Operation host_operation(Context& context, Graph& graph, Address parameters);
Operation child_operation(Context& context, Graph& graph, Address child);
Operation record_operation(Context& context, Graph& graph, Address event);
Operation wait_operation(Context& context, Graph& graph, Address event);
Operation allocation_operation(Context& context, Graph& graph, Address parameters);
Operation free_operation(Context& context, Graph& graph, Address address);
// From a cudaGraphNodeParams, which holds any of the above, or a conditional node's.
Operation tagged_operation(Context& context, Graph& graph, Address parameters);

// For cudaMallocAsync in a capture.
Operation allocation_of_size(Context& context, std::size_t size);

}  // namespace gpulab::sim
