#include "sim/model/schedule.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "sim/model/h100.h"

namespace gpulab::sim::model {
namespace {

bool changes_course(const Step& step) {
  return step.role == Role::branch || step.role == Role::barrier || step.role == Role::call;
}

// ptxas turns a branch over a few instructions into predicates on them.
bool is_predicated_away(const std::vector<Step>& steps, std::size_t branch) {
  constexpr double kLongest = 7.5 * chip::kIssueCycles;
  if (!steps[branch].instruction->guard || steps[branch].target <= branch) return false;
  double issue = 0;
  for (std::size_t i = branch + 1; i < steps[branch].target; ++i) {
    issue += steps[i].demand[Unit::issue];
    if (changes_course(steps[i]) || issue > kLongest) return false;
  }
  return true;
}

// Issues a stretch in order, except that loads go as early as their addresses, earlier stores and
// the free registers allow.
class LoneWarp {
 public:
  LoneWarp(const Code& code, const std::vector<StepTiming>& timings, unsigned registers)
      : steps_(code.steps()),
        timings_(timings),
        window_(std::max(registers / 3, 8U)),
        ready_(code.register_count()) {}

  double run(const Stretch& stretch) {
    // Time runs on from stretch to stretch, but never waits for an earlier one.
    const double start = clock_ = horizon_;
    for (Queue& queue : queues_) {
      queue.earliest = start;
      queue.arrivals.clear();
    }
    for (std::size_t i = stretch.begin; i < stretch.end; ++i) {
      if (timings_[i].warps > 0) issue(i, start);
    }
    horizon_ = std::max(horizon_, clock_);
    return clock_ - start;
  }

 private:
  struct Queue {
    double earliest = 0;           // when the next load can go
    double stored = 0;             // when the latest store went
    std::vector<double> arrivals;  // for each register that has been loaded
  };

  void issue(std::size_t index, double start) {
    const Step& step = steps_[index];
    const StepTiming& timing = timings_[index];
    for (const std::uint32_t read : step.reads) start = std::max(start, ready_[read]);
    double done = start + timing.latency;
    Queue& queue = queues_[timing.is_global ? 1 : 0];
    if (step.merge.is_follower() && step.role == Role::load) {
      const std::vector<std::uint32_t>& first = steps_[index - step.merge.behind].writes;
      done = first.empty() ? start : ready_[first[0]];
    } else if (step.role == Role::load) {
      done = hoist(step, timing, start, queue);
    } else {
      clock_ = std::max(clock_, start);
      if (step.role == Role::store || step.role == Role::atomic) queue.stored = clock_;
      if (step.role == Role::atomic && step.needs_swap_loop && !timing.is_global) {
        clock_ += timing.latency;
      }
    }
    clock_ += timing.slots;
    for (const std::uint32_t written : step.writes) ready_[written] = done;
    horizon_ = std::max(horizon_, done);
  }

  double hoist(const Step& step, const StepTiming& timing, double start, Queue& queue) const {
    start = std::max({start, queue.earliest, step.is_read_only ? 0 : queue.stored});
    const std::size_t words = std::max<std::size_t>(step.writes.size(), step.merge.bytes / 4);
    const std::size_t wanted = queue.arrivals.size() + std::min<std::size_t>(words, 4);
    if (wanted > window_) start = std::max(start, queue.arrivals[wanted - window_ - 1]);
    queue.earliest = start + timing.slots;
    queue.arrivals.resize(wanted, start + timing.latency);
    return start + timing.latency;
  }

  const std::vector<Step>& steps_;
  const std::vector<StepTiming>& timings_;
  std::size_t window_;  // registers for loads in flight
  std::vector<double> ready_;
  std::array<Queue, 2> queues_;  // on the SM, and global
  double clock_ = 0;
  double horizon_ = 0;
};

// Looks for the first step that needs a load's value, through any moves.
class Consumer {
 public:
  explicit Consumer(const Step& load)
      : is_async_(load.role == Role::async_copy), holders_(load.writes) {}

  bool is(const Step& step) {
    if (is_async_) return step.role == Role::async_wait;
    const bool reads = std::find_first_of(step.reads.begin(), step.reads.end(), holders_.begin(),
                                          holders_.end()) != step.reads.end();
    if (!reads || step.instruction->opcode != "mov") return reads;
    holders_.insert(holders_.end(), step.writes.begin(), step.writes.end());
    return false;
  }

 private:
  bool is_async_;
  std::vector<std::uint32_t> holders_;
};

// How many groups of copies a wait lets stay in flight.
unsigned groups_left_pending(const Step& step) {
  const std::vector<ptx::Operand>& operands = step.instruction->operands;
  if (step.role != Role::async_wait || operands.empty()) return 0;
  return static_cast<unsigned>(std::clamp<std::int64_t>(operands[0].value, 0, 16));
}

}  // namespace

Schedule::Schedule(const Code& code) : code_(code) {
  find_stretches();
  for (std::size_t i = 0; i < code.steps().size(); ++i) {
    const Step& step = code.steps()[i];
    const bool may_be_global = step.instruction->space() == ptx::Space::global ||
                               step.instruction->space() == ptx::Space::generic;
    if (step.role == Role::async_copy || (step.role == Role::load && may_be_global))
      find_prefetch(i);
  }
}

void Schedule::find_stretches() {
  const std::vector<Step>& steps = code_.steps();
  std::vector<bool> starts(steps.size() + 1);
  starts.back() = true;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!changes_course(steps[i]) || is_predicated_away(steps, i)) continue;
    starts[i + 1] = true;
    starts[steps[i].target] = true;
  }
  for (std::size_t begin = 0, end = 1; end <= steps.size(); ++end) {
    if (starts[end]) stretches_.push_back({std::exchange(begin, end), end});
  }
}

std::size_t Schedule::stretch_of(std::size_t step) const {
  const auto after = std::partition_point(stretches_.begin(), stretches_.end(),
                                          [&](const Stretch& one) { return one.end <= step; });
  return static_cast<std::size_t>(after - stretches_.begin());
}

void Schedule::find_prefetch(std::size_t step) {
  constexpr std::size_t kFarthest = 4096;  // anything further off has long arrived
  const std::vector<Step>& steps = code_.steps();
  Prefetch prefetch{.step = step, .from = stretch_of(step)};
  Consumer consumer(steps[step]);
  std::size_t at = step + 1;
  for (std::size_t walked = 0; walked < kFarthest && at < steps.size(); ++walked) {
    if (consumer.is(steps[at])) {
      prefetch.to = stretch_of(at);
      if (groups_left_pending(steps[at]) > 0) return;
      const bool is_async = steps[step].role == Role::async_copy;
      if (is_async || prefetch.to != prefetch.from || prefetch.turns > 0) {
        prefetches_.push_back(prefetch);
      }
      return;
    }
    if (prefetch.turns == 0 && steps[at].target <= step) {
      prefetch.turns = 1;
      prefetch.loop_begin = stretch_of(steps[at].target);
      prefetch.loop_end = stretch_of(at) + 1;
      at = steps[at].target;
    } else {
      ++at;
    }
  }
}

std::vector<double> Schedule::cycles(const std::vector<StepTiming>& timings,
                                     unsigned registers) const {
  LoneWarp warp(code_, timings, registers);
  std::vector<double> cycles;
  cycles.reserve(stretches_.size());
  for (const Stretch& stretch : stretches_) {
    const double runs = timings[stretch.begin].warps;
    const Step& last = code_.steps()[stretch.end - 1];
    // The measured loop also counts and compares.
    const double branch =
        last.role == Role::branch ? chip::kLoopLatency - 2 * chip::kAluLatency : 0;
    cycles.push_back(runs > 0 ? runs * (warp.run(stretch) + branch) : 0);
  }
  add_prefetch_stalls(timings, cycles);
  return cycles;
}

void Schedule::add_prefetch_stalls(const std::vector<StepTiming>& timings,
                                   std::vector<double>& cycles) const {
  std::vector<double> before(cycles.size() + 1);
  std::partial_sum(cycles.begin(), cycles.end(), before.begin() + 1);
  const auto between = [&](std::size_t begin, std::size_t end) {
    return std::max(0.0, before[end] - before[begin]);
  };
  // Loads that are in flight together share one wait, which falls where the first is needed.
  std::vector<double> stalls(cycles.size());
  for (const Prefetch& one : prefetches_) {
    const StepTiming& load = timings[one.step];
    double hidden = between(one.from + 1, one.turns > 0 ? one.loop_end : one.to);
    if (one.turns > 0) hidden += between(one.loop_begin, one.to);
    if (one.turns > 0 || one.to != one.from) {
      for (std::size_t i = one.step + 1; i < stretches_[one.from].end; ++i) {
        hidden += timings[i].slots * load.warps;
      }
    }
    for (std::size_t i = one.from + 1; i < one.to; ++i) hidden += stalls[i];
    stalls[one.to] = std::max(stalls[one.to], load.latency * load.warps - hidden);
  }
  for (std::size_t i = 0; i < cycles.size(); ++i) cycles[i] += stalls[i];
}

}  // namespace gpulab::sim::model
