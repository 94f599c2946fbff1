// All that a running launch tells the checks and the counters. The engine knows them only through
// this class and its screen, and they know nothing of the engine. Its calls are direct, and the hot
// ones inline.
//
// Accesses come in two ways. The `try_` calls take a whole warp's request, and say no unless it is
// plainly free of races. The engine then passes each lane to `access`, which decides and explains.
// In a speculative run the screen takes the place of both, for the regions that it covers.
#pragma once

#include <vector>

#include "sim/checks/observer.h"
#include "sim/checks/quick_history.h"
#include "sim/checks/races.h"
#include "sim/checks/screen.h"

namespace gpulab::sim {

// What the checks and counters keep for a resident block.
struct WatchedBlock {
  BlockOrder order;
  std::vector<Region*> shared;
  std::vector<Observer*> tracers;
  std::uint64_t phase = 0;  // whole barriers passed
};

class Events {
 public:
  // In a sampled run `checking` is false, and only the observers hear anything. Only a
  // speculative one has a screen.
  Events(const Accesses& accesses, Reporter reporter, Epoch& time,
         const std::vector<Observer*>& observers, bool checking, Screen* screen);

  // Blocks and regions.
  void block_starts(WatchedBlock& block, std::uint64_t index);
  static void block_pauses(WatchedBlock& block);
  void block_resumes(WatchedBlock& block) { ordering_.resume(block.order); }
  void block_ends();
  bool has_met(const Region& region) const {
    return region.prepared_at == ordering_.launch_start();
  }
  void meet(Region& region, bool may_be_written) const;
  void region_ends() { races_.end_block(); }
  // Before the runs that earlier touches pointed to are destroyed.
  void runs_end(WatchedBlock& block);
  std::vector<Finding> launch_ends() { return races_.take_findings(); }

  // Accesses.
  Epoch epoch_of(const WarpOrder& warp, unsigned lane) const {
    return ordering_.now() + epoch::of_thread(warp.index * kWarpSize + lane);
  }
  Screen& screen() const { return *screen_; }
  bool try_defer_read(const WarpOrder& warp, Region& region, const Runs& runs, std::size_t begin,
                      std::size_t span, const Strands& strands, bool remembered) const {
    return history::try_defer_read(
        region.history, {{&runs, begin, epoch_of(warp, 0)}, &strands, begin + span}, remembered);
  }
  bool try_read(const WarpOrder& warp, Region& region, const Runs& runs, std::size_t begin,
                unsigned access) const {
    return history::try_read(region, {&runs, begin, epoch_of(warp, 0) + epoch::of_access(access)},
                             ordering_.clock(warp, region));
  }
  // `runs_last` if they outlive this request.
  bool try_write(const WarpOrder& warp, Region& region, const Runs& runs, std::size_t begin,
                 std::size_t span, unsigned access, bool runs_last) const {
    // As when a sum is kept in memory: the history already says all that this store would add.
    const WarpTouch touch{&runs, begin, epoch_of(warp, 0)};
    if (touch == region.history.last_write) return true;
    history::announce_write(region, begin, begin + span, warp.block->barrier);
    if (!history::try_write(region, {&runs, begin, touch.epoch + epoch::of_access(access)},
                            ordering_.clock(warp, region))) {
      return false;
    }
    if (runs_last) region.history.last_write = touch;
    return true;
  }
  // Whether atomics such as this neither release nor acquire, so that `try_count` may take them.
  bool begin_counting(const WarpOrder& warp, Region& region, std::size_t begin, std::size_t span,
                      unsigned access) const;
  bool try_count(const Touch& touch) const {
    return !touch.region.history.watched ||
           history::try_update(touch.region, touch.offset, touch.bytes, touch.epoch,
                               ordering_.clock(touch.order, touch.region));
  }
  // Returns the shadow for the value read. Call it before a write changes the bytes.
  Shadow access(const Touch& touch);
  // For a read through the texture cache: the store of this launch to the same bytes, if any.
  const ir::Instruction* earlier_store(const Touch& touch) const;
  // Other threads must be ordered after the wait for an asynchronous copy, not after its start.
  template <unsigned kBytes>
  static void copy_lands(const Touch& touch, Piece<kBytes> piece) {
    History& history = touch.region.history;
    if (!history.watched) return;
    history::announce_write(touch.region, piece.offset, piece.offset + kBytes,
                            touch.order.block->barrier);
    history::Words<kBytes / kWordBytes> words{piece.offset / kWordBytes};
    words.epochs.fill(touch.epoch + epoch::kWholeWord);
    history::overwrite(history, history.writes, words);
  }

  // Synchronisation.
  void fence(WarpOrder& warp, LaneMask lanes, ir::Scope scope);
  void lanes_meet(WarpOrder& warp, LaneMask lanes, LaneMask alive) {
    if (screen_ != nullptr && (alive & ~lanes) == 0) screen_->warp_meets(warp.index);
    lanes_exchange(warp, lanes, alive);
    warp.warp_barrier = ordering_.now();
  }
  // As by a shuffle or a vote. PTX has those order no memory, so the screen takes them for nothing.
  void lanes_exchange(WarpOrder& warp, LaneMask lanes, LaneMask alive) {
    if (keeps_order_) ordering_.sync_lanes(warp, lanes, alive);
  }
  // `grid.sync()` is a counter that one thread of each block adds to, and then polls. Taken as an
  // ordinary flag it would be slow, and would hide a missing barrier: a late block would acquire
  // what an early one has released in the next phase. So it is known by its address, and counted.
  void add_grid_barrier(Address counter, std::uint64_t blocks) {
    grid_barrier_ = {counter, blocks};
  }
  void block_meets(WatchedBlock& block);
  // All the threads of a cluster's blocks have stopped at its barrier.
  void cluster_meets(const std::vector<WatchedBlock*>& blocks);
  // For a barrier that not every thread waits at, by its number or its address in its owner.
  void arrive(WarpOrder& warp, LaneMask lanes, WatchedBlock& owner, Address barrier) {
    if (keeps_order_)
      ordering_.arrive(warp, lanes, owner.order.barriers[barrier], accesses_.span_clusters());
  }
  void complete(WatchedBlock& owner, Address barrier) const {
    if (keeps_order_) Ordering::complete(owner.order.barriers[barrier]);
  }
  void pass(WarpOrder& warp, LaneMask lanes, WatchedBlock& owner, Address barrier) const {
    if (keeps_order_) Ordering::pass(warp, lanes, owner.order.barriers[barrier]);
  }
  // Whether another block's access happens before the next of any thread of this one.
  bool has_waited_for(const WatchedBlock& block, Epoch access) const;

  // Suspect values. `use` returns true the first time.
  const Reporter& reporter() const { return reporter_; }
  bool use(Shadow shadow, const ThreadAt& user, ValueUse how) const;
  // The shadow that memory takes from a stored value.
  Shadow store(Shadow shadow, const ThreadAt& storer, const Region& region) const;

  // Requests, for the counters.
  void tally(const WarpAccess& access, std::uint64_t times) const {
    if (access.space == Space::param) return;
    for (Observer* observer : observers_) observer->tally(access, times);
  }
  static void trace(const WarpAccess& access, const WatchedBlock& block, unsigned warp);

 private:
  friend class AsyncChecks;

  struct GridBarrier {
    Address counter = 0;
    std::uint64_t blocks = 0;
    std::uint64_t arrivals = 0;
  };

  const Accesses& accesses_;
  const std::vector<Observer*>& observers_;
  const bool checking_;
  Screen* const screen_;
  const bool keeps_order_;  // false if the screen covers all memory
  const Reporter reporter_;
  Ordering ordering_;
  Races races_;
  GridBarrier grid_barrier_;
};

}  // namespace gpulab::sim
