#include <fmt/core.h>

#include <algorithm>

#include "finding/access_wording.h"
#include "finding/async_wording.h"
#include "finding/clues.h"
#include "finding/phrases.h"

namespace gpulab {
namespace {

using namespace fault;

constexpr const char* kBarrierHelp =
    "every thread of a block must reach the same `__syncthreads()`: move it out of the `if` or the "
    "loop, and guard only the work";
constexpr const char* kMaskHelp =
    "the mask must name exactly the lanes that make this call: let the whole warp take part, with "
    "idle lanes passing a neutral value such as 0, or build the mask with `__ballot_sync` first";

// One overload for each kind of facts.
struct Wording : AsyncWording, AccessWording {
  using AccessWording::operator();
  using AsyncWording::fault;
  using AsyncWording::operator();

  Finding operator()(const UnsetVariable& /*unset*/) const {
    return finding_at(fault, Kind::uninitialized, "uses it",
                      "a variable is used before it is given a value",
                      "initialise it where it is declared, as in `float sum = 0;`");
  }

  Finding operator()(const ZeroDivisor& division) const {
    Finding finding = finding_at(
        fault, Kind::arithmetic, "divides",
        division.is_remainder ? "an integer is taken modulo zero" : "an integer is divided by zero",
        "test the divisor first, as in `count != 0 ? sum / count : 0`; if it should never be zero, "
        "check what sets it");
    finding.notes.emplace_back(
        "a GPU does not stop for that, and goes on with a meaningless value");
    return finding;
  }

  Finding operator()(const AliasedArrays& arrays) const {
    Finding finding =
        finding_at(fault, Kind::overlap, "reads",
                   fmt::format("`{}` and `{}` are the same memory", arrays.first, arrays.second),
                   aliasing_help(arrays.first, arrays.second), Action::reads);
    finding.locations.insert(
        finding.locations.begin(),
        {doing(fault.scene, arrays.second_store, "overwrites it", Action::writes),
         doing(fault.scene, arrays.first_store, "stores a value", Action::writes)});
    finding.notes.emplace_back(kAliasingNote);
    finding.names = {arrays.first, arrays.second};
    return finding;
  }

  Finding operator()(const Race& race) const { return describe_race(fault, race, clues.race); }
  Finding operator()(const CopyInFlight& early) const {
    return describe_early_read(fault, early, clues.race);
  }
  Finding operator()(const OfTexture& facts) const { return describe_texture_fault(fault, facts); }

  Finding operator()(const DifferentBarriers& split) const {
    Finding finding = finding_at(fault, Kind::barrier, "waits",
                                 "threads of one block wait at different barriers", kBarrierHelp);
    finding.locations.push_back(doing(fault.scene, split.other, "waits"));
    return finding;
  }

  Finding operator()(const SkippedBarrier& skip) const {
    Finding finding = finding_at(fault, Kind::barrier, "waits",
                                 "only some threads of a block reach this barrier", kBarrierHelp);
    finding.locations.push_back(doing(fault.scene, skip.skipper, "skips it and carries on"));
    return finding;
  }

  Finding operator()(const ReturnBeforeBarrier& returned) const {
    Finding finding =
        finding_at(fault, Kind::barrier, "waits", "some threads return before this barrier",
                   "keep idle threads going to the end, and guard only their work");
    finding.severity = Severity::warning;
    finding.notes.push_back(fmt::format(
        "{} has already returned; GPUs allow that, but it can no longer help to fill shared memory",
        thread_name(fault.scene, returned.thread)));
    return finding;
  }

  Finding operator()(const StarvedBarrier& barrier) const {
    return finding_at(
        fault, Kind::hang, "waits",
        fmt::format("barrier {} waits for {} threads, but only {} ever arrive", barrier.number,
                    barrier.expected, barrier.arrived),
        "give every `bar.sync` and `bar.arrive` on it the same number and the same count, which "
        "includes the threads that only arrive");
  }

  Finding operator()(const LaneOutsideMask& outside) const {
    return finding_at(
        fault, Kind::barrier, "calls it",
        fmt::format("lane {} makes a warp-wide call whose mask {:#010x} leaves it out",
                    fault.witness.thread % kWarpSize, outside.mask),
        kMaskHelp);
  }

  Finding operator()(const MissingLanes& missing) const {
    return finding_at(fault, Kind::barrier, "waits",
                      fmt::format("a warp-wide call waits for lanes {:#010x}, which never make it",
                                  missing.lanes),
                      kMaskHelp);
  }

  Finding operator()(const AbsentLane& absent) const {
    return finding_at(
        fault, Kind::barrier, "gets an undefined value",
        fmt::format("a shuffle reads from lane {}, which does not take part", absent.lane),
        kMaskHelp);
  }

  Finding operator()(const PartialWarp& /*partial*/) const {
    return finding_at(fault, Kind::barrier, "calls it",
                      "only part of a warp reaches a tensor-core operation",
                      "all 32 lanes must make the call together: guard it only with conditions "
                      "that are the same across the warp");
  }

  Finding operator()(const StarvedCluster& /*barrier*/) const {
    return finding_at(
        fault, Kind::barrier, "waits",
        "threads wait at the cluster's barrier for others that never come",
        "every thread of every block in the cluster must reach `cluster.sync()`, so keep it "
        "outside any `if`; a `barrier_wait` needs a `barrier_arrive` before it");
  }

  Finding operator()(const AbsentBlock& absent) const {
    return finding_at(
        fault, Kind::missing_sync, "reaches into it",
        fmt::format("the shared memory of {} is used when that block may {}",
                    block_name(fault.scene, absent.block),
                    absent.is_early ? "not have started" : "have ended"),
        absent.is_early
            ? "call `cluster.sync()` before the first use of another block's shared memory"
            : "call `cluster.sync()` after the last use of another block's shared memory, before "
              "any block returns");
  }

  Finding operator()(const Deadlock& deadlock) const {
    Finding finding = finding_at(
        fault, Kind::hang, "spins", "threads wait in a loop for a change that never comes",
        "check that the lock is released, or that the flag is set, on every path");
    if (deadlock.unstarted_blocks == 0) return finding;
    finding.notes.push_back(
        fmt::format("only {} such blocks fit on the GPU at once, so the other {} never start",
                    deadlock.resident_blocks, deadlock.unstarted_blocks));
    finding.help += "; a block must not wait for one that may not have started";
    return finding;
  }

  Finding operator()(const EndlessLoop& /*loop*/) const {
    Finding finding =
        finding_at(fault, Kind::hang, "keeps coming back",
                   fmt::format("a loop in `{}` can never end", fault.scene.kernel),
                   "check that the loop changes the variable that its condition tests, and that "
                   "the step is not 0");
    if (!clues.is_plain_poll) return finding;
    finding.notes.emplace_back(
        "its condition reads memory with a plain load, which the compiler makes only once");
    finding.help =
        fmt::format("if it waits for another thread, {}; if not, {}", kFreshPollHelp, finding.help);
    return finding;
  }

  Finding operator()(const SpentBudget& budget) const {
    return finding_at(
        fault, Kind::hang, "was last seen",
        fmt::format("`{}` is still running after {} warp instructions, far more than the job needs",
                    fault.scene.kernel, budget.warp_instructions),
        "look for a loop whose counter does not advance, or for threads that each do the whole "
        "job");
  }

  Finding operator()(const StackOverflow& overflow) const {
    Finding finding = finding_at(
        fault, Kind::api_error, "calls it again",
        fmt::format("recursion in `{}` overflows the thread's stack", overflow.function),
        "check that the recursion ends; if it does, make it a loop, or ask for enough with "
        "`cudaDeviceSetLimit(cudaLimitStackSize, bytes)` before the launch");
    finding.notes.push_back(fmt::format("at a depth of {} calls it needs {} bytes, and has {}",
                                        overflow.depth, overflow.bytes, overflow.limit));
    return finding;
  }

  Finding operator()(const Abort& abort) const {
    const std::array<std::string, 7> messages{
        fmt::format("`assert({:.200})` fails in a kernel", abort.condition),
        "a thread executes `trap`, which aborts the kernel",
        "a kernel calls through a pointer that names no device function",
        "a kernel frees memory that `malloc` did not give it, or frees it twice",
        "a barrier's number must be below 16, and its count a multiple of 32",
        "a thread asks for the shared memory of a block that is not in its cluster",
        "`grid.sync()` is called in a launch that is not cooperative"};
    Finding finding = finding_at(fault, Kind::api_error, "stops the kernel", messages[abort.reason],
                                 "every later CUDA call fails too, so fix this first");
    if (abort.reason == Abort::assertion) finding.names = {"assert"};
    if (abort.reason == Abort::bad_call && looks_like_host_address(abort.callee)) {
      finding.kind = Kind::wrong_side;
      finding.message = "a kernel calls through a pointer that was taken on the host";
      finding.help =
          "take the function's address on the device, as in `__device__ auto* pointer = "
          "function;`, "
          "and fetch that with `cudaMemcpyFromSymbol`; or pass a functor as a template argument";
    }
    if (abort.reason == Abort::not_cooperative) {
      finding.help =
          "launch it with `cudaLaunchCooperativeKernel`, and with no more blocks than fit on the "
          "GPU at once";
    }
    return finding;
  }
};

// A second label on the same line would only repeat the first, so it becomes a note.
void add_step(Finding& finding, const Fault::Step& step) {
  constexpr std::array kUses{"decides a branch",       "is used as an index or a pointer",
                             "ends up in a result",    "is printed",
                             "is used as a warp mask", "is counted at a barrier",
                             "picks a function"};
  const std::string what = fmt::format("the value {}", kUses[static_cast<int>(step.use)]);
  if (finding.has_line(step.at) || finding.locations.size() >= kMostLocations) {
    finding.notes.push_back(fmt::format("{} on line {}", what, step.at.line));
  } else {
    add_line(finding, step.at, what + " here");
  }
}

// A line in the toolkit's headers means little, so the user's line that leads there takes its
// place.
void leave_library(Finding& finding, const Fault& fault, const std::vector<Location>& callers) {
  const Location& inner = fault.witness.at;
  const Location& own = callers.empty() ? fault.scene.launched_at : callers.front();
  if (own.line == 0) return;
  const auto is_replaced = [&](const Location& at) {
    return at.file == inner.file || on_same_line(at, own);
  };
  std::erase_if(finding.locations, is_replaced);
  finding.locations.insert(finding.locations.begin(),
                           {own.file, own.line, own.column,
                            callers.size() > 1 ? "it happens inside this call, or one like it"
                                               : "it happens inside this call"});
  if (callers.size() > 1) add_line(finding, callers[1], "such as this");
  finding.notes.push_back(fmt::format("{} is at line {} of the toolkit's {}",
                                      thread_name(fault.scene, fault.witness.thread), inner.line,
                                      inner.file.substr(inner.file.rfind('/') + 1)));
}

}  // namespace

Finding describe(const Fault& fault) {
  Clues clues{fault.facts};
  if (fault.investigate) fault.investigate(fault, clues);
  Finding finding = std::visit(Wording{{fault}, {fault, clues}}, clues.facts);
  if (!clues.array.hosts_name.empty()) finding.names.push_back(clues.array.hosts_name);
  const bool is_an_access =
      finding.kind != Kind::race && finding.locations[0].action != Action::other;
  if (clues.is_in_library) {
    leave_library(finding, fault, clues.callers);
  } else if (clues.callers.size() == 1 && is_an_access) {
    add_new_line(finding, clues.callers.front(), "called from here");
  }
  for (const Fault::Step& step : fault.trail) add_step(finding, step);
  return finding;
}

}  // namespace gpulab
