// Beginning, ending, and asking about a capture.
#include <fmt/core.h>

#include <ranges>

#include "sim/device/calls.h"
#include "sim/device/capture.h"
#include "sim/device/graph_handles.h"
#include "sim/device/host_access.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

cudaStreamCaptureMode capture_mode(Context& context, unsigned mode) {
  if (mode > cudaStreamCaptureModeRelaxed) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   fmt::format("{} is not a capture mode", mode));
  }
  return static_cast<cudaStreamCaptureMode>(mode);
}

// Without a graph, it makes one.
void begin_capture(Context& context, Address handle, unsigned mode, std::shared_ptr<Graph> graph,
                   const std::vector<Address>& tails) {
  const Stream stream = context.stream_named(handle);
  const auto capture = std::make_shared<Capture>(Capture{.has_own_graph = graph == nullptr,
                                                         .origin = stream.id,
                                                         .thread = context.call.request.thread,
                                                         .begun_at = context.call.request.stack,
                                                         .mode = capture_mode(context, mode)});
  if (stream.id == Stream::kLegacy) {
    context.reject(cudaErrorStreamCaptureUnsupported, Severity::error,
                   "the default stream cannot be captured",
                   "create a stream with `cudaStreamCreate`, and issue the work to that");
  }
  if (capture_of(context, stream) != nullptr) {
    context.reject(cudaErrorIllegalState, Severity::error, "the stream is being captured already");
  }
  capture->graph = graph ? std::move(graph) : new_graph(context);
  capture->id = ++context.graphs.handles_given;
  add_tails(*capture, stream, tails);
  context.graphs.captures[stream.id] = capture;
}

void on_begin_capture(Context& context, Address stream, unsigned mode) {
  begin_capture(context, stream, mode, nullptr, {});
}

void on_begin_capture_to_graph(Context& context, Address stream, Address handle, Address nodes,
                               Address edge_data, std::size_t count, unsigned mode) {
  const std::shared_ptr<Graph> graph = graph_of(context, handle);
  require_plain_edges(context, edge_data, count);
  begin_capture(context, stream, mode, graph, load_dependencies(context, *graph, nodes, count));
}

// A node of another stream's that the capture's own stream does not come after.
const Node* unjoined_node(const Capture& capture) {
  const auto& nodes = capture.graph->nodes;
  std::vector<Address> to_visit = capture.streams.at(capture.origin).tails;
  to_visit.append_range(capture.dropped_tails);
  std::set<Address> joined;
  while (!to_visit.empty()) {
    const auto node = nodes.find(to_visit.back());
    to_visit.pop_back();
    if (node != nodes.end() && joined.insert(node->first).second) {
      to_visit.append_range(node->second.after);
    }
  }
  for (const Capture::Member& member : std::views::values(capture.streams)) {
    for (const Address tail : member.tails) {
      if (nodes.contains(tail) && !joined.contains(tail)) return &nodes.at(tail);
    }
  }
  return nullptr;
}

void check_ending(Context& context, Capture& capture) {
  if (capture.mode != cudaStreamCaptureModeRelaxed &&
      capture.thread != context.call.request.thread) {
    break_capture(context, capture, cudaErrorStreamCaptureWrongThread,
                  "another thread began the capture",
                  "end it in that thread, or begin it with `cudaStreamCaptureModeRelaxed`");
  }
  if (capture.is_invalid) throw CallFailed(cudaErrorStreamCaptureInvalidated);
  if (const Node* const node = unjoined_node(capture)) {
    const Work& work = node->operation.work;
    context.fail(
        cudaErrorStreamCaptureUnjoined,
        {.kind = Kind::api_error,
         .message = "`cudaStreamEndCapture` fails: work in another stream was never joined",
         .locations = {context.lines.line_of(work.issued_at, work.name + " is captured here")},
         .help = "record an event in that stream after its last work, and make this stream wait "
                 "for it with `cudaStreamWaitEvent`"});
  }
}

void require_capture(Context& context, Stream stream) {
  if (capture_of(context, stream) != nullptr) return;
  context.reject(cudaErrorIllegalState, Severity::error, "the stream is not being captured",
                 "call `cudaStreamBeginCapture` on it first, and check what that returns");
}

void on_end_capture(Context& context, Address handle, Address result) {
  const Stream stream = context.stream_named(handle);
  if (result != 0) store(context, result, Address{0});
  if (context.has_had_error && capture_of(context, stream) == nullptr) {
    throw CallFailed(cudaErrorIllegalState);
  }
  require_capture(context, stream);
  const std::shared_ptr<Capture> capture = context.graphs.captures.at(stream.id);
  if (stream.id != capture->origin) {
    break_capture(context, *capture, cudaErrorStreamCaptureUnmatched,
                  "the capture began in another stream", "end it in the stream where it began");
  }
  for (const std::uint64_t id : std::views::keys(capture->streams)) {
    context.graphs.captures.erase(id);
  }
  try {
    check_ending(context, *capture);
  } catch (const CallFailed&) {
    if (capture->has_own_graph) forget_graph(context, *capture->graph);
    throw;
  }
  if (result != 0) store(context, result, capture->graph->handle);
}

// Null unless a capture is active.
const Capture* tell_status(Context& context, Stream stream, Address result) {
  if (stream.id == Stream::kLegacy && is_legacy_stream_held(context)) {
    throw CallFailed(cudaErrorStreamCaptureImplicit);
  }
  const Capture* const capture = capture_of(context, stream);
  const bool is_active = capture != nullptr && !capture->is_invalid;
  store(context, result,
        is_active            ? cudaStreamCaptureStatusActive
        : capture != nullptr ? cudaStreamCaptureStatusInvalidated
                             : cudaStreamCaptureStatusNone);
  return is_active ? capture : nullptr;
}

void on_is_capturing(Context& context, Address stream, Address result) {
  tell_status(context, context.stream_named(stream), result);
}

void on_capture_info(Context& context, Address handle, Address status, Address id, Address graph,
                     Address nodes, Address sixth, Address seventh) {
  const bool has_edge_data = CUDART_VERSION >= 13000 || context.call.name.ends_with("_v3");
  const Address count = has_edge_data ? seventh : sixth;
  const Stream stream = context.stream_named(handle);
  const Capture* const capture = tell_status(context, stream, status);
  if (capture == nullptr) return;
  const std::vector<Address>& tails = capture->streams.at(stream.id).tails;
  if (id != 0) store(context, id, capture->id);
  if (graph != 0) store(context, graph, capture->graph->handle);
  if (count != 0) store(context, count, tails.size());
  if (nodes == 0) return;
  std::vector<Address> words = tails;
  words.resize(2 * tails.size());  // the data of each edge is a word of zeros
  const Address block = lend(context, stream.id, std::as_bytes(std::span(words)));
  store(context, nodes, block);
  if (has_edge_data && sixth != 0) store(context, sixth, block + tails.size() * sizeof(Address));
}

void on_update_dependencies(Context& context, Address handle, Address nodes, wire::Word third,
                            wire::Word fourth, wire::Word fifth) {
  const bool has_edge_data = takes_edge_data(context);
  const std::size_t count = has_edge_data ? fourth : third;
  const auto flags = static_cast<unsigned>(has_edge_data ? fifth : fourth);
  const Stream stream = context.stream_named(handle);
  require_capture(context, stream);
  context.require_flags(flags, cudaStreamSetCaptureDependencies);
  Capture& capture = *valid_capture_of(context, stream);
  if (has_edge_data) require_plain_edges(context, third, count);
  const std::vector<Address> tails = load_dependencies(context, *capture.graph, nodes, count);
  if (flags == cudaStreamSetCaptureDependencies) {
    capture.dropped_tails.append_range(std::exchange(capture.streams.at(stream.id).tails, {}));
  }
  add_tails(capture, stream, tails);
}

void on_exchange_mode(Context& context, Address mode) {
  constexpr std::size_t kMostThreads = 100'000;
  auto& modes = context.graphs.thread_modes;
  const cudaStreamCaptureMode wanted = capture_mode(context, load<unsigned>(context, mode));
  if (modes.size() >= kMostThreads) throw lacking("capture modes for more than 100,000 threads");
  store(context, mode, std::exchange(modes[context.call.request.thread], wanted));
}

}  // namespace

Calls capture_calls() {
  return {
      {"cudaStreamBeginCapture", device_call<on_begin_capture>()},
      {"cudaStreamBeginCaptureToGraph", device_call<on_begin_capture_to_graph>()},
      {"cudaStreamEndCapture", device_call<on_end_capture>()},
      {"cudaStreamIsCapturing", device_call<on_is_capturing>()},
      {"cudaStreamGetCaptureInfo", device_call<on_capture_info>()},
      {"cudaStreamGetCaptureInfo_v3", device_call<on_capture_info>()},
      {"cudaStreamUpdateCaptureDependencies", device_call<on_update_dependencies>()},
      {"cudaThreadExchangeStreamCaptureMode", host_call<on_exchange_mode>()},
  };
}

}  // namespace gpulab::sim
