// Copies of what allocations have held, each under its `ContentsId`.
#pragma once

#include <cstddef>
#include <functional>
#include <list>

#include "sim/memory/memory.h"

namespace gpulab::sim {

class Snapshots {
 public:
  explicit Snapshots(Memory& memory) : memory_(memory) {}

  // Raises the limit on the bytes of all snapshots together.
  void allow(std::size_t bytes);
  // Those that have gone unused the longest make room. Does nothing if it alone is too large.
  void take(Allocation& allocation);
  void keep_only(const std::function<bool(ContentsId)>& is_needed);

  bool has(ContentsId id) const;
  // Whether the allocation is just as in this snapshot. If so, it gets that id back.
  bool recognise(Allocation& allocation, ContentsId id);
  // There must be such a snapshot.
  void restore(Allocation& allocation, ContentsId id);

  std::size_t memory_use() const;

 private:
  struct Copy {
    ContentsId id = 0;
    const Allocation* of = nullptr;
    SavedContents contents;
  };

  // Moves it to the front. Null if there is none.
  const Copy* use(ContentsId id);
  void shrink_to(std::size_t bytes);

  Memory& memory_;
  std::list<Copy> copies_;  // the last used first
  std::size_t most_bytes_ = 0;
};

}  // namespace gpulab::sim
