// Streams and events.
#include <fmt/core.h>

#include "chip/chip.h"
#include "sim/device/calls.h"
#include "sim/device/host_access.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostHandles = 100'000;

// Unlike any pointer or small number that an unset handle might hold.
Address new_handle(Context& context, Address result) {
  if (context.streams.size() + context.events.size() >= kMostHandles) {
    throw lacking("more than 100,000 streams and events at once");
  }
  const Address handle = kDeviceEnd + ++context.handles_given * alignof(std::max_align_t);
  store(context, result, handle);
  return handle;
}

Ticket mark(Context& context, Address stream) {
  return context.issue(context.stream_of(stream), {});
}

void on_stream_create_with_flags(Context& context, Address result, unsigned flags) {
  if (flags > cudaStreamNonBlocking) {
    context.reject(cudaErrorInvalidValue, Severity::error, fmt::format("{} is not a flag", flags));
  }
  const Address handle = new_handle(context, result);
  context.streams[handle] = {.id = handle, .is_blocking = flags == cudaStreamDefault};
}

void on_stream_create(Context& context, Address result) {
  on_stream_create_with_flags(context, result, cudaStreamDefault);
}

// Its queued work still runs.
void on_stream_destroy(Context& context, Address handle) {
  if (context.streams.erase(handle) != 0) return;
  context.reject(cudaErrorInvalidResourceHandle, Severity::warning,
                 "the stream was never created, or has been destroyed already");
}

// A query is answered the same way: its work runs, so a loop that polls ends at once.
void on_stream_synchronize(Context& context, Address stream) {
  context.wait(mark(context, stream));
}

void on_event_create_with_flags(Context& context, Address result, unsigned flags) {
  context.events[new_handle(context, result)] = {.is_timed = (flags & cudaEventDisableTiming) == 0};
}

void on_event_create(Context& context, Address result) {
  on_event_create_with_flags(context, result, cudaEventDefault);
}

Event& event_of(Context& context, Address handle, Severity severity = Severity::error) {
  const auto found = context.events.find(handle);
  if (found == context.events.end()) {
    context.reject(cudaErrorInvalidResourceHandle, severity,
                   "its event was never created, or has been destroyed",
                   "call `cudaEventCreate` before an event's first use, and `cudaEventDestroy` "
                   "after its last");
  }
  return found->second;
}

void on_event_destroy(Context& context, Address handle) {
  event_of(context, handle, Severity::warning);
  context.events.erase(handle);
}

void on_event_record(Context& context, Address handle, Address stream) {
  Event& event = event_of(context, handle);
  context.queue.pass_host_time(chip().event_ms);
  event.recorded = mark(context, stream);
}

void on_event_synchronize(Context& context, Address handle) {
  if (const Ticket recorded = event_of(context, handle).recorded) context.wait(recorded);
}

void on_stream_wait_event(Context& context, Address stream, Address handle) {
  context.queue.push(context.stream_of(stream), {}, event_of(context, handle).recorded);
}

// A time that cannot be had spoils no result, so all of these are warnings.
double time_of(Context& context, Address handle) {
  const Event& event = event_of(context, handle, Severity::warning);
  if (!event.recorded || !event.is_timed) {
    context.reject(cudaErrorInvalidResourceHandle, Severity::warning,
                   event.is_timed ? "one of its events was never recorded"
                                  : "one of its events was created with `cudaEventDisableTiming`",
                   "record both events with `cudaEventRecord`, before and after the work");
  }
  if (!context.queue.is_surely_done(*event.recorded)) {
    context.reject(cudaErrorNotReady, Severity::warning,
                   "the work before its events may not have finished",
                   "call `cudaEventSynchronize` on the later event first");
  }
  context.wait(event.recorded);
  return event.recorded->end_ms;
}

void on_elapsed_time(Context& context, Address result, Address start, Address stop) {
  const double start_ms = result != 0 ? time_of(context, start) : 0;
  const double stop_ms = result != 0 ? time_of(context, stop) : 0;
  store(context, result, static_cast<float>(stop_ms - start_ms));
}

}  // namespace

Calls stream_calls() {
  return {
      {"cudaStreamCreate", device_call<on_stream_create>()},
      {"cudaStreamCreateWithFlags", device_call<on_stream_create_with_flags>()},
      {"cudaStreamCreateWithPriority", device_call<on_stream_create_with_flags>()},
      {"cudaStreamDestroy", device_call<on_stream_destroy>()},
      {"cudaStreamSynchronize", device_call<on_stream_synchronize>()},
      {"cudaStreamQuery", device_call<on_stream_synchronize>()},
      {"cudaStreamAddCallback", device_call<on_stream_synchronize>()},
      {"cudaLaunchHostFunc", device_call<on_stream_synchronize>()},
      {"cudaStreamWaitEvent", device_call<on_stream_wait_event>()},
      {"cudaEventCreate", device_call<on_event_create>()},
      {"cudaEventCreateWithFlags", device_call<on_event_create_with_flags>()},
      {"cudaEventDestroy", device_call<on_event_destroy>()},
      {"cudaEventRecord", device_call<on_event_record>()},
      {"cudaEventRecordWithFlags", device_call<on_event_record>()},
      {"cudaEventSynchronize", device_call<on_event_synchronize>()},
      {"cudaEventQuery", device_call<on_event_synchronize>()},
      {"cudaEventElapsedTime", device_call<on_elapsed_time>()},
  };
}

}  // namespace gpulab::sim
