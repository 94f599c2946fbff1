// Errors, choosing and describing the device, waiting for it and resetting it.
#include <fmt/core.h>

#include <array>

#include "chip/chip.h"
#include "sim/device/allocation.h"
#include "sim/device/calls.h"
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

// The work goes on on device 0, so this spoils no result.
void require_device(Context& context, int device) {
  if (device == 0) return;
  context.reject(cudaErrorInvalidDevice, Severity::warning,
                 fmt::format("there is no device {}", device),
                 "the simulator has one GPU, number 0; `cudaGetDeviceCount` tells how many");
}

template <int kValue>
void on_constant(Context& context, Address result) {
  store(context, result, kValue);
}

void on_properties(Context& context, Address result, int device) {
  require_device(context, device);
  store(context, result, device_properties());
}

void on_attribute(Context& context, Address result, int attribute, int device) {
  require_device(context, device);
  const std::optional<int> value = device_attribute(attribute);
  if (!value) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   fmt::format("{} is not an attribute", attribute));
  }
  store(context, result, *value);
}

void on_priority_range(Context& context, Address least, Address greatest) {
  constexpr int kGreatestPriority = -5;
  if (least != 0) store(context, least, 0);
  if (greatest != 0) store(context, greatest, kGreatestPriority);
}

std::uint64_t& limit_named(Context& context, int limit) {
  if (limit < 0 || limit >= static_cast<int>(chip().limits.size())) {
    context.reject(cudaErrorUnsupportedLimit, Severity::warning,
                   fmt::format("{} is not a limit", limit));
  }
  return context.limits.try_emplace(limit, chip().limits.at(limit)).first->second;
}

void on_get_limit(Context& context, Address result, int limit) {
  store(context, result, limit_named(context, limit));
}

void on_set_limit(Context& context, int limit, std::uint64_t value) {
  limit_named(context, limit) = value;
}

void on_synchronize(Context& context) { context.wait(); }

void on_reset(Context& context) {
  if (!context.lent.empty()) {
    context.report_here(
        {.kind = Kind::api_error,
         .message = fmt::format("`{}` frees the caller's arrays", context.call.name),
         .help = "remove it, and free your own memory with `cudaFree`"});
  }
  context.queue.wait_for_all();
  context.sticky_error = cudaSuccess;
  context.wait();
  free_everything(context);
  context.streams.clear();
  context.events.clear();
}

}  // namespace

Calls device_calls() {
  return {
      {"cudaGetLastError", host_call<on_get_last_error>()},
      {"cudaPeekAtLastError", host_call<on_peek_at_last_error>()},
      {"cudaGetErrorName", host_call<on_error_text<error_name>>()},
      {"cudaGetErrorString", host_call<on_error_text<error_text>>()},
      {"cudaGetDeviceCount", host_call<on_constant<1>>()},
      {"cudaGetDevice", host_call<on_constant<0>>()},
      {"cudaChooseDevice", host_call<on_constant<0>>()},
      {"cudaSetDevice", host_call<require_device>()},
      {"cudaGetDeviceProperties", host_call<on_properties>()},
      {"cudaDeviceGetAttribute", host_call<on_attribute>()},
      {"cudaDeviceCanAccessPeer", host_call<on_constant<0>>()},
      {"cudaDeviceGetStreamPriorityRange", host_call<on_priority_range>()},
      {"cudaDriverGetVersion", host_call<on_constant<CUDART_VERSION>>()},
      {"cudaRuntimeGetVersion", host_call<on_constant<CUDART_VERSION>>()},
      {"cudaGetDeviceFlags", host_call<on_constant<cudaDeviceMapHost>>()},
      {"cudaSetDeviceFlags", host_call<accept_and_ignore>()},
      {"cudaDeviceGetLimit", device_call<on_get_limit>()},
      {"cudaDeviceSetLimit", device_call<on_set_limit>()},
      {"cudaDeviceGetCacheConfig", device_call<on_constant<0>>()},
      {"cudaDeviceSetCacheConfig", device_call<accept_and_ignore>()},
      {"cudaDeviceSetSharedMemConfig", device_call<accept_and_ignore>()},
      {"cudaProfilerStart", device_call<accept_and_ignore>()},
      {"cudaProfilerStop", device_call<accept_and_ignore>()},
      {"cudaDeviceSynchronize", host_call<on_synchronize>()},
      {"cudaThreadSynchronize", host_call<on_synchronize>()},
      {"cudaDeviceReset", host_call<on_reset>()},
      {"cudaThreadExit", host_call<on_reset>()},
  };
}

}  // namespace gpulab::sim
