// A vector clock: for each of some keys, the time before which its accesses are known.
//
// A launch has up to millions of threads, and a clock that passes through a lock or a ticket
// counter gains an entry from each. So a clock is an immutable binary trie (Okasaki and Gill's
// Patricia tree) that shares its branches with the clocks it was made from. Copying takes one
// pointer, and joining visits only the branches in which the two differ. A clock stays on one host
// thread.
#pragma once

#include <cstdint>
#include <utility>

#include "sim/memory/epoch.h"

namespace gpulab::sim {

class VectorClock {
 public:
  using Key = std::uint64_t;

  bool is_empty() const { return root_.get() == nullptr; }
  Epoch at(Key key) const;  // 0 if it has no such entry

  void advance(Key key, Epoch time);
  void join(const VectorClock& other);

  // Copies compare equal. Clocks that were built apart may not, even if their entries do.
  bool operator==(const VectorClock&) const = default;

 private:
  struct Node;
  struct Pool;

  // A counted pointer to a pooled node. With `std::shared_ptr`, most of the time goes on its atomic
  // counts and on `malloc`.
  class Tree {
   public:
    Tree() = default;
    explicit Tree(Node node);
    Tree(const Tree& other) : node_(other.node_) {
      if (node_ != nullptr) share(node_);
    }
    Tree(Tree&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
    Tree& operator=(Tree other) noexcept {
      std::swap(node_, other.node_);
      return *this;
    }
    ~Tree() {
      if (node_ != nullptr) drop(node_);
    }

    const Node* get() const { return node_; }
    const Node* operator->() const { return node_; }
    bool operator==(const Tree&) const = default;

   private:
    static void share(Node* node);
    static void drop(Node* node);

    Node* node_ = nullptr;
  };

  static Tree joined(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace gpulab::sim
