#include "sim/model/waste.h"

#include <algorithm>
#include <initializer_list>

#include "chip/chip.h"

namespace gpulab::sim::model {
namespace {

// The share of `actual` that is more than `ideal`.
double excess_share(double actual, double ideal) { return actual > ideal ? 1 - ideal / actual : 0; }

Effort share_of(const Effort& effort, double share) {
  Effort part;
  part.add(effort, share);
  return part;
}

bool converts(const Step& step, unsigned to_bits, unsigned from_bits) {
  const ir::Instruction& instruction = *step.instruction;
  const std::vector<ir::Type>& types = instruction.types;
  return instruction.opcode == ir::Opcode::cvt && types.size() == 2 && types[0].is_real() &&
         types[1].is_real() && types[0].width == to_bits && types[1].width == from_bits;
}

class WasteFinder {
 public:
  WasteFinder(const Code& code, const Workload& work, const std::vector<StepEffort>& efforts)
      : steps_(code.steps()), lines_(code.lines().size()), work_(work), efforts_(efforts) {}

  std::vector<Waste> all(double block_threads) && {
    find_in_global_accesses();
    for (const Traffic& traffic : work_.counts.traffic) find_in_requests(traffic);
    find_in_local_memory();
    find_idle_lanes(block_threads);
    find_accidental_doubles();
    return std::move(wastes_);
  }

 private:
  void add(Kind kind, std::size_t step, const Effort& effort, double share = 1) {
    if (share > 0) wastes_.push_back({kind, step, share_of(effort, share)});
  }

  static bool is_uncoalesced(const Traffic& traffic) {
    return traffic.space == Space::global && traffic.kind != AccessKind::atomic &&
           traffic.sectors > traffic.ideal_sectors;
  }

  // L1 handles every sector that is asked for. But what one load leaves unused, the next may find
  // in L1, as with the fields of a struct. So beyond L1 only the accesses together can waste
  // anything.
  void find_in_global_accesses() {
    double wanted = 0;
    double passed_on = 0;
    double dram_cycles = 0;
    for (const Traffic& traffic : work_.counts.traffic) {
      if (!is_uncoalesced(traffic)) continue;
      const Reuse& reuse = work_.locality[traffic.step];
      wanted += traffic.ideal_sectors;
      passed_on += traffic.sectors * (reuse.sectors > 0 ? reuse.missed_sectors / reuse.sectors : 1);
      dram_cycles += efforts_[traffic.step].requests.demand[Unit::dram];
    }
    for (const Traffic& traffic : work_.counts.traffic) {
      if (!is_uncoalesced(traffic)) continue;
      const Demand& asked = efforts_[traffic.step].requests.demand;
      Effort waste;
      waste.demand.add(asked, excess_share(passed_on, wanted));
      for (const Unit unit : {Unit::l1_data, Unit::l1_tags}) {
        waste.demand[unit] = asked[unit] * excess_share(traffic.sectors, traffic.ideal_sectors);
      }
      waste.demand[Unit::dram] =
          asked[Unit::dram] *
          excess_share(dram_cycles, wanted * kSectorBytes / chip().dram_read_bytes);
      add(Kind::uncoalesced, traffic.step, waste);
    }
  }

  void find_in_requests(const Traffic& traffic) {
    const Effort& asked = efforts_[traffic.step].requests;
    if (traffic.space == Space::constant) {
      add(Kind::scattered_constant, traffic.step, asked,
          excess_share(traffic.rounds, traffic.requests));
    } else if (traffic.kind != AccessKind::atomic && traffic.space == Space::shared) {
      add(Kind::bank_conflict, traffic.step, asked,
          excess_share(traffic.wavefronts, traffic.ideal_wavefronts));
    } else if (traffic.kind == AccessKind::atomic && traffic.space == Space::shared) {
      // 32 lanes that pick their words at random put three or four on the fullest bank.
      constexpr double kTurnsByChance = 4;
      const double turn = steps_[traffic.step].needs_swap_loop ? chip().shared_swap_cycles
                                                               : chip().shared_atomic_cycles;
      add(Kind::contended_atomic, traffic.step, asked,
          excess_share(asked.demand[Unit::l1_data], traffic.requests * kTurnsByChance * turn));
    } else if (traffic.kind == AccessKind::atomic) {
      Effort clashes;
      clashes.demand[Unit::atomics] = asked.demand[Unit::atomics];
      add(Kind::contended_atomic, traffic.step, clashes);
    }
  }

  // A local access that the PTX does not make is a spill, or a call's use of its stack.
  void find_in_local_memory() {
    std::vector<bool> is_array(steps_.size());
    for (const Traffic& traffic : work_.counts.traffic) {
      if (traffic.space != Space::local) continue;
      is_array[traffic.step] = true;
      add(Kind::local_memory, traffic.step, efforts_[traffic.step].requests);
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (efforts_[i].local_ops.demand[Unit::issue] == 0) continue;
      add(is_array[i] || saves_for_a_call(i) ? Kind::local_memory : Kind::spills, i,
          efforts_[i].local_ops);
    }
  }

  // A function saves the registers that it needs as it starts, and restores them as it returns.
  // That takes place once for each call, whereas spills that matter lie in its loops.
  bool saves_for_a_call(std::size_t step) const {
    const std::size_t entry = steps_[step].entry;
    return entry != 0 && work_.counts.steps[step].warps <= work_.counts.steps[entry].warps;
  }

  // Full warps would make fewer runs, but each would wait as long. So waiting counts only where
  // most lanes are idle throughout: then paths that could run side by side are taking turns.
  void find_idle_lanes(double block_threads) {
    const std::vector<StepCount>& counts = work_.counts.steps;
    double lanes = 0;
    double room = 0;
    for (const StepCount& count : counts) {
      lanes += count.lanes;
      room += count.warps * kWarpSize;
    }
    constexpr double kMostlyIdle = 0.625;
    const double launched = block_threads / work_.block_warps;
    const bool blocks_are_to_blame = kWarpSize - launched > launched - kWarpSize * lanes / room;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const double idle = excess_share(counts[i].warps * kWarpSize, counts[i].lanes);
      if (idle == 0) continue;
      Effort runs = efforts_[i].ops;
      if (lanes > kMostlyIdle * room) runs.waiting = 0;
      runs.demand[Unit::l1_data] += efforts_[i].requests.demand[Unit::l1_data];
      add(blocks_are_to_blame ? Kind::idle_lanes : Kind::divergence, i, runs, idle);
    }
  }

  // A line that widens floats, computes, and narrows the result again has met a constant such as
  // 0.5. One that keeps a sum in a double narrows it far more rarely, and means it.
  void find_accidental_doubles() {
    constexpr double kMostOperands = 32;
    std::vector<double> widens(lines_);
    std::vector<double> narrows(lines_);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const double runs = work_.counts.steps[i].warps;
      if (converts(steps_[i], 64, 32)) widens[steps_[i].line] += runs;
      if (converts(steps_[i], 32, 64)) narrows[steps_[i].line] += runs;
    }
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      if (!step.instruction->has_type({ir::Type::floating, 64})) continue;
      if (widens[step.line] == 0 || widens[step.line] > kMostOperands * narrows[step.line])
        continue;
      // With floats the conversions would go, and the arithmetic would cost half or less.
      const bool is_conversion = step.instruction->opcode == ir::Opcode::cvt;
      add(Kind::double_precision, i, efforts_[i].ops, is_conversion ? 1 : 0.5);
    }
  }

  const std::vector<Step>& steps_;
  std::size_t lines_;
  const Workload& work_;
  const std::vector<StepEffort>& efforts_;
  std::vector<Waste> wastes_;
};

}  // namespace

std::vector<Waste> find_waste(const Code& code, const Workload& work, double block_threads,
                              const std::vector<StepEffort>& efforts) {
  return WasteFinder(code, work, efforts).all(block_threads);
}

}  // namespace gpulab::sim::model
