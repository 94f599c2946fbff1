#include "sim/model/schedule.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "chip/chip.h"

namespace gpulab::sim::model {
namespace {

constexpr std::size_t kMostGroups = 4;

// What a warp is waiting for, in cycles from now.
struct Pending {
  std::array<double, kScoreboards> results{};
  std::array<double, kSmUnits> units{};
  std::array<double, kMostGroups> groups{};  // of asynchronous copies; the first is still open
  MissChances in_flight;  // that any load has missed since the warp last waited for one
  double misses = 0;      // how many of them, on average

  void pass(double cycles) {
    for (double& time : results) time -= cycles;
    for (double& time : units) time -= cycles;
    for (double& time : groups) time -= cycles;
  }
};

// Some of L2 is nearer than the rest, and some of DRAM is busy. If latencies are spread evenly
// about their mean, this is the longest of so many, as a multiple of that mean.
double slowest_of(double misses) {
  constexpr double kSpread = 0.3;
  return 1 + kSpread * std::max(0.0, (misses - 1) / (misses + 1));
}

// How many groups of copies a wait lets stay in flight.
std::size_t groups_left_pending(const Step& wait) {
  const std::vector<ir::Operand>& operands = wait.instruction->operands;
  return operands.empty() ? 0 : std::clamp<std::int64_t>(operands[0].value, 0, kMostGroups);
}

class LoneWarp {
 public:
  LoneWarp(const Code& code, const MachineCode& machine, const std::vector<double>& runs,
           const std::vector<OpTiming>& timings, bool is_straggler)
      : code_(code),
        machine_(machine),
        runs_(runs),
        timings_(timings),
        is_straggler_(is_straggler),
        cycles_(runs.size()) {}

  std::vector<double> cycles() && {
    Pending pending;
    walk(0, pending, 1);
    return std::move(cycles_);
  }

 private:
  // One turn of a loop, which stands for a share `weight` of its turns.
  void walk(std::size_t loop, Pending& pending, double weight) {
    struct Fork {
      double runs;
      Pending pending;
    };
    std::vector<Fork> forks;
    const Loop& range = machine_.loops()[loop];
    for (std::size_t at = range.begin; at < range.end;) {
      const std::size_t inner = machine_.blocks()[at].loop;
      if (inner != loop) {
        const double entries = forks.empty() ? runs_[at] : forks.back().runs;
        const double before = cycles_in(inner);
        repeat(inner, entries, pending, weight);
        if (!is_straggler_) add_leftovers(inner, entries, weight, cycles_in(inner) - before);
        at = machine_.loops()[inner].end;
        if (!forks.empty()) forks.back().pending = pending;
        continue;
      }
      if (runs_[at] > 0) {
        // Most warps got here without the rare blocks in between.
        while (forks.size() > 1 && 2 * forks.back().runs < runs_[at]) {
          forks.pop_back();
          pending = forks.back().pending;
        }
        cycles_[at] += weight * runs_[at] * run_block(at, pending);
        forks.push_back({runs_[at], pending});
      }
      ++at;
    }
  }

  // The first turn may wait for loads from before the loop, and the rest for the previous turn's.
  void repeat(std::size_t loop, double entries, Pending& pending, double weight) {
    const Loop& range = machine_.loops()[loop];
    const double turns = runs_[range.begin];
    constexpr unsigned kDeepestRepeated = 4;
    if (is_straggler_ && range.depth <= kDeepestRepeated) {
      walk(loop, pending, 0);
      return walk(loop, pending, weight);
    }
    if (turns <= entries || range.depth > kDeepestRepeated) return walk(loop, pending, weight);
    walk(loop, pending, weight * entries / turns);
    const double turn = cycles_in(loop);
    age_older_loads(range, pending, turn / weight / entries * std::max(0.0, turns / entries - 2));
    walk(loop, pending, weight * (1 - entries / turns));
  }

  double cycles_in(std::size_t loop) const {
    const Loop& range = machine_.loops()[loop];
    double sum = 0;
    for (std::size_t i = range.begin; i < range.end; ++i) sum += cycles_[i];
    return sum;
  }

  // What does not fill a turn of an unrolled loop takes its shorter copies: every one of them, if
  // the lanes' counts differ. Those have no more to issue, but each waits for its loads.
  void add_leftovers(std::size_t loop, double entries, double weight, double spent) {
    const Loop& range = machine_.loops()[loop];
    const double turns = runs_[range.begin];
    if (range.unrolled <= 1 || turns == 0) return;
    const std::size_t end = machine_.blocks()[range.end - 1].end;
    double wait = 0;
    for (std::size_t i = machine_.blocks()[range.begin].begin; i < end; ++i) {
      if (machine_.ops()[i].role != Role::load) continue;
      wait = std::max(wait, timings_[i].latency + timings_[i].chances.delay());
    }
    const double once = weight * std::min(entries, turns * range.unrolled) * wait;
    cycles_[range.begin] += timings_[end - 1].splits_often
                                ? once * (std::log2(range.unrolled) - 0.5)
                                : std::max(0.0, once - spent);
  }

  // The turns that are not walked still give earlier loads time to arrive.
  void age_older_loads(const Loop& loop, Pending& pending, double cycles) const {
    Pending aged = pending;
    aged.pass(cycles);
    aged.units = pending.units;
    const std::vector<Block>& blocks = machine_.blocks();
    for (std::size_t i = blocks[loop.begin].begin; i < blocks[loop.end - 1].end; ++i) {
      const Op& op = machine_.ops()[i];
      if (op.result < kScoreboards) aged.results[op.result] = pending.results[op.result];
      if (op.role == Role::async_copy) aged.groups = pending.groups;
    }
    pending = aged;
  }

  double run_block(std::size_t index, Pending& pending) const {
    const Block& block = machine_.blocks()[index];
    double clock = 0;
    for (std::size_t i = block.begin; i < block.end; ++i) clock = issue(i, clock, pending);
    const Op& last = machine_.ops()[block.end - 1];
    if (last.changes_course()) {
      const bool may_fall = last.is_guarded && last.target >= block.end && index + 1 < runs_.size();
      const double taken = may_fall ? std::max(0.0, 1 - runs_[index + 1] / runs_[index]) : 1;
      clock += taken * chip().taken_branch_cycles;
    }
    pending.pass(clock);
    return clock;
  }

  // Returns when the next op can issue.
  double issue(std::size_t index, double clock, Pending& pending) const {
    const Op& op = machine_.ops()[index];
    const OpTiming& timing = timings_[index];
    const double ready = clock;
    for (const unsigned board : EachLane{op.waits}) clock = std::max(clock, pending.results[board]);
    if (clock > ready) {
      pending.in_flight = {};
      pending.misses = 0;
    }
    double& unit = pending.units[static_cast<std::size_t>(timing.unit)];
    const double start = std::max(clock, unit);
    unit = start + timing.busy;
    // Memory requests queue, and arithmetic holds the warp up until its pipe is free.
    const bool queues = timing.unit == Unit::l1_data || timing.unit == Unit::constants ||
                        op.form == Form::warpgroup_product;
    if (!queues) clock = start;
    if (op.form == Form::product_wait && groups_left_pending(code_.steps()[op.step]) == 0) {
      clock = std::max(clock, pending.units[static_cast<std::size_t>(Unit::tensor)]) +
              chip().warpgroup_latency;
    }
    double done = start + timing.latency;
    if (timing.chances.l1 > 0 && (op.role == Role::load || op.result < kScoreboards)) {
      // Loads that are waited for together take as long as the slowest.
      MissChances& any = pending.in_flight;
      any = {std::lerp(any.l1, 1.0, timing.chances.l1), std::lerp(any.l2, 1.0, timing.chances.l2)};
      pending.misses += timing.chances.l1;
      done += any.delay() * slowest_of(pending.misses);
    } else {
      done += timing.chances.delay();
    }
    if (op.result < kScoreboards) {
      pending.results[op.result] = std::max(pending.results[op.result], done);
    }

    std::array<double, kMostGroups>& groups = pending.groups;
    if (op.role == Role::async_copy) groups[0] = std::max(groups[0], done);
    if (op.role == Role::async_commit) std::shift_right(groups.begin(), groups.end(), 1);
    if (op.role == Role::async_wait && machine_.is_principal(op)) {
      for (std::size_t i = groups_left_pending(code_.steps()[op.step]) + 1; i < kMostGroups; ++i) {
        clock = std::max(clock, groups[i]);
      }
    }
    return clock + op.stall + timing.holds;
  }

  const Code& code_;
  const MachineCode& machine_;
  const std::vector<double>& runs_;
  const std::vector<OpTiming>& timings_;
  bool is_straggler_;
  std::vector<double> cycles_;
};

}  // namespace

std::vector<double> lone_cycles(const Code& code, const MachineCode& machine,
                                const std::vector<double>& runs,
                                const std::vector<OpTiming>& timings, bool is_straggler) {
  return LoneWarp(code, machine, runs, timings, is_straggler).cycles();
}

}  // namespace gpulab::sim::model
