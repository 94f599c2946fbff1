// Errors, choosing and describing the device, waiting for it and resetting it.
#include <fmt/core.h>

#include <array>

#include "sim/device/allocation.h"
#include "chip/chip.h"
#include "sim/device/calls.h"
#include "sim/device/error_codes.h"
#include "sim/device/host_access.h"
#include "sim/device/properties.h"

namespace gpulab::sim {
namespace {

cudaError_t on_peek_at_last_error(Session& session) {
  session.activity.unchecked_launches = 0;
  const auto found = session.last_errors.find(session.call.request.thread);
  return found != session.last_errors.end() ? found->second : cudaSuccess;
}

cudaError_t on_get_last_error(Session& session) {
  const cudaError_t error = on_peek_at_last_error(session);
  session.last_errors.erase(session.call.request.thread);
  return error;
}

template <std::string_view (*kText)(int)>
void on_error_text(Session& session, int code, Address result) {
  std::array<char, wire::kErrorTextBytes> text{};
  kText(code).copy(text.data(), text.size() - 1);
  store(session, result, text);
}

// The work goes on on device 0, so this spoils no result.
void require_device(Session& session, int device) {
  if (device == 0) return;
  session.reject(cudaErrorInvalidDevice, Severity::warning,
                 fmt::format("there is no device {}", device),
                 "the simulator has one GPU, number 0; `cudaGetDeviceCount` tells how many");
}

template <int kValue>
void on_constant(Session& session, Address result) {
  store(session, result, kValue);
}

void on_properties(Session& session, Address result, int device) {
  require_device(session, device);
  store(session, result, device_properties());
}

void on_attribute(Session& session, Address result, int attribute, int device) {
  require_device(session, device);
  const std::optional<int> value = device_attribute(attribute);
  if (!value) {
    session.reject(cudaErrorInvalidValue, Severity::warning,
                   fmt::format("{} is not an attribute", attribute));
  }
  store(session, result, *value);
}

void on_priority_range(Session& session, Address least, Address greatest) {
  constexpr int kGreatestPriority = -5;
  if (least != 0) store(session, least, 0);
  if (greatest != 0) store(session, greatest, kGreatestPriority);
}

std::uint64_t& limit_named(Session& session, int limit) {
  if (limit < 0 || limit >= static_cast<int>(chip().limits.size())) {
    session.reject(cudaErrorUnsupportedLimit, Severity::warning,
                   fmt::format("{} is not a limit", limit));
  }
  return session.limits.try_emplace(limit, chip().limits.at(limit)).first->second;
}

void on_get_limit(Session& session, Address result, int limit) {
  store(session, result, limit_named(session, limit));
}

void on_set_limit(Session& session, int limit, std::uint64_t value) {
  limit_named(session, limit) = value;
}

void on_synchronize(Session& session) { session.wait(); }

void on_reset(Session& session) {
  if (!session.lent.empty()) {
    session.report_here(
        {.kind = "api-error",
         .message = fmt::format("`{}` frees the caller's arrays", session.call.name),
         .help = "remove it, and free your own memory with `cudaFree`"});
  }
  session.queue.wait_for_all();
  session.sticky_error = cudaSuccess;
  session.wait();
  free_everything(session);
  session.streams.clear();
  session.events.clear();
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
