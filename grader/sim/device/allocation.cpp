#include "sim/device/allocation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "sim/device/calls.h"
#include "chip/chip.h"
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

void require_room(Session& session, std::size_t size, bool is_mapped) {
  const DeviceOptions& options = session.options;
  const std::uint64_t limit = std::min(options.memory_limit, chip().memory_bytes);
  const bool is_limited = limit < chip().memory_bytes;
  const bool is_past_mapped = is_mapped && size > options.managed_limit - session.mapped_bytes;
  if (size > limit - session.allocated_bytes || (is_past_mapped && is_limited)) {
    session.has_failed_allocation = true;
    const auto as_signed = static_cast<std::int64_t>(size);
    session.reject(
        cudaErrorMemoryAllocation, Severity::error,
        as_signed < 0
            ? fmt::format("it is asked for {} bytes", as_signed)
            : fmt::format(
                  "it is asked for {}, with {} of {} in use", describe_bytes(size),
                  describe_bytes(session.allocated_bytes),
                  describe_bytes(is_past_mapped && is_limited ? options.managed_limit : limit)),
        "check the size, which overflows if it is computed in `int`, and free what is done with");
  }
  if (is_past_mapped) {
    throw lacking(fmt::format("more than {} of managed and pinned memory",
                              describe_bytes(options.managed_limit)));
  }
  if (session.allocated_bytes + size > simulable_bytes()) {
    throw lacking(fmt::format("{} of device memory, which is too much for this machine",
                              describe_bytes(session.allocated_bytes + size)));
  }
}

Allocation& checked(Allocation* allocation) {
  if (allocation == nullptr) throw lacking("this many allocations in one run");
  return *allocation;
}

Address allocate(Session& session, std::size_t size, Residence residence) {
  if (size == 0) return 0;
  const bool is_mapped = residence != Residence::device;
  require_room(session, size, is_mapped);
  session.charge(size);
  const Location where = session.lines.line_of(session.call.request.stack);
  Allocation& allocation = checked(is_mapped ? session.pages.allocate(size, residence, where)
                                             : session.memory.allocate(size, residence, where));
  // The calls on one line take turns.
  const std::vector<std::string> names = allocated_variables(session.lines.text_of(where));
  const std::size_t turn = session.allocations_by_line[{where.file, where.line}]++;
  if (!names.empty()) allocation.name = names[turn % names.size()];
  session.owned[allocation.address] = &allocation;
  session.allocated_bytes += size;
  if (is_mapped) session.mapped_bytes += size;
  return allocation.address;
}

// A failed allocation leaves a null pointer behind.
void allocate_into(Session& session, Address result, std::size_t size, Residence residence) {
  store(session, result, Address{0});
  store(session, result, allocate(session, size, residence));
}

template <Residence kResidence>
void on_malloc(Session& session, Address result, std::size_t size) {
  allocate_into(session, result, size, kResidence);
  session.spend_host_time(kResidence == Residence::pinned ? pinning_ms(size) : allocation_ms(size));
}

// A stream's pool keeps its memory, so this takes no time.
void on_malloc_async(Session& session, Address result, std::size_t size, Address stream) {
  session.stream_of(stream);
  allocate_into(session, result, size, Residence::device);
}

std::size_t pitch_for(std::size_t width) {
  return (std::min(width, chip().memory_bytes) + chip().pitch_alignment - 1) / chip().pitch_alignment *
         chip().pitch_alignment;
}

std::size_t saturated_product(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? ~std::size_t{0} >> 1 : product;
}

void on_malloc_pitch(Session& session, Address result, Address pitch_result, std::size_t width,
                     std::size_t height) {
  store(session, pitch_result, pitch_for(width));
  on_malloc<Residence::device>(session, result, saturated_product(pitch_for(width), height));
}

void on_malloc_3d(Session& session, Address result, std::size_t width, std::size_t height,
                  std::size_t depth) {
  store(session, result, cudaPitchedPtr{nullptr, pitch_for(width), width, height});
  on_malloc<Residence::device>(
      session, result, saturated_product(pitch_for(width), saturated_product(height, depth)));
}

[[noreturn]] void reject_free(Session& session, Address address) {
  const Allocation* allocation = session.memory.find(address);
  Finding finding{.kind = "api-error", .severity = Severity::warning};
  std::string why;
  if (allocation == nullptr) {
    why = "CUDA did not allocate this memory";
    finding.help =
        "pass the pointer that CUDA returned, not its address; release host arrays with `free` or "
        "`delete`";
  } else if (session.lent.contains(allocation->address)) {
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
  finding.message = fmt::format("`{}` fails: {}", session.call.name, why);
  session.has_failed_free = true;
  session.fail(cudaErrorInvalidValue, std::move(finding));
}

Allocation& disown(Session& session, Address address, bool as_pinned) {
  const auto found = session.owned.find(address);
  if (found == session.owned.end() ||
      (found->second->residence == Residence::pinned) != as_pinned) {
    reject_free(session, address);
  }
  Allocation& allocation = *found->second;
  session.owned.erase(found);
  session.allocated_bytes -= allocation.size;
  if (Mapping* mapping = session.pages.find(&allocation)) {
    session.mapped_bytes -= allocation.size;
    close_to_host(session, *mapping);
  }
  return allocation;
}

void release(Session& session, Allocation& allocation, const wire::Stack& stack) {
  session.memory.release(allocation, session.lines.line_of(stack));
  session.pages.forget(allocation);
}

template <bool kPinned>
void on_free(Session& session, Address address) {
  if (address == 0) return;
  session.wait();
  release(session, disown(session, address, kPinned), session.call.request.stack);
}

void on_free_async(Session& session, Address address, Address handle) {
  if (address == 0) return;
  const Stream stream = session.stream_of(handle);
  Allocation& allocation = disown(session, address, false);
  const auto run = [&session, &allocation, stack = session.call.request.stack](Footprint* seen) {
    if (seen != nullptr) {
      seen->emplace_back(Touched{.kind = AccessKind::store})
          .bytes.add(allocation.address, allocation.size);
    }
    release(session, allocation, stack);
    return Cost{};
  };
  session.issue(stream, {.run = run, .held_bytes = allocation.size});
}

auto registration_of(auto& session, Address host) {
  auto found = session.registered.upper_bound(host);
  if (found == session.registered.begin()) return session.registered.end();
  --found;
  return host - found->first < found->second.size ? found : session.registered.end();
}

void on_host_register(Session& session, Address host, std::size_t size) {
  if (host == 0 || size == 0 || is_device_address(host)) {
    session.reject(cudaErrorInvalidValue, Severity::warning, "it needs ordinary host memory");
  }
  if (is_registered(session, host)) {
    session.reject(cudaErrorHostMemoryAlreadyRegistered, Severity::warning,
                   "this memory is registered already");
  }
  if (session.registered.size() >= kMostRegisteredRanges) {
    throw lacking("more than 4,096 ranges of registered host memory");
  }
  session.registered[host] = {.size = size};
}

void release_mirror(Session& session, const RegisteredMemory& registered) {
  if (registered.mirror == nullptr) return;
  session.allocated_bytes -= registered.size;
  release(session, *registered.mirror, session.call.request.stack);
}

void on_host_unregister(Session& session, Address host) {
  const auto found = session.registered.find(host);
  if (found == session.registered.end()) {
    session.reject(cudaErrorHostMemoryNotRegistered, Severity::warning,
                   "this memory is not registered");
  }
  session.wait();
  release_mirror(session, found->second);
  session.registered.erase(found);
}

void on_host_get_device_pointer(Session& session, Address result, Address host) {
  const bool is_mapped = session.pages.find(session.memory.find(host)) != nullptr;
  const auto address = is_mapped ? host : mirrored_address(session, host);
  if (!address) {
    session.reject(cudaErrorInvalidValue, Severity::error, "this host memory is not pinned",
                   "allocate it with `cudaHostAlloc`, or pin it with `cudaHostRegister`");
  }
  store(session, result, *address);
}

void on_pointer_attributes(Session& session, Address result, Address pointer) {
  // The head of cudaPointerAttributes, with its pointers as addresses.
  struct Attributes {
    cudaMemoryType type = cudaMemoryTypeUnregistered;
    int device = cudaInvalidDeviceId;
    Address on_device = 0;
    Address on_host = 0;
  } attributes{.on_host = pointer};
  const Allocation* allocation = session.memory.find(pointer);
  if (allocation != nullptr && !allocation->freed_at && allocation->contains(pointer, 1)) {
    attributes = {cudaMemoryTypeDevice, 0, pointer, 0};
    if (session.pages.find(allocation) != nullptr) attributes.on_host = pointer;
    if (allocation->residence == Residence::managed) attributes.type = cudaMemoryTypeManaged;
    if (allocation->residence == Residence::pinned) attributes.type = cudaMemoryTypeHost;
  } else if (is_registered(session, pointer)) {
    attributes = {cudaMemoryTypeHost, 0, pointer, pointer};
  }
  store(session, result, attributes);
}

void on_memory_info(Session& session, Address free_result, Address total_result) {
  const std::uint64_t total = std::min(session.options.memory_limit, chip().memory_bytes);
  if (free_result != 0) store(session, free_result, total - session.allocated_bytes);
  if (total_result != 0) store(session, total_result, total);
}

void on_get_pool(Session& session, Address result) { store(session, result, Address{1}); }

}  // namespace

void free_everything(Session& session) {
  while (!session.owned.empty()) {
    const Allocation& first = *session.owned.begin()->second;
    release(session, disown(session, first.address, first.residence == Residence::pinned),
            session.call.request.stack);
  }
  for (const auto& [host, registered] : session.registered) release_mirror(session, registered);
  session.registered.clear();
}

void report_leaks(Session& session) {
  constexpr std::size_t kMostLines = 5;
  if (session.owned.empty() || session.has_failed_free) return;
  const Allocation& first = *session.owned.begin()->second;
  Finding finding{.kind = "leak",
                  .severity = Severity::warning,
                  .message = fmt::format("{} is never freed", name_of(first)),
                  .help = fmt::format("call `{}` after the last use", freeing_call(first))};
  std::uint64_t bytes = 0;
  for (const auto& [address, allocation] : session.owned) {
    bytes += allocation->size;
    const Location line = allocation_line(*allocation);
    const bool is_listed = std::any_of(
        finding.locations.begin(), finding.locations.end(),
        [&](const Location& other) { return other.line == line.line && other.file == line.file; });
    if (!is_listed && finding.locations.size() < kMostLines) finding.locations.push_back(line);
  }
  if (session.owned.size() > 1) {
    finding.message = fmt::format("{} allocations, {} in all, are never freed",
                                  session.owned.size(), describe_bytes(bytes));
  }
  session.report(std::move(finding));
}

bool is_registered(const Session& session, Address host) {
  return registration_of(session, host) != session.registered.end();
}

std::optional<Address> mirrored_address(Session& session, Address host) {
  const auto found = registration_of(session, host);
  if (found == session.registered.end()) return std::nullopt;
  RegisteredMemory& registered = found->second;
  if (registered.mirror == nullptr) {
    require_room(session, registered.size, false);
    registered.mirror = &checked(session.memory.allocate(registered.size, Residence::pinned, {}));
    session.allocated_bytes += registered.size;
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
