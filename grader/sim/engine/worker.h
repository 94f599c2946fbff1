// The state of a running launch: the worker, its blocks and their warps.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "sim/checks/ordering.h"
#include "sim/checks/origins.h"
#include "sim/checks/races.h"
#include "sim/checks/witness.h"
#include "sim/engine/call_stack.h"
#include "sim/engine/launch.h"
#include "sim/engine/meter.h"
#include "sim/engine/program.h"
#include "sim/engine/register_shadows.h"
#include "sim/engine/site_cache.h"

namespace gpulab::sim {

struct Block;
struct Worker;

// Lanes of a warp that are at the same place.
struct Group {
  // A group that waits does so at the exit of its basic block; the others are at its start.
  enum State : std::uint32_t { ready, yielded, at_barrier, at_collective };

  BlockIndex at = 0;
  LaneMask lanes = 0;
  State state = ready;
};

// A cp.async that its lanes have not yet waited for.
struct PendingCopy {
  const Op* op = nullptr;
  LaneMask lanes = 0;
  std::array<std::uint32_t, kWarpSize> addresses{};
  std::array<std::uint32_t, kWarpSize> groups{};
  std::array<Shadow, kWarpSize> shadows{};
};

// An atomic addition whose result is used.
struct Draw {
  Address counter = 0;
  std::uint64_t time = 0;
};

struct Warp {
  Warp(Worker& worker, Block& block, unsigned index);

  template <class T>
  T* lanes(Slot slot) const {
    return static_cast<T*>(__builtin_assume_aligned(registers.data() + slot, 64));
  }
  std::uint64_t value(Slot slot, unsigned lane, bool wide) const {
    return wide ? lanes<std::uint64_t>(slot)[lane] : lanes<std::uint32_t>(slot)[lane];
  }
  unsigned thread(unsigned lane) const { return index * kWarpSize + lane; }
  Witness witness(const Op& op, unsigned lane) const;
  Epoch epoch(const Op& op, unsigned lane) const { return epoch(lane) + epoch::of_site(op.mode); }
  Epoch epoch(unsigned lane) const;  // with no site
  BarrierClock clock(const Region& region) const;
  CallStack& stack(unsigned lane);
  // An atomic that changes nothing, such as a failed attempt on a lock, is no progress.
  void note_store(const Op& op, bool is_progress = true);

  ZeroedArray<std::byte> registers;
  LaneMask active = 0;
  LaneMask taken = 0;  // the outcome of the last branch
  bool traced = false;
  Binding** bindings;
  RegisterShadows shadows;
  Worker& worker;
  Block* block;
  unsigned index;

  LaneMask launched = 0;
  LaneMask alive = 0;
  std::vector<Group> groups;  // all but the one that is running
  BlockIndex next_ready = 0;  // the running group stops when it gets this far
  unsigned impatience = 0;    // grows as it polls memory
  Draw last_draw;
  WarpOrder order;

  LaneMask ever_stored = 0;
  LaneMask stored_since_barrier = 0;
  LaneMask alive_at_barrier = 0;
  std::array<std::uint32_t, kWarpSize> last_store{};  // sites

  std::vector<CallStack> stacks;  // empty until local memory is used
  std::vector<PendingCopy> copies;
  std::array<std::uint32_t, kWarpSize> copy_groups{};
};

// A thread block. The same object runs one block of the grid after another.
struct Block {
  explicit Block(Worker& worker);

  void start(std::uint64_t block);
  void record_deferred_reads();

  Worker& worker;
  std::vector<Warp> warps;
  std::vector<Region> shared;
  BlockOrder order;
  Dim3 position;
  std::uint64_t phase = 0;
  std::uint64_t instructions = 0;
  std::vector<Observer*> tracers;
};

// What the lanes of a shuffle, vote or the like bring to it.
struct Exchange {
  LaneMask present = 0;
  LaneMask tainted = 0;
  alignas(64) std::array<std::uint32_t, kWarpSize> values{};
  std::array<std::uint32_t, kWarpSize> upper_halves{};  // 0 unless the values have 64 bits
  std::array<Shadow, kWarpSize> shadows{};
};

struct Worker {
  Worker(const Launch& launch, Memory& memory, Findings& findings, const LaunchOptions& options);

  // The live shared, global, constant or parameter object that an address in or near it names.
  Region* find_region(Block& block, Address address);
  // True the first time for each pair, so that a finding's text is made only once.
  bool is_first(const void* where, int what) {
    return checking && reported_.emplace(where, what).second;
  }
  void report(Finding finding);
  [[noreturn]] void halt(Fault fault, Finding finding);

  SiteCache sites;
  Meter meter;
  Ordering ordering;
  const bool checking;       // false in a sampled run
  bool out_of_step = false;  // a block's threads have not all reached the same barrier
  // Counts writes, so that a polling loop can tell whether anything has happened.
  std::uint64_t changes = 0;
  std::uint64_t changes_at_poll = 0;
  std::uint64_t idle_polls = 0;
  std::uint64_t turn_began = 0;  // of the running block, in instructions
  bool shares_out_work = false;  // through a counter, so that all blocks must run side by side
  std::vector<Address> polled;   // by site

  const Launch& launch;
  const Program& program;
  const LaunchOptions& options;
  Memory& memory;
  Findings& findings;
  Origins& origins;
  Scene scene;
  Races races;
  Exchange exchange;
  alignas(64) std::array<std::uint64_t, kWarpSize> scratch{};
  LaunchResult result;

 private:
  void prepare(const Allocation& allocation) const;

  Region parameters_;
  std::set<const Allocation*> written_;
  std::set<std::pair<const void*, int>> reported_;
};

inline Epoch Warp::epoch(unsigned lane) const {
  return worker.ordering.now() + epoch::of_thread(thread(lane));
}

inline BarrierClock Warp::clock(const Region& region) const {
  return worker.ordering.clock(order, region.space == ir::Space::shared);
}

inline void Warp::note_store(const Op& op, bool is_progress) {
  worker.changes += is_progress ? 1 : 0;
  ever_stored |= active;
  stored_since_barrier |= active;
  const LaneMask storing = active;
  const std::uint32_t site = op.mode;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    last_store[lane] = (storing & kLaneBits[lane]) != 0 ? site : last_store[lane];
  }
}

inline void run_op(const Op& op, Warp& warp) {
  if (warp.shadows.any()) [[unlikely]] {
    return run_tracking_shadows(op, warp);
  }
  op.run(op, warp);
}

inline bool is_writable(const Region& region) {
  return region.space != ir::Space::constant && region.space != ir::Space::param;
}

// Volatile is how textbooks spell a flag between blocks, but also how they spell the lockstep
// reduction in shared memory, which is a race unless fences go with it.
inline bool acts_atomically(const Site& site, const Region& region, const Program& program) {
  if (site.sharing != Sharing::declared_volatile) return site.sharing != Sharing::plain;
  return region.space == ir::Space::global || program.has_fence;
}

}  // namespace gpulab::sim
