#include "sim/device/interprocess.h"

#include <cstring>

#include "sim/device/calls.h"
#include "sim/device/events.h"
#include "sim/device/host_access.h"

namespace gpulab::sim {

struct PublishedBytes {
  std::uint64_t key = 0;
  std::string name;
  Location allocated_at;
  std::vector<std::byte> bytes;  // with poison where they are unset
  std::uint64_t version = 0;
};

namespace {

// What a cudaIpcMemHandle_t or a cudaIpcEventHandle_t holds.
struct IpcHandle {
  enum Kind : std::uint64_t { none = 0, memory = 0x6d656d'637069, event = 0x747665'637069 };
  Kind kind{};
  std::uint64_t key = 0;
  std::array<char, CUDA_IPC_HANDLE_SIZE - 16> unused{};
};

// Of all the devices in this process of ours. `turn` guards it, and all published bytes.
struct Exchange {
  std::mutex turn;
  std::map<std::uint64_t, std::weak_ptr<PublishedBytes>> allocations;
  std::uint64_t keys_given = 0;
};

Exchange& the_exchange() {
  static Exchange exchange;
  return exchange;
}

std::vector<std::byte> bytes_of(Context& context, Allocation& allocation) {
  std::vector<std::byte> bytes(allocation.size);
  context.memory.read(allocation, 0, bytes);
  return bytes;
}

// Only the words that hold no poison, so that the rest stay unset.
void take_published(Context& context, Sharing::Copy& copy) {
  const std::span<const std::byte> bytes = copy.published->bytes;
  const auto is_poison = [&](std::size_t at) {
    return std::memcmp(&bytes[at], &kPoison, std::min(sizeof kPoison, bytes.size() - at)) == 0;
  };
  for (std::size_t first = 0, end = 0; first < bytes.size(); first = end + sizeof kPoison) {
    for (end = first; end < bytes.size() && !is_poison(end);) end += sizeof kPoison;
    const std::size_t size = std::min(end, bytes.size()) - first;
    if (size > 0) context.memory.write(*copy.allocation, first, bytes.subspan(first, size));
  }
  copy.version = copy.published->version;
  copy.contents = copy.allocation->contents;
}

IpcHandle handle_at(Context& context, Address address, IpcHandle::Kind kind) {
  IpcHandle handle;
  context.peer.read(address, std::as_writable_bytes(std::span(&handle, 1)));
  if (handle.kind != kind) {
    context.reject(cudaErrorInvalidValue, Severity::error, "its handle is not one that CUDA gave",
                   "pass on all 64 bytes, and wait until the other process has written them");
  }
  return handle;
}

void on_get_memory_handle(Context& context, Address result, Address address) {
  Allocation* allocation = context.memory.find(address);
  if (allocation == nullptr || !context.owned.contains(allocation->address) ||
      allocation->residence != Residence::device || context.pooled.contains(allocation->address)) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "only memory from `cudaMalloc` can be shared");
  }
  std::vector<Sharing::Copy>& copies = context.process.sharing.copies;
  auto copy = std::ranges::find(copies, allocation, &Sharing::Copy::allocation);
  if (copy == copies.end()) {
    const auto published =
        std::make_shared<PublishedBytes>(++the_exchange().keys_given, allocation->name,
                                         allocation->allocated_at, bytes_of(context, *allocation));
    the_exchange().allocations[published->key] = published;
    copy = copies.insert(copy, {allocation, published, 0, 0, allocation->contents});
  }
  store(context, result, IpcHandle{IpcHandle::memory, copy->published->key});
}

void on_open_memory_handle(Context& context, Address result, Address handle, unsigned flags) {
  context.require_flags(flags, cudaIpcMemLazyEnablePeerAccess);
  const auto known =
      the_exchange().allocations.find(handle_at(context, handle, IpcHandle::memory).key);
  const auto published = known != the_exchange().allocations.end() ? known->second.lock() : nullptr;
  if (!published) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "the process that allocated this memory has freed it, or has ended");
  }
  std::vector<Sharing::Copy>& copies = context.process.sharing.copies;
  auto copy = std::ranges::find(copies, published, &Sharing::Copy::published);
  if (copy == copies.end()) {
    Allocation* allocation = context.memory.allocate(published->bytes.size(), Residence::device,
                                                     published->allocated_at);
    if (allocation == nullptr) throw lacking("this many allocations in one run");
    allocation->name = published->name;
    copy = copies.insert(copy, {allocation, published});
    take_published(context, *copy);
  } else if (copy->openings == 0) {
    context.reject(cudaErrorDeviceUninitialized, Severity::error,
                   "a handle can be opened only by another process");
  }
  ++copy->openings;
  store(context, result, copy->allocation->address);
}

void on_close_memory_handle(Context& context, Address address) {
  std::vector<Sharing::Copy>& copies = context.process.sharing.copies;
  const auto copy = std::ranges::find_if(copies, [&](const Sharing::Copy& one) {
    return one.openings > 0 && one.allocation->address == address;
  });
  if (copy == copies.end()) {
    context.reject(cudaErrorInvalidValue, Severity::warning,
                   "`cudaIpcOpenMemHandle` did not return this pointer, or it is closed already");
  }
  context.wait();
  if (--copy->openings > 0) return;
  copy->published->bytes = bytes_of(context, *copy->allocation);
  ++copy->published->version;
  context.memory.release(*copy->allocation, context.lines.line_of(context.call.request.stack));
}

void on_get_event_handle(Context& context, Address result, Address handle) {
  if (!context.events.contains(handle)) {
    reject_event(context, cudaErrorInvalidResourceHandle, Severity::error);
  }
  if (!context.process.sharing.events.contains(handle)) {
    context.reject(cudaErrorInvalidResourceHandle, Severity::error,
                   "its event was not made to be shared",
                   "create it with `cudaEventInterprocess | cudaEventDisableTiming`");
  }
  store(context, result, IpcHandle{IpcHandle::event});
}

void on_open_event_handle(Context& context, Address result, Address handle) {
  handle_at(context, handle, IpcHandle::event);
  const Address event = context.new_handle();
  store(context, result, event);
  context.events[event] = {.is_timed = false};
  context.process.sharing.events.insert(event);
}

}  // namespace

SharingTurn::SharingTurn(Context& context) : context_(context) {
  Sharing& sharing = context.process.sharing;
  if (sharing.copies.empty() && sharing.events.empty() &&
      !context.call.name.starts_with("cudaIpc")) {
    return;
  }
  lock_ = std::unique_lock(the_exchange().turn);
  for (Sharing::Copy& copy : sharing.copies) {
    if (copy.version != copy.published->version) take_published(context, copy);
  }
}

void SharingTurn::publish() {
  if (!lock_) return;
  Sharing& sharing = context_.process.sharing;
  const CurrentCall& call = context_.call;
  if (call.name.starts_with("cudaEventRecord") &&
      sharing.events.contains(call.request.arguments[0])) {
    if (context_.queue.holds_blocked_work()) {
      throw lacking("an event that another process awaits, behind a host function",
                    context_.lines.line_of(call.request.stack));
    }
    context_.queue.run_ahead();
  }
  std::erase_if(sharing.copies,
                [](const Sharing::Copy& copy) { return copy.allocation->data == nullptr; });
  for (Sharing::Copy& copy : sharing.copies) {
    if (std::exchange(copy.contents, copy.allocation->contents) == copy.allocation->contents)
      continue;
    copy.published->bytes = bytes_of(context_, *copy.allocation);
    copy.version = ++copy.published->version;
  }
}

void refuse_wait_for_another_process(Context& context) {
  const std::vector<Finding> all = context.findings.all();
  const auto hang = std::ranges::find(all, Kind::hang, &Finding::kind);
  if (context.process.sharing.copies.empty() || hang == all.end()) return;
  context.findings = {};
  for (const Finding& finding : all) {
    if (finding.kind != Kind::hang) context.findings.add(finding);
  }
  throw lacking("a kernel that waits for another process",
                hang->locations.empty() ? Location{} : hang->locations.front());
}

Calls interprocess_calls() {
  return {
      {"cudaIpcGetMemHandle", device_call<on_get_memory_handle>()},
      {"cudaIpcOpenMemHandle", device_call<on_open_memory_handle>()},
      {"cudaIpcCloseMemHandle", device_call<on_close_memory_handle>()},
      {"cudaIpcGetEventHandle", device_call<on_get_event_handle>()},
      {"cudaIpcOpenEventHandle", device_call<on_open_event_handle>()},
  };
}

}  // namespace gpulab::sim
