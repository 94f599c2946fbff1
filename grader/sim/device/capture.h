// Stream capture: work that is issued becomes nodes of a graph, and some calls are forbidden.
//
// A forbidden call fails, and invalidates the capture. All else that is issued to it then fails
// too, which is no second finding.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// Null unless the stream is being captured.
Capture* capture_of(Context& context, Stream stream);
// The same, but it fails the call if the capture has been invalidated.
Capture* valid_capture_of(Context& context, Stream stream);

// Adds a node behind the stream's earlier ones.
void capture_operation(Context& context, Stream stream, Operation operation);
// Makes what is next issued to the stream depend on these nodes too.
void add_tails(Capture& capture, Stream stream, const std::vector<Address>& nodes);

// Whether the legacy stream would have to take turns with a stream that is being captured.
bool is_legacy_stream_held(const Context& context);

// Each of these fails the call and invalidates the captures concerned, if there are any.
// For what a graph could not repeat, such as cudaMalloc. The capture modes say who may do that.
void refuse_unsafe_call(Context& context);
void refuse_during_any_capture(Context& context);
void refuse_legacy_stream(Context& context);
void refuse_captured_stream(Context& context, Stream stream, std::string help = {});
// And this one always does.
[[noreturn]] void break_capture(Context& context, Capture& capture, cudaError_t code,
                                const std::string& why, std::string help);

}  // namespace gpulab::sim
