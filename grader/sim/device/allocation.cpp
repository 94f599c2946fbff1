#include "sim/device/allocation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "chip/chip.h"
#include "sim/device/calls.h"
#include "sim/device/host_access.h"
#include "sim/device/wording.h"
#include "sim/model/transfers.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostRegisteredRanges = 4096;

// The simulator needs several times the program's memory for its checks.
std::uint64_t simulable_bytes() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * host_page_bytes() / 3;
}

void require_room(Context& context, std::size_t size, bool is_mapped) {
  const DeviceOptions& options = context.options;
  const std::uint64_t limit = std::min(options.memory_limit, chip().memory_bytes);
  const bool is_limited = limit < chip().memory_bytes;
  const bool is_past_mapped = is_mapped && size > options.managed_limit - context.mapped_bytes;
  if (size > limit - context.allocated_bytes || (is_past_mapped && is_limited)) {
    context.has_failed_allocation = true;
    const auto as_signed = static_cast<std::int64_t>(size);
    context.reject(
        cudaErrorMemoryAllocation, Severity::error,
        as_signed < 0
            ? fmt::format("it is asked for {} bytes", as_signed)
            : fmt::format(
                  "it is asked for {}, with {} of {} in use", describe_bytes(size),
                  describe_bytes(context.allocated_bytes),
                  describe_bytes(is_past_mapped && is_limited ? options.managed_limit : limit)),
        "check the size, which overflows if it is computed in `int`, and free what is done with");
  }
  if (is_past_mapped) {
    throw lacking(fmt::format("more than {} of managed and pinned memory",
                              describe_bytes(options.managed_limit)));
  }
  if (context.allocated_bytes + size > simulable_bytes()) {
    throw lacking(fmt::format("{} of device memory, which is too much for this machine",
                              describe_bytes(context.allocated_bytes + size)));
  }
}

Allocation& checked(Allocation* allocation) {
  if (allocation == nullptr) throw lacking("this many allocations in one run");
  return *allocation;
}

Address allocate(Context& context, std::size_t size, Residence residence) {
  if (size == 0) return 0;
  const bool is_mapped = residence != Residence::device;
  require_room(context, size, is_mapped);
  context.charge(size);
  const Location where = context.lines.line_of(context.call.request.stack);
  Allocation& allocation = checked(is_mapped ? context.pages.allocate(size, residence, where)
                                             : context.memory.allocate(size, residence, where));
  // The calls on one line take turns.
  const std::vector<std::string> names = allocated_variables(context.lines.text_of(where));
  const std::size_t turn = context.allocations_by_line[{where.file, where.line}]++;
  if (!names.empty()) allocation.name = names[turn % names.size()];
  context.owned[allocation.address] = &allocation;
  context.allocated_bytes += size;
  if (is_mapped) context.mapped_bytes += size;
  return allocation.address;
}

// A failed allocation leaves a null pointer behind.
void allocate_into(Context& context, Address result, std::size_t size, Residence residence) {
  store(context, result, Address{0});
  store(context, result, allocate(context, size, residence));
}

template <Residence kResidence>
void on_malloc(Context& context, Address result, std::size_t size) {
  context.modules.read_ahead();
  allocate_into(context, result, size, kResidence);
  context.spend_host_time(kResidence == Residence::pinned ? pinning_ms(size) : allocation_ms(size));
}

// A stream's pool keeps its memory, so this takes no time.
void on_malloc_async(Context& context, Address result, std::size_t size, Address stream) {
  context.stream_of(stream);
  allocate_into(context, result, size, Residence::device);
}

std::size_t pitch_for(std::size_t width) {
  return (std::min(width, chip().memory_bytes) + chip().pitch_alignment - 1) /
         chip().pitch_alignment * chip().pitch_alignment;
}

std::size_t saturated_product(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? ~std::size_t{0} >> 1 : product;
}

void on_malloc_pitch(Context& context, Address result, Address pitch_result, std::size_t width,
                     std::size_t height) {
  store(context, pitch_result, pitch_for(width));
  on_malloc<Residence::device>(context, result, saturated_product(pitch_for(width), height));
}

void on_malloc_3d(Context& context, Address result, std::size_t width, std::size_t height,
                  std::size_t depth) {
  store(context, result, cudaPitchedPtr{nullptr, pitch_for(width), width, height});
  on_malloc<Residence::device>(
      context, result, saturated_product(pitch_for(width), saturated_product(height, depth)));
}

[[noreturn]] void reject_free(Context& context, Address address) {
  const Allocation* allocation = context.memory.find(address);
  Finding finding{.kind = Kind::api_error, .severity = Severity::warning};
  std::string why;
  if (allocation == nullptr) {
    why = "CUDA did not allocate this memory";
    finding.help =
        "pass the pointer that CUDA returned, not its address; release host arrays with `free` or "
        "`delete`";
  } else if (context.lent.contains(allocation->address)) {
    why = fmt::format("{} belongs to the caller", name_of(*allocation));
    finding.severity = Severity::error;
    finding.help = "free only what your own code allocated";
  } else if (allocation->freed_at) {
    why = fmt::format("{} has already been freed", name_of(*allocation));
    finding.locations = {freeing_line(*allocation)};
    finding.help = "free each allocation once";
  } else if (address != allocation->address) {
    why = fmt::format("it is given {}, not its start", element_of(*allocation, address));
    finding.help = "pass the very pointer that the allocation returned";
  } else {
    why = fmt::format("{} was not allocated that way", name_of(*allocation));
    finding.locations = {allocation_line(*allocation)};
    finding.help = fmt::format("release it with `{}`", freeing_call(*allocation));
  }
  finding.message = fmt::format("`{}` fails: {}", context.call.name, why);
  context.has_failed_free = true;
  context.fail(cudaErrorInvalidValue, std::move(finding));
}

Allocation& disown(Context& context, Address address, bool as_pinned) {
  const auto found = context.owned.find(address);
  if (found == context.owned.end() ||
      (found->second->residence == Residence::pinned) != as_pinned) {
    reject_free(context, address);
  }
  Allocation& allocation = *found->second;
  context.owned.erase(found);
  context.allocated_bytes -= allocation.size;
  if (Mapping* mapping = context.pages.find(&allocation)) {
    context.mapped_bytes -= allocation.size;
    close_to_host(context, *mapping);
  }
  return allocation;
}

void release(Context& context, Allocation& allocation, const wire::Stack& stack) {
  context.memory.release(allocation, context.lines.line_of(stack));
  context.pages.forget(allocation);
}

template <bool kPinned>
void on_free(Context& context, Address address) {
  if (address == 0) return;
  context.wait();
  release(context, disown(context, address, kPinned), context.call.request.stack);
}

void on_free_async(Context& context, Address address, Address handle) {
  if (address == 0) return;
  const Stream stream = context.stream_of(handle);
  Allocation& allocation = disown(context, address, false);
  const auto run = [&context, &allocation, stack = context.call.request.stack](Footprint* seen) {
    if (seen != nullptr) {
      seen->emplace_back(Touched{.kind = AccessKind::store})
          .bytes.add(allocation.address, allocation.size);
    }
    release(context, allocation, stack);
    return Cost{};
  };
  context.issue(stream, {.run = run, .held_bytes = allocation.size});
}

auto registration_of(auto& context, Address host) {
  auto found = context.registered.upper_bound(host);
  if (found == context.registered.begin()) return context.registered.end();
  --found;
  return host - found->first < found->second.size ? found : context.registered.end();
}

void on_host_register(Context& context, Address host, std::size_t size) {
  if (host == 0 || size == 0 || is_device_address(host)) {
    context.reject(cudaErrorInvalidValue, Severity::warning, "it needs ordinary host memory");
  }
  if (is_registered(context, host)) {
    context.reject(cudaErrorHostMemoryAlreadyRegistered, Severity::warning,
                   "this memory is registered already");
  }
  if (context.registered.size() >= kMostRegisteredRanges) {
    throw lacking("more than 4,096 ranges of registered host memory");
  }
  context.registered[host] = {.size = size};
}

void release_mirror(Context& context, const RegisteredMemory& registered) {
  if (registered.mirror == nullptr) return;
  context.allocated_bytes -= registered.size;
  release(context, *registered.mirror, context.call.request.stack);
}

void on_host_unregister(Context& context, Address host) {
  const auto found = context.registered.find(host);
  if (found == context.registered.end()) {
    context.reject(cudaErrorHostMemoryNotRegistered, Severity::warning,
                   "this memory is not registered");
  }
  context.wait();
  release_mirror(context, found->second);
  context.registered.erase(found);
}

void on_host_get_device_pointer(Context& context, Address result, Address host) {
  const bool is_mapped = context.pages.find(context.memory.find(host)) != nullptr;
  const auto address = is_mapped ? host : mirrored_address(context, host);
  if (!address) {
    context.reject(cudaErrorInvalidValue, Severity::error, "this host memory is not pinned",
                   "allocate it with `cudaHostAlloc`, or pin it with `cudaHostRegister`");
  }
  store(context, result, *address);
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
  if (allocation != nullptr && !allocation->freed_at && allocation->contains(pointer, 1)) {
    attributes = {cudaMemoryTypeDevice, 0, pointer, 0};
    if (context.pages.find(allocation) != nullptr) attributes.on_host = pointer;
    if (allocation->residence == Residence::managed) attributes.type = cudaMemoryTypeManaged;
    if (allocation->residence == Residence::pinned) attributes.type = cudaMemoryTypeHost;
  } else if (is_registered(context, pointer)) {
    attributes = {cudaMemoryTypeHost, 0, pointer, pointer};
  }
  store(context, result, attributes);
}

void on_memory_info(Context& context, Address free_result, Address total_result) {
  const std::uint64_t total = std::min(context.options.memory_limit, chip().memory_bytes);
  if (free_result != 0) store(context, free_result, total - context.allocated_bytes);
  if (total_result != 0) store(context, total_result, total);
}

void on_get_pool(Context& context, Address result) { store(context, result, Address{1}); }

}  // namespace

void free_everything(Context& context) {
  while (!context.owned.empty()) {
    const Allocation& first = *context.owned.begin()->second;
    release(context, disown(context, first.address, first.residence == Residence::pinned),
            context.call.request.stack);
  }
  for (const auto& [host, registered] : context.registered) release_mirror(context, registered);
  context.registered.clear();
}

void report_leaks(Context& context) {
  constexpr std::size_t kMostLines = 5;
  if (context.owned.empty() || context.has_failed_free) return;
  const Allocation& first = *context.owned.begin()->second;
  Finding finding{.kind = Kind::leak,
                  .severity = Severity::warning,
                  .message = fmt::format("{} is never freed", name_of(first)),
                  .help = fmt::format("call `{}` after the last use", freeing_call(first))};
  std::uint64_t bytes = 0;
  for (const auto& [address, allocation] : context.owned) {
    bytes += allocation->size;
    const Location line = allocation_line(*allocation);
    const bool is_listed = std::any_of(
        finding.locations.begin(), finding.locations.end(),
        [&](const Location& other) { return other.line == line.line && other.file == line.file; });
    if (!is_listed && finding.locations.size() < kMostLines) {
      finding.locations.push_back(line);
      finding.names.push_back(allocation->name);
    }
  }
  if (context.owned.size() > 1) {
    finding.message = fmt::format("{} allocations, {} in all, are never freed",
                                  context.owned.size(), describe_bytes(bytes));
  }
  context.report(std::move(finding));
}

bool is_registered(const Context& context, Address host) {
  return registration_of(context, host) != context.registered.end();
}

std::optional<Address> mirrored_address(Context& context, Address host) {
  const auto found = registration_of(context, host);
  if (found == context.registered.end()) return std::nullopt;
  RegisteredMemory& registered = found->second;
  if (registered.mirror == nullptr) {
    require_room(context, registered.size, false);
    registered.mirror = &checked(context.memory.allocate(registered.size, Residence::pinned, {}));
    context.allocated_bytes += registered.size;
  }
  return registered.mirror->address + (host - found->first);
}

Calls allocation_calls() {
  return {
      {"cudaMalloc", device_call<on_malloc<Residence::device>>()},
      {"cudaMallocManaged", device_call<on_malloc<Residence::managed>>()},
      {"cudaMallocHost", device_call<on_malloc<Residence::pinned>>()},
      {"cudaHostAlloc", device_call<on_malloc<Residence::pinned>>()},
      {"cudaMallocAsync", device_call<on_malloc_async>()},
      {"cudaMallocPitch", device_call<on_malloc_pitch>()},
      {"cudaMalloc3D", device_call<on_malloc_3d>()},
      {"cudaFree", device_call<on_free<false>>()},
      {"cudaFreeHost", device_call<on_free<true>>()},
      {"cudaFreeAsync", device_call<on_free_async>()},
      {"cudaHostRegister", device_call<on_host_register>()},
      {"cudaHostUnregister", device_call<on_host_unregister>()},
      {"cudaHostGetDevicePointer", device_call<on_host_get_device_pointer>()},
      {"cudaPointerGetAttributes", device_call<on_pointer_attributes>()},
      {"cudaMemGetInfo", device_call<on_memory_info>()},
      {"cudaDeviceGetDefaultMemPool", device_call<on_get_pool>()},
      {"cudaDeviceGetMemPool", device_call<on_get_pool>()},
      {"cudaMemPoolSetAttribute", device_call<accept_and_ignore>()},
      {"cudaMemPoolTrimTo", device_call<accept_and_ignore>()},
  };
}

}  // namespace gpulab::sim
