#include "sim/device/registered_memory.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <ranges>

#include "sim/memory/memory_state.h"
#include "sim/memory/region.h"

namespace gpulab::sim {

RegisteredMemory::RegisteredMemory(Memory& memory, Peer& peer) : memory_(memory), peer_(peer) {
  memory_.state().mirror_of = [this](Address address) { return mirror_of(address); };
}

RegisteredMemory::~RegisteredMemory() { memory_.state().mirror_of = nullptr; }

std::size_t RegisteredMemory::total_bytes() const {
  return std::ranges::fold_left(std::views::values(ranges_) | std::views::transform(&Range::size),
                                std::size_t{0}, std::plus());
}

const RegisteredMemory::Range* RegisteredMemory::find(Address first, std::size_t size) const {
  const auto next = ranges_.upper_bound(first + (size - 1));
  if (next == ranges_.begin()) return nullptr;
  const Range& range = std::prev(next)->second;
  return range.first + range.size > first ? &range : nullptr;
}

Allocation* RegisteredMemory::mirror_of(Address address) {
  constexpr std::size_t kNearOverrun = 256;  // is named as one, and not as a stray pointer
  constexpr std::size_t kWidestAccess = 16;  // the checks need an object to start at a multiple
  const Range* const range = find(address - std::min(address, kNearOverrun), kNearOverrun + 1);
  if (range == nullptr) return nullptr;

  const std::scoped_lock lock(mirrors_lock_);
  if (const auto known = mirrors_.find(range->first); known != mirrors_.end()) {
    return &known->second.allocation;
  }
  const Address first = range->first - range->first % kWidestAccess;
  std::vector<std::byte> bytes(range->first + range->size - first);
  peer_.read(first, bytes);
  const auto region = std::make_shared<Region>(Space::global, first, bytes.size());
  Mirror& mirror = mirrors_[range->first] = {{.address = first,
                                              .size = bytes.size(),
                                              .residence = Residence::pinned,
                                              .data = region->data,
                                              .allocated_at = range->registered_at,
                                              .region = region},
                                             std::move(bytes)};
  memory_.write(mirror.allocation, 0, mirror.fetched);
  return &mirror.allocation;
}

// The host may be writing to other elements meanwhile, so only the changed words are sent.
void RegisteredMemory::write_back() {
  constexpr std::size_t kWord = 4;
  for (const Mirror& mirror : std::views::values(mirrors_)) {
    const std::span<const std::byte> now(mirror.allocation.data, mirror.fetched.size());
    const auto has_changed = [&](std::size_t at) {
      const std::size_t size = std::min(kWord, now.size() - at);
      return std::memcmp(&now[at], &mirror.fetched[at], size) != 0;
    };
    for (std::size_t at = 0; at < now.size(); at += kWord) {
      const std::size_t begin = at;
      while (at < now.size() && has_changed(at)) at += kWord;
      if (at == begin) continue;
      peer_.write(mirror.allocation.address + begin,
                  now.subspan(begin, std::min(at, now.size()) - begin));
    }
  }
  mirrors_.clear();
}

}  // namespace gpulab::sim
