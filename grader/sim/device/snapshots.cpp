#include "sim/device/snapshots.h"

#include <algorithm>
#include <utility>

namespace gpulab::sim {

void Snapshots::allow(std::size_t bytes) { most_bytes_ = std::max(most_bytes_, bytes); }

void Snapshots::take(Allocation& allocation) {
  if (allocation.size > most_bytes_ || use(allocation.contents) != nullptr) return;
  for (const Copy& copy : copies_) {
    if (copy.of != &allocation || !Memory::holds(allocation, copy.contents)) continue;
    allocation.contents = use(copy.id)->id;
    return;
  }
  shrink_to(most_bytes_ - allocation.size);
  if (auto contents = Memory::save(allocation, most_bytes_ - memory_use())) {
    copies_.emplace_front(allocation.contents, &allocation, std::move(*contents));
  }
}

void Snapshots::keep_only(const std::function<bool(ContentsId)>& is_needed) {
  copies_.remove_if([&](const Copy& copy) { return copy.of->freed_at || !is_needed(copy.id); });
}

bool Snapshots::has(ContentsId id) const { return std::ranges::contains(copies_, id, &Copy::id); }

bool Snapshots::recognise(Allocation& allocation, ContentsId id) {
  const Copy* copy = use(id);
  if (copy == nullptr || !Memory::holds(allocation, copy->contents)) return false;
  allocation.contents = id;
  return true;
}

void Snapshots::restore(Allocation& allocation, ContentsId id) {
  memory_.restore(allocation, use(id)->contents);
  allocation.contents = id;
}

std::size_t Snapshots::memory_use() const {
  std::size_t bytes = 0;
  for (const Copy& copy : copies_) bytes += copy.contents.memory_use();
  return bytes;
}

const Snapshots::Copy* Snapshots::use(ContentsId id) {
  const auto found = std::ranges::find(copies_, id, &Copy::id);
  if (found == copies_.end()) return nullptr;
  copies_.splice(copies_.begin(), copies_, found);
  return &*found;
}

void Snapshots::shrink_to(std::size_t bytes) {
  while (memory_use() > bytes) copies_.pop_back();
}

}  // namespace gpulab::sim
