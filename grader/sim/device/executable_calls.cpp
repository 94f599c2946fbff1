// Instantiating a graph, and what can be done with the executable one.
#include <algorithm>
#include <ranges>

#include "sim/device/calls.h"
#include "sim/device/capture.h"
#include "sim/device/graph_handles.h"
#include "sim/device/graph_launch.h"
#include "sim/device/graph_update.h"
#include "sim/device/host_access.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

// Laid out as cudaGraphInstantiateParams.
struct Instantiation {
  static constexpr int kFailed = 1;
  static constexpr int kInvalidStructure = 2;
  static constexpr int kUnsupportedNode = 3;
  static constexpr int kUnusedCondition = 5;

  std::uint64_t flags = 0;
  Address upload_stream = 0;
  Address node_at_fault = 0;
  int result = 0;
};

// Why an H100 would not instantiate a graph.
struct Flaw {
  int result = 0;
  std::string why;
  Address node = 0;
  Location at;
};

bool cannot_be_conditional(const Operation& operation) {
  return is_memory_node(operation) || operation.event != 0 || operation.work.is_host_function();
}

// Its bodies are not looked at for flaws of their own.
std::optional<Flaw> flaw_in(Context& context, const Graph& graph) {
  const auto order = graph.in_order() | std::ranges::to<std::set>();
  for (const auto& [id, node] : graph.nodes) {
    if (!order.contains(id)) {
      return Flaw{
          Instantiation::kInvalidStructure, "its dependencies form a cycle", id,
          context.lines.line_of(node.operation.work.issued_at, "this node can never start")};
    }
    const bool is_conditional = node.operation.type == kConditionalNode;
    for (const auto& body : node.operation.bodies) {
      if (const Operation* const misfit =
              body->find_if(is_conditional ? cannot_be_conditional : is_memory_node)) {
        return Flaw{Instantiation::kUnsupportedNode,
                    is_conditional
                        ? "a conditional node's body cannot have host, event or memory nodes"
                        : "a child graph cannot have memory nodes",
                    id, context.lines.line_of(misfit->work.issued_at, "such a node is added here")};
      }
    }
  }
  for (const auto& condition : graph.conditions) {
    if (condition->has_node) continue;
    return Flaw{Instantiation::kUnusedCondition, "a conditional handle has no node", 0,
                condition->value->allocated_at};
  }
  return std::nullopt;
}

// Fills in the outcome, even if it fails the call.
void instantiate(Context& context, Address result, Address handle, Instantiation& how) {
  how.result = Instantiation::kFailed;
  how.node_at_fault = 0;
  refuse_unsafe_call(context);
  const std::shared_ptr<Graph> graph = graph_of(context, handle);
  if ((how.flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) {
    throw lacking("launching a graph from a kernel");
  }
  require_room_to_copy(context, *graph);
  graph->for_each_graph([&](const Graph& part) {
    const std::optional<Flaw> flaw = flaw_in(context, part);
    if (!flaw) return;
    how.result = flaw->result;
    how.node_at_fault = flaw->node;
    context.fail(cudaErrorInvalidValue,
                 {.kind = Kind::api_error,
                  .message = "`" + context.call.name + "` fails: " + flaw->why,
                  .locations = {flaw->at}});
  });
  auto& executables = context.graphs.executables;
  if (graph->find_if(is_unique_node) != nullptr &&
      std::ranges::any_of(std::views::values(executables),
                          [&](const auto& other) { return other.graph.handle == handle; })) {
    context.reject(
        cudaErrorNotSupported, Severity::error,
        "a graph with memory nodes or conditional nodes has one executable graph at most",
        "destroy the earlier one with `cudaGraphExecDestroy` first");
  }
  const Address executable = new_graph_handle(context);
  store(context, result, executable);
  ++context.activity.totals.graph_instantiations;
  executables[executable] = {graph->snapshot(), how.flags};
  how.result = 0;
}

constexpr unsigned kInstantiationFlags = cudaGraphInstantiateFlagAutoFreeOnLaunch |
                                         cudaGraphInstantiateFlagDeviceLaunch |
                                         cudaGraphInstantiateFlagUseNodePriority;

void on_instantiate(Context& context, Address result, Address graph, std::uint64_t flags) {
  context.require_flags(flags, kInstantiationFlags);
  Instantiation how{flags};
  instantiate(context, result, graph, how);
}

void on_instantiate_with_parameters(Context& context, Address result, Address graph,
                                    Address parameters) {
  auto how = load<Instantiation>(context, parameters);
  context.require_flags(how.flags, kInstantiationFlags | cudaGraphInstantiateFlagUpload);
  try {
    instantiate(context, result, graph, how);
  } catch (const CallFailed&) {
    store(context, parameters, how);
    throw;
  }
  store(context, parameters, how);
}

// Its queued launches still run.
void on_executable_destroy(Context& context, Address handle) {
  executable_of(context, handle);
  context.graphs.executables.erase(handle);
}

void on_executable_flags(Context& context, Address handle, Address result) {
  store(context, result,
        executable_of(context, handle).flags & ~std::uint64_t{cudaGraphInstantiateFlagUpload});
}

Stream stream_for_graph(Context& context, Address handle) {
  const Stream stream = context.stream_of(handle);
  refuse_captured_stream(context, stream, "add the graph with `cudaGraphAddChildGraphNode`");
  return stream;
}

void on_graph_launch(Context& context, Address handle, Address stream) {
  launch_graph(context, handle, stream_for_graph(context, stream));
  ++context.activity.totals.graph_launches;
}

// It has nothing to load, but takes its turn among the graph's launches.
void on_upload(Context& context, Address handle, Address stream) {
  Ticket& last = executable_of(context, handle).last_launch;
  last = context.queue.push(stream_for_graph(context, stream), {}, {last});
}

// A failed update is no fault: programs try one, and else instantiate the graph again.
void on_executable_update(Context& context, Address handle, Address graph, Address info) {
  Graph& instantiated = executable_of(context, handle).graph;
  const UpdateResult outcome = update_graph(context, instantiated, *graph_of(context, graph));
  store(context, info, outcome);
  if (outcome.result != cudaGraphExecUpdateSuccess) {
    throw CallFailed(cudaErrorGraphExecUpdateFailure);
  }
}

Node& node_to_enable(Context& context, Address executable, Address handle) {
  Node& node = instantiated_node(context, executable, handle);
  if (node.operation.type > cudaGraphNodeTypeMemset) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "only kernel, copy and fill nodes can be disabled");
  }
  return node;
}

void on_set_enabled(Context& context, Address executable, Address node, unsigned is_enabled) {
  node_to_enable(context, executable, node).is_enabled = is_enabled != 0;
}

void on_get_enabled(Context& context, Address executable, Address node, Address result) {
  store(context, result, node_to_enable(context, executable, node).is_enabled ? 1U : 0U);
}

}  // namespace

Calls executable_calls() {
  return {
      {"cudaGraphInstantiate", device_call<on_instantiate>()},
      {"cudaGraphInstantiateWithFlags", device_call<on_instantiate>()},
      {"cudaGraphInstantiateWithParams", device_call<on_instantiate_with_parameters>()},
      {"cudaGraphExecDestroy", device_call<on_executable_destroy>()},
      {"cudaGraphExecGetFlags", device_call<on_executable_flags>()},
      {"cudaGraphLaunch", device_call<on_graph_launch>()},
      {"cudaGraphUpload", device_call<on_upload>()},
      {"cudaGraphExecUpdate", device_call<on_executable_update>()},
      {"cudaGraphNodeSetEnabled", device_call<on_set_enabled>()},
      {"cudaGraphNodeGetEnabled", device_call<on_get_enabled>()},
  };
}

}  // namespace gpulab::sim
