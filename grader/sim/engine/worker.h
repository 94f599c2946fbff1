// The state of a running launch: the worker, its blocks and their warps.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "sim/checks/events.h"
#include "sim/engine/block_lengths.h"
#include "sim/engine/call_stack.h"
#include "sim/engine/isolation.h"
#include "sim/engine/launch.h"
#include "sim/engine/meter.h"
#include "sim/engine/program.h"
#include "sim/engine/register_shadows.h"
#include "sim/engine/site_cache.h"

namespace gpulab::sim {

class AliasWatch;
struct AsyncWork;
struct Block;
class Cluster;
struct Worker;

// Lanes of a warp that are at the same place.
struct Group {
  // A group at a barrier or a collective is at the exit of its basic block, and any other at its
  // start.
  enum State : std::uint32_t { ready, yielded, waiting, at_barrier, at_collective };

  BlockIndex at = 0;
  LaneMask lanes = 0;
  State state = ready;
};

// A cp.async that its lanes have not yet waited for.
struct PendingCopy {
  const Op* op = nullptr;
  LaneMask lanes = 0;
  Region* row = nullptr;  // if all the lanes' bytes lie in it, one after another, and are defined
  std::uint64_t moment = 0;  // of the screen, if there is one
  std::array<std::uint32_t, kWarpSize> addresses{};
  std::array<std::uint32_t, kWarpSize> groups{};
  std::array<Shadow, kWarpSize> shadows{};
};

struct WatchedWord {
  Address address = 0;
  unsigned bytes = 0;
  std::array<std::uint64_t, 2> value{};

  bool operator==(const WatchedWord&) const = default;
};

// What a warp has polled. See waiting.h.
struct Waits {
  struct State {
    std::size_t hash_of_registers = 0;
    std::uint64_t effects = 0;
    BlockIndex at = 0;
    LaneMask lanes = 0;

    bool operator==(const State&) const = default;
  };
  struct Fetch {
    Address counter = 0;
    std::uint64_t time = 0;
  };

  std::vector<WatchedWord> words;   // each lane's last
  const Op* poll = nullptr;         // the last
  LaneMask polled = 0;              // in this pass of their loop
  LaneMask lanes = 0;               // that wait for their words
  unsigned spins = 0;               // polls in this turn
  unsigned weight_of_repeat = 512;  // what a poll counts for that finds nothing new
  std::vector<State> states;        // at its last yields
  Fetch last_fetch;
};

struct Warp {
  Warp(Worker& worker, Block& block, unsigned index, std::span<std::byte> registers);

  template <class T>
  T* lanes(std::size_t slot) const {
    return static_cast<T*>(__builtin_assume_aligned(registers.data() + slot, 64));
  }
  std::uint64_t value(Slot slot, unsigned lane, bool wide) const {
    return wide ? lanes<std::uint64_t>(slot)[lane] : lanes<std::uint32_t>(slot)[lane];
  }
  unsigned thread(unsigned lane) const { return index * kWarpSize + lane; }
  bool has_group(Group::State state) const {
    return std::ranges::contains(groups, state, &Group::state);
  }
  ThreadAt at(const Op& op, unsigned lane) const;
  Touch touch(const Site& site, unsigned lane, Region& region, std::size_t offset,
              unsigned bytes) const;
  // An atomic that changes nothing, such as a failed attempt on a lock, is no progress.
  void note_store(const Op& op, bool is_progress = true);

  std::span<std::byte> registers;  // the next warp's follow them
  LaneMask active = 0;
  LaneMask alive = 0;
  LaneMask taken = 0;  // the active lanes that took the last branch
  LaneMask ever_stored = 0;
  unsigned index;
  bool traced = false;
  Worker& worker;
  Block* block;
  RegisterShadows shadows;

  LaneMask launched = 0;
  std::vector<Group> groups;  // all but the one that is running
  BlockIndex next_ready = 0;  // the running group stops when it gets this far
  Waits waits;
  std::uint64_t effects = 0;  // stores and readings of the clock, which registers do not show
  WarpOrder& order;

  LaneMask stored_since_barrier = 0;
  LaneMask alive_at_barrier = 0;
  std::array<std::uint32_t, kWarpSize> last_store{};  // sites

  CallStack stack;
  std::vector<PendingCopy> copies;
  std::array<std::uint32_t, kWarpSize> copy_groups{};
};

// Goes through one register of each warp of a gang.
template <class T>
struct RowWalk {
  T* next() { return static_cast<T*>(__builtin_assume_aligned(std::exchange(at, at + step), 64)); }

  std::byte* at;
  std::size_t step;
};

// Neighbouring warps of one block that run an op together, each on its own active lanes. Their
// registers lie at equal steps, so an op's loop need not look anything up.
struct Gang {
  Warp* begin() const { return warps; }
  Warp* end() const { return warps + size; }
  Warp& front() const { return *warps; }
  bool is_whole() const { return splits == 0; }
  void skip(std::uint32_t count) {
    warps += count;
    size -= count;
  }
  template <class T>
  RowWalk<T> rows(std::size_t slot) const {
    return {warps->registers.data() + slot, warps->registers.size()};
  }

  Warp* warps = nullptr;
  std::uint32_t size = 0;  // at least 1
  // Other than 0 if any has living lanes that are not active. A bool would leave padding, and
  // copying that stalls the processor.
  std::uint32_t splits = 0;
};

using WarpMask = std::uint32_t;

// Code can name these. After them comes one for each warpgroup.
constexpr unsigned kNamedBarriers = 16;
constexpr unsigned kWarpgroupWarps = 4;

struct Barrier {
  unsigned expected = 0;  // threads; 0 for all
  unsigned arrived = 0;
  WarpMask waiting = 0;
};

struct alignas(64) RegisterRow {
  std::array<std::byte, kRowBytes> bytes;
};

// A thread block. The same object runs one block of the grid after another.
struct Block {
  explicit Block(Worker& worker);

  void start(std::uint64_t block);
  std::uint64_t index() const { return watched.order.block; }
  std::uint64_t instructions_so_far() const;
  void complete_length(const Warp& warp);

  Worker& worker;
  WatchedBlock watched;
  std::vector<RegisterRow> registers;
  std::vector<Warp> warps;
  std::vector<unsigned> turns;  // the warps that run, in the order that they do
  WarpMask live = 0;
  WarpMask held = 0;  // at barriers
  std::array<Barrier, kNamedBarriers + kWarpSize / kWarpgroupWarps> barriers;
  std::shared_ptr<AsyncWork> async_work;  // null until it has any
  std::shared_ptr<AliasWatch> aliases;    // likewise
  std::vector<Region> shared;
  Cluster* cluster = nullptr;  // if the kernel has any dealings with it
  Dim3 position;
  std::uint64_t instructions = 0;  // in its earlier turns
  WarpLengths lengths;
  // While a warp runs alone, the meter's reading up to which `lengths` is complete.
  std::optional<std::uint64_t> lengths_reach;
};

// What the lanes of a shuffle, vote or the like bring to it.
struct Exchange {
  LaneMask present = 0;
  LaneMask tainted = 0;
  alignas(64) std::array<std::uint32_t, kWarpSize> values{};
  std::array<std::uint32_t, kWarpSize> upper_halves{};  // 0 unless the values have 64 bits
  std::array<Shadow, kWarpSize> shadows{};
};

// Other than 0 if any lane of the warps that have tested a branch went that way.
struct BranchOutcome {
  LaneMask any_taken = 0;
  LaneMask any_not_taken = 0;
};

// All that one host thread needs to run blocks of a launch. The program is shared, and immutable.
struct Worker {
  Worker(const Launch& launch, Memory& memory, Findings& findings, const LaunchOptions& options,
         Isolation* isolation = nullptr);

  // Before anything that a speculative run cannot take back, or must leave to the careful one.
  void must_be_careful() const {
    if (isolation != nullptr) throw Doubt{};
  }
  // In any order of warps, a speculative run must notice all that the careful one might.
  bool remembers(const Site& site) const { return site.remembered || isolation != nullptr; }

  // The live shared, global, constant or parameter object that an address in or near it names.
  Region* find_region(Block& block, Address address, AccessKind kind = AccessKind::load);
  void note_use(const AllocationUse& use);
  // True the first time for each pair, so that a finding's text is made only once.
  bool is_first(const void* where, int what) {
    return checking && reported_.emplace(where, what).second;
  }
  const Reporter& reporter() const { return events.reporter(); }
  void report(const ThreadAt& thread, Fault::Facts facts);
  [[noreturn]] void halt(Stop stop, const ThreadAt& thread, Fault::Facts facts);

  const Launch& launch;
  const Program& program;
  const LaunchOptions& options;
  Memory& memory;
  Findings& findings;
  const bool checking;         // false in a sampled run
  Isolation* const isolation;  // only in a speculative run
  bool is_in_step = false;     // see lockstep.h
  TaintedSlots tainted;
  Events events;
  SiteCache sites;
  Meter meter;
  bool out_of_step = false;      // a block's threads have not all reached the same barrier
  std::uint64_t changes = 0;     // stores and finished blocks
  std::uint64_t turn_began = 0;  // of the running block, in instructions
  bool shares_out_work = false;  // through a queue, so that all blocks must run side by side
  BranchOutcome branch;          // the lockstep scheduler clears it
  Exchange exchange;
  LaunchResult result;

 private:
  void prepare(const Allocation& allocation) const;

  Region parameters_;
  LaunchUsage usage_;
  std::set<std::pair<const void*, int>> reported_;
};

inline std::uint64_t Block::instructions_so_far() const {
  return instructions + worker.meter.executed() - worker.turn_began;
}

inline ThreadAt Warp::at(const Op& op, unsigned lane) const {
  return {op.detail->instruction, block->index(), thread(lane)};
}

inline Touch Warp::touch(const Site& site, unsigned lane, Region& region, std::size_t offset,
                         unsigned bytes) const {
  return {.region = region,
          .offset = offset,
          .bytes = bytes,
          .epoch = worker.events.epoch_of(order, lane) + epoch::of_access(site.access),
          .order = order,
          .writes = site.kind != AccessKind::load,
          .remembered = worker.remembers(site)};
}

inline void Warp::note_store(const Op& op, bool is_progress) {
  ever_stored |= active;
  if (worker.is_in_step) return;
  worker.changes += is_progress ? 1 : 0;
  effects += is_progress ? 1 : 0;
  stored_since_barrier |= active;
  const LaneMask storing = active;
  const std::uint32_t site = op.mode;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    last_store[lane] = (storing & kLaneBits[lane]) != 0 ? site : last_store[lane];
  }
}

inline void note_stores(const Op& op, Gang gang) {
  if (gang.front().worker.is_in_step) {
    for (Warp& warp : gang) warp.ever_stored |= warp.active;
  } else {
    for (Warp& warp : gang) warp.note_store(op);
  }
}

inline Gang gang_of(Warp& only) { return {&only, 1, only.alive & ~only.active}; }

inline void run_op(const Op& op, Warp& warp) {
  if (warp.shadows.any()) [[unlikely]] {
    return run_tracking_shadows(op, warp);
  }
  op.run(op, warp);
}

// Afterwards no value that lives within one basic block has a shadow.
inline void run_ops(std::span<const Op> ops, Gang gang, Worker& worker) {
  for (const Op& op : ops) {
    if (worker.tainted.any() && worker.tainted.any_of(op)) [[unlikely]] {
      for (Warp& warp : gang) run_op(op, warp);
    } else {
      op.run_gang(op, gang);
    }
  }
  if (!worker.tainted.any()) [[likely]] {
    return;
  }
  for (Warp& warp : gang) warp.shadows.clear_below(worker.program.scratch_bytes);
}

inline bool is_writable(const Region& region) {
  return region.space != Space::constant && region.space != Space::param;
}

}  // namespace gpulab::sim
