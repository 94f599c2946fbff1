#include "sim/memory/memory.h"

#include <algorithm>
#include <bitset>
#include <cstring>
#include <limits>
#include <utility>

#include "sim/memory/memory_state.h"
#include "sim/memory/region.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kUnitBits = 30;
constexpr Address kUnit = Address{1} << kUnitBits;
constexpr std::size_t kUnits = (kDeviceEnd - kDeviceBegin) >> kUnitBits;

// Freed addresses are reused only when the whole range has been gone through.
std::optional<std::size_t> find_free_units(Memory::State& state, std::size_t count) {
  std::size_t free_in_a_row = 0;
  for (std::size_t step = 0; step < kUnits + count; ++step) {
    const std::size_t unit = (state.next_unit + step) % kUnits;
    const bool taken = unit < state.owners.size() && state.owners[unit] != nullptr &&
                       (!state.owners[unit]->freed_at || state.owners[unit]->is_reserved);
    if (unit == 0) free_in_a_row = 0;
    free_in_a_row = taken ? 0 : free_in_a_row + 1;
    if (free_in_a_row == count) return unit + 1 - count;
  }
  return std::nullopt;
}

void shadow_set(Region& region, std::size_t offset, std::size_t size) {
  if (size == region.size) {
    region.undefined_bytes = 0;
  } else {
    region.set_shadows(offset, size, kDefined);
  }
  region.drop_shadows();
}

// Calls visit(offset, size, shadow) for each stretch of equal shadows.
template <class Visit>
void for_each_stretch(const Region& region, std::size_t offset, std::size_t size, Visit visit) {
  if (region.undefined_bytes == 0) return visit(offset, size, kDefined);
  const Shadow* const shadows = region.shadows;
  for (const std::size_t end = offset + size; offset < end;) {
    const Shadow shadow = shadows[offset];
    const std::size_t next =
        std::find_if(shadows + offset, shadows + end, [shadow](Shadow m) { return m != shadow; }) -
        shadows;
    visit(offset, next - offset, shadow);
    offset = next;
  }
}

// Stops at `most` of them.
std::vector<Gap> gaps_in(const Region& region, std::size_t most) {
  std::vector<Gap> gaps;
  for_each_stretch(region, 0, region.size, [&](std::size_t at, std::size_t n, Shadow shadow) {
    if (shadow != kDefined && gaps.size() < most) gaps.push_back({at, n, shadow});
  });
  return gaps;
}

void fill_with_poison(std::byte* bytes, std::size_t offset, std::size_t size) {
  const std::size_t seed = std::min(size, sizeof kPoison);
  for (std::size_t i = 0; i < seed; ++i) bytes[i] = poison_at(offset + i);
  for (std::size_t done = seed; done < size; done *= 2) {
    std::memcpy(bytes + done, bytes, std::min(done, size - done));
  }
}

}  // namespace

std::optional<std::size_t> find_computed_nan(std::span<const std::byte> values, unsigned bytes) {
  constexpr std::uint64_t kOfFloats = 0x7fffffff;
  for (std::size_t at = 0; at + bytes <= values.size(); at += bytes) {
    std::uint64_t bits = 0;
    bytes == 4 ? std::memcpy(&bits, &values[at], 4) : std::memcpy(&bits, &values[at], 8);
    if (bytes == 4 ? bits == kOfFloats : bits << 1 == ir::kDoubleNan << 1) return at;
  }
  return std::nullopt;
}

Memory::Memory() : state_(std::make_unique<State>()) {}
Memory::~Memory() = default;

Allocation* Memory::allocate(std::size_t size, Residence residence, Location where,
                             std::byte* backing) {
  if (size >= kDeviceEnd - kDeviceBegin) return nullptr;
  // A quarter of a unit before the object, and at least as much after it.
  const std::size_t units = (size + kUnit / 2) / kUnit + 1;
  const auto first = find_free_units(*state_, units);
  if (!first) return nullptr;

  const Address address = kDeviceBegin + *first * kUnit + kUnit / 4;
  const bool constant = residence == Residence::constant_variable;
  auto region =
      std::make_shared<Region>(constant ? Space::constant : Space::global, address, size, backing);
  if (backing != nullptr) fill_with_poison(backing, 0, size);
  Allocation& allocation =
      state_->allocations.emplace_back(Allocation{.address = address,
                                                  .size = size,
                                                  .residence = residence,
                                                  .data = region->data,
                                                  .allocated_at = std::move(where),
                                                  .region = region});
  note_change(allocation);
  state_->next_unit = *first + units;
  state_->owners.resize(std::max(state_->owners.size(), state_->next_unit));
  std::fill_n(&state_->owners[*first], units, &allocation);
  return &allocation;
}

void Memory::release(Allocation& allocation, Location where) {
  allocation.freed_at = std::move(where);
  allocation.data = nullptr;
  allocation.region.reset();
}

void Memory::renew(Allocation& allocation) {
  allocation.region = std::make_shared<Region>(Space::global, allocation.address, allocation.size);
  allocation.data = allocation.region->data;
  allocation.freed_at.reset();
  note_change(allocation);
}

Allocation* Memory::find(Address address) const {
  const std::size_t unit = (address - kDeviceBegin) >> kUnitBits;
  return unit < state_->owners.size() ? state_->owners[unit] : nullptr;
}

Allocation* Memory::reach(Address address) const {
  Allocation* const allocation = find(address);
  return allocation == nullptr && state_->mirror_of ? state_->mirror_of(address) : allocation;
}

std::vector<Allocation*> Memory::live() const {
  std::vector<Allocation*> found;
  for (Allocation& allocation : state_->allocations) {
    if (!allocation.freed_at) found.push_back(&allocation);
  }
  return found;
}

void Memory::rewind_time_if_late() {
  if (state_->time < std::numeric_limits<Epoch>::max() / 2) return;
  state_->time = 0;
  for (const Allocation* allocation : live()) allocation->region->forget_accesses();
}

void Memory::write(Allocation& to, std::size_t offset, std::span<const std::byte> bytes) {
  std::copy(bytes.begin(), bytes.end(), to.data + offset);
  shadow_set(*to.region, offset, bytes.size());
  note_change(to);
}

void Memory::expect_whole_write(Allocation& to) {
  shadow_set(*to.region, 0, to.size);
  note_change(to);
}

void Memory::unset(Allocation& to) {
  if (to.region->is_blank()) return;  // so its pages stay untouched
  to.region->set_shadows(0, to.size, kNeverWritten);
  fill_with_poison(to.data, 0, to.size);
  note_change(to);
}

void Memory::fill(Allocation& to, std::size_t offset, std::size_t size, std::byte value) {
  std::memset(to.data + offset, static_cast<int>(value), size);
  shadow_set(*to.region, offset, size);
  note_change(to);
}

void Memory::copy(Allocation& to, std::size_t to_offset, Allocation& from, std::size_t from_offset,
                  std::size_t size) {
  std::vector<Gap> gaps;
  for_each_stretch(*from.region, from_offset, size,
                   [&](std::size_t at, std::size_t n, Shadow shadow) {
                     if (shadow != kDefined)
                       gaps.push_back({at - from_offset + to_offset, n, shadow});
                   });
  std::memmove(to.data + to_offset, from.data + from_offset, size);
  shadow_set(*to.region, to_offset, size);
  for (const Gap& gap : gaps) {
    to.region->set_shadows(gap.offset, gap.size, gap.shadow);
    fill_with_poison(to.data + gap.offset, gap.offset, gap.size);
  }
  note_change(to);
}

UnsetBytes Memory::read(Allocation& from, std::size_t offset, std::span<std::byte> bytes) const {
  UnsetBytes unset;
  std::bitset<kDefined> seen;
  for_each_stretch(*from.region, offset, bytes.size(),
                   [&](std::size_t at, std::size_t n, Shadow shadow) {
                     std::byte* const out = bytes.data() + (at - offset);
                     if (shadow == kDefined) {
                       std::copy_n(from.data + at, n, out);
                       return;
                     }
                     fill_with_poison(out, at, n);
                     if (unset.count == 0) unset.first = at;
                     unset.count += n;
                     unset.longest_gap = std::max(unset.longest_gap, n);
                     if (shadow == kNeverWritten || seen[shadow]) return;
                     seen[shadow] = true;
                     if (auto cause = state_->origins.finding_for_output(shadow))
                       unset.causes.push_back(*cause);
                   });
  return unset;
}

std::optional<Finding> Memory::take_cause_of_nan(std::span<const std::byte> values) {
  std::optional<StoredNan>& nan = state_->stored_nan;
  if (!nan || !find_computed_nan(values, nan->bytes)) return std::nullopt;
  return std::exchange(nan, {})->finding;
}

void Memory::notice_host_writes(Allocation& allocation, std::size_t offset, std::size_t size) {
  Region& region = *allocation.region;
  constexpr std::size_t kWord = sizeof kPoison;
  for_each_stretch(region, offset, size, [&](std::size_t begin, std::size_t length, Shadow shadow) {
    if (shadow == kDefined) return;
    const auto set_until = [&](std::size_t end) {
      if (begin < end) region.set_shadows(begin, end - begin, kDefined);
    };
    const std::size_t end = begin + length;
    for (std::size_t at = begin / kWord * kWord; at < end; at += kWord) {
      std::uint32_t word = kPoison;
      std::memcpy(&word, allocation.data + at,
                  at + kWord <= region.size ? kWord : region.size - at);
      if (word != kPoison) continue;
      set_until(at);
      begin = at + kWord;
    }
    set_until(end);
  });
  region.drop_shadows();
  note_change(allocation);
}

std::optional<SavedContents> Memory::save(const Allocation& from, std::size_t most_bytes) {
  if (from.size >= most_bytes) return std::nullopt;
  // A vector may take twice the room of its elements.
  const std::size_t too_many = (most_bytes - from.size) / (2 * sizeof(Gap));
  std::vector<Gap> gaps = gaps_in(*from.region, too_many);
  if (gaps.size() == too_many) return std::nullopt;
  return SavedContents{{from.data, from.data + from.size}, std::move(gaps)};
}

bool Memory::holds(const Allocation& allocation, const SavedContents& saved) {
  return std::memcmp(allocation.data, saved.bytes.data(), allocation.size) == 0 &&
         gaps_in(*allocation.region, saved.gaps.size() + 1) == saved.gaps;
}

void Memory::restore(Allocation& to, const SavedContents& saved) {
  write(to, 0, saved.bytes);
  for (const Gap& gap : saved.gaps) to.region->set_shadows(gap.offset, gap.size, gap.shadow);
}

}  // namespace gpulab::sim
