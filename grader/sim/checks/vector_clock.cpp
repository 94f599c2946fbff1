#include "sim/checks/vector_clock.h"

#include <algorithm>
#include <array>
#include <bit>

namespace gpulab::sim {

struct VectorClock::Node {
  Key prefix = 0;  // the bits above `bit` that all its keys share; in a leaf, the key
  Key bit = 0;     // that chooses between the children; 0 in a leaf
  Epoch time = 0;  // of a leaf
  std::array<Tree, 2> children;

  bool spans(Key key) const { return (key ^ prefix) < 2 * bit; }
  bool side_of(Key key) const { return (key & bit) != 0; }
};

Epoch VectorClock::at(Key key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->children[node->side_of(key)].get();
  return node != nullptr && node->prefix == key ? node->time : 0;
}

void VectorClock::advance(Key key, Epoch time) {
  if (at(key) < time) root_ = joined(root_, std::make_shared<const Node>(Node{key, 0, time}));
}

void VectorClock::join(const VectorClock& other) {
  if (other.root_ != nullptr && other.root_ != root_) root_ = joined(root_, other.root_);
}

VectorClock::Tree VectorClock::joined(const Tree& a, const Tree& b) {
  if (a == b || b == nullptr) return a;
  if (a == nullptr) return b;
  // Of two equal trees always the same one is kept, so that clocks come to share it.
  if (a->bit < b->bit || (a->bit == b->bit && b < a)) return joined(b, a);
  if (a->bit == 0 && a->prefix == b->prefix) return a->time >= b->time ? a : b;

  Node node = *a;
  if (!a->spans(b->prefix)) {
    const Key bit = std::bit_floor(a->prefix ^ b->prefix);
    node = {a->prefix & -(2 * bit), bit, 0, {a, b}};
    if (node.side_of(a->prefix)) std::swap(node.children[0], node.children[1]);
  } else if (a->bit == b->bit) {
    for (const int side : {0, 1}) node.children[side] = joined(a->children[side], b->children[side]);
  } else {
    Tree& child = node.children[a->side_of(b->prefix)];
    child = joined(child, b);
  }
  if (node.children == a->children) return a;
  return node.children == b->children ? b : std::make_shared<const Node>(std::move(node));
}

}  // namespace gpulab::sim
