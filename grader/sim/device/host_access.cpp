#include "sim/device/host_access.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "sim/device/missing_sync.h"
#include "sim/device/wording.h"
#include "sim/model/transfers.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

using wire::Touch;

constexpr std::size_t kCountedPageBytes = 4096;
// A page that holds both bytes the host may touch and bytes it may not is opened for one
// instruction at a time. That is slow, so past this many steps such pages are simply opened.
constexpr std::uint64_t kMostSteps = 30'000;

enum class Openness { closed, readable, writable };

std::string host_action(Touch touch) {
  if (touch == Touch::write) return "the host writes";
  return touch == Touch::read ? "the host reads" : "the host touches";
}

Action action_of(Touch touch) {
  return touch == Touch::write  ? Action::writes
         : touch == Touch::read ? Action::reads
                                : Action::other;
}

Finding device_pointer_on_host(const Allocation* allocation, Touch touch) {
  Finding finding{
      .kind = Kind::wrong_side,
      .message = fmt::format("{} device memory", host_action(touch)),
      .notes = {"host code cannot follow a pointer to device memory, so the program crashes here"},
      .help = touch == Touch::write
                  ? "fill a host array and `cudaMemcpy` it to the device, or allocate with "
                    "`cudaMallocManaged`"
                  : "`cudaMemcpy` the data to a host array and read that, or allocate with "
                    "`cudaMallocManaged`"};
  if (allocation == nullptr) return finding;
  finding.locations = {allocation_line(*allocation)};
  finding.names = {allocation->name};
  if (!allocation->name.empty()) {
    finding.message =
        fmt::format("{} {}, which is device memory", host_action(touch), name_of(*allocation));
  }
  return finding;
}

Finding host_overrun(const Allocation& allocation, Address address, Touch touch) {
  return {
      .kind = Kind::out_of_bounds,
      .message = fmt::format("{} {}, outside the {} allocated", host_action(touch),
                             element_of(allocation, address), count_of(allocation.size, "byte")),
      .locations = {allocation_line(allocation)},
      .help =
          "check the index, and that the size of the allocation is in bytes: "
          "`count * sizeof(type)`",
      .names = {allocation.name}};
}

Mapping& mapping_at(Context& context, Address address, Touch touch) {
  const Allocation* allocation = context.memory.find(address);
  const std::string label = host_action(touch) + " here";
  Mapping* mapping = context.pages.find(allocation);
  if (allocation != nullptr && allocation->freed_at && allocation->residence != Residence::device) {
    halt_for_crash(context, use_after_free(host_action(touch), *allocation), label, SIGSEGV,
                   action_of(touch));
  }
  if (mapping == nullptr) {
    halt_for_crash(context, device_pointer_on_host(allocation, touch), label, SIGSEGV,
                   action_of(touch));
  }
  if (address - allocation->address >= mapping->pages->size()) {
    halt_for_crash(context, host_overrun(*allocation, address, touch), label, SIGSEGV,
                   action_of(touch));
  }
  return *mapping;
}

// A kernel that polls may be waiting for this very write, so the write goes first.
bool may_be_awaited(const Context& context, Touch touch) {
  return touch == Touch::write && context.steps_taken < kMostSteps &&
         context.queue.holds_polling_work();
}

// Reports a conflict with work that the host has not waited for, and goes on as if it had waited.
void check_order(Context& context, Address first, std::size_t size, Touch touch) {
  const bool writes = touch == Touch::write;
  if (!may_be_awaited(context, touch)) context.queue.run_ahead();
  const auto use = context.queue.unawaited_use(first, size, writes);
  if (!use) return;
  if (!use->touched->is_signal) {
    context.report_here(host_conflict(context, *use, writes), host_action(touch) + " here",
                        action_of(touch));
    context.queue.wait_for_all();
  } else if (use->touched->writes()) {
    context.queue.wait(use->issued);  // polling a flag is a way to wait
  }
}

// The host may have waited unseen, for a flag that a kernel raises in registered memory.
void check_order_if_registered(Context& context, Address first, std::size_t size, Touch touch) {
  const auto may_signal = [](const Issued& one) {
    return one.work.is_kernel && one.work.needs_process;
  };
  if (context.registered.find(first, size) != nullptr &&
      !context.queue.last_unawaited(may_signal)) {
    check_order(context, first, size, touch);
  }
}

// Waiting would not cure a pointer that the host cannot follow, so that is looked at first.
Mapping& ordered_mapping(Context& context, Address first, std::size_t size, Touch touch) {
  const Mapping& before = mapping_at(context, first, touch);
  const Address end = before.allocation->address + before.pages->size();
  check_order(context, first, std::min(size, end - first), touch);
  return mapping_at(context, first, touch);  // queued work may have freed it
}

// Values that a kernel computed from unset ones reach the host when their chunk does.
void bring_to_host(Context& context, Mapping& mapping, std::size_t offset, std::size_t size,
                   Touch touch) {
  Allocation& allocation = *mapping.allocation;
  const std::size_t end = std::min(offset + size, allocation.size);
  std::size_t moved = 0;
  for (std::size_t at = offset - offset % mapping.chunk_bytes; at < end;
       at += mapping.chunk_bytes) {
    if (mapping.sides[at / mapping.chunk_bytes] == Side::device && touch != Touch::write &&
        !context.options.estimate) {
      std::vector<std::byte> chunk(std::min(mapping.chunk_bytes, allocation.size - at));
      for (Finding& cause : context.memory.read(allocation, at, chunk).causes) {
        context.report(std::move(cause));
      }
      if (auto nan = context.memory.take_cause_of_nan(chunk)) context.report(std::move(*nan));
    }
    moved += migrate(context, mapping, Side::host, at, 1);
  }
  if (moved > 0) context.spend_host_time(transfer_ms(Transfer::fault, moved));
  if (touch == Touch::write && (end - 1) / mapping.chunk_bytes + 1 == mapping.sides.size()) {
    mapping.tail_writer = context.call.request.stack;
  }
}

std::uint32_t word_at(const Mapping& mapping, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, mapping.pages->data() + offset - offset % sizeof word, sizeof word);
  return word;
}

bool holds_poison(const Mapping& mapping, std::size_t offset, std::size_t size) {
  const std::size_t end = std::min(offset + size, mapping.allocation->size);
  for (; offset + sizeof kPoison <= end; offset += sizeof kPoison) {
    if (word_at(mapping, offset) == kPoison) return true;
  }
  return false;
}

void report_unset_read(Context& context, Mapping& mapping, std::size_t offset,
                       const wire::Stack& stack) {
  mapping.watches_unset = false;
  if (context.has_had_error || context.options.estimate) return;
  const Allocation& allocation = *mapping.allocation;
  Finding finding{
      .kind = Kind::uninitialized,
      .severity = Severity::warning,
      .message = fmt::format("the host reads {}, which nothing has written",
                             element_of(allocation, allocation.address + offset)),
      .locations = context.lines.lines_of(stack, "the host reads here"),
      .notes = {"CUDA does not promise zeros; here such bytes read as NaN or a huge integer"},
      .help = allocation.writers_threads == 0 ? "set the memory first"
                                              : help_for_unwritten(allocation, offset),
      .names = {allocation.name}};
  finding.locations.push_back(allocation_line(allocation));
  context.report(std::move(finding));
}

void check_is_set(Context& context, Mapping& mapping, std::size_t offset, Touch touch) {
  if (!mapping.watches_unset || word_at(mapping, offset) != kPoison) return;
  if (touch == Touch::read) {
    report_unset_read(context, mapping, offset, context.call.request.stack);
  } else if (!mapping.first_write) {
    mapping.first_write = {offset - offset % sizeof kPoison, context.call.request.stack};
  }
}

// `counts[i] += 1` can be one instruction, which faults as a write. It leaves words that are near
// the poison and not equal to it, as hardly any run of stored values is.
void check_first_write(Context& context, Mapping& mapping) {
  constexpr std::uint32_t kNear = 1 << 17;
  constexpr std::size_t kMostWords = 1024;
  const auto write = std::exchange(mapping.first_write, std::nullopt);
  if (!write || !mapping.watches_unset) return;
  const auto& [first, stack] = *write;
  const std::size_t end = std::min(first + kMostWords * sizeof kPoison, mapping.allocation->size);
  // A lone store of a `char` or a `short` looks the same, so only two words in a row count.
  bool has_pair = false;
  for (std::size_t offset = first; offset < end; offset += sizeof kPoison) {
    const std::uint32_t word = word_at(mapping, offset);
    if (word - kPoison + kNear >= 2 * kNear) return;
    has_pair = has_pair || (offset > first && word != kPoison &&
                            word_at(mapping, offset - sizeof kPoison) != kPoison);
  }
  if (has_pair) report_unset_read(context, mapping, first, stack);
}

Openness openness_of(Context& context, const Mapping& mapping, std::size_t page, bool seeks_unset) {
  const Address first = mapping.allocation->address + page;
  const std::size_t size = host_page_bytes();
  if (context.steps_taken >= kMostSteps) return Openness::writable;
  if (context.queue.holds_polling_work()) return Openness::closed;
  if (seeks_unset && holds_poison(mapping, page, size)) return Openness::closed;
  if (context.queue.unawaited_use(first, size, false)) return Openness::closed;
  return context.queue.unawaited_use(first, size, true) ? Openness::readable : Openness::writable;
}

// Opens the page, and as many of its neighbours in the chunk as need no more watching than it does.
void open_around(Context& context, Mapping& mapping, std::size_t offset, Touch touch,
                 bool seeks_unset) {
  const std::size_t step = host_page_bytes();
  const auto openness_at = [&](std::size_t page) {
    return openness_of(context, mapping, page, seeks_unset);
  };
  std::size_t begin = offset - offset % step;
  const Openness openness = openness_at(begin);
  if (openness == Openness::closed || (openness == Openness::readable && touch == Touch::write)) {
    ++context.steps_taken;
    context.pages.open_for_one_instruction(mapping, begin);
    return;
  }
  const std::size_t lowest = offset - offset % mapping.chunk_bytes;
  const std::size_t highest = std::min(lowest + mapping.chunk_bytes, mapping.pages->size());
  std::size_t end = begin + step;
  while (begin > lowest && openness_at(begin - step) == openness) begin -= step;
  while (end < highest && openness_at(end) == openness) end += step;
  context.pages.open(mapping, begin, end - begin, openness == Openness::writable);
  if (openness == Openness::readable) {
    context.last_read_only_fault = mapping.allocation->address + offset;
  }
}

void require_pointer(Context& context, Address pointer) {
  if (pointer != 0) return;
  context.reject(cudaErrorInvalidValue, Severity::error, "it is given a null pointer",
                 "pass the address of a variable, as in `cudaMalloc(&pointer, bytes)`");
}

}  // namespace

void host_faulted(Context& context, Address address, Touch touch) {
  // Where the processor does not say, a second fault on a page that can be read is a write.
  if (std::exchange(context.last_read_only_fault, 0) == address && touch == Touch::unknown) {
    touch = Touch::write;
  }
  Mapping& mapping = ordered_mapping(context, address, 1, touch);
  const std::size_t offset = address - mapping.allocation->address;
  bring_to_host(context, mapping, offset, 1, touch);
  const bool is_checked_read = touch == Touch::read && !context.options.estimate;
  check_is_set(context, mapping, offset, touch);
  open_around(context, mapping, offset, touch, is_checked_read && mapping.watches_unset);
}

void host_will_touch(Context& context, Address first, std::size_t size, Touch touch) {
  if (size == 0) return;
  if (!is_device_address(first)) return check_order_if_registered(context, first, size, touch);
  Mapping& mapping = ordered_mapping(context, first, size, touch);
  const std::size_t offset = first - mapping.allocation->address;
  size = std::min(size, mapping.pages->size() - offset);
  bring_to_host(context, mapping, offset, size, touch);
  context.pages.open(mapping, offset, size, true);
}

void close_to_host(Context& context, Mapping& mapping) {
  check_first_write(context, mapping);
  context.pages.close(mapping);
  const auto reach = mapping.take_overrun();
  if (!reach) return;
  const Allocation& allocation = *mapping.allocation;
  Finding finding =
      host_overrun(allocation, allocation.address + allocation.size + *reach - 1, Touch::write);
  finding.locations.insert(
      finding.locations.begin(),
      context.lines.line_of(mapping.tail_writer, "the host starts writing near its end here"));
  context.report(std::move(finding));
}

void close_all_to_host(Context& context) {
  for (Mapping* mapping : context.pages.opened()) close_to_host(context, *mapping);
}

std::size_t migrate(Context& context, Mapping& mapping, Side to, std::size_t offset,
                    std::size_t size) {
  const std::size_t moved = mapping.move_to(to, offset, size);
  if (mapping.allocation->residence != Residence::managed) return 0;
  Counters& totals = context.activity.totals;
  (to == Side::device ? totals.pages_to_device : totals.pages_to_host) +=
      (moved + kCountedPageBytes - 1) / kCountedPageBytes;
  return moved;
}

void halt_for_crash(Context& context, Finding finding, std::string label, int signal,
                    Action action) {
  constexpr int kSignalStatus = 128;
  context.queue.wait_for_all();
  context.report_here(std::move(finding), std::move(label), action);
  throw Halted(kSignalStatus + signal);
}

void load_bytes(Context& context, Address from, std::span<std::byte> into) {
  require_pointer(context, from);
  host_will_touch(context, from, into.size(), Touch::read);
  context.peer.read(from, into);
}

void store_bytes(Context& context, Address to, std::span<const std::byte> bytes) {
  require_pointer(context, to);
  host_will_touch(context, to, bytes.size(), Touch::write);
  context.peer.write(to, bytes);
}

Address lend(Context& context, Address owner, std::span<const std::byte> bytes) {
  Address& block = context.loans[owner];
  block = context.peer.reallocate(block, bytes.size() + 1);  // no size at all would free it
  store_bytes(context, block, bytes);
  return block;
}

void take_back_loans(Context& context, Address first_owner, std::size_t owners) {
  auto loan = context.loans.lower_bound(first_owner);
  while (loan != context.loans.end() && loan->first - first_owner < owners) {
    context.peer.reallocate(loan->second, 0);
    loan = context.loans.erase(loan);
  }
}

}  // namespace gpulab::sim
