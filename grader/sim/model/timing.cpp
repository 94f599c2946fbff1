#include "sim/model/timing.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "sim/model/h100.h"
#include "sim/model/hierarchy.h"
#include "sim/model/occupancy.h"

namespace gpulab::sim::model {
namespace {

constexpr double kSchedulers = 4;

// Two things that could overlap take somewhat longer than the longer one, most of all when they
// are equal: the root of the sum of their powers. Waiting overlaps less well than two busy units.
constexpr double kUnitOverlap = 4;
constexpr double kWaitOverlap = 2.5;

double overlapped(std::initializer_list<double> times, double power) {
  double sum = 0;
  for (const double time : times) sum += time > 0 ? std::pow(time, power) : 0;
  return std::pow(sum, 1 / power);
}

double busy_cycles(const Demand& demand) {
  const double pipes = std::max({demand[Unit::fp64], demand[Unit::logic], demand[Unit::multiply],
                                 demand[Unit::special], demand[Unit::tensor]});
  const double l1 = std::max(demand[Unit::l1_data], demand[Unit::l1_tags]);
  const double beyond_l1 =
      std::max({demand[Unit::sm_reads], demand[Unit::sm_writes], demand[Unit::l2],
                demand[Unit::dram], demand[Unit::atomics], demand[Unit::host_link]});
  return overlapped({demand[Unit::issue], pipes, l1, beyond_l1, demand[Unit::block_starts]},
                    kUnitOverlap);
}

// Scales a demand for so many blocks on the busiest SM, and so many on the chip.
Demand scaled(Demand demand, double on_sm, double on_chip) {
  for (std::size_t unit = 0; unit < kUnits; ++unit) {
    demand.cycles[unit] *= unit < kSmUnits ? on_sm : on_chip;
  }
  return demand;
}

// What an average block does between barriers, summed over the times that it gets there.
struct Phase {
  Demand demand;
  double lone_cycles = 0;  // of one warp that never has to queue
};

class LaunchModel {
 public:
  LaunchModel(const Code& code, const Schedule& schedule, const Workload& work)
      : code_(code), work_(work), timings_(code.steps().size()) {
    requests_ = time_requests(code, work.counts, work.locality, work.blocks, work.occupancy.waves);
    time_steps();
    find_phases(schedule);
    for (const Phase& phase : phases_) block_.add(phase.demand);
    block_[Unit::block_starts] = chip::kBlockStartCycles / chip::kSms;
  }

  ModelledTime time() const {
    const double wave = std::max(1U, work_.occupancy.blocks_per_sm) * chip::kSms;
    const double full_waves = std::floor(work_.blocks / wave);
    const double rest = work_.blocks - full_waves * wave;
    double cycles = rest > 0 ? wave_cycles(rest) : 0;
    if (full_waves > 0) cycles += full_waves * wave_cycles(wave);
    // The launch's own overhead covers starting the first blocks.
    const double busiest_block =
        work_.counts.imbalance * (wave_cycles(1) - chip::kBlockTurnoverCycles);
    cycles = std::max(cycles - chip::kBlockTurnoverCycles, busiest_block);

    double lone_cycles = barrier_cycles_;
    for (const Phase& phase : phases_) lone_cycles += phase.lone_cycles;
    const double waves = std::max(std::ceil(work_.blocks / wave), work_.counts.imbalance);
    ModelledTime time{chip::kLaunchMs + cycles / chip::kCyclesPerMs, limits(waves * lone_cycles)};
    time.sort_limits();
    return time;
  }

 private:
  void time_steps() {
    for (std::size_t i = 0; i < timings_.size(); ++i) {
      const Step& step = code_.steps()[i];
      const double pipe = *std::max_element(step.demand.cycles.begin(), step.demand.cycles.end());
      timings_[i] = {work_.counts.steps[i].warps, kSchedulers * pipe, step.latency};
    }
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      const Traffic& traffic = work_.counts.traffic[i];
      StepTiming& timing = timings_[traffic.step];
      if (timing.warps == 0 || traffic.requests == 0) continue;
      // A scheduler exchanges data with L1 at a quarter of L1's rate.
      const double least = kSchedulers * traffic.ideal_wavefronts;
      const double slots =
          std::max({least, traffic.data_cycles, traffic.tag_cycles}) / timing.warps;
      timing.slots = std::max(timing.slots, slots);
      timing.latency = std::max(timing.latency, requests_[i].latency + slots);
      timing.is_global |= traffic.space == ptx::Space::global;
    }
  }

  // How many of a block's warps share each step's work: few, under `if (threadIdx.x == 0)`.
  std::vector<double> sharing_warps() const {
    std::vector<double> warps(timings_.size(), work_.block_warps);
    for (std::size_t i = 0; i + 1 < timings_.size(); ++i) {
      const Step& step = code_.steps()[i];
      if (!step.splits_block || timings_[i + 1].warps >= timings_[i].warps) continue;
      const double inside = std::max(1.0, warps[i] * timings_[i + 1].warps / timings_[i].warps);
      for (std::size_t j = i + 1; j < step.target; ++j) warps[j] = std::min(warps[j], inside);
    }
    return warps;
  }

  void find_phases(const Schedule& schedule) {
    const std::vector<double> lone =
        schedule.cycles(timings_, registers_or_default(work_.resources.registers));
    const std::vector<double> warps = sharing_warps();
    const std::vector<Traffic>& traffic = work_.counts.traffic;
    phases_.emplace_back();
    std::size_t next = 0;
    for (std::size_t i = 0; i < lone.size(); ++i) {
      const auto [begin, end] = schedule.stretches()[i];
      Phase& phase = phases_.back();
      phase.lone_cycles += lone[i] / warps[begin] / work_.blocks;
      for (std::size_t step = begin; step < end; ++step) {
        phase.demand.add(code_.steps()[step].demand, timings_[step].warps / work_.blocks);
      }
      for (; next < traffic.size() && traffic[next].step < end; ++next) {
        phase.demand.add(requests_[next].demand, 1 / work_.blocks);
      }
      if (code_.steps()[end - 1].role == Role::barrier && timings_[end - 1].warps > 0) {
        const double each = chip::kBarrierLatency / work_.block_warps + chip::kBarrierCycles;
        barrier_cycles_ += each * timings_[end - 1].warps / work_.blocks;
        phases_.emplace_back();
      }
    }
    add_spills(schedule);
  }

  // ptxas does not say where it spills. The longest-running code is where registers are scarce.
  void add_spills(const Schedule& schedule) {
    const double words =
        (work_.resources.spill_load_bytes + work_.resources.spill_store_bytes) / 4.0;
    std::pair<double, double> longest;
    for (const auto& [begin, end] : schedule.stretches()) {
      const double runs = timings_[begin].warps;
      longest = std::max(longest, {runs * static_cast<double>(end - begin), runs});
    }
    const double accesses = words / 2 * longest.second / work_.blocks;
    phases_.back().demand[Unit::issue] += accesses * chip::kIssueCycles;
    phases_.back().demand[Unit::l1_data] += accesses;
  }

  // The time for `blocks` that all fit on the chip at once.
  double wave_cycles(double blocks) const {
    const double on_sm = std::ceil(blocks / chip::kSms);
    const double rivals = blocks / on_sm;
    // Within a block, barriers keep one phase from overlapping the next.
    double alone = barrier_cycles_ + chip::kBlockTurnoverCycles;
    for (const Phase& phase : phases_) {
      alone += overlapped({busy_cycles(scaled(phase.demand, 1, rivals)), phase.lone_cycles},
                          kWaitOverlap);
    }
    // Other blocks on the SM can use the time in which that block leaves it idle.
    const double busy = busy_cycles(scaled(block_, 1, rivals));
    const double idle_power =
        std::max(0.0, std::pow(alone, kWaitOverlap) - std::pow(busy, kWaitOverlap));
    return overlapped({on_sm * busy, std::pow(idle_power, 1 / kWaitOverlap)}, kWaitOverlap);
  }

  std::vector<TimeLimit> limits(double latency_cycles) const {
    const double on_sm = std::max(std::ceil(work_.blocks / chip::kSms), work_.counts.imbalance);
    const Demand all = scaled(block_, on_sm, work_.blocks);
    // Float multiply-adds are limited by nothing but being issued.
    const bool is_fp32 = 2 * all[Unit::fp32] > all[Unit::issue];
    std::vector<TimeLimit> limits;
    const auto add = [&](const char* name, double cycles) {
      if (cycles > 0) limits.push_back({name, cycles / chip::kCyclesPerMs});
    };
    add(is_fp32 ? "FP32 pipe" : "instruction issue", all[Unit::issue]);
    add("FP64 pipe", all[Unit::fp64]);
    add("integer pipes", std::max(all[Unit::logic], all[Unit::multiply]));
    add("special functions", all[Unit::special]);
    add("tensor cores", all[Unit::tensor]);
    add("L1 and shared memory", std::max(all[Unit::l1_data], all[Unit::l1_tags]));
    add("L2", std::max({all[Unit::l2], all[Unit::sm_reads], all[Unit::sm_writes]}));
    add("DRAM", all[Unit::dram]);
    add("atomics", all[Unit::atomics]);
    add("link to the host", all[Unit::host_link]);
    add("starting blocks", all[Unit::block_starts]);
    add("latency", latency_cycles);
    add("launch", chip::kLaunchMs * chip::kCyclesPerMs);
    return limits;
  }

  const Code& code_;
  const Workload& work_;
  std::vector<RequestTiming> requests_;
  std::vector<StepTiming> timings_;
  std::vector<Phase> phases_;
  Demand block_;
  double barrier_cycles_ = 0;
};

}  // namespace

ModelledTime model_time(const Analysis& analysis, const Workload& workload) {
  return LaunchModel(analysis.code, analysis.schedule, workload).time();
}

}  // namespace gpulab::sim::model
