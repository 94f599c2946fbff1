#include "sim/model/timing.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "chip/chip.h"
#include "sim/model/chains.h"

namespace gpulab::sim::model {
namespace {

// Two things that could overlap take somewhat longer than the longer one, most of all when they
// are equal: the root of the sum of their powers. A lower power means less overlap.
constexpr double kUnitsOverlap = 5;
constexpr double kMemoriesOverlap = 1.5;
constexpr double kBlocksOverlap = 2.5;
constexpr double kGainFromTwiceTheBlocks =
    0.5;  // the more there are, the likelier that one is ready
// A block's warps leave a barrier together, and so tend to wait at the same time. In a loop they
// drift apart, until they overlap as blocks do.
constexpr double kWarpsOverlap = 1.25;
constexpr double kTurnsToDrift = 8;
// Of the first wave, whose blocks start together and so go through their phases in step. Later
// blocks do so by chance.
constexpr double kShareInStep = 0.5;
constexpr double kLeastShareInStep = 0.125;

double overlapped(std::initializer_list<double> times, double power) {
  double sum = 0;
  for (const double time : times) sum += time > 0 ? std::pow(time, power) : 0;
  return std::pow(sum, 1 / power);
}

// Several workers keep the chip `busy`. One by itself would take `alone`, and is `working` for
// some of that; the others can use the time in which it waits.
double together(double busy, double alone, double working, double power) {
  const double waiting = std::max(0.0, std::pow(alone, power) - std::pow(working, power));
  return std::max(alone, overlapped({busy, std::pow(waiting, 1 / power)}, power));
}

double busy_cycles(const Demand& demand) {
  // A product holds its scheduler throughout, unless it is a wgmma, which hardly needs it.
  const double issue = std::max(demand[Unit::issue], demand[Unit::tensor]);
  const double pipes = std::max({demand[Unit::fp64], demand[Unit::logic], demand[Unit::multiply],
                                 demand[Unit::special], demand[Unit::constants]});
  const double l1 = std::max(demand[Unit::l1_data], demand[Unit::l1_tags]);
  const double l2 = std::max({demand[Unit::sm_reads], demand[Unit::sm_writes], demand[Unit::l2],
                              demand[Unit::l2_requests]});
  // DRAM's rate takes in the passage through L2. The rest of L2's work gets in its way.
  const double passage = demand[Unit::dram] * chip().dram_read_bytes / chip().l2_read_bytes;
  const double beyond_l1 =
      std::max({l2, overlapped({l2 - passage, demand[Unit::dram]}, kMemoriesOverlap),
                demand[Unit::atomics], demand[Unit::host_link]});
  return overlapped({issue, pipes, l1, beyond_l1}, kUnitsOverlap);
}

// Scales a demand for so many blocks on the busiest SM, and so many on the chip.
Demand scaled(Demand demand, double on_sm, double on_chip) {
  for (std::size_t unit = 0; unit < kUnits; ++unit) {
    demand.cycles[unit] *= unit < kSmUnits ? on_sm : on_chip;
  }
  return demand;
}

class LaunchModel {
 public:
  LaunchModel(const Analysis& analysis, const Workload& work)
      : work_(work),
        average_(average_block(analysis, work)),
        chain_cycles_(chain_cycles(analysis.code, work)),
        has_matches_(std::ranges::any_of(work.counts.steps,
                                         [](const StepCount& step) { return step.groups > 0; })) {
    for (const GridStretch& stretch : work.counts.stretches) grid_.include(stretch);
    // A warp that ends makes room for others, but one at a barrier waits for its block's longest.
    const bool waits = analysis.code.has_barrier() && grid_.blocks > 0;
    average_.phases.push_back(
        {.lone_cycles = waits ? beyond_path(grid_.longest_warps / grid_.blocks) : 0});
    for (const Phase& phase : average_.phases) {
      block_.add(phase.demand);
      lone_cycles_ += phase.lone_cycles;
      barriers_ += phase.barriers;
    }
    lone_cycles_ += barriers_ * chip().barrier_latency;
  }

  ModelledTime time() const {
    const double wave = std::max(1U, work_.occupancy.blocks_per_sm) * timed_chip().sms;
    const double full_waves = std::floor(work_.blocks / wave);
    const double rest = work_.blocks - full_waves * wave;
    double cycles = rest > 0 ? wave_cycles(rest) : 0;
    if (full_waves > 0) cycles += full_waves * wave_cycles(wave);
    // The launch's own overhead covers starting the first blocks.
    const double working = cycles - chip().block_turnover_cycles;
    cycles = overlapped({working, start_cycles()}, kUnitsOverlap);
    const double tail = tail_cycles(cycles, working);
    cycles = std::max(cycles, chain_cycles_);

    ModelledTime time{chip().launch_ms + (cycles + tail) / chip().cycles_per_ms,
                      limits(std::ceil(work_.blocks / wave) * lone_cycles_ + tail)};
    time.sort_limits();
    return time;
  }

 private:
  double start_cycles() const {
    return (std::ceil(work_.blocks / timed_chip().sms) - 1) * chip().block_start_cycles;
  }

  // What a lone warp of so many instructions takes beyond the phases that all blocks go through.
  double beyond_path(double instructions) const {
    return std::max(0.0, instructions - average_.path) * average_.cycles_in_loops;
  }

  // The longest warps are likely to be those that take the rare path, which has a pace of its own.
  double beyond_path_of_longest(double instructions) const {
    const auto [length, cycles] = average_.rare;
    const double on_it = std::clamp(instructions - average_.path, 0.0, length);
    return beyond_path(instructions - on_it) + cycles * on_it / std::max(1.0, length);
  }

  // How long the slowest block goes on after the `bulk` of the grid. It starts once the work before
  // it has made room, is slowed as any block is while the chip is full, and then has it to itself.
  // `working` is the bulk's time if no block had to wait to be started.
  double tail_cycles(double bulk, double working) const {
    if (grid_.instructions == 0) return 0;
    const double alone = wave_cycles(1) - chip().block_turnover_cycles;
    const double waves = work_.blocks / work_.residency.on_chip;
    const double slowdown = std::max(1.0, working / waves / alone);
    const double busy = busy_cycles(block_) * grid_.warps / grid_.instructions;
    double before = 0;
    double tail = 0;
    for (const GridStretch& stretch : work_.counts.stretches) {
      if (stretch.blocks == 0) continue;
      const double along = (before + stretch.instructions / 2) / grid_.instructions;
      before += stretch.instructions;
      const double start = bulk * std::max(0.0, along - 1 / waves);
      const double own = std::max(
          alone + beyond_path_of_longest(stretch.longest_warp) - average_.phases.back().lone_cycles,
          busy * stretch.busiest_block * stretch.blocks / stretch.warps);
      tail = std::max(tail, own - (bulk - start) / slowdown);
    }
    return tail;
  }

  // The time for `blocks` that all fit on the chip at once.
  double wave_cycles(double blocks) const {
    const double on_sm = std::ceil(blocks / timed_chip().sms);
    const double rivals = blocks / on_sm;
    const double busy = busy_cycles(scaled(block_, 1, rivals));
    const double power = kBlocksOverlap + kGainFromTwiceTheBlocks * std::log2(on_sm);
    const double apart = together(on_sm * busy, in_step(1, rivals), busy, power);
    return std::lerp(apart, std::max(apart, in_step(on_sm, rivals)), share_in_step(busy));
  }

  // Blocks drift apart from wave to wave, as the schedulers favour the oldest warps. But L1 serves
  // all alike, so blocks that load a tile, meet once and then queue for L1 end together too.
  double share_in_step(double busy) const {
    const double usual =
        std::max(kLeastShareInStep, kShareInStep / std::max(1.0, work_.occupancy.waves));
    if (barriers_ == 0 || busy == 0) return usual;
    const double l1 = std::max(block_[Unit::l1_data], block_[Unit::l1_tags]);
    return std::max(usual, std::pow(l1 / busy, kUnitsOverlap) / std::max(1.0, barriers_));
  }

  // For so many blocks on each of so many SMs, if no phase overlaps another.
  double in_step(double on_sm, double sms) const {
    double cycles = barriers_ * chip().barrier_latency + chip().block_turnover_cycles;
    for (const Phase& phase : average_.phases) {
      const double issuing = phase.demand[Unit::issue] * kSchedulers / work_.block_warps;
      // A barrier counts warps in while others still work.
      const double arriving = phase.barriers * work_.block_warps * chip().barrier_cycles;
      const double busy =
          overlapped({busy_cycles(scaled(phase.demand, 1, sms)), arriving}, kUnitsOverlap);
      const double drift = 1 - kTurnsToDrift / (kTurnsToDrift + phase.turns - 1);
      cycles += together(on_sm * busy, phase.lone_cycles, issuing,
                         std::lerp(kWarpsOverlap, kBlocksOverlap, drift));
    }
    return cycles;
  }

  std::vector<TimeLimit> limits(double latency_cycles) const {
    const double on_sm =
        std::max(std::ceil(work_.blocks / timed_chip().sms), work_.counts.imbalance);
    const Demand all = scaled(block_, on_sm, work_.blocks);
    // Float multiply-adds are limited by nothing but being issued.
    const bool is_fp32 = 2 * all[Unit::fp32] > all[Unit::issue];
    std::vector<TimeLimit> limits;
    const auto add = [&](const char* name, double cycles) {
      if (cycles > 0) limits.push_back({name, cycles / chip().cycles_per_ms});
    };
    if (2 * all[Unit::tensor] > all[Unit::issue]) {
      add("tensor cores", std::max(all[Unit::tensor], all[Unit::issue]));
    } else {
      add(is_fp32 ? "FP32 pipe" : "instruction issue", all[Unit::issue]);
      add("tensor cores", all[Unit::tensor]);
    }
    add("FP64 pipe", all[Unit::fp64]);
    add("integer pipes", std::max(all[Unit::logic], all[Unit::multiply]));
    add("special functions", all[Unit::special]);
    add(has_matches_ ? "matches and constants" : "constant cache", all[Unit::constants]);
    add("L1 and shared memory", std::max(all[Unit::l1_data], all[Unit::l1_tags]));
    add("L2", std::max({all[Unit::l2], all[Unit::l2_requests], all[Unit::sm_reads],
                        all[Unit::sm_writes]}));
    add("DRAM", all[Unit::dram]);
    add("atomics", all[Unit::atomics]);
    add("link to the host", all[Unit::host_link]);
    add("starting blocks", start_cycles());
    add("blocks that wait for each other", chain_cycles_);
    add("latency", latency_cycles);
    add("launch", chip().launch_ms * chip().cycles_per_ms);
    return limits;
  }

  const Workload& work_;
  AverageBlock average_;
  double chain_cycles_;
  bool has_matches_;
  GridStretch grid_;
  Demand block_;
  double lone_cycles_ = 0;
  double barriers_ = 0;
};

}  // namespace

ModelledTime model_time(const Analysis& analysis, const Workload& workload) {
  return LaunchModel(analysis, workload).time();
}

}  // namespace gpulab::sim::model
