// The part of a launch's trace that is about memory.
#include "sim/engine/async/transfer.h"
#include "sim/engine/atomic_turns.h"
#include "sim/engine/cluster.h"
#include "sim/trace/launch_trace.h"

namespace gpulab::sim::trace {
namespace {

constexpr std::size_t kMostStoringLines = 16;

const Site& site_of(const Op& op, const Warp& warp) { return warp.worker.program.sites[op.mode]; }

// As the instruction names it, unless the site moves it in pieces of another size.
ir::Type type_at(const Site& site) {
  const std::vector<ir::Type>& types = site.instruction->types;
  if (!types.empty() && types[0].bytes() == site.element_bytes) return types[0];
  return {ir::Type::bits, static_cast<std::uint8_t>(8 * site.element_bytes)};
}

Role role_in_atomic(const Site& site) {
  if (site.compares || site.exchanges) return Role::moved;
  return site.instruction->has(ir::Modifier::add) ? Role::term : Role::mixed;
}

}  // namespace

LaunchTrace::Located LaunchTrace::locate(Warp& warp, Address address) {
  if (window_of(address) == kLocalWindow) {
    return {&state_of(*warp.block).warps[warp.index].local, nullptr, address - kLocalWindow};
  }
  if (window_of(address) == kSharedWindow) {
    const auto [owner, own] = resolve(*warp.block, address);
    const unsigned stretch = stretch_of(own);
    if (stretch >= owner->shared.size() || owner->live == 0) return {};
    const Region& region = owner->shared[stretch];
    return {&state_of(*owner).shared[stretch], &region, own - region.address};
  }
  const Allocation* const allocation = warp.worker.memory.reach(address);
  if (allocation == nullptr || allocation->freed_at) return {};
  return {&objects_.global(*allocation), allocation->region.get(), address - allocation->address};
}

std::vector<Request> LaunchTrace::requests_of(const Op& op, Warp& warp) {
  const Site& site = site_of(op, warp);
  const LaneAddresses addresses = addresses_of(op, warp);
  // The last input of a cp.async may say how much of it is read. The rest is zeros.
  const bool is_partial = op.detail->inner != nullptr && site.kind == AccessKind::load;
  std::vector<Request> requests;
  Located last;
  Address last_start = 0;
  for (const unsigned lane : EachLane{warp.active & ~warp.shadows.tainted(op.slots[0])}) {
    const Address address = addresses[lane];
    std::size_t bytes = site.lane_bytes();
    if (is_partial) bytes = std::min(bytes, warp.value(op.detail->inputs.back(), lane, false));
    if (bytes == 0 || address % site.lane_bytes() != 0) continue;
    if (last.region == nullptr || address - last_start >= last.region->size) {
      last = locate(warp, address);
      last_start = address - last.offset;
    }
    const std::size_t offset = address - last_start;
    const bool is_within =
        last.region == nullptr || last.region->contains(last.region->address + offset, bytes);
    if (last.object == nullptr || !is_within || offset > UINT32_MAX) continue;
    auto request = std::ranges::find(requests, last.object, &Request::object);
    if (request == requests.end()) request = requests.insert(request, {last.object, last.region});
    request->lanes |= lane_bit(lane);
    request->offsets[lane] = offset;
  }
  if (!site.instruction->types.empty()) {
    for (const Request& request : requests) {
      graph_.arrays[request.object->array].learn_type(site.instruction->types[0]);
    }
  }
  return requests;
}

void LaunchTrace::follow(Deed::Kind kind, const Op& op, const Warp& warp, const Request& request,
                         std::span<const Slot> values) {
  const Site& site = site_of(op, warp);
  if (site.instruction->space == Space::param) return;
  for (unsigned i = 0; i < site.elements; ++i) {
    const auto lane = follower_.lane_in(warp);
    if (!lane || !has_lane(request.lanes, *lane)) return;
    const std::uint64_t bits = values.empty()
                                   ? bits_at(request.bytes_of(*lane), site.element_bytes)
                                   : warp.value(values[i], *lane, site.element_bytes == 8);
    follower_.note_access(kind, request.object->array,
                          request.offsets[*lane] + i * site.element_bytes, bits, type_at(site));
  }
}

void LaunchTrace::run_load(const Op& op, Warp& warp, BlockState& block) {
  const Site& site = site_of(op, warp);
  const OpDetail& detail = *op.detail;
  Registers& registers = block.warps[warp.index].registers;
  const std::vector<Request> requests = requests_of(op, warp);
  Step step = step_at(graph_, op, warp);
  step.edges[0] = {registers[detail.inputs[0]], Role::steers};
  std::array<StepId, 4> loaded{};
  for (unsigned i = 0; i < site.elements && !block.is_skimmed; ++i) {
    const unsigned skip = i * site.element_bytes;
    for (Request request : requests) {
      for (const unsigned lane : EachLane{detail.inner != nullptr ? request.lanes : 0}) {
        const bool is_read =
            skip < warp.value(detail.inputs.back(), lane, false) &&
            request.offsets[lane] + skip + site.element_bytes <= request.region->size;
        if (!is_read) request.lanes &= ~lane_bit(lane);
      }
      const StepId part = objects_.load(step, request, skip, site.element_bytes);
      loaded[i] = loaded[i] == kNothing ? part : graph_.merge(part, request.lanes, loaded[i]);
    }
  }
  run_op(op, warp);
  for (unsigned i = 0; i < site.elements; ++i) {
    registers.set(detail.outputs[i], loaded[i], warp, op.free_lanes);
  }
  for (const Request& request : requests) follow(Deed::load, op, warp, request, detail.outputs);
}

// Returns whether it is to the focus.
bool LaunchTrace::note_write(const Op& op, const Request& request, unsigned bytes,
                             BlockState& block) {
  Object& object = *request.object;
  if (object.space != Space::global) return false;
  if (object.storing_lines.size() < kMostStoringLines) {
    object.storing_lines.insert(graph_.line_of(*op.detail->instruction));
  }
  std::uint64_t last_page = 1;
  for (const unsigned lane : EachLane{block.start && !block.is_skimmed ? request.lanes : 0}) {
    const std::uint64_t page = request.offsets[lane] / Contents::kPageBytes * Contents::kPageBytes;
    if (std::exchange(last_page, page) != page) block.written_pages.emplace(&object, page);
  }
  const bool is_focus = objects_.is_focus(request, bytes);
  block.stores_focus |= is_focus;
  return is_focus;
}

void LaunchTrace::run_store(const Op& op, Warp& warp, BlockState& block) {
  const Site& site = site_of(op, warp);
  const std::span<const Slot> inputs = op.detail->inputs;
  const WarpState& state = block.warps[warp.index];
  const bool matters =
      !block.is_skimmed || site.instruction->space != Space::shared || follower_.lane_in(warp);
  const std::vector<Request> requests = matters ? requests_of(op, warp) : std::vector<Request>{};
  run_op(op, warp);
  for (const Request& request : requests) {
    follow(Deed::store, op, warp, request, inputs.subspan(1));
    if (block.is_skimmed && request.object->space != Space::global) continue;
    const bool is_focus = note_write(op, request, site.lane_bytes(), block);
    has_stored_focus_ |= is_focus;
    for (unsigned i = 0; i < site.elements; ++i) {
      Step step = step_at(graph_, op, warp);
      step.kind = Step::store;
      step.array = request.object->array;
      step.edges = {{{block.is_skimmed ? kForgotten : state.registers[inputs[1 + i]], Role::moved},
                     {state.registers[inputs[0]], Role::steers},
                     {state.tested, Role::steers}}};
      const StepId stored =
          block.is_skimmed && !is_focus ? kForgotten : graph_.add(step, {}, is_focus);
      objects_.write(request, i * site.element_bytes, site.element_bytes, stored, is_focus);
    }
  }
}

void LaunchTrace::run_atomic(const Op& op, Warp& warp, BlockState& block) {
  const Site& site = site_of(op, warp);
  const OpDetail& detail = *op.detail;
  const unsigned bytes = site.element_bytes;
  WarpState& state = block.warps[warp.index];
  const std::vector<Request> requests = requests_of(op, warp);
  std::vector<StepId> updates;
  Row found{};
  for (const Request& request : requests) {
    const bool is_focus = note_write(op, request, bytes, block);
    updates.push_back(block.is_skimmed && !is_focus
                          ? kForgotten
                          : atomic_step(op, warp, block, request, is_focus, found));
  }
  run_op(op, warp);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    objects_.write(requests[i], 0, bytes, updates[i], objects_.is_focus(requests[i], bytes));
    if (requests[i].region != nullptr) follow(Deed::atomic, op, warp, requests[i], {});
  }
  if (!detail.outputs.empty() && !block.is_skimmed) {
    state.registers.set(detail.outputs[0], graph_.gather(found, warp.active), warp, op.free_lanes);
  }
}

// Before the op runs. Lanes take turns, so each finds what the last one with its
// address left. Sets `found` to the tags of those values.
StepId LaunchTrace::atomic_step(const Op& op, const Warp& warp, const BlockState& block,
                                const Request& request, bool is_vital, Row& found) {
  const Site& site = site_of(op, warp);
  const std::span<const Slot> inputs = op.detail->inputs;
  const WarpState& state = block.warps[warp.index];
  const unsigned bytes = site.element_bytes;
  Step step = step_at(graph_, op, warp);
  const StepId before = objects_.load(step, request, 0, bytes);
  const StepId operand =
      block.is_skimmed ? kForgotten : state.registers[inputs[site.compares ? 2 : 1]];
  const bool only_counts = operand == kNothing && role_in_atomic(site) != Role::moved;
  step.kind = Step::atomic;
  step.lanes = request.lanes;
  step.edges = {{{operand, role_in_atomic(site)},
                 {state.registers[inputs[0]], only_counts ? Role::key : Role::steers},
                 {state.tested, Role::steers}}};
  const StepId id = graph_.end();
  std::array<std::uint64_t, kWarpSize> left{};  // by each lane, for a compare-and-swap
  Row kept{};
  const AtomicTurns turns(request.lanes, warp.worker.options.order_seed);
  for (const unsigned lane : turns) {
    Tag old(before, lane);
    std::uint64_t value = request.region != nullptr ? bits_at(request.bytes_of(lane), bytes) : 0;
    for (const unsigned earlier : turns) {
      if (earlier == lane) break;
      if (request.offsets[earlier] != request.offsets[lane]) continue;
      old = {id, earlier};
      value = left[earlier];
    }
    const auto input = [&](std::size_t i) { return warp.value(inputs[i], lane, bytes == 8); };
    const bool fails = site.compares && value != input(1);
    left[lane] = fails ? value : input(2);
    if (fails) step.edges[0].lanes &= ~lane_bit(lane);
    found[lane] = old.word();
    kept[lane] = site.exchanges || (site.compares && !fails) ? 0 : old.word();
  }
  // One lane's value can reach any later one.
  const auto reaches = [&](LaneMask Step::* lanes) {
    const auto is_reached = [&](const Edge& edge) { return graph_[edge.from].*lanes != 0; };
    return graph_[before].*lanes != 0 || std::ranges::any_of(step.edges, is_reached);
  };
  step.carries = reaches(&Step::carries) ? step.lanes : 0;
  step.depends = reaches(&Step::depends) ? step.lanes : 0;
  const StepId added = graph_.add(step, {&kept, 1}, is_vital);
  for (const unsigned lane : EachLane{added != id ? request.lanes : 0}) {
    found[lane] = Tag(kForgotten).word();
  }
  return added;
}

void LaunchTrace::transfer_ends(const Transfer& transfer, const Op& op, Warp& warp, unsigned lane) {
  BlockState& block = state_of(*warp.block);
  const auto for_each_part = [&](const Transfer::Side& side, auto visit) {
    const Located start = locate(warp, side.object);
    if (start.region == nullptr) return;
    for (const Transfer::Part& part : side.parts) {
      const std::size_t offset = start.offset + (part.address - side.object);
      if (offset >= start.region->size) continue;
      visit(start, offset, part.position, std::min(part.bytes, start.region->size - offset));
    }
  };
  Step step = step_at(graph_, op, warp);
  step.thread += lane;
  step.is_copy = true;
  std::vector<Tag> tags(transfer.bytes, block.is_skimmed ? kForgotten : kFilled);
  if (transfer.reduction != nullptr && !block.is_skimmed) {
    step.kind = Step::lost;
    step.gap = Gap::bulk_reduction;
    step.carries = step.depends = kAllLanes;
    std::ranges::fill(tags, Tag(graph_.add(step)));
  } else if (transfer.source.object == 0 && !block.is_skimmed) {
    const std::span values =
        std::span(op.detail->inputs).last(tags.size() / transfer.element_bytes);
    for (unsigned i = 0; i < tags.size(); ++i) {
      const StepId value = block.warps[warp.index].registers[values[i / transfer.element_bytes]];
      if (value != kNothing) tags[i] = {value, lane, i % transfer.element_bytes};
    }
  } else if (!block.is_skimmed) {
    for_each_part(transfer.source, [&](const Located& from, std::size_t offset,
                                       std::size_t position, std::size_t bytes) {
      objects_.read_tags(step, *from.object, *from.region, offset,
                         std::span(tags).subspan(position, bytes));
    });
  }
  for_each_part(transfer.destination, [&](const Located& to, std::size_t offset,
                                          std::size_t position, std::size_t bytes) {
    const bool is_focus = objects_.covers_focus(*to.object, offset, bytes);
    block.stores_focus |= is_focus;
    for (std::size_t at = offset - offset % Contents::kPageBytes;
         to.object->space == Space::global && at < offset + bytes; at += Contents::kPageBytes) {
      block.written_pages.emplace(to.object, at);
    }
    objects_.write_tags(*to.object, *to.region, offset, std::span(tags).subspan(position, bytes),
                        is_focus);
  });
}

}  // namespace gpulab::sim::trace
