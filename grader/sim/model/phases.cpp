#include "sim/model/phases.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <span>

#include "chip/chip.h"
#include "sim/model/hierarchy.h"
#include "sim/model/schedule.h"

namespace gpulab::sim::model {
namespace {

struct PipeFigures {
  double cycles = 0;   // of an SM, for one warp
  double latency = 0;  // which counts only if ptxas waits for it on a scoreboard
};

PipeFigures figures_of(const Op& op) {
  if (op.is_local) return {std::max(op.bytes / 4.0, 1.0), chip().l1_latency};
  switch (op.pipe) {
    case Unit::fp32:
      return {op.slots * chip().issue_cycles, chip().alu_latency};
    case Unit::fp64:
      return {chip().fp64_cycles, chip().fp64_latency};
    case Unit::logic:
      return {chip().logic_cycles, chip().alu_latency};
    case Unit::multiply:
      return {op.form == Form::wide_multiply ? chip().wide_multiply_cycles : chip().multiply_cycles,
              chip().alu_latency};
    case Unit::special:
      return {chip().special_cycles, chip().special_latency};
    case Unit::tensor:
      return {0, chip().tensor_latency};
    case Unit::constants:
      return {chip().constant_address_cycles, chip().shared_latency};
    case Unit::l1_data:
      return {chip().shuffle_cycles, chip().shuffle_latency};
    default:
      // Special registers, which are as near as shared memory.
      return {0, chip().shared_latency};
  }
}

// What each run of an op asks, whatever its operands.
void add_op(Demand& demand, const Op& op, double runs) {
  demand[Unit::issue] += runs * op.slots * chip().issue_cycles;
  demand[op.is_local ? Unit::l1_data : op.pipe] += runs * figures_of(op).cycles;
  if (op.is_local && op.role == Role::store) demand.add(local_store_demand(op.bytes), runs);
}

// What a step's executions ask beyond their machine instructions, which depends on their operands.
struct StepLoad {
  Demand demand;
  double least_passes = 0;
  double latency = 0;
  MissChances chances;
  MissChances straggler_chances;
};

// A block can have no more on its way than its shared memory holds. So it waits out one latency
// each time that it fills that, over all its tests of mbarriers. `working` is a lone warp's time
// without those waits. With n stages, each copy has all but an nth of that in which to arrive.
void add_waits_for_copies(const Code& code, const Workload& work, double working,
                          std::vector<StepLoad>& loads) {
  double fills = 0;
  double waiting = 0;
  double bulk_trips = 0;
  double longest = 0;
  for (const Traffic& traffic : work.counts.traffic) {
    if (code.steps()[traffic.step].role != Role::async_copy || traffic.space != Space::global ||
        traffic.kind != AccessKind::load) {
      continue;
    }
    const double latency = loads[traffic.step].latency + loads[traffic.step].chances.delay();
    const double trip = code.steps()[traffic.step].is_bulk ? chip().bulk_copy_latency : 0;
    const double times = traffic.bytes / std::max(1.0, work.shared_bytes);
    fills += times;
    waiting += times * latency;
    bulk_trips += times * trip;
    longest = std::max({longest, latency, trip});
  }
  std::vector<StepLoad*> testing;
  double tests = 0;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    if (code.steps()[i].instruction->opcode != ir::Opcode::mbarrier_test) continue;
    testing.push_back(&loads[i]);
    tests += work.counts.steps[i].warps / work.block_warps;
  }
  tests = std::max(1.0, tests);
  // A bulk copy's measured trip takes in the instructions that start it and test for it.
  waiting = std::max(waiting - working * std::max(0.0, 1 - fills / tests), bulk_trips - working);
  for (StepLoad* load : testing) load->latency = std::clamp(waiting / tests, 0.0, longest);
}

// All but wgmma take their operands from registers. That is the third of a full piece's time that
// NVIDIA's published rate leaves unexplained, and a smaller piece pays it too. The scheduler's
// other instructions need the same ports, so they wait meanwhile.
Demand product_demand(const Step& step, const StepCount& count) {
  Demand demand;
  double& cycles = demand[Unit::tensor] = step.arithmetic.tensor_cycles * count.warps;
  if (cycles == 0 || step.instruction->opcode == ir::Opcode::wgmma) return demand;
  if (!step.arithmetic.is_double) {
    cycles = std::lerp(cycles, count.machine_ops * chip().tensor_fp16_cycles, 1.0 / 3);
  }
  demand[Unit::issue] = std::max(0.0, cycles - count.machine_ops * chip().issue_cycles);
  return demand;
}

// A match shares the unit that serves constants, and takes a turn there for each word of each
// different value. Its machine instruction already stands for one.
double further_turns_of_match(const Step& step, const StepCount& count) {
  if (count.groups == 0) return 0;
  return std::max(0.0, count.groups * step.instruction->types[0].bytes() / 4 - count.warps);
}

std::vector<StepLoad> step_loads(const Code& code, const Workload& work) {
  std::vector<StepLoad> loads(code.steps().size());
  for (std::size_t i = 0; i < loads.size(); ++i) {
    loads[i].demand = product_demand(code.steps()[i], work.counts.steps[i]);
    loads[i].demand[Unit::constants] =
        further_turns_of_match(code.steps()[i], work.counts.steps[i]) *
        chip().constant_address_cycles;
  }
  const std::vector<RequestTiming> requests = time_requests(code, work);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const Traffic& traffic = work.counts.traffic[i];
    StepLoad& load = loads[traffic.step];
    load.demand.add(requests[i].demand);
    load.least_passes = std::max(load.least_passes, traffic.ideal_wavefronts);
    load.latency = std::max(load.latency, requests[i].latency);
    if (traffic.space == Space::shared) continue;
    load.chances = requests[i].chances;
    load.straggler_chances = requests[i].straggler_chances;
  }
  // An access goes through the pipe even if its guard holds back every lane.
  for (std::size_t i = 0; i < loads.size(); ++i) {
    const Step& step = code.steps()[i];
    const bool is_access = step.role == Role::load || step.role == Role::store;
    if (!is_access || step.instruction->space == Space::constant ||
        step.instruction->space == Space::local)
      continue;
    double& passes = loads[i].demand[Unit::l1_data];
    passes = std::max(passes, work.counts.steps[i].machine_ops);
  }
  return loads;
}

OpTiming timing_of(const Op& op, const StepLoad& load, MissChances chances, double op_runs) {
  if (op.role == Role::product) {
    return {op.pipe, kSchedulers * load.demand[Unit::tensor] / op_runs, chip().tensor_latency};
  }
  if (op.pipe == Unit::constants) {
    const double busy = chip().constant_address_cycles + load.demand[Unit::constants] / op_runs;
    return {op.pipe, busy, load.latency + busy};
  }
  // A scheduler exchanges data with L1 at a quarter of L1's rate.
  const double busy = std::max({kSchedulers * load.least_passes, load.demand[Unit::l1_data],
                                load.demand[Unit::l1_tags]}) /
                      op_runs;
  return {Unit::l1_data, busy, load.latency + std::max(0.0, busy - kSchedulers), chances};
}

// Of a scheduler's tensor core. The line table often gives a wgmma to a neighbouring step.
double mean_warpgroup_cycles(const Analysis& analysis, const Counts& counts) {
  const auto& [code, machine] = analysis;
  double cycles = 0;
  for (const auto& [step, count] : std::views::zip(code.steps(), counts.steps)) {
    if (step.instruction->opcode != ir::Opcode::wgmma) continue;
    cycles += step.arithmetic.tensor_cycles * count.warps;
  }
  double runs = 0;
  for (const auto& [block, times] : std::views::zip(machine.blocks(), counts.machine_blocks)) {
    for (std::size_t at = block.begin; at < block.end; ++at) {
      if (machine.ops()[at].form == Form::warpgroup_product) runs += times;
    }
  }
  return kSchedulers * cycles / std::max(1.0, runs);
}

OpTiming mean_timing_of_matches(const Code& code, const Counts& counts) {
  double runs = 0;
  double turns = 0;
  for (const auto& [step, count] : std::views::zip(code.steps(), counts.steps)) {
    if (step.instruction->opcode == ir::Opcode::match) runs += count.warps;
    turns += further_turns_of_match(step, count);
  }
  turns /= std::max(1.0, runs);
  return {Unit::constants, (1 + turns) * chip().constant_address_cycles,
          chip().shuffle_latency + turns * chip().match_latency};
}

std::vector<OpTiming> op_timings(const Analysis& analysis, const Counts& counts,
                                 const std::vector<StepLoad>& loads, bool is_straggler) {
  const auto& [code, machine] = analysis;
  const double warpgroup_cycles = mean_warpgroup_cycles(analysis, counts);
  const OpTiming of_match = mean_timing_of_matches(code, counts);
  std::vector<OpTiming> timings;
  timings.reserve(machine.ops().size());
  for (const Op& op : machine.ops()) {
    const StepLoad& load = loads[op.step];
    const double op_runs = counts.steps[op.step].machine_ops;
    const bool has_load = machine.is_principal(op) && op_runs > 0 &&
                          !code.steps()[op.step].is_bulk &&
                          (op.role == Role::product || load.latency > 0);
    const auto [cycles, latency] = figures_of(op);
    OpTiming& timing = timings.emplace_back(
        has_load
            ? timing_of(op, load, is_straggler ? load.straggler_chances : load.chances, op_runs)
            : OpTiming{op.is_local ? Unit::l1_data : op.pipe, kSchedulers * cycles, latency});
    const StepCount& count = counts.steps[op.step];
    if (op.form == Form::warpgroup_product) timing = {op.pipe, warpgroup_cycles};
    if (op.form == Form::match) timing = of_match;
    timing.splits_often = count.divergent > count.warps / 16;
    if (op.form == Form::arrival_test) timing.holds = load.latency;
    if (op.form == Form::device_fence) timing.holds = chip().fence_latency;
    if (op.form == Form::cluster_wait) {
      timing.holds = std::max(0.0, chip().cluster_barrier_latency - chip().fence_latency);
    }
  }
  return timings;
}

// How many of a block's warps share each step's work: few, under `if (threadIdx.x == 0)`.
std::vector<double> sharing_warps(const Code& code, const Workload& work) {
  const std::vector<StepCount>& counts = work.counts.steps;
  std::vector<double> warps(counts.size(), work.block_warps);
  for (std::size_t i = 0; i + 1 < counts.size(); ++i) {
    const Step& step = code.steps()[i];
    if (!step.splits_block || counts[i + 1].warps >= counts[i].warps) continue;
    const double inside = std::max(1.0, warps[i] * counts[i + 1].warps / counts[i].warps);
    for (std::size_t j = i + 1; j < step.target; ++j) warps[j] = std::min(warps[j], inside);
  }
  return warps;
}

// For each loop. The kernel as a whole is none.
std::vector<bool> loops_without_barriers(const MachineCode& machine) {
  std::vector<bool> is_free(machine.loops().size(), true);
  is_free[0] = false;
  for (const Block& block : machine.blocks()) {
    if (machine.ops()[block.end - 1].role != Role::barrier) continue;
    for (std::size_t loop = block.loop; loop != 0; loop = machine.loops()[loop].parent) {
      is_free[loop] = false;
    }
  }
  return is_free;
}

// For each loop. nvcc unrolls a loop of the source into one long body, and a short one that takes
// the few turns that are left over. Both end at the same line.
std::vector<bool> loops_for_leftovers(const Analysis& analysis) {
  const auto& [code, machine] = analysis;
  struct Body {
    std::pair<std::size_t, std::size_t> parent_and_line;
    std::size_t ops = 0;
  };
  std::vector<Body> bodies;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> longest;
  for (const Loop& loop : machine.loops() | std::views::drop(1)) {
    const std::size_t end = machine.blocks()[loop.end - 1].end;
    const Body& body =
        bodies.emplace_back(std::pair(loop.parent, code.steps()[machine.ops()[end - 1].step].line),
                            end - machine.blocks()[loop.begin].begin);
    longest[body.parent_and_line] = std::max(longest[body.parent_and_line], body.ops);
  }
  std::vector<bool> is_short(1);
  for (const Body& body : bodies) is_short.push_back(2 * body.ops < longest[body.parent_and_line]);
  return is_short;
}

// Of a lone warp, for each further PTX instruction in its loops. A kernel without loops is taken as
// a whole.
double cycles_in_loops(const Analysis& analysis, const Counts& counts,
                       const std::vector<double>& lone) {
  const MachineCode& machine = analysis.machine;
  const std::vector<bool> takes_leftovers = loops_for_leftovers(analysis);
  struct Sums {
    double ops = 0;
    double cycles = 0;
  } all, in_loops;
  for (std::size_t i = 0; i < lone.size(); ++i) {
    const Block& block = machine.blocks()[i];
    for (Sums* sums : {&all, &in_loops}) {
      sums->ops += counts.machine_blocks[i] * static_cast<double>(block.end - block.begin);
      sums->cycles += lone[i];
      if (block.loop == 0 || takes_leftovers[block.loop]) break;
    }
  }
  double instructions = 0;
  for (const StepCount& step : counts.steps) instructions += step.warps;
  const Sums& chosen = in_loops.ops > 0 ? in_loops : all;
  return chosen.ops > 0 ? chosen.cycles / chosen.ops * all.ops / instructions : 0;
}

RarePath rare_path(const MachineCode& machine, const Workload& work,
                   const std::vector<double>& lone, const std::vector<double>& sharing) {
  const double few = work.blocks / 4;
  RarePath rare;
  for (std::size_t i = 0; i < sharing.size(); ++i) {
    const double runs = work.counts.steps[i].warps;
    if (runs < few) rare.instructions += runs / sharing[i];
  }
  for (std::size_t i = 0; i < lone.size(); ++i) {
    if (work.counts.machine_blocks[i] >= few) continue;
    rare.cycles += lone[i] / sharing[machine.ops()[machine.blocks()[i].end - 1].step];
  }
  return rare;
}

}  // namespace

AverageBlock average_block(const Analysis& analysis, const Workload& work) {
  const auto& [code, machine] = analysis;
  const std::vector<Op>& ops = machine.ops();
  const std::vector<double>& runs = work.counts.machine_blocks;
  std::vector<StepLoad> loads = step_loads(code, work);
  const auto walk = [&](bool is_straggler) {
    return lone_cycles(analysis.code, analysis.machine, runs,
                       op_timings(analysis, work.counts, loads, is_straggler), is_straggler);
  };
  std::vector<double> lone = walk(/*is_straggler=*/false);
  if (std::ranges::contains(ops, Form::arrival_test, &Op::form)) {
    const double working = std::ranges::fold_left(lone, 0.0, std::plus()) / work.block_warps;
    add_waits_for_copies(code, work, working, loads);
    lone = walk(/*is_straggler=*/false);
  }
  const std::vector<double> warps = sharing_warps(code, work);

  const std::vector<bool> is_free = loops_without_barriers(machine);
  double entries = 1;  // of the loop that a block is in, if that has no barrier

  std::vector<Phase> phases(1);
  std::vector<std::optional<std::size_t>> phase_of_step(loads.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i] == 0) continue;
    const Block& block = machine.blocks()[i];
    const double each = runs[i] / work.blocks;
    Phase& phase = phases.back();
    double sharing = 1;
    for (std::size_t at = block.begin; at < block.end; ++at) {
      const Op& op = ops[at];
      add_op(phase.demand, op, each);
      if (machine.is_principal(op)) phase_of_step[op.step] = phases.size() - 1;
      sharing = std::max(sharing, warps[op.step]);
    }
    if (is_free[block.loop]) {
      phase.turns = std::max(phase.turns, runs[i] / entries);
    } else {
      entries = runs[i];
    }
    phase.lone_cycles += lone[i] / sharing / work.blocks;
    if (ops[block.end - 1].role == Role::barrier) phase.barriers = each / work.block_warps;
    const bool ends_loop =
        block.loop != 0 && i + 1 < runs.size() && machine.blocks()[i + 1].loop == 0;
    if (phase.barriers > 0 || ends_loop) phases.emplace_back();
  }
  // A step that was given no op of its own lies beside one that was.
  std::size_t latest = 0;
  for (const auto& [phase, load] : std::views::zip(phase_of_step, loads) | std::views::reverse) {
    latest = phase.value_or(latest);
    phases[latest].demand.add(load.demand, 1 / work.blocks);
  }
  double path = 0;
  for (std::size_t i = 0; i < warps.size(); ++i) {
    path += work.counts.steps[i].warps / warps[i] / work.blocks;
  }
  const bool has_stragglers =
      std::ranges::any_of(work.counts.stretches,
                          [&](const GridStretch& one) { return one.longest_warp > 1.05 * path; });
  return {
      std::move(phases), path,
      cycles_in_loops(analysis, work.counts, has_stragglers ? walk(/*is_straggler=*/true) : lone),
      rare_path(machine, work, lone, warps)};
}

std::vector<StepEffort> step_efforts(const Analysis& analysis, const Workload& work) {
  const auto& [code, machine] = analysis;
  const std::vector<StepLoad> loads = step_loads(code, work);
  const std::vector<double> warps = sharing_warps(code, work);
  std::vector<StepEffort> efforts(loads.size());
  for (std::size_t i = 0; i < loads.size(); ++i) efforts[i].requests.demand = loads[i].demand;
  const auto is_awaited = [](const Op& op) { return op.result < kScoreboards; };
  for (std::size_t i = 0; i < work.counts.machine_blocks.size(); ++i) {
    const double runs = work.counts.machine_blocks[i];
    if (runs == 0) continue;
    const Block& block = machine.blocks()[i];
    const auto ops = std::span(machine.ops()).subspan(block.begin, block.end - block.begin);
    // A block's loads are taken to be in flight together.
    const auto in_flight = static_cast<double>(std::ranges::count_if(ops, is_awaited));
    for (const Op& op : ops) {
      const double latency = figures_of(op).latency;
      Effort& effort = op.is_local ? efforts[op.step].local_ops : efforts[op.step].ops;
      add_op(effort.demand, op, runs);
      const double fetching =
          machine.is_principal(op) ? loads[op.step].latency + loads[op.step].chances.delay() : 0;
      const double wait = is_awaited(op) ? std::max(latency, fetching) / in_flight : 0;
      effort.waiting += runs * (op.stall + wait) / warps[op.step];
    }
  }
  return efforts;
}

}  // namespace gpulab::sim::model
