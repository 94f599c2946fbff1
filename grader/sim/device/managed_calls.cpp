// Prefetching, advice, and __managed__ variables.
#include "sim/device/calls.h"
#include "sim/device/host_access.h"
#include "sim/model/transfers.h"

namespace gpulab::sim {
namespace {

// Hints change no result, so failing ones are only warnings.
Allocation& managed_range(Context& context, Address first, std::size_t size) {
  Allocation* allocation = context.memory.find(first);
  if (context.pages.find(allocation) == nullptr || allocation->residence != Residence::managed) {
    context.reject(cudaErrorInvalidValue, Severity::warning, "this is not managed memory",
                   "it applies only to memory from `cudaMallocManaged`");
  }
  if (!allocation->contains(first, size)) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   "the range runs past the end of the allocation");
  }
  return *allocation;
}

// CUDA 12 names the place by a device's number. Its `_v2` calls and CUDA 13 take a structure of a
// type and a number, and then flags.
bool takes_location(const Context& context) {
  return CUDART_VERSION >= 13000 || context.call.is_second_version;
}

Side side_named(Context& context, wire::Word place) {
  constexpr int kDeviceType = 1;
  const auto low = static_cast<int>(place);
  const bool is_device = takes_location(context) ? low == kDeviceType : low != cudaCpuDeviceId;
  const int device = takes_location(context) ? static_cast<int>(place >> 32) : low;
  if (is_device && device != 0) {
    context.reject(cudaErrorInvalidDevice, Severity::warning, "there is only device 0",
                   "get the device's number from `cudaGetDevice`");
  }
  return is_device ? Side::device : Side::host;
}

void on_prefetch(Context& context, Address first, std::size_t size, wire::Word place,
                 wire::Word fourth, wire::Word fifth) {
  const Stream stream = context.stream_of(takes_location(context) ? fifth : fourth);
  if (size == 0) return;
  Allocation& allocation = managed_range(context, first, size);
  const Side side = side_named(context, place);
  if (side == Side::device) close_to_host(context, *context.pages.find(&allocation));
  const auto run = [&context, &allocation, first, size, side](Footprint* /*footprint*/) {
    Mapping* mapping = context.pages.find(&allocation);
    if (mapping == nullptr) return Cost{};
    const std::size_t moved = migrate(context, *mapping, side, first - allocation.address, size);
    return Cost{moved > 0 ? transfer_ms(Transfer::prefetch, moved) : 0,
                side == Side::device ? Engine::to_device : Engine::to_host};
  };
  context.issue(stream, {.run = run});
}

void on_advise(Context& context, Address first, std::size_t size) {
  managed_range(context, first, size);
}

// An H100 lets the host and all streams use managed memory at once, so this changes nothing.
void on_attach(Context& context, Address handle, Address first, std::size_t size, unsigned flags) {
  const Stream stream = context.stream_of(handle);
  const Allocation& allocation = managed_range(context, first, size);
  if (size != 0 && size != allocation.size) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   "only a whole allocation can be attached", "give 0 as the length");
  }
  if (flags == cudaMemAttachSingle && stream.id == Stream::kLegacy) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   "memory cannot be attached to the default stream alone");
  }
}

// Host code calls this before it first touches a __managed__ variable of the module.
void on_init_module(Context& context, Address module) {
  for (const auto& [holder, variable] : context.modules.managed_variables(module)) {
    if (context.pages.find(variable) == nullptr) {
      context.pages.share(*variable);
      context.repeats.forget_all();  // accesses to it count differently from now on
    }
    store(context, holder, variable->address);
  }
}

}  // namespace

Calls managed_calls() {
  return {
      {"cudaMemPrefetchAsync", device_call<on_prefetch>()},
      {"cudaMemAdvise", device_call<on_advise>()},
      {"cudaStreamAttachMemAsync", device_call<on_attach>()},
      {"__cudaInitModule", host_call<on_init_module>()},
  };
}

}  // namespace gpulab::sim
