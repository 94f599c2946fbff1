// Registering host memory, and asking what a pointer points to.
#include <algorithm>

#include "sim/device/calls.h"
#include "sim/device/capture.h"
#include "sim/device/host_access.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

void on_host_register(Context& context, Address host, std::size_t size, unsigned flags) {
  constexpr std::size_t kMostRanges = 4096;
  refuse_unsafe_call(context);
  if (host == 0 || size == 0 || host + size < host || is_device_address(host)) {
    context.reject(cudaErrorInvalidValue, Severity::warning, "it needs ordinary host memory");
  }
  context.require_flags(flags, cudaHostRegisterPortable | cudaHostRegisterMapped |
                                   cudaHostRegisterIoMemory | cudaHostRegisterReadOnly);
  if (context.registered.find(host, size) != nullptr) {
    context.reject(cudaErrorHostMemoryAlreadyRegistered, Severity::warning,
                   "this memory is registered already");
  }
  if (context.registered.count() >= kMostRanges ||
      size > context.options.managed_limit - context.registered.total_bytes()) {
    throw lacking("this much registered host memory");
  }
  context.registered.add({host, size, context.lines.line_of(context.call.request.stack)});
}

void on_host_unregister(Context& context, Address host) {
  refuse_unsafe_call(context);
  const RegisteredMemory::Range* const range = context.registered.find(host);
  if (range == nullptr) {
    context.reject(cudaErrorHostMemoryNotRegistered, Severity::warning,
                   "this memory is not registered");
  }
  if (range->first != host) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   "it is not given the start of the registered memory");
  }
  context.wait();
  context.registered.remove(host);
}

// Kernels know all such memory by the host's own address.
void on_host_get_device_pointer(Context& context, Address result, Address host, unsigned flags) {
  context.require_flags(flags, 0);
  if (context.pages.find(context.memory.find(host)) == nullptr &&
      context.registered.find(host) == nullptr) {
    context.reject(cudaErrorInvalidValue, Severity::error, "this host memory is not pinned",
                   "allocate it with `cudaHostAlloc`, or pin it with `cudaHostRegister`");
  }
  store(context, result, host);
}

void on_host_flags(Context& context, Address result, Address host) {
  const Mapping* const mapping = context.pages.find(context.memory.find(host));
  if (mapping != nullptr ? mapping->allocation->residence != Residence::pinned
                         : context.registered.find(host) == nullptr) {
    context.reject(cudaErrorInvalidValue, Severity::warning, "this memory is not pinned");
  }
  const bool is_write_combined = mapping != nullptr && mapping->is_write_combined;
  store(context, result,
        cudaHostAllocMapped | (is_write_combined ? cudaHostAllocWriteCombined : 0));
}

void on_pointer_attributes(Context& context, Address result, Address pointer) {
  // The head of cudaPointerAttributes, with its pointers as addresses.
  struct Attributes {
    cudaMemoryType type = cudaMemoryTypeUnregistered;
    int device = cudaInvalidDeviceId;
    Address on_device = 0;
    Address on_host = 0;
  } attributes{.on_host = pointer};
  const Allocation* allocation = context.memory.find(pointer);
  if (allocation != nullptr &&
      (!allocation->freed_at || context.owned.contains(allocation->address)) &&
      allocation->contains(pointer, 1)) {
    attributes = {cudaMemoryTypeDevice, 0, pointer, 0};
    if (context.pages.find(allocation) != nullptr) attributes.on_host = pointer;
    if (allocation->residence == Residence::managed) attributes.type = cudaMemoryTypeManaged;
    if (allocation->residence == Residence::pinned) attributes.type = cudaMemoryTypeHost;
  } else if (context.registered.find(pointer) != nullptr) {
    attributes = {cudaMemoryTypeHost, 0, pointer, pointer};
  }
  store(context, result, attributes);
}

}  // namespace

Calls host_memory_calls() {
  return {
      {"cudaHostRegister", device_call<on_host_register>()},
      {"cudaHostUnregister", device_call<on_host_unregister>()},
      {"cudaHostGetDevicePointer", device_call<on_host_get_device_pointer>()},
      {"cudaHostGetFlags", device_call<on_host_flags>()},
      {"cudaPointerGetAttributes", device_call<on_pointer_attributes>()},
  };
}

}  // namespace gpulab::sim
