#include "sim/trace/objects.h"

#include <algorithm>
#include <cstring>

#include "sim/ir/pointer_types.h"

namespace gpulab::sim::trace {
namespace {

using Bytes = std::array<Tag, 8>;

// The most bytes, a power of two up to `length`, in which each piece comes from one value.
unsigned piece_bytes(const Bytes& tags, unsigned bytes, unsigned length) {
  for (unsigned i = 1; i < bytes; ++i) {
    const bool follows = tags[i] == tags[i - 1] + 1 && tags[i].lane() == tags[i - 1].lane();
    if (!follows) length = std::min(length, i & -i);
  }
  return length;
}

bool is_unset(const Request& request, unsigned lane, unsigned skip, unsigned bytes) {
  if (request.object->space == Space::local) return true;
  const Region& region = *request.region;
  if (region.space == Space::shared) return true;
  return region.undefined_bytes != 0 &&
         region.shadow_of(request.offsets[lane] + skip, bytes) == kNeverWritten;
}

}  // namespace

Objects::Objects(Graph& graph, const Options& options) : graph_(graph), options_(options) {
  graph_.arrays.push_back({.space = Space::local});
}

Array Objects::describe(const Allocation& allocation, const Array* before) const {
  Array array{.name = allocation.name, .address = allocation.address, .size = allocation.size};
  if (before != nullptr && before->size == array.size) {
    array.type = before->type;
    array.is_typed = before->is_typed;
  }
  array.placements = find_copies(options_.known, {allocation.data, allocation.size});
  for (std::size_t i = 0; i < options_.known.size(); ++i) {
    const KnownArray& known = options_.known[i];
    if (known.address == allocation.address) array.placements = {{i, 0, known.row_bytes()}};
  }
  if (!array.placements.empty()) {
    array.type = options_.known[array.placements.front().known].type;
    array.is_typed = true;
  }
  return array;
}

Object& Objects::global(const Allocation& allocation) {
  const auto [entry, is_new] = globals_.try_emplace(allocation.address, graph_, Space::global);
  Object& object = entry->second;
  if (std::exchange(object.described_at, work_) == work_) return object;
  const Array* const before = is_new ? nullptr : &graph_.arrays[object.array];
  Array array = describe(allocation, before);
  if (before == nullptr || array != *before) {
    object.array = graph_.arrays.size();
    graph_.arrays.push_back(std::move(array));
    graph_.charge(sizeof(Array));
  }
  return object;
}

Object& Objects::filled(const Allocation& allocation) {
  const auto known = globals_.find(allocation.address);
  Object& object = known != globals_.end() ? known->second : global(allocation);
  object.written_at = work_;
  object.described_at = 0;
  return object;
}

// A kernel's parameters say what its arrays hold.
void Objects::begin_launch(const Launch& launch, const Memory& memory) {
  ++work_;
  kernel_ = launch.kernel;
  const std::vector<std::string> types = ir::parameter_types(kernel_->function->name);
  for (std::size_t i = 0; i < std::min(types.size(), kernel_->parameters.size()); ++i) {
    const std::optional<ir::Type> type = ir::pointed_type(types[i]);
    const auto [offset, size] = kernel_->parameters[i];
    if (!type || size != sizeof(Address) || offset + size > launch.parameters.size()) continue;
    const Allocation* const allocation = memory.find(bits_at(&launch.parameters[offset], size));
    if (allocation == nullptr || allocation->data == nullptr) continue;
    Array& array = graph_.arrays[global(*allocation).array];
    if (!std::exchange(array.is_typed, true)) array.type = *type;
  }
}

ArrayId Objects::shared_array(const Region& region) {
  const auto [entry, is_new] =
      shared_arrays_.try_emplace({kernel_, region.address, region.size}, graph_.arrays.size());
  if (is_new) {
    graph_.arrays.push_back({.name = region.name, .space = Space::shared, .size = region.size});
  }
  return entry->second;
}

StepId Objects::load(Step step, const Request& request, unsigned skip, unsigned bytes) {
  const Object& object = *request.object;
  const bool is_global = object.space == Space::global;
  std::array<Bytes, kWarpSize> tags;
  unsigned length = bytes;
  for (const unsigned lane : EachLane{request.lanes}) {
    const std::span own = std::span(tags[lane]).first(bytes);
    object.contents.read(object.key(request.offsets[lane] + skip, lane), own,
                         is_global ? request.bytes_of(lane) + skip : nullptr);
    length = piece_bytes(tags[lane], bytes, length);
  }
  step.kind = Step::load;
  step.size = bytes;
  step.pieces = bytes / length;
  step.lanes = request.lanes;
  step.array = object.array;
  std::array<Row, 8 + 3> rows;
  const std::span used = std::span(rows).first(step.pieces + 1 + (is_global ? (bytes + 3) / 4 : 0));
  std::ranges::fill(used, Row{});
  for (const unsigned lane : EachLane{request.lanes}) {
    for (unsigned piece = 0; piece < step.pieces; ++piece) {
      Tag tag = tags[lane][std::size_t{piece} * length];
      if (tag == kNothing && is_unset(request, lane, skip + piece * length, length)) tag = kUnset;
      rows[piece][lane] = tag.word();
      graph_.reach(step, lane, tag);
      if (tag.is_input()) step.carries |= lane_bit(lane);
    }
    rows[step.pieces][lane] = request.offsets[lane] + skip;
    if (!is_global) continue;
    const std::uint64_t value = bits_at(request.bytes_of(lane) + skip, bytes);
    rows[step.pieces + 1][lane] = value;
    rows[step.pieces + 2][lane] = value >> 32;
  }
  step.depends |= step.carries;
  // A copy's step also says who stored a value that has no inputs.
  return step.is_copy ? graph_.add(step, used) : graph_.add_if_reached(step, used);
}

bool Objects::covers_focus(const Object& object, std::size_t offset, std::size_t size) const {
  if (object.space != Space::global || !options_.focus) return false;
  const auto [index, given_bytes] = *options_.focus;
  const std::size_t bytes =
      given_bytes != 0 ? given_bytes : graph_.arrays[object.array].element_bytes();
  return offset < (index + 1) * bytes && index * bytes < offset + size;
}

bool Objects::is_focus(const Request& request, unsigned bytes) const {
  for (const unsigned lane : EachLane{request.lanes}) {
    if (covers_focus(*request.object, request.offsets[lane], bytes)) return true;
  }
  return false;
}

void Objects::write(const Request& request, unsigned skip, unsigned bytes, StepId value,
                    bool is_vital) {
  Object& object = *request.object;
  object.written_at = work_;
  for (const unsigned lane : EachLane{request.lanes}) {
    Bytes tags;
    for (unsigned i = 0; i < bytes; ++i) tags[i] = Tag(value, lane, i);
    object.contents.write(
        object.key(request.offsets[lane] + skip, lane), std::span(tags).first(bytes),
        object.space == Space::global ? request.bytes_of(lane) + skip : nullptr, is_vital);
  }
}

void Objects::read_tags(const Step& step, Object& object, const Region& region, std::size_t offset,
                        std::span<Tag> tags) {
  const unsigned bytes = 1U << std::countr_zero(offset | tags.size() | 8);
  for (std::size_t done = 0; done < tags.size(); done += std::size_t{kWarpSize} * bytes) {
    const unsigned count = std::min<std::size_t>(kWarpSize, (tags.size() - done) / bytes);
    Request request{&object, &region, kAllLanes >> (kWarpSize - count)};
    for (unsigned lane = 0; lane < count; ++lane)
      request.offsets[lane] = offset + done + lane * bytes;
    const StepId loaded = load(step, request, 0, bytes);
    for (unsigned i = 0; i < count * bytes; ++i) tags[done + i] = Tag(loaded, i / bytes, i % bytes);
  }
}

void Objects::write_tags(Object& object, const Region& region, std::size_t offset,
                         std::span<const Tag> tags, bool is_vital) {
  object.written_at = work_;
  for (std::size_t done = 0; done < tags.size();) {
    const std::size_t at = offset + done;
    const std::size_t length =
        std::min(tags.size() - done, Contents::kPageBytes - at % Contents::kPageBytes);
    object.contents.write(at, tags.subspan(done, length), region.data + at, is_vital);
    done += length;
  }
}

}  // namespace gpulab::sim::trace
