#include "sim/device/graph_launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "sim/device/allocation.h"
#include "sim/device/graph_handles.h"
#include "sim/device/host_access.h"
#include "sim/device/missing_sync.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

Work conditional_work(Context& context, const Operation& operation, std::uint64_t launch);

// Deals a graph's nodes out to streams. A node goes on in the stream of a dependency if it is the
// first to follow it, and else starts a stream. A plain chain thus stays in the stream of the
// launch, where it costs no more to check than the same calls would.
class Dealer {
 public:
  // The new streams get the ids after `spare_id`.
  Dealer(Context& context, WorkQueue& queue, std::uint64_t launch, std::uint64_t spare_id)
      : context_(context), queue_(queue), launch_(launch), spare_id_(spare_id) {}

  // Returns a marker behind all of the graph, in the stream of `start`.
  Ticket deal_whole(const Graph& graph, const Ticket& start) {
    stream_ends_.insert(start.get());
    return queue_.push(start->stream, {}, deal(graph, {start}));
  }

 private:
  // Returns the tickets of its exits.
  std::vector<Ticket> deal(const Graph& graph, const std::vector<Ticket>& entry) {
    std::map<Address, Ticket> tickets;
    for (const Address id : graph.in_order()) {
      const Node& node = graph.nodes.at(id);
      context_.charge(node.after.size() * sizeof(Node));
      std::vector<Ticket> after = node.after.empty() ? entry : std::vector<Ticket>{};
      for (const Address earlier : node.after) after.push_back(tickets.at(earlier));
      tickets[id] = node.is_enabled ? deal_node(node.operation, std::move(after)) : push({}, after);
    }
    std::vector<Ticket> exits;
    for (const Address id : graph.exits()) exits.push_back(tickets.at(id));
    return exits.empty() ? entry : exits;
  }

  Ticket deal_node(const Operation& operation, std::vector<Ticket> after) {
    if (operation.type == cudaGraphNodeTypeGraph) {
      return push({}, deal(*operation.bodies.front(), {push({}, after)}));
    }
    if (operation.type == kConditionalNode) {
      return push(conditional_work(context_, operation, launch_), after);
    }
    const auto event = context_.events.find(operation.event);
    if (event == context_.events.end()) return push(context_.supervised(operation.work), after);
    if (operation.type == cudaGraphNodeTypeWaitEvent) after.push_back(event->second.recorded);
    const Ticket marker = push({}, after);
    if (operation.type == cudaGraphNodeTypeEventRecord) context_.record(event->second, marker);
    return marker;
  }

  Ticket push(Work work, const std::vector<Ticket>& after) {
    constexpr std::size_t kMostBlocked = 10'000;  // the queue runs all else when it is full
    if (queue_.size() > kMostBlocked) throw lacking("more than 10,000 nodes behind a host node");
    const auto end = std::ranges::find_if(
        after, [&](const Ticket& earlier) { return stream_ends_.erase(earlier.get()) != 0; });
    const Stream stream = end != after.end() ? (*end)->stream : Stream{++spare_id_, false};
    work.graph_launch = launch_;
    const Ticket ticket = queue_.push(stream, std::move(work), after);
    stream_ends_.insert(ticket.get());
    held_.push_back(ticket);
    return ticket;
  }

  Context& context_;
  WorkQueue& queue_;
  std::uint64_t launch_;
  std::uint64_t spare_id_;
  std::set<const Issued*> stream_ends_;
  std::vector<Ticket> held_;  // so that no address in `stream_ends_` is used twice
};

// A conditional node while it runs. Its bodies go through a queue of their own.
struct ConditionalRun {
  Context& context;
  const Operation& operation;
  std::uint64_t launch;
  Footprint* footprint;

  std::uint32_t condition() const {
    Allocation& cell = *operation.condition->value;
    std::uint32_t value = 0;
    UnsetBytes unset = context.memory.read(cell, 0, std::as_writable_bytes(std::span(&value, 1)));
    if (unset.count == 0) return value;
    for (Finding& cause : unset.causes) context.report(std::move(cause));
    if (unset.causes.empty() && !context.has_had_error) {
      context.report(
          {.kind = Kind::uninitialized,
           .severity = Severity::warning,
           .message = "a conditional node reads a condition that nothing has set",
           .locations = {context.lines.line_of(operation.work.issued_at, "the node is added here")},
           .notes = {"CUDA promises no value; here it counts as 0"},
           .help = "call `cudaGraphSetConditional` in a kernel that the node depends on, or create "
                   "the handle with `cudaGraphCondAssignDefault`"});
    }
    return 0;
  }

  double run_body(const Graph& body) const {
    context.charge(0);
    WorkQueue queue(context.memory, conflict_reporter(context));
    const Ticket end = Dealer(context, queue, launch, 0).deal_whole(body, queue.push({}, {}));
    if (footprint != nullptr) queue.run_and_gather(*footprint);
    queue.wait_for_all();
    return end->end_ms;
  }

  double run_loop() const {
    const Graph& body = *operation.bodies.front();
    const bool can_end = body.find_if([](const Operation& one) {
      return one.type == cudaGraphNodeTypeKernel;
    }) != nullptr;
    double ms = 0;
    while (context.sticky_error == cudaSuccess && condition() != 0) {
      if (!can_end) report_endless_loop();
      ms += run_body(body);
      if (context.activity.is_sampled) break;  // the condition means nothing any more
    }
    return ms;
  }

  [[noreturn]] void report_endless_loop() const {
    context.activity.is_stuck = true;
    context.report(
        {.kind = Kind::hang,
         .message = "a `while` node never ends, since its body has no kernel",
         .locations = {context.lines.line_of(operation.work.issued_at, "the node is added here")},
         .help = "add a kernel that calls `cudaGraphSetConditional` with 0 when the work is done"});
    throw Halted();
  }

  Cost run() const {
    if (context.sticky_error != cudaSuccess) return {};
    if (footprint != nullptr) {
      const Allocation& cell = *operation.condition->value;
      footprint->emplace_back().bytes.add(cell.address, cell.size);
    }
    if (operation.branching == Branching::while_loop) return {run_loop()};
    const std::uint32_t value = condition();
    const std::size_t chosen =
        operation.branching == Branching::switch_case ? value : (value != 0 ? 0 : 1);
    return {chosen < operation.bodies.size() ? run_body(*operation.bodies[chosen]) : 0};
  }
};

// It works on a copy, since the executable graph may be changed before it runs.
Work conditional_work(Context& context, const Operation& operation, std::uint64_t launch) {
  Work work = operation.work;
  const auto copy = std::make_shared<Operation>(operation);
  for (auto& body : copy->bodies) {
    require_room_to_copy(context, *body);
    body = std::make_shared<Graph>(body->snapshot());
    work.may_poll |= body->find_if([](const auto& one) { return one.work.may_poll; }) != nullptr;
    work.needs_process |=
        body->find_if([](const auto& one) { return one.work.needs_process; }) != nullptr;
  }
  work.run = [&context, copy, launch](Footprint* footprint) {
    return ConditionalRun{context, *copy, launch, footprint}.run();
  };
  return work;
}

// Gives conditions their default values.
Work opening_work(Context& context, const Graph& graph) {
  std::vector<std::shared_ptr<Condition>> conditions;
  graph.for_each_graph([&](const Graph& part) { conditions.append_range(part.conditions); });
  if (conditions.empty()) return {};
  return {.run = [&context, conditions](Footprint* /*footprint*/) {
    for (const auto& condition : conditions) {
      if (!condition->at_launch) continue;
      context.memory.write(*condition->value, 0,
                           std::as_bytes(std::span(&*condition->at_launch, 1)));
    }
    return Cost{};
  }};
}

// A launch holds the graph's user objects until it has run.
Work closing_work(const Graph& graph) {
  std::vector<std::shared_ptr<UserObject>> objects;
  graph.for_each_graph(
      [&](const Graph& part) { objects.append_range(std::views::keys(part.references)); });
  if (objects.empty()) return {};
  return {.run = [objects](Footprint* /*footprint*/) { return Cost{}; }, .needs_process = true};
}

[[noreturn]] void reject_launch(Context& context, const Operation& node, std::string_view why,
                                std::string help) {
  context.fail(
      cudaErrorInvalidValue,
      {.kind = Kind::api_error,
       .message = fmt::format("`cudaGraphLaunch` fails: {} {}", name_of(*node.memory), why),
       .locations = {context.lines.line_of(node.work.issued_at, "the node is added here")},
       .help = std::move(help)});
}

// The process owns a graph's allocation from the launch on, though the node has yet to run.
void account_for_memory(Context& context, const ExecutableGraph& executable) {
  std::vector<const Operation*> nodes;
  std::set<const Allocation*> own;
  for (const Address id : executable.graph.in_order()) {
    const Operation& node = executable.graph.nodes.at(id).operation;
    if (is_memory_node(node)) nodes.push_back(&node);
    if (node.type == cudaGraphNodeTypeMemAlloc) own.insert(node.memory);
  }
  const bool frees_first = (executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  for (const Operation* node : nodes) {
    const bool is_live = context.owned.contains(node->memory->address);
    if (node->type == cudaGraphNodeTypeMemAlloc && is_live && !frees_first) {
      reject_launch(context, *node, "has not been freed since the last launch",
                    "free it between launches, or in the graph, or instantiate the graph with "
                    "`cudaGraphInstantiateFlagAutoFreeOnLaunch`");
    }
    if (!own.contains(node->memory) && !is_live) {
      reject_launch(context, *node, "is to be freed, but is not allocated",
                    "launch the graph that allocates it first");
    }
  }
  for (const Operation* node : nodes) {
    if (context.owned.contains(node->memory->address)) disown(context, *node->memory);
    if (node->type == cudaGraphNodeTypeMemAlloc) own_for_graph(context, *node->memory);
  }
}

}  // namespace

void launch_graph(Context& context, Address handle, Stream stream) {
  ExecutableGraph& executable = executable_of(context, handle);
  const Graph& graph = executable.graph;
  account_for_memory(context, executable);
  close_all_to_host(context);
  // Launches of one graph take turns, so each can use the same ids for its streams.
  Dealer dealer(context, context.queue, ++context.graphs.launches, handle);
  dealer.deal_whole(
      graph, context.queue.push(stream, opening_work(context, graph), {executable.last_launch}));
  executable.last_launch = context.queue.push(stream, closing_work(graph));
}

}  // namespace gpulab::sim
