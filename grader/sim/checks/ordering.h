// Happens-before among the threads of one launch, by PTX's scoped release and acquire.
// docs/simulator-internals.md has the rules and a worked example.
//
// One worker runs the blocks in turns, on one logical time, so an epoch's time also names its
// block. What whole barriers and whole warp syncs order is then a matter of two times, and only
// finer synchronisation needs vector clocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "chip/geometry.h"
#include "sim/checks/vector_clock.h"
#include "sim/memory/region.h"

namespace gpulab::sim {

// The part of a warp's vector clock that fits in a few words, and decides nearly every access.
struct BarrierClock {
  Epoch floor = 0;                 // everything before this
  Epoch slice = 0;                 // epochs from here on are its own block's
  Epoch barrier = 0;               // its block's accesses before this
  Epoch warp_sync = 0;             // its own lanes' accesses before this
  const Epoch* by_warp = nullptr;  // each other warp's before this, if partial barriers have said
  Epoch warp_barrier = 0;          // see WarpOrder

  // A shuffle joins lanes, but does not make their stores visible to each other.
  BarrierClock for_stores() const {
    return {floor, slice, barrier, std::min(warp_sync, warp_barrier), by_warp};
  }

  // True only if `earlier` happens before `mine`. Branch-free, so that loops vectorise.
  bool orders(Epoch earlier, Epoch mine) const {
    const Epoch other = earlier ^ mine;
    const Epoch known =
        (other & epoch::kWarpBits) == 0 && warp_sync > barrier ? warp_sync : barrier;
    const int in_block = int{earlier < known} | int{(other & epoch::kThreadBits) == 0};
    return (int{earlier < floor} | (int{earlier >= slice} & in_block)) != 0;
  }
  bool orders_by_warp(Epoch earlier, Epoch mine) const {
    return orders(earlier, mine) || (by_warp != nullptr && earlier >= slice &&
                                     earlier < by_warp[epoch::thread(earlier) / kWarpSize]);
  }
};

// The first clock holds all the others, and the second holds the third.
struct Knowledge {
  VectorClock known;     // what happens before the thread's next access
  VectorClock in_block;  // what of that has been through a fence, so that a flag passes it on
  VectorClock fenced;    // and through a fence of device scope
  VectorClock acquired;  // what it may read without a warning, if another block stored it

  void join(const Knowledge& other);
  bool operator==(const Knowledge&) const = default;
};

// Named barriers and mbarriers alike.
struct BarrierPhases {
  Knowledge arriving;
  Knowledge completed;
};

// What the writes to one word have released.
struct Released {
  VectorClock to_all;
  std::map<std::uint64_t, VectorClock> to_block;  // where that is more
  Epoch last_write = 0;
};

struct BlockOrder;

struct WarpOrder {
  struct Lane {
    Knowledge learnt;  // beyond what its whole block has
    // Its own last fences. Their entries are made only when needed, as few lanes go on to signal.
    Epoch block_fence = 0;
    Epoch device_fence = 0;
  };
  using Times = std::array<Epoch, kWarpSize>;

  BlockOrder* block = nullptr;
  unsigned index = 0;
  LaneMask launched = 0;
  Epoch synced = 0;          // the last sync of all its lanes, which may be a shuffle or a vote
  Epoch warp_barrier = 0;    // the last sync of any of them that orders memory too
  std::vector<Times> pairs;  // when two lanes last met in a sync of only some
  std::vector<Lane> lanes;   // empty until one has more than its block
  bool lanes_differ = false;
  std::vector<Epoch> by_warp;  // see BarrierClock
};

struct BlockOrder {
  std::uint64_t block = 0;
  Epoch start = 0;
  Epoch slice = 0;    // when it last began to run
  Epoch barrier = 0;  // its last whole barrier, or its start
  Knowledge learnt;   // by all its threads
  std::vector<WarpOrder> warps;
  std::unordered_map<Address, BarrierPhases> barriers;  // by number or address
  std::unordered_map<Address, Released> shared_words;
  bool has_observed = false;
  bool has_waited = false;
};

enum class FenceScope { none, block, device };

class Ordering {
 public:
  explicit Ordering(Epoch& time) : now_(time), launch_start_(tick()) {}

  Epoch now() const { return now_; }
  Epoch tick() { return now_ += epoch::kTick; }
  Epoch launch_start() const { return launch_start_; }

  void start(BlockOrder& order, std::uint64_t block);
  void resume(BlockOrder& order);

  void sync_block(BlockOrder& order);
  void sync_lanes(WarpOrder& order, LaneMask lanes, LaneMask alive);
  // From then on it is as if the launch had just started.
  void sync_grid();
  void sync_cluster(std::span<BlockOrder* const> blocks);
  // `leaves_block` if threads of other blocks may wait at it.
  void arrive(WarpOrder& order, LaneMask lanes, BarrierPhases& barrier, bool leaves_block);
  static void complete(BarrierPhases& barrier);
  static void pass(WarpOrder& order, LaneMask lanes, const BarrierPhases& barrier);
  // Adds what the lanes have done so far, but not what they know, to the phase that has ended.
  void add_to_completed(WarpOrder& order, LaneMask lanes, Address barrier);

  void fence(WarpOrder& order, LaneMask lanes, FenceScope scope);
  // A write that passes on what has been fenced. `own` is the fence that it is by itself.
  // A store to a flag also says that its block's reads before the last barrier are over.
  void release(WarpOrder& order, Epoch write, const Region& region, std::size_t word,
               FenceScope own, bool sets_flag);
  // Unless it `is_complete`, a fence must still follow.
  void acquire(WarpOrder& order, unsigned lane, const Region& region, std::size_t word,
               bool is_complete);

  BarrierClock clock(const WarpOrder& order, const Region& region) const {
    const BlockOrder& block = *order.block;
    const Epoch* const by_warp = order.by_warp.empty() ? nullptr : order.by_warp.data();
    const bool is_own = region.is_of_one_block();
    return {is_own ? block.barrier : std::max(launch_start_, region.prepared_at),
            is_own ? 0 : block.slice,
            block.barrier,
            order.synced,
            by_warp,
            order.warp_barrier};
  }
  static bool may_have_fenced(const WarpOrder& order) {
    return !order.lanes.empty() || !order.block->learnt.in_block.is_empty();
  }

  // The whole answer, for epochs that the BarrierClock does not order.
  bool happens_before(Epoch earlier, bool is_read, Epoch mine, const WarpOrder& order) const;
  // For a store that does happen before: whether that rests on a shuffle or a vote alone, or on a
  // wait that no fence has followed.
  bool lacks_warp_barrier(Epoch store, Epoch mine, const WarpOrder& order) const;
  bool lacks_acquire(Epoch store, Epoch mine, const WarpOrder& order) const;
  // A time before which a lane has learnt of all the accesses of a warp in its block.
  static Epoch learnt_of_warp(const WarpOrder& order, unsigned lane, unsigned warp);
  bool has_released(Epoch write, const Region& region, std::size_t word,
                    const BlockOrder& order) const;
  std::uint64_t block_of(Epoch epoch) const;

 private:
  struct Slice {
    Epoch start = 0;
    std::uint64_t block = 0;
  };
  using Words = std::unordered_map<Address, Released>;

  Epoch& now_;
  Epoch launch_start_;
  std::vector<Slice> slices_;
  Words global_words_;
};

}  // namespace gpulab::sim
