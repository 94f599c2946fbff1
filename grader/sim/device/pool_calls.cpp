// Stream-ordered allocation, and the pools that it draws on.
#include <fmt/core.h>

#include <cstddef>

#include "sim/device/allocation.h"
#include "sim/device/calls.h"
#include "sim/device/capture.h"
#include "sim/device/graph_operations.h"
#include "sim/device/host_access.h"
#include "sim/device/wording.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

// Any wait of the host's lets a pool shrink, which shows only when it is next looked at.
std::shared_ptr<Pool> pool_of(Context& context, Address handle, Severity severity) {
  const auto found = context.pools.find(handle);
  if (found == context.pools.end()) {
    context.reject(cudaErrorInvalidValue, severity,
                   "its pool was never created, or has been destroyed");
  }
  found->second->note_waits(context.queue.waits());
  return found->second;
}

// A stream's pool keeps its memory, so this takes no time.
void on_malloc_from_pool(Context& context, Address result, std::size_t size, Address handle,
                         Address stream_handle) {
  const Stream stream = context.stream_of(stream_handle);
  const std::shared_ptr<Pool> pool = pool_of(context, handle, Severity::error);
  store(context, result, Address{0});
  if (size == 0) return;
  if (valid_capture_of(context, stream) != nullptr) {
    Operation operation = allocation_of_size(context, size);
    store(context, result, operation.memory->address);
    return capture_operation(context, stream, std::move(operation));
  }
  refuse_unsafe_call(context);
  if (size > pool->largest_size - pool->used) {
    context.has_failed_allocation = true;
    context.reject(cudaErrorMemoryAllocation, Severity::error,
                   fmt::format("its pool may hold only {}", describe_bytes(pool->largest_size)));
  }
  store(context, result, allocate_from_pool(context, size, pool));
}

void on_malloc_async(Context& context, Address result, std::size_t size, Address stream) {
  on_malloc_from_pool(context, result, size, context.current_pool, stream);
}

void on_free_async(Context& context, Address address, Address handle) {
  if (address == 0) return;
  const Stream stream = context.stream_of(handle);
  if (const Capture* capture = valid_capture_of(context, stream)) {
    return capture_operation(context, stream, free_operation(context, *capture->graph, address));
  }
  refuse_unsafe_call(context);
  Allocation& allocation = owned_allocation(context, address, false);
  disown(context, allocation);
  Work work = freeing_work(context, allocation);
  work.held_bytes = allocation.size;
  context.issue(stream, std::move(work));
}

void on_default_pool(Context& context, Address result, int device) {
  require_first_device(context, device);
  store(context, result, kDefaultPool);
}

void on_get_pool(Context& context, Address result, int device) {
  require_first_device(context, device);
  store(context, result, context.current_pool);
}

void on_set_pool(Context& context, int device, Address handle) {
  require_first_device(context, device);
  pool_of(context, handle, Severity::warning);
  context.current_pool = handle;
}

void on_pool_create(Context& context, Address result, Address properties) {
  require_pool_properties(context, properties);
  // `maxSize` follows this member, from CUDA 12.2 on. Before, those bytes were zero.
  const auto largest = load<std::uint64_t>(
      context, properties + offsetof(cudaMemPoolProps, win32SecurityAttributes) + sizeof(Address));
  const Address handle = context.new_handle();
  store(context, result, handle);
  context.pools[handle] = std::make_shared<Pool>();
  if (largest != 0)
    context.pools[handle]->largest_size = std::max(largest, Pool::in_steps(largest));
}

// What was allocated from it stays valid.
void on_pool_destroy(Context& context, Address handle) {
  pool_of(context, handle, Severity::warning);
  if (handle == kDefaultPool) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   "the default pool cannot be destroyed");
  }
  context.pools.erase(handle);
  if (context.current_pool == handle) context.current_pool = kDefaultPool;
}

void on_pool_trim(Context& context, Address handle, std::size_t kept) {
  pool_of(context, handle, Severity::warning)->trim_to(kept);
}

[[noreturn]] void reject_pool_attribute(Context& context, int attribute) {
  context.reject(cudaErrorInvalidValue, Severity::warning,
                 fmt::format("attribute {} does not exist, or cannot be set so", attribute),
                 "sizes cannot be set, and the highest sizes only to 0");
}

bool is_reuse_policy(int attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies &&
         attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

void on_get_pool_attribute(Context& context, Address handle, int attribute, Address result) {
  const Pool& pool = *pool_of(context, handle, Severity::warning);
  if (is_reuse_policy(attribute))
    return store(context, result, pool.reuse_policies.at(attribute - 1));
  const std::array sizes{pool.release_threshold, pool.reserved, pool.most_reserved, pool.used,
                         pool.most_used};
  const unsigned index = static_cast<unsigned>(attribute) - cudaMemPoolAttrReleaseThreshold;
  if (index >= sizes.size()) reject_pool_attribute(context, attribute);
  store(context, result, sizes.at(index));
}

void on_set_pool_attribute(Context& context, Address handle, int attribute, Address given) {
  Pool& pool = *pool_of(context, handle, Severity::warning);
  if (is_reuse_policy(attribute)) {
    pool.reuse_policies.at(attribute - 1) = load<int>(context, given) != 0 ? 1 : 0;
    return;
  }
  const auto value = load<std::uint64_t>(context, given);
  if (attribute == cudaMemPoolAttrReleaseThreshold) {
    pool.release_threshold = value;
  } else if (attribute == cudaMemPoolAttrReservedMemHigh && value == 0) {
    pool.most_reserved = pool.reserved;
  } else if (attribute == cudaMemPoolAttrUsedMemHigh && value == 0) {
    pool.most_used = pool.used;
  } else {
    reject_pool_attribute(context, attribute);
  }
}

// The one device can always use its pools.
void on_get_pool_access(Context& context, Address result, Address handle) {
  pool_of(context, handle, Severity::warning);
  store(context, result, cudaMemAccessFlagsProtReadWrite);
}

// An H100 counts all that it has set aside for graphs as in use.
void on_get_graph_memory(Context& context, int device, unsigned attribute, Address result) {
  require_first_device(context, device);
  if (attribute > cudaGraphMemAttrReservedMemHigh) {
    reject_pool_attribute(context, static_cast<int>(attribute));
  }
  const Pool& pool = *context.graph_pool;
  store(context, result, attribute % 2 == 0 ? pool.reserved : pool.most_reserved);
}

void on_set_graph_memory(Context& context, int device, int attribute, Address value) {
  require_first_device(context, device);
  if ((attribute != cudaGraphMemAttrUsedMemHigh && attribute != cudaGraphMemAttrReservedMemHigh) ||
      load<std::uint64_t>(context, value) != 0) {
    reject_pool_attribute(context, attribute);
  }
  context.graph_pool->most_reserved = context.graph_pool->reserved;
}

void on_trim_graph_memory(Context& context, int device) {
  require_first_device(context, device);
  context.graph_pool->trim_to(0);
}

}  // namespace

void require_pool_properties(Context& context, Address properties) {
  const auto [kind, handle_types, place, device] = load<std::array<int, 4>>(context, properties);
  if (kind == cudaMemAllocationTypeInvalid || place == cudaMemLocationTypeInvalid) {
    context.reject(cudaErrorInvalidValue, Severity::error, "the pool's properties are not set",
                   "set `allocType` to `cudaMemAllocationTypePinned`, and `location.type` to "
                   "`cudaMemLocationTypeDevice`");
  }
  if (kind != cudaMemAllocationTypePinned || place != cudaMemLocationTypeDevice) {
    throw lacking("pools of host memory or managed memory");
  }
  require_first_device(context, device);
}

Calls pool_calls() {
  return {
      {"cudaMallocAsync", device_call<on_malloc_async>()},
      {"cudaMallocFromPoolAsync", device_call<on_malloc_from_pool>()},
      {"cudaFreeAsync", device_call<on_free_async>()},
      {"cudaDeviceGetDefaultMemPool", device_call<on_default_pool>()},
      {"cudaDeviceGetMemPool", device_call<on_get_pool>()},
      {"cudaDeviceSetMemPool", device_call<on_set_pool>()},
      {"cudaMemPoolCreate", device_call<on_pool_create>()},
      {"cudaMemPoolDestroy", device_call<on_pool_destroy>()},
      {"cudaMemPoolTrimTo", device_call<on_pool_trim>()},
      {"cudaMemPoolGetAttribute", device_call<on_get_pool_attribute>()},
      {"cudaMemPoolSetAttribute", device_call<on_set_pool_attribute>()},
      {"cudaMemPoolGetAccess", device_call<on_get_pool_access>()},
      {"cudaDeviceGetGraphMemAttribute", device_call<on_get_graph_memory>()},
      {"cudaDeviceSetGraphMemAttribute", device_call<on_set_graph_memory>()},
      {"cudaDeviceGraphMemTrim", device_call<on_trim_graph_memory>()},
  };
}

}  // namespace gpulab::sim
