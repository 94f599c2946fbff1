#include "sim/checks/vector_clock.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <functional>
#include <vector>

namespace gpulab::sim {

struct VectorClock::Node {
  Key prefix = 0;  // the bits above `bit` that all its keys share; in a leaf, the key
  Key bit = 0;     // that chooses between the children; 0 in a leaf
  Epoch time = 0;  // of a leaf
  std::array<Tree, 2> children;
  std::size_t owners = 1;

  bool spans(Key key) const { return (key ^ prefix) < 2 * bit; }
  bool side_of(Key key) const { return (key & bit) != 0; }
};

struct VectorClock::Pool {
  std::deque<Node> all;
  std::vector<Node*> free;

  static Pool& of_thread() {
    thread_local Pool pool;
    return pool;
  }
};

VectorClock::Tree::Tree(Node node) {
  Pool& pool = Pool::of_thread();
  if (pool.free.empty()) pool.free.push_back(&pool.all.emplace_back());
  node_ = pool.free.back();
  pool.free.pop_back();
  *node_ = std::move(node);
}

void VectorClock::Tree::share(Node* node) { ++node->owners; }

void VectorClock::Tree::drop(Node* node) {
  if (--node->owners != 0) return;
  node->children = {};
  Pool::of_thread().free.push_back(node);
}

Epoch VectorClock::at(Key key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->children[node->side_of(key)].get();
  return node != nullptr && node->prefix == key ? node->time : 0;
}

void VectorClock::advance(Key key, Epoch time) {
  if (at(key) < time) root_ = joined(root_, Tree({key, 0, time}));
}

void VectorClock::join(const VectorClock& other) {
  if (!other.is_empty() && other.root_ != root_) root_ = joined(root_, other.root_);
}

VectorClock::Tree VectorClock::joined(const Tree& a, const Tree& b) {
  if (a == b || b.get() == nullptr) return a;
  if (a.get() == nullptr) return b;
  // Of two equal trees always the same one is kept, so that clocks come to share it.
  if (a->bit < b->bit || (a->bit == b->bit && std::less()(b.get(), a.get()))) return joined(b, a);
  if (a->bit == 0 && a->prefix == b->prefix) return a->time >= b->time ? a : b;

  if (!a->spans(b->prefix)) {
    const Key bit = std::bit_floor(a->prefix ^ b->prefix);
    Node fork{a->prefix & -(2 * bit), bit, 0, {a, b}};
    if (fork.side_of(a->prefix)) std::swap(fork.children[0], fork.children[1]);
    return Tree(std::move(fork));
  }
  const auto child = [&](bool side) {
    const Tree& own = a->children[int{side}];
    if (a->bit == b->bit) return joined(own, b->children[int{side}]);
    return side == a->side_of(b->prefix) ? joined(own, b) : own;
  };
  Node node{a->prefix, a->bit, 0, {child(false), child(true)}};
  if (node.children == a->children) return a;
  return node.children == b->children ? b : Tree(std::move(node));
}

}  // namespace gpulab::sim
