// Registering kernels and variables, launching, and what can be asked about a kernel.
#include <fmt/core.h>

#include <cstring>

#include "chip/chip.h"
#include "chip/occupancy.h"
#include "sim/device/allocation.h"
#include "sim/device/calls.h"
#include "sim/device/host_access.h"
#include "sim/device/kernel_run.h"
#include "sim/device/launch_limits.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostParameterBytes = 32'764;

template <Modules::Kind kKind>
void on_register(Context& context, Address module, Address handle, Address name,
                 std::size_t name_length) {
  context.modules.add(handle, {kKind, module, name, name_length});
}

RegisteredKernel& kernel_of(Context& context, Address handle) {
  RegisteredKernel* entry = context.modules.kernel(handle);
  if (entry == nullptr) {
    context.reject(cudaErrorInvalidResourceHandle, Severity::error,
                   "it is not given a `__global__` function");
  }
  return *entry;
}

// `pointers` is the host's array of a pointer to each argument.
std::vector<std::byte> fetch_arguments(Context& context, const Kernel& kernel, Address pointers) {
  if (kernel.parameter_bytes > kMostParameterBytes) throw lacking("this many parameters");
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  if (kernel.parameters.empty()) return bytes;
  std::vector<Address> addresses(kernel.parameters.size());
  load_bytes(context, pointers, std::as_writable_bytes(std::span(addresses)));
  std::vector<Peer::Wanted> wanted;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const Kernel::Parameter& parameter = kernel.parameters[i];
    host_will_touch(context, addresses[i], parameter.size, wire::Touch::read);
    wanted.push_back({addresses[i], std::span(bytes).subspan(parameter.offset, parameter.size)});
  }
  context.peer.read(wanted);
  return bytes;
}

// Learns from a kernel's pointers what each allocation holds. An H100 takes the host's own pointer
// to registered memory, so those are turned to their mirrors.
void follow_pointers(Context& context, const RegisteredKernel& entry, Launch& launch) {
  for (std::size_t i = 0; i < entry.kernel->parameters.size(); ++i) {
    const Kernel::Parameter& parameter = entry.kernel->parameters[i];
    if (parameter.size != sizeof(Address)) continue;
    Address pointer = 0;
    std::memcpy(&pointer, &launch.parameters[parameter.offset], sizeof pointer);
    pointer = mirrored_address(context, pointer).value_or(pointer);
    std::memcpy(&launch.parameters[parameter.offset], &pointer, sizeof pointer);
    Allocation* allocation = context.memory.find(pointer);
    if (allocation != nullptr && allocation->element_bytes == 0) {
      allocation->element_bytes = entry.element_bytes[i];
    }
  }
}

// Registered memory cannot be shared or closed, so a kernel that may use it runs at once, between a
// copy into its mirror and a copy back.
void issue_with_mirrors(Context& context, Stream stream, Work work) {
  std::map<Address, std::vector<std::byte>> before;
  for (const auto& [host, registered] : context.registered) {
    if (registered.mirror == nullptr) continue;
    if (before.empty()) context.wait();
    std::vector<std::byte>& bytes = before[host];
    bytes.resize(registered.size);
    context.peer.read(host, bytes);
    context.memory.write(*registered.mirror, 0, bytes);
  }
  context.issue(stream, std::move(work));
  if (!before.empty()) context.queue.wait_for_all();
  for (const auto& [host, bytes] : before) {
    const std::byte* after = context.registered.at(host).mirror->data;
    if (std::memcmp(after, bytes.data(), bytes.size()) != 0) {
      context.peer.write(host, {after, bytes.size()});
    }
  }
}

Dim3 dim3_of(wire::Word plane, std::uint32_t z) {
  return {static_cast<std::uint32_t>(plane), static_cast<std::uint32_t>(plane >> 32), z};
}

void on_launch(Context& context, Address handle, wire::Word grid_plane, std::uint32_t grid_z,
               wire::Word block_plane, std::uint32_t block_z, Address arguments,
               std::size_t shared_bytes, Address stream_handle) {
  ++context.activity.unchecked_launches;
  const RegisteredKernel& entry = kernel_of(context, handle);
  Launch launch{.kernel = entry.kernel,
                .grid = dim3_of(grid_plane, grid_z),
                .block = dim3_of(block_plane, block_z),
                .dynamic_shared_bytes = shared_bytes,
                .launched_at = context.lines.line_of(context.call.request.stack)};
  const std::string name = fmt::format("kernel `{}`", entry.kernel->name);
  if (const auto refusal = check_launch(entry, launch.grid, launch.block, shared_bytes)) {
    context.fail(refusal->code,
                 {.kind = Kind::bad_launch,
                  .message = fmt::format("{} is launched with {}", name, refusal->why),
                  .help = refusal->help,
                  .names = {entry.kernel->name}});
  }
  const Stream stream = context.stream_of(stream_handle);
  launch.parameters = fetch_arguments(context, *entry.kernel, arguments);
  follow_pointers(context, entry, launch);
  // A kernel can reach any mapped memory, through pointers that it loads.
  for (Mapping* mapping : context.pages.opened()) close_to_host(context, *mapping);

  context.queued_blocks += launch.grid.count();
  auto run = [&context, launch = std::move(launch),
              compiled = Compiled{entry.resources, entry.cubin}](Footprint* seen) {
    return run_kernel(context, launch, compiled, seen);
  };
  issue_with_mirrors(context, stream,
                     {.name = name, .run = std::move(run), .may_poll = entry.may_poll});
}

void on_get_attributes(Context& context, Address result, Address handle) {
  const RegisteredKernel& entry = kernel_of(context, handle);
  cudaFuncAttributes attributes{};
  attributes.sharedSizeBytes = entry.kernel->static_shared_bytes;
  attributes.maxThreadsPerBlock = static_cast<int>(most_threads_per_block(entry));
  attributes.numRegs = static_cast<int>(entry.resources.registers);
  attributes.ptxVersion = static_cast<int>(chip().architecture);
  attributes.binaryVersion = static_cast<int>(chip().architecture);
  attributes.maxDynamicSharedSizeBytes = static_cast<int>(entry.dynamic_shared_limit);
  attributes.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  store(context, result, attributes);
}

void on_set_attribute(Context& context, Address handle, int attribute, int value) {
  RegisteredKernel& entry = kernel_of(context, handle);
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
  const std::size_t most = chip().block_shared_bytes_on_request - entry.kernel->static_shared_bytes;
  if (value < 0 ||
      entry.kernel->static_shared_bytes + value > chip().block_shared_bytes_on_request) {
    context.reject(
        cudaErrorInvalidValue, Severity::warning,
        fmt::format("the kernel can have at most {} bytes of dynamic shared memory", most));
  }
  entry.dynamic_shared_limit = value;
}

void on_occupancy(Context& context, Address result, Address handle, int threads,
                  std::size_t shared_bytes) {
  const RegisteredKernel& entry = kernel_of(context, handle);
  if (threads <= 0) {
    context.reject(cudaErrorInvalidValue, Severity::warning, "the block has no threads");
  }
  const BlockNeeds needs{static_cast<std::uint64_t>(threads), entry.resources.registers,
                         entry.kernel->static_shared_bytes + shared_bytes};
  const bool fits =
      needs.threads <= most_threads_per_block(entry) && shared_bytes <= entry.dynamic_shared_limit;
  store(context, result, fits ? occupancy_of(needs).blocks_per_sm : 0U);
}

}  // namespace

Calls kernel_calls() {
  using Kind = Modules::Kind;
  return {
      {"__cudaRegisterFunction", host_call<on_register<Kind::kernel>>()},
      {"__cudaRegisterVar", host_call<on_register<Kind::variable>>()},
      {"__cudaRegisterManagedVar", host_call<on_register<Kind::managed_variable>>()},
      {"cudaLaunchKernel", device_call<on_launch>()},
      {"cudaFuncGetAttributes", device_call<on_get_attributes>()},
      {"cudaFuncSetAttribute", device_call<on_set_attribute>()},
      {"cudaFuncSetCacheConfig", device_call<accept_and_ignore>()},
      {"cudaFuncSetSharedMemConfig", device_call<accept_and_ignore>()},
      {"cudaOccupancyMaxActiveBlocksPerMultiprocessor", device_call<on_occupancy>()},
      {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", device_call<on_occupancy>()},
  };
}

}  // namespace gpulab::sim
