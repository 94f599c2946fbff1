// Errors, choosing and describing the device, waiting for it and resetting it.
#include <fmt/core.h>

#include <array>

#include "sim/device/allocation.h"
#include "sim/device/calls.h"
#include "sim/device/capture.h"
#include "sim/device/error_codes.h"
#include "sim/device/host_access.h"
#include "sim/device/properties.h"

namespace gpulab::sim {
namespace {

cudaError_t on_peek_at_last_error(Context& context) {
  context.activity.unchecked_launches = 0;
  const auto found = context.last_errors.find(context.call.request.thread);
  return found != context.last_errors.end() ? found->second : cudaSuccess;
}

cudaError_t on_get_last_error(Context& context) {
  const cudaError_t error = on_peek_at_last_error(context);
  context.last_errors.erase(context.call.request.thread);
  return error;
}

template <std::string_view (*kText)(int)>
void on_error_text(Context& context, int code, Address result) {
  std::array<char, wire::kErrorTextBytes> text{};
  kText(code).copy(text.data(), text.size() - 1);
  store(context, result, text);
}

template <int kValue>
void on_constant(Context& context, Address result) {
  store(context, result, kValue);
}

void on_properties(Context& context, Address result, int device) {
  require_first_device(context, device);
  store(context, result, device_properties());
}

void on_attribute(Context& context, Address result, int attribute, int device) {
  require_first_device(context, device);
  const std::optional<int> value = device_attribute(attribute);
  if (!value) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   fmt::format("{} is not an attribute", attribute));
  }
  store(context, result, *value);
}

void on_synchronize(Context& context) {
  refuse_during_any_capture(context);
  context.wait();
}

void on_can_access_peer(Context& context, Address result, int device, int peer) {
  if (device < 0 || peer < 0) {
    context.reject(cudaErrorInvalidDevice, Severity::warning, "a device's number is negative");
  }
  store(context, result, 0);
}

void on_enable_peer(Context& context, int device) {
  require_first_device(context, device);
  context.reject(cudaErrorPeerAccessUnsupported, Severity::warning, "a device is not its own peer");
}

void on_reset(Context& context) {
  if (!context.lent.empty()) {
    context.report_here(
        {.kind = Kind::api_error,
         .message = fmt::format("`{}` frees the caller's arrays", context.call.name),
         .help = "remove it, and free your own memory with `cudaFree`"});
  }
  if (context.queue.holds_blocked_work()) throw Blocked();
  context.queue.wait_for_all();
  context.sticky_error = cudaSuccess;
  context.flush_output();
  close_all_to_host(context);
  context.graphs = {.handles_given = context.graphs.handles_given};
  free_everything(context);
  context.modules.reset_variables();
  context.repeats.forget_all();
  reset_settings(context);
  context.streams.clear();
  context.stream_attributes.clear();
  context.events.clear();
}

}  // namespace

// The work goes on on device 0, so this spoils no result.
void require_first_device(Context& context, int device) {
  if (device == 0) return;
  context.reject(cudaErrorInvalidDevice, Severity::warning,
                 fmt::format("there is no device {}", device),
                 "the simulator has one GPU, number 0; `cudaGetDeviceCount` tells how many");
}

Calls device_calls() {
  return {
      {"cudaGetLastError", host_call<on_get_last_error>()},
      {"cudaPeekAtLastError", host_call<on_peek_at_last_error>()},
      {"cudaGetErrorName", host_call<on_error_text<error_name>>()},
      {"cudaGetErrorString", host_call<on_error_text<error_text>>()},
      {"cudaGetDeviceCount", host_call<on_constant<1>>()},
      {"cudaGetDevice", host_call<on_constant<0>>()},
      {"cudaChooseDevice", host_call<on_constant<0>>()},
      {"cudaSetDevice", host_call<require_first_device>()},
      {"cudaGetDeviceProperties", host_call<on_properties>()},
      {"cudaDeviceGetAttribute", host_call<on_attribute>()},
      {"cudaDeviceCanAccessPeer", host_call<on_can_access_peer>()},
      {"cudaDeviceEnablePeerAccess", host_call<on_enable_peer>()},
      {"cudaDriverGetVersion", host_call<on_constant<CUDART_VERSION>>()},
      {"cudaRuntimeGetVersion", host_call<on_constant<CUDART_VERSION>>()},
      {"cudaProfilerStart", device_call<accept_and_ignore>()},
      {"cudaProfilerStop", device_call<accept_and_ignore>()},
      {"cudaDeviceSynchronize", host_call<on_synchronize>()},
      {"cudaThreadSynchronize", host_call<on_synchronize>()},
      {"cudaDeviceReset", host_call<on_reset>()},
      {"cudaThreadExit", host_call<on_reset>()},
  };
}

}  // namespace gpulab::sim
