// Registering kernels and variables, launching, and what can be asked about a kernel.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "chip/chip.h"
#include "chip/occupancy.h"
#include "sim/device/calls.h"
#include "sim/device/capture.h"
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

Address pointer_at(const Launch& launch, std::size_t offset) {
  Address pointer = 0;
  std::memcpy(&pointer, &launch.parameters[offset], sizeof pointer);
  return pointer;
}

// Learns from a kernel's pointers what each allocation holds.
void follow_pointers(Context& context, const RegisteredKernel& entry, const Launch& launch) {
  for (std::size_t i = 0; i < entry.kernel->parameters.size(); ++i) {
    const Kernel::Parameter& parameter = entry.kernel->parameters[i];
    if (parameter.size != sizeof(Address)) continue;
    Allocation* allocation = context.memory.find(pointer_at(launch, parameter.offset));
    if (allocation != nullptr && allocation->element_bytes == 0) {
      allocation->element_bytes = entry.element_bytes[i];
    }
  }
}

bool is_given_registered_memory(const Context& context, const Launch& launch) {
  for (std::size_t at = 0; at + sizeof(Address) <= launch.parameters.size();
       at += sizeof(Address)) {
    if (context.registered.find(pointer_at(launch, at)) != nullptr) return true;
  }
  return false;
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
  const Stream stream = context.stream_of(stream_handle);
  if (const auto refusal = check_launch(entry, launch.grid, launch.block, shared_bytes)) {
    if (Capture* capture = capture_of(context, stream)) capture->is_invalid = true;
    context.fail(refusal->code,
                 {.kind = Kind::bad_launch,
                  .message = fmt::format("{} is launched with {}", name, refusal->why),
                  .help = refusal->help,
                  .names = {entry.kernel->name}});
  }
  launch.parameters = fetch_arguments(context, *entry.kernel, arguments);
  follow_pointers(context, entry, launch);
  // A kernel can reach any mapped memory, through pointers that it loads.
  close_all_to_host(context);

  const auto call = std::make_shared<const Launch>(std::move(launch));
  const auto run = [&context, call, compiled = Compiled{entry.resources, entry.cubin}](
                       Footprint* seen) { return run_kernel(context, *call, compiled, seen); };
  context.issue(stream, {.name = name,
                         .run = run,
                         .may_poll = entry.may_poll,
                         .needs_process = is_given_registered_memory(context, *call),
                         .blocks = call->grid.count(),
                         .parameters = KernelCall{handle, call}});
}

void on_get_name(Context& context, Address result, Address handle) {
  const std::string& name = kernel_of(context, handle).kernel->function->name;
  store(context, result,
        lend(context, handle, std::as_bytes(std::span(name.c_str(), name.size() + 1))));
}

// Programs count a kernel's parameters by asking until this fails.
void on_get_parameter(Context& context, Address handle, std::size_t index, Address offset,
                      Address size) {
  const auto& parameters = kernel_of(context, handle).kernel->parameters;
  if (index >= parameters.size()) throw CallFailed(cudaErrorInvalidValue);
  store(context, offset, parameters[index].offset);
  if (size != 0) store(context, size, parameters[index].size);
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

unsigned resident_blocks_per_sm(Context& context, const RegisteredKernel& entry, int threads,
                                std::size_t shared_bytes) {
  if (threads <= 0) {
    context.reject(cudaErrorInvalidValue, Severity::warning, "the block has no threads");
  }
  const BlockNeeds needs{static_cast<std::uint64_t>(threads), entry.resources.registers,
                         entry.kernel->static_shared_bytes + shared_bytes};
  const bool fits =
      needs.threads <= most_threads_per_block(entry) && shared_bytes <= entry.dynamic_shared_limit;
  return fits ? occupancy_of(needs).blocks_per_sm : 0U;
}

void on_occupancy(Context& context, Address result, Address handle, int threads,
                  std::size_t shared_bytes) {
  store(context, result,
        resident_blocks_per_sm(context, kernel_of(context, handle), threads, shared_bytes));
}

void on_available_shared_memory(Context& context, Address result, Address handle, int blocks,
                                int threads) {
  const RegisteredKernel& entry = kernel_of(context, handle);
  const auto fits = [&](std::size_t bytes) {
    return std::cmp_greater_equal(resident_blocks_per_sm(context, entry, threads, bytes), blocks);
  };
  if (blocks <= 0 || !fits(0)) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   fmt::format("an SM cannot hold {} such blocks", blocks));
  }
  const auto sizes = std::views::iota(std::size_t{0}, entry.dynamic_shared_limit + 1);
  store(context, result, *std::ranges::prev(std::ranges::partition_point(sizes, fits)));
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
      {"cudaFuncGetName", device_call<on_get_name>()},
      {"cudaFuncGetParamInfo", device_call<on_get_parameter>()},
      {"cudaFuncSetAttribute", device_call<on_set_attribute>()},
      {"cudaFuncSetCacheConfig", device_call<accept_and_ignore>()},
      {"cudaFuncSetSharedMemConfig", device_call<accept_and_ignore>()},
      {"cudaOccupancyAvailableDynamicSMemPerBlock", device_call<on_available_shared_memory>()},
      {"cudaOccupancyMaxActiveBlocksPerMultiprocessor", device_call<on_occupancy>()},
      {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", device_call<on_occupancy>()},
  };
}

}  // namespace gpulab::sim
