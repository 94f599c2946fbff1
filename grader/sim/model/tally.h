// Adds up what each instruction of a launch did.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/engine/block_lengths.h"
#include "sim/engine/launch.h"
#include "sim/engine/vector_unit.h"
#include "sim/model/analysis.h"
#include "sim/model/counters.h"
#include "sim/model/requests.h"

namespace gpulab::sim::model {

// One instruction's requests to one memory.
struct Traffic {
  std::size_t step = 0;
  Space space = Space::global;
  AccessKind kind = AccessKind::load;
  unsigned lane_bytes = 0;  // as the chip moves them, after merging

  // Sums, which an estimate scales up.
  double requests = 0;
  double lanes = 0;
  double bytes = 0;
  double managed_bytes = 0;
  double pinned_bytes = 0;
  double wavefronts = 0;
  double ideal_wavefronts = 0;
  double data_cycles = 0;
  double tag_cycles = 0;
  double sectors = 0;
  double ideal_sectors = 0;
  double lines = 0;
  double rounds = 0;            // of an atomic: lanes that name one address take turns
  double atomic_conflicts = 0;  // see Counters

  const Allocation* allocation = nullptr;  // the lowest that it has touched, if it is global
  AddressRange extent;                     // of constant memory
  AccessSample costliest;

  void scale_requests(double factor);
  void include(const Traffic& other);
};

struct StepCount {
  double warps = 0;
  double lanes = 0;
  double divergent = 0;
  double groups = 0;       // of a match
  double machine_ops = 0;  // runs of its principal ones
  double spill_bytes = 0;  // that ptxas added around it
};

// Some consecutive blocks of a grid. Lengths are in warp instructions.
struct GridStretch {
  double blocks = 0;
  double warps = 0;
  double instructions = 0;
  double longest_warps = 0;  // the sum of each block's
  double longest_warp = 0;
  double busiest_block = 0;

  void include(const GridStretch& other);
};

// A launch's activity, or an estimate of it.
struct Counts {
  std::vector<StepCount> steps;
  std::vector<Traffic> traffic;        // in the order of the steps
  std::vector<double> machine_blocks;  // how many times a warp ran each
  std::vector<GridStretch> stretches;  // equal parts of the grid; an estimate does not scale them
  double idle_threads = 0;
  double longest_warp = 0;  // in instructions
  double imbalance = 1;     // the busiest block's instructions over the mean

  void scale(double factor);
  // Works out what the machine code did, and thins the requests that ptxas merged.
  void follow(const Analysis& analysis);
};

class Tally : public BlockObserver {
 public:
  Tally(const Code& code, const Memory& memory, std::uint64_t grid_blocks);

  std::unique_ptr<Observer> twin() const override;
  void join(Observer& twin) override;
  void tally(const WarpAccess& access, std::uint64_t times) override;
  void block_ends(const BlockLength& block) override;
  // Takes in the instruction counts of a run that this has observed.
  void add(const Profile& profile);
  Counts finish() &&;

 private:
  struct AddRequest;

  Traffic& traffic_of(std::size_t step, Space space, AccessKind kind, unsigned bytes);
  void add_shared(Traffic& traffic, const WarpAccess& access, double times) const;
  void add_global(Traffic& traffic, const WarpAccess& access, double times) const;

  const Code& code_;
  const Memory& memory_;
  std::uint64_t grid_blocks_;
  const bool has_avx2_ = vector_unit() != VectorUnit::portable;
  Counts counts_;
  std::vector<std::uint32_t> slots_;  // for each step and space, one past its place in `traffic`
  double instructions_ = 0;
  double blocks_ = 0;
  double busiest_block_ = 0;
};

}  // namespace gpulab::sim::model
