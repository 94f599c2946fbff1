#include "sim/device/copy.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/device/copy_checks.h"
#include "sim/device/host_access.h"
#include "sim/device/row_padding.h"
#include "sim/device/wording.h"
#include "sim/model/transfers.h"
#include "sim/trace/recorder.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

// Small enough to stay in the cache between the socket and the device's memory.
constexpr std::size_t kPieceBytes = std::size_t{256} << 10;

struct Copy {
  End to;
  End from;
  CopyExtent extent;
  // What an asynchronous call found in the host's ordinary memory, which it may then reuse.
  std::shared_ptr<std::vector<std::byte>> staged;
  wire::Stack issued_at{};
  std::string call;
};

std::size_t bytes_in(const CopyExtent& extent) {
  return extent.width * extent.height * extent.depth;
}

// A narrow row costs as much as this many bytes.
std::size_t effort_for(const CopyExtent& extent) {
  constexpr std::size_t kNarrowRow = 128;
  return std::max(extent.width, kNarrowRow) * extent.height * extent.depth;
}

// Rows that lie end to end on both sides move as one.
CopyExtent flattened(CopyExtent extent, const CopyEnd& to, const CopyEnd& from) {
  const auto is_dense = [&](const CopyEnd& place) {
    return place.pitch == extent.width &&
           (extent.depth == 1 || place.slice_pitch == extent.width * extent.height);
  };
  return is_dense(to) && is_dense(from) ? CopyExtent{bytes_in(extent)} : extent;
}

// Calls visit(address in `to`, address in `from`, size) in order.
template <class Visit>
void for_each_piece(const CopyEnd& to, const CopyEnd& from, const CopyExtent& whole, Visit visit) {
  const CopyExtent extent = flattened(whole, to, from);
  for (std::size_t z = 0; z < extent.depth; ++z) {
    for (std::size_t y = 0; y < extent.height; ++y) {
      for (std::size_t x = 0; x < extent.width; x += kPieceBytes) {
        visit(to.address + z * to.slice_pitch + y * to.pitch + x,
              from.address + z * from.slice_pitch + y * from.pitch + x,
              std::min(kPieceBytes, extent.width - x));
      }
    }
  }
}

bool is_freed(Context& context, const Copy& copy, const End& end) {
  return report_if_freed(context, end, copy.call, copy.issued_at);
}

// No store sets the padding in a struct, and only the width of a gap tells it from a missed member.
bool may_be_padding(const Allocation& allocation, const UnsetBytes& unset, std::size_t copied) {
  return allocation.element_bytes == 0 && unset.count < copied &&
         unset.longest_gap < alignof(std::max_align_t);
}

std::string share_unwritten(const Allocation& allocation, const UnsetBytes& unset,
                            std::size_t copied) {
  const std::size_t unit = std::max(allocation.element_bytes, 1U);
  const std::string whole = count_of(copied / unit, unit > 1 ? "element" : "byte");
  if (unset.count == copied) return fmt::format("{} copied, and none was written", whole);
  return fmt::format("{} copied, and {} never written, starting with {}", whole,
                     (unset.count + unit - 1) / unit,
                     element_of(allocation, allocation.address + unset.first));
}

void report_unset(Context& context, const Copy& copy, UnsetBytes unset) {
  if (unset.count == 0 || context.options.estimate) return;
  for (Finding& cause : unset.causes) context.report(std::move(cause));
  // The host will read them next, which is no second fault.
  if (Mapping* mapping = context.pages.find(copy.to.allocation)) mapping->watches_unset = false;
  const Allocation& allocation = *copy.from.allocation;
  const std::size_t copied = bytes_in(copy.extent);
  // After an error, missing output is only its consequence.
  if (!unset.causes.empty() || context.has_had_error) return;
  if (may_be_padding(allocation, unset, copied)) return;
  const bool is_whole = unset.count == copied;
  Finding finding{
      .kind = Kind::uninitialized,
      .severity = Severity::warning,
      .message = fmt::format("{} is copied to the host, but {} was never written",
                             name_of(allocation), is_whole ? "it" : "part of it"),
      .locations = context.lines.lines_of(copy.issued_at, "copied here"),
      .notes = {share_unwritten(allocation, unset, copied),
                "on a GPU such bytes hold leftovers; here they read as NaN or a huge integer"},
      .help = allocation.rows && copy.extent.height == 1 && !is_whole
                  ? "its rows have padding between them: copy it with `cudaMemcpy2D` and its pitch"
                  : help_for_unwritten(allocation, unset.first),
      .names = {allocation.name}};
  finding.locations.push_back(allocation_line(allocation));
  context.report(std::move(finding));
}

// Asks for many pieces at once, so that no piece or row waits for a round trip.
template <class Store>
void read_from_host(Context& context, const Copy& copy, Store store) {
  struct Piece {
    Address to, from;
    std::size_t size;
  };
  std::vector<Piece> asked;
  std::vector<std::byte> buffer(std::min(kPieceBytes, bytes_in(copy.extent)));
  const auto receive_asked = [&] {
    for (const Piece& piece : asked) {
      const std::span bytes(buffer.data(), piece.size);
      context.peer.receive(piece.from, bytes);
      store(piece.to, bytes);
    }
    asked.clear();
  };
  for_each_piece(copy.to.place, copy.from.place, copy.extent,
                 [&](Address to, Address from, std::size_t size) {
                   context.peer.ask(from, size);
                   asked.push_back({to, from, size});
                   if (asked.size() == Peer::kMostAsked) receive_asked();
                 });
  receive_asked();
}

void move_from_host(Context& context, const Copy& copy, Allocation& to) {
  if (bytes_in(copy.extent) == to.size) context.memory.expect_whole_write(to);
  const auto store = [&](Address first, std::span<const std::byte> bytes) {
    context.memory.write(to, first - to.address, bytes);
  };
  if (!copy.staged) return read_from_host(context, copy, store);
  std::size_t done = 0;
  for_each_piece(copy.to.place, copy.from.place, copy.extent,
                 [&](Address first, Address /*from*/, std::size_t size) {
                   store(first, std::span(*copy.staged).subspan(done, size));
                   done += size;
                 });
}

void move_bytes(Context& context, const Copy& copy) {
  Allocation* const to = copy.to.allocation;
  Allocation* const from = copy.from.allocation;
  if (from == nullptr && to != nullptr) return move_from_host(context, copy, *to);
  const bool leaves_device = copy.to.is_on_host() && !copy.from.is_on_host();
  std::vector<std::byte> buffer(std::min(kPieceBytes, bytes_in(copy.extent)));
  UnsetBytes unset;
  const auto move_piece = [&](Address to_address, Address from_address, std::size_t size) {
    const std::span piece(buffer.data(), size);
    if (from == nullptr) {
      context.peer.read(from_address, piece);
    } else if (to == nullptr || leaves_device) {
      UnsetBytes found = context.memory.read(*from, from_address - from->address, piece);
      if (auto nan = context.memory.take_cause_of_nan(piece)) context.report(std::move(*nan));
      if (unset.count == 0) unset.first = found.first;
      unset.count += found.count;
      unset.longest_gap = std::max(unset.longest_gap, found.longest_gap);
      for (Finding& cause : found.causes) {
        if (unset.causes.size() < kPieceBytes / 1024) unset.causes.push_back(std::move(cause));
      }
    }
    if (to == nullptr) {
      context.peer.write(to_address, piece);
    } else {
      context.memory.copy(*to, to_address - to->address, *from, from_address - from->address, size);
    }
  };
  for_each_piece(copy.to.place, copy.from.place, copy.extent, move_piece);
  if (leaves_device && copy.extent.height > 1) {
    report_if_packed(context, *from, copy.from.place.pitch, copy.issued_at);
  }
  if (leaves_device) report_unset(context, copy, std::move(unset));
}

// Managed memory that the device has just written lies there, without having migrated.
void place_on_device(Context& context, const End& end, const CopyExtent& extent) {
  Mapping* mapping = context.pages.find(end.allocation);
  if (mapping == nullptr || end.is_on_host()) return;
  mapping->move_to(Side::device, end.offset(), bytes_in(extent));
}

bool is_pageable(const Context& context, const End& end) {
  return end.allocation == nullptr && context.registered.find(end.place.address) == nullptr;
}

void record_use(const Context& context, Footprint* footprint, const End& end,
                const CopyExtent& extent, AccessKind kind) {
  if (footprint == nullptr || is_pageable(context, end)) return;
  ByteSet& bytes = footprint->emplace_back(Touched{.kind = kind}).bytes;
  for_each_piece(
      end.place, end.place, extent,
      [&](Address first, Address /*same*/, std::size_t size) { bytes.add(first, size); });
}

Cost count_copy(Context& context, const Copy& copy) {
  const std::size_t bytes = bytes_in(copy.extent);
  const auto is_pinned = [&](const End& end) { return !is_pageable(context, end); };
  Counters& totals = context.activity.totals;
  ++totals.copies;
  if (copy.to.is_on_host() && copy.from.is_on_host()) return {};
  if (copy.to.is_on_host() || copy.from.is_on_host()) {
    const End& host = copy.to.is_on_host() ? copy.to : copy.from;
    (is_pinned(host) ? totals.pinned_copy_bytes : totals.pageable_copy_bytes) += bytes;
  }
  if (copy.from.is_on_host()) {
    totals.bytes_to_device += bytes;
    const auto kind =
        is_pinned(copy.from) ? Transfer::pinned_to_device : Transfer::pageable_to_device;
    return {transfer_ms(kind, bytes), Engine::to_device};
  }
  if (copy.to.is_on_host()) {
    totals.bytes_to_host += bytes;
    const auto kind =
        is_pinned(copy.to) ? Transfer::device_to_pinned : Transfer::device_to_pageable;
    return {transfer_ms(kind, bytes), Engine::to_host};
  }
  totals.bytes_within_device += bytes;
  return {transfer_ms(Transfer::within_device, bytes), Engine::compute};
}

void tell_recorder(const Context& context, const Copy& copy, bool is_fill) {
  trace::Recorder* const recorder = trace::if_started(context.options.recorder);
  const Allocation* const to = copy.to.allocation;
  const Allocation* const from = copy.from.allocation;
  if (recorder == nullptr || to == nullptr) return;
  for_each_piece(copy.to.place, is_fill ? copy.to.place : copy.from.place, copy.extent,
                 [&](Address first, Address source, std::size_t size) {
                   const std::size_t offset = first - to->address;
                   if (is_fill) return recorder->note_fill(*to, offset, size);
                   if (from == nullptr) return recorder->note_upload(*to, offset, size);
                   recorder->note_copy(*to, offset, *from, source - from->address, size);
                 });
}

Cost run_copy(Context& context, const Copy& copy, Footprint* footprint) {
  if (is_freed(context, copy, copy.to) || is_freed(context, copy, copy.from)) return {};
  report_if_overlapping(context, copy.to, copy.from, copy.extent, copy.call, copy.issued_at);
  move_bytes(context, copy);
  tell_recorder(context, copy, /*is_fill=*/false);
  place_on_device(context, copy.to, copy.extent);
  record_use(context, footprint, copy.from, copy.extent, AccessKind::load);
  record_use(context, footprint, copy.to, copy.extent, AccessKind::store);
  return count_copy(context, copy);
}

std::vector<std::byte> piece_of(FillValue value, std::size_t size) {
  std::vector<std::byte> piece(size);
  for (std::size_t i = 0; i < size; ++i) {
    piece[i] = static_cast<std::byte>(value.bits >> 8 * (i & (value.bytes - 1)));
  }
  return piece;
}

Cost run_fill(Context& context, const Copy& fill, FillValue value, Footprint* footprint) {
  if (is_freed(context, fill, fill.to)) return {};
  Allocation* const to = fill.to.allocation;
  const bool is_plain = to != nullptr && value.bytes == 1;
  const auto piece = piece_of(value, is_plain ? 1 : std::min(kPieceBytes, bytes_in(fill.extent)));
  const auto fill_piece = [&](Address first, Address /*same*/, std::size_t size) {
    if (is_plain) return context.memory.fill(*to, first - to->address, size, piece.front());
    if (to == nullptr) return context.peer.write(first, std::span(piece).first(size));
    context.memory.write(*to, first - to->address, std::span(piece).first(size));
  };
  for_each_piece(fill.to.place, fill.to.place, fill.extent, fill_piece);
  tell_recorder(context, fill, /*is_fill=*/true);
  place_on_device(context, fill.to, fill.extent);
  record_use(context, footprint, fill.to, fill.extent, AccessKind::store);
  return {transfer_ms(Transfer::fill, bytes_in(fill.extent)), Engine::compute};
}

void stage(Context& context, Copy& copy) {
  copy.staged = std::make_shared<std::vector<std::byte>>();
  copy.staged->reserve(bytes_in(copy.extent));
  read_from_host(context, copy, [&](Address /*to*/, std::span<const std::byte> bytes) {
    copy.staged->insert(copy.staged->end(), bytes.begin(), bytes.end());
  });
}

// Returns whether the host can reach this end at all.
bool close_end(Context& context, const End& end) {
  Mapping* mapping = context.pages.find(end.allocation);
  if (mapping != nullptr) close_to_host(context, *mapping);
  return mapping != nullptr || end.allocation == nullptr;
}

cudaMemcpy3DParms parameters_of(const Copy& copy, int kind) {
  const auto volume = [&](const CopyEnd& place) {
    const std::size_t rows =
        place.slice_pitch != 0 ? place.slice_pitch / place.pitch : copy.extent.height;
    return cudaPitchedPtr{as_pointer(place.address), place.pitch, copy.extent.width, rows};
  };
  return {.srcPtr = volume(copy.from.place),
          .dstPtr = volume(copy.to.place),
          .extent = {copy.extent.width, copy.extent.height, copy.extent.depth},
          .kind = static_cast<cudaMemcpyKind>(kind)};
}

bool is_empty(const CopyExtent& extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

}  // namespace

// Which copies block the host follows "API synchronization behavior" in the runtime's manual. Where
// that leaves room, they block, so that no program is blamed for what a GPU always gets right.
void issue_copy(Context& context, CopyEnd to, CopyEnd from, CopyExtent extent, int kind,
                std::optional<Address> stream) {
  const Stream queue = context.stream_of(stream.value_or(0));
  if (is_empty(extent)) return;
  Copy copy{.to = checked_end(context, to, extent, Role::destination),
            .from = checked_end(context, from, extent, Role::source),
            .extent = extent,
            .issued_at = context.call.request.stack,
            .call = context.call.name};
  check_copy(context, copy.to, copy.from, extent, kind);

  const bool host_reaches_to = close_end(context, copy.to);
  const bool host_reaches_from = close_end(context, copy.from);
  const bool is_node = context.makes_nodes(queue);
  if (!is_node) context.charge(effort_for(extent));
  const bool blocks = !is_node && (stream ? is_pageable(context, copy.to) ||
                                                (copy.to.is_on_host() && copy.from.is_on_host())
                                          : host_reaches_to || host_reaches_from);
  if (is_pageable(context, copy.from) && !blocks && !is_node) stage(context, copy);
  const auto run = [&context, copy, is_node](Footprint* seen) {
    if (is_node) context.charge(effort_for(copy.extent));  // at each launch
    return run_copy(context, copy, seen);
  };
  const Ticket ticket =
      context.issue(queue, {.run = run,
                            .held_bytes = copy.staged ? copy.staged->size() : 0,
                            .needs_process = copy.to.allocation == nullptr ||
                                             (copy.from.allocation == nullptr && !copy.staged),
                            .parameters = parameters_of(copy, kind)});
  if (blocks) context.wait(ticket);
}

void issue_fill(Context& context, CopyEnd to, FillValue value, CopyExtent extent,
                std::optional<Address> stream) {
  const Stream queue = context.stream_of(stream.value_or(0));
  if (is_empty(extent)) return;
  const Copy fill{.to = checked_end(context, to, extent, Role::filled),
                  .extent = extent,
                  .issued_at = context.call.request.stack,
                  .call = context.call.name};
  if (is_pageable(context, fill.to)) {
    reject_host_pointer(context, fill.to, Role::filled);
  }
  const bool is_node = context.makes_nodes(queue);
  if (!is_node) context.charge(effort_for(extent));
  const bool blocks = close_end(context, fill.to) && !stream && !is_node;
  const auto run = [&context, fill, value, is_node](Footprint* seen) {
    if (is_node) context.charge(effort_for(fill.extent));
    return run_fill(context, fill, value, seen);
  };
  const Ticket ticket = context.issue(
      queue,
      {.run = run,
       .needs_process = fill.to.allocation == nullptr,
       .parameters = cudaMemsetParams{as_pointer(to.address), to.pitch, value.bits, value.bytes,
                                      extent.width / value.bytes, extent.height}});
  if (blocks) context.wait(ticket);
}

}  // namespace gpulab::sim
