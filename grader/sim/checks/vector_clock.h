// A vector clock: for each of some keys, the time before which its accesses are known.
//
// A launch has up to millions of threads, and a clock that passes through a lock or a ticket counter
// gains an entry from each. So a clock is an immutable binary trie (Okasaki and Gill's Patricia
// tree) that shares its branches with the clocks it was made from. Copying takes one pointer, and
// joining visits only the branches in which the two differ.
#pragma once

#include <cstdint>
#include <memory>

#include "sim/memory/epoch.h"

namespace gpulab::sim {

class VectorClock {
 public:
  using Key = std::uint64_t;

  bool is_empty() const { return root_ == nullptr; }
  Epoch at(Key key) const;  // 0 if it has no such entry

  void advance(Key key, Epoch time);
  void join(const VectorClock& other);

  // Copies compare equal. Clocks that were built apart may not, even if their entries do.
  bool operator==(const VectorClock&) const = default;

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree joined(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace gpulab::sim
