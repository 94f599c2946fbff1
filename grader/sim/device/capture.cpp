#include "sim/device/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "sim/device/graph_handles.h"

namespace gpulab::sim {
namespace {

constexpr const char* kMoveItOut =
    "make this call before `cudaStreamBeginCapture`, or after `cudaStreamEndCapture`";

template <class Test>
void break_captures(Context& context, Test is_concerned, cudaError_t code, const std::string& why,
                    std::string help) {
  Capture* first_valid = nullptr;
  bool has_any = false;
  for (const auto& [stream, capture] : context.graphs.captures) {
    if (!is_concerned(*capture, capture->streams.at(stream))) continue;
    has_any = true;
    if (first_valid == nullptr && !capture->is_invalid) first_valid = capture.get();
    if (capture.get() != first_valid) capture->is_invalid = true;
  }
  if (first_valid != nullptr) break_capture(context, *first_valid, code, why, std::move(help));
  if (has_any) throw CallFailed(code);
}

}  // namespace

Capture* capture_of(Context& context, Stream stream) {
  const auto found = context.graphs.captures.find(stream.id);
  return found != context.graphs.captures.end() ? found->second.get() : nullptr;
}

Capture* valid_capture_of(Context& context, Stream stream) {
  Capture* const capture = capture_of(context, stream);
  if (capture != nullptr && capture->is_invalid) {
    throw CallFailed(cudaErrorStreamCaptureInvalidated);
  }
  return capture;
}

void capture_operation(Context& context, Stream stream, Operation operation) {
  Capture& capture = *valid_capture_of(context, stream);
  std::vector<Address>& tails = capture.streams.at(stream.id).tails;
  std::erase_if(tails, [&](Address node) { return !capture.graph->nodes.contains(node); });
  tails = {add_node(context, *capture.graph, std::move(operation), tails)};
}

void add_tails(Capture& capture, Stream stream, const std::vector<Address>& nodes) {
  Capture::Member& member = capture.streams[stream.id];
  member.is_blocking = stream.is_blocking;
  std::set<Address> known(member.tails.begin(), member.tails.end());
  for (const Address node : nodes) {
    if (known.insert(node).second) member.tails.push_back(node);
  }
}

bool is_legacy_stream_held(const Context& context) {
  return std::ranges::any_of(context.graphs.captures, [](const auto& entry) {
    return entry.second->streams.at(entry.first).is_blocking;
  });
}

void refuse_unsafe_call(Context& context) {
  const wire::Word thread = context.call.request.thread;
  const auto set = context.graphs.thread_modes.find(thread);
  const auto mode =
      set != context.graphs.thread_modes.end() ? set->second : cudaStreamCaptureModeGlobal;
  if (mode == cudaStreamCaptureModeRelaxed) return;
  const auto forbids_it = [&](const Capture& capture, const Capture::Member& /*member*/) {
    return capture.thread == thread
               ? capture.mode != cudaStreamCaptureModeRelaxed
               : capture.mode == cudaStreamCaptureModeGlobal && mode == cudaStreamCaptureModeGlobal;
  };
  break_captures(context, forbids_it, cudaErrorStreamCaptureUnsupported,
                 "a stream is being captured, and a graph cannot repeat this call", kMoveItOut);
}

void refuse_during_any_capture(Context& context) {
  break_captures(
      context, [](const Capture&, const Capture::Member&) { return true; },
      cudaErrorStreamCaptureUnsupported,
      "a stream is being captured, and its work does not run until the graph is launched",
      kMoveItOut);
}

void refuse_legacy_stream(Context& context) {
  break_captures(
      context, [](const Capture&, const Capture::Member& member) { return member.is_blocking; },
      cudaErrorStreamCaptureImplicit,
      "it uses the default stream, which takes turns with a stream that is being captured",
      "name the captured stream: as the fourth value in `<<< >>>`, or in the call's `Async` form");
}

void refuse_captured_stream(Context& context, Stream stream, std::string help) {
  if (Capture* const capture = valid_capture_of(context, stream)) {
    break_capture(context, *capture, cudaErrorStreamCaptureUnsupported,
                  "its stream is being captured, and this call cannot be part of a graph",
                  help.empty() ? kMoveItOut : std::move(help));
  }
}

void break_capture(Context& context, Capture& capture, cudaError_t code, const std::string& why,
                   std::string help) {
  if (std::exchange(capture.is_invalid, true)) throw CallFailed(code);
  context.fail(code,
               {.kind = Kind::api_error,
                .message = fmt::format("`{}` fails: {}", context.call.name, why),
                .locations = {context.lines.line_of(capture.begun_at, "the capture begins here")},
                .notes = {"the capture fails too, and gives no graph"},
                .help = std::move(help)});
}

}  // namespace gpulab::sim
