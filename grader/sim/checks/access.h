// What the code says about each of its memory accesses, as the memory model sees them.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/analysis.h"
#include "sim/memory/epoch.h"

namespace gpulab::sim {

// PTX takes every `volatile` access as atomic, which would let the keyword hide any race. Here it
// is so only on a flag: a word that threads poll.
enum class Strength : std::uint8_t {
  plain,
  // A `volatile` store to a word that nobody polls, or a `volatile` load that only steers a branch.
  // It does not race with a strong access, unless both write.
  signal,
  strong,
};

struct Access {
  const ir::Instruction* instruction = nullptr;
  const ir::Analysis* code = nullptr;
  Strength strength = Strength::plain;
  bool is_atomic = false;   // a read-modify-write
  bool only_reads = false;  // by its operands, as `atomicAdd(flag, 0)` does
  bool is_narrow = false;   // of block scope
  bool observes = false;    // a read that is not plain, and whose value is used
  bool waits = false;       // a read that may be waiting for a flag or a lock
  bool releases = false;    // by itself, with no fence before it
  bool sets_flag = false;   // a store, and not a plain one, to an array that threads wait on
  bool may_signal = false;  // a write that another thread may be waiting for

  // Within a block a barrier is always at hand, so there a flag must be polled to count as one.
  Strength strength_in(Space space, bool writes) const {
    const bool is_look = strength == Strength::signal && !writes && space == Space::shared;
    return is_look ? Strength::plain : strength;
  }
};

// The accesses of a kernel and its callees, by the numbers that epochs hold.
class Accesses {
 public:
  // `functions` are all whose instructions will be added.
  explicit Accesses(const std::vector<const ir::Analysis*>& functions = {});

  Access classify(const ir::Instruction& instruction, const ir::Analysis& code) const;
  unsigned add(const Access& access);
  const Access& operator[](unsigned number) const { return all_[number]; }

  // False if there are too many for each to have a number of its own.
  bool are_distinct() const { return all_.size() < kMostWithOwnLine; }
  const std::vector<Access>& all() const { return all_; }
  // Whether a thread can hand data to another by a fence and a flag.
  bool can_hand_over() const { return has_fence_ && has_observer_; }

  // Whether the blocks of a cluster meet, or reach into each other's shared memory.
  bool span_clusters() const { return span_clusters_; }

  // Whether less than a whole block or a whole warp can synchronise. See History::keeps_all.
  bool synchronise_finely() const { return synchronise_finely_; }

 private:
  static constexpr std::size_t kMostWithOwnLine = epoch::kMostAccesses - 512;

  void survey(const ir::Instruction& instruction, const ir::Analysis& code);

  std::vector<Access> all_;
  ir::PointerSources::Set polled_ = 0;   // by the kernel's sources
  ir::PointerSources::Set awaited_ = 0;  // those, and words that are only tested
  bool has_observer_ = false;
  bool has_fence_ = false;
  bool span_clusters_ = false;
  bool synchronise_finely_ = false;
};

}  // namespace gpulab::sim
