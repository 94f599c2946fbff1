// The memory model, written to be plainly right and not to be fast: each thread has whole vector
// clocks, every access is kept, and every pair of accesses is compared. It shares no code with the
// checks, and reads a kernel's steps, not its PTX.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "sim/engine/testing/litmus.h"

namespace gpulab::sim::litmus {

class ReferenceChecker {
 public:
  struct Verdict {
    bool has_race = false;
    bool lacks_acquire = false;
  };

  // `turns` says in which order the threads got each lock, as the kernel noted it.
  static Verdict judge(const Kernel& kernel, std::span<const int> turns) {
    ReferenceChecker checker(kernel.space, turns);
    for (const Step& step : kernel.steps) checker.take(step);
    return checker.verdict_;
  }

 private:
  // For each thread, how many of its accesses are meant. A second such row speaks for loads alone.
  using Clock = std::array<unsigned, std::size_t{2} * kThreads>;
  struct Thread {
    Clock known{};            // happen before this thread's next access
    Clock fenced_in_block{};  // have been through a fence, and so go along with a flag
    Clock fenced{};           // likewise, with a flag that another block reads
    Clock acquired{};         // known since before a fence, or by a wait that needs none
  };
  struct Flag {
    Clock to_all{};
    std::array<Clock, kBlocks> to_block{};
  };
  struct Access {
    unsigned thread = 0;
    unsigned count = 0;  // of its thread's accesses, with this one
    Step::Kind kind = Step::load;
  };

  ReferenceChecker(Space space, std::span<const int> turns) : space_(space), turns_(turns) {}

  static void join(Clock& clock, const Clock& other) {
    for (unsigned i = 0; i < clock.size(); ++i) clock[i] = std::max(clock[i], other[i]);
  }
  static void join(Thread& thread, const Thread& other) {
    join(thread.known, other.known);
    join(thread.fenced_in_block, other.fenced_in_block);
    join(thread.fenced, other.fenced);
    join(thread.acquired, other.acquired);
  }

  void access(const Step& step, Step::Kind kind, unsigned thread) {
    Clock& known = threads_[thread].known;
    const unsigned copy = space_ == Space::shared ? thread / kBlockThreads : 0;
    std::vector<Access>& earlier = accesses_[{copy, step.element_of(thread)}];
    for (const Access& other : earlier) {
      const bool conflicts = kind == Step::store || other.kind != kind;
      const unsigned as_load = other.kind == Step::load ? known[kThreads + other.thread] : 0;
      verdict_.has_race |= conflicts && std::max(known[other.thread], as_load) < other.count;
    }
    const auto store = std::ranges::find_last(earlier, Step::store, &Access::kind).begin();
    verdict_.lacks_acquire |= kind == Step::load && store != earlier.end() &&
                              store->thread / kBlockThreads != thread / kBlockThreads &&
                              threads_[thread].acquired[store->thread] < store->count;
    earlier.push_back({thread, ++known[thread], kind});
  }

  static void fence(Thread& thread, Scope scope) {
    if (scope != Scope::none) thread.fenced_in_block = thread.known;
    if (scope == Scope::device) thread.fenced = thread.acquired = thread.known;
  }

  // A write's own `.release` speaks for that write alone.
  void release(unsigned number, unsigned index, Scope own) {
    Thread thread = threads_[index];
    fence(thread, own);
    join(flags_[number].to_all, thread.fenced);
    join(flags_[number].to_block[index / kBlockThreads], thread.fenced_in_block);
  }

  void acquire(unsigned number, unsigned thread, bool needs_fence) {
    const Flag& flag = flags_[number];
    Clock all = flag.to_all;
    join(all, flag.to_block[thread / kBlockThreads]);
    join(threads_[thread], {all, all, flag.to_all, needs_fence ? Clock{} : all});
  }

  void barrier(const std::vector<Team>& arriving, Team waiting) {
    Thread all;
    for (const Team team : arriving) {
      for (unsigned i = team.first; i < team.end(); ++i) join(all, threads_[i]);
    }
    for (unsigned i = waiting.first; i < waiting.end(); ++i) join(threads_[i], all);
  }

  void take(const Step& step) {
    for (unsigned i = step.team.first; step.kind == Step::sync_block && i < step.team.end(); ++i) {
      loads_before_barrier_[step.team.block()][kThreads + i] = threads_[i].known[i];
    }
    if (step.signals_by_a_store()) {
      join(flags_[step.number].to_all, loads_before_barrier_[step.team.block()]);
    }
    if (step.kind == Step::sync_warp || step.kind == Step::sync_block)
      return barrier({step.team}, step.team);
    if (step.kind == Step::named_barrier) return barrier({step.team, step.others}, step.others);
    if (step.kind == Step::memory_barrier) return barrier({step.team}, step.others);
    verdict_.has_race |=
        step.kind == Step::wait && step.is_narrow && step.team.block() != step.others.block();

    std::vector<unsigned> order(step.team.count);
    std::ranges::iota(order, step.team.first);
    if (step.kind == Step::locked_store) {
      std::ranges::sort(order, {},
                        [&](unsigned thread) { return turns_[step.number * kThreads + thread]; });
    }
    for (const unsigned thread : order) take(step, thread);
  }

  void take(const Step& step, unsigned thread) {
    switch (step.kind) {
      case Step::fence:
        return fence(threads_[thread], step.scope);
      case Step::signal:
        return release(step.number, thread, step.scope);
      case Step::wait:
        return acquire(step.number, thread, step.spelling != 0 && !step.is_narrow);
      case Step::locked_store:
        acquire(step.number, thread, true);
        // It notes its turn by a ticket.
        release(kMostSteps + step.number, thread, Scope::none);
        acquire(kMostSteps + step.number, thread, false);
        access(step, Step::store, thread);
        fence(threads_[thread], step.scope);
        return release(step.number, thread, Scope::none);
      default:
        return access(step, step.kind, thread);
    }
  }

  Space space_;
  std::span<const int> turns_;
  std::vector<Thread> threads_{kThreads};
  std::array<Clock, kBlocks> loads_before_barrier_{};
  std::map<unsigned, Flag> flags_;
  std::map<std::pair<unsigned, unsigned>, std::vector<Access>> accesses_;
  Verdict verdict_;
};

}  // namespace gpulab::sim::litmus
