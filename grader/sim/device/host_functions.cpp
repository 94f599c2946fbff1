#include "sim/device/host_functions.h"

#include "sim/device/calls.h"
#include "sim/device/capture.h"
#include "sim/device/host_access.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

void on_launch_host_function(Context& context, Address handle, Address function, Address data) {
  const Stream stream = context.stream_of(handle);
  context.issue(stream, host_function_work(context, {function, data}));
}

void on_add_callback(Context& context, Address handle, Address function, Address data,
                     unsigned flags) {
  const Stream stream = context.stream_of(handle);
  refuse_captured_stream(context, stream, "use `cudaLaunchHostFunc`, which can be captured");
  context.require_flags(flags, 0);
  context.issue(stream, host_function_work(context, {function, data, handle, cudaSuccess, 1}));
}

// Finishes the work before the next function. After a kernel's fault, only those that take a status
// are called.
wire::HostFunction start_next_in_queue(Context& context) {
  while (const Ticket next = context.queue.start_host_function()) {
    auto function = std::get<wire::HostFunction>(next->work.parameters);
    function.status = context.sticky_error;
    if (function.status == cudaSuccess || function.takes_status != 0) return function;
    context.queue.finish_host_function();
  }
  return {};
}

// The process's thread for host functions has finished one, or has been woken.
void on_next_host_function(Context& context, Address result) {
  HostFunctions& functions = context.host_functions;
  close_all_to_host(context);  // so that the work behind it sees what was written
  context.queue.finish_host_function();
  wire::HostFunction next;
  if (functions.unqueued.empty()) {
    next = start_next_in_queue(context);
  } else {
    next = functions.unqueued.front();
    functions.unqueued.pop_front();
  }
  context.flush_output();
  functions.running_thread = next.function != 0 ? context.call.request.thread : 0;
  store(context, result, next);
}

void on_cannot_start_thread(Context& /*context*/) {
  throw lacking("host functions where this machine cannot start a thread for them");
}

}  // namespace

Work host_function_work(Context& context, const wire::HostFunction& function) {
  if (function.function == 0) {
    context.reject(cudaErrorInvalidValue, Severity::error, "its function is a null pointer");
  }
  return {.name = "a host function", .parameters = function};
}

void call_soon(Context& context, const wire::HostFunction& function) {
  context.host_functions.unqueued.push_back(function);
  context.peer.direct({.kind = wire::Directive::wake, .value = 1});
}

void refuse_in_host_function(Context& context, Severity severity) {
  const wire::Word running = context.host_functions.running_thread;
  if (running == 0 || running != context.call.request.thread) return;
  context.reject(cudaErrorNotPermitted, severity, "a stream's callback may not call CUDA",
                 "let the callback signal another thread, and make the call there");
}

Calls host_function_calls() {
  return {
      {"cudaLaunchHostFunc", device_call<on_launch_host_function>()},
      {"cudaStreamAddCallback", device_call<on_add_callback>()},
      {"gpulabNextHostFunction", host_call<on_next_host_function>()},
      {"gpulabCannotStartThread", host_call<on_cannot_start_thread>()},
  };
}

}  // namespace gpulab::sim
