#include <fmt/core.h>

#include "finding/phrases.h"

namespace gpulab {
namespace {

using fault::Race;

struct Remedy {
  std::string note;
  std::string help;
};

constexpr const char* kBlocksNote =
    "blocks run in any order, and `__syncthreads()` does not reach across them";
constexpr const char* kLockstepNote = "threads do not run in lockstep, even within a warp";
constexpr const char* kNoAcquireNote =
    "the writer has a fence, but the reader has none after its wait, so it may load an old value";

// Where the code shows no more than the cause.
Remedy remedy_for(Cause cause) {
  switch (cause) {
    case Cause::same_value:
      return {"both store the same value, so with this data no harm is done",
              "give each element to one thread; repeating the work only costs time"};
    case Cause::redundant_store:
      return {"every thread stores the same value before it reads, so no harm is done",
              "let one thread store it, and call `__syncthreads()` before the others read"};
    case Cause::plain_flag:
      return {"other threads wait on this word, and a compiler may delay or split a plain store",
              "set a flag or release a lock with `atomicExch`"};
    case Cause::no_acquire:
      return {kNoAcquireNote, "call `__threadfence()` after the wait, and before this read"};
    case Cause::no_warp_barrier:
      return {
          "only a shuffle, a vote or a match lies between them, and CUDA does not promise that "
          "those order memory",
          "call `__syncwarp()` after the earlier write"};
    case Cause::narrow_scope:
      return {
          "an atomic with block scope is atomic only among the threads of one block",
          "use device scope: `atomicAdd` for `atomicAdd_block`, or `cuda::thread_scope_device`"};
    case Cause::no_release:
      return {
          "an atomic or a flag orders other memory only behind a fence, and "
          "`__threadfence_block()` reaches only its own block",
          "finish with the data, call `__threadfence()`, and only then set the flag or release "
          "the lock; the other thread must wait on that same word"};
    case Cause::stale_read:
      return {"an atomic makes its own update whole, but not a plain read beside it",
              "use the value that the atomic returns, or `atomicMax` or a loop around `atomicCAS`; "
              "or read after a `__syncthreads()` or, across blocks, in a later launch"};
    case Cause::between_blocks:
      return {kBlocksNote,
              "give each output to one thread, use `atomicAdd` for a shared total, or split the "
              "work into two launches"};
    case Cause::lockstep:
      return {kLockstepNote,
              "give each element to one thread, or use an atomic; if one step feeds the next, put "
              "`__syncthreads()` (within a warp, `__syncwarp()`) between them"};
    default:
      return {"no barrier separates these accesses",
              "call `__syncthreads()` between them, outside any `if`"};
  }
}

std::string place_of(const InsertionPoint& point) {
  return fmt::format("after {}line {}", point.is_mid_line ? "the statement on " : "",
                     point.after_line);
}

std::string barrier_at(const InsertionPoint& point) {
  return fmt::format("`{}()` {}{}", point.is_one_warps ? "__syncwarp" : "__syncthreads",
                     place_of(point), point.needs_braces ? ", in braces with it" : "");
}

Remedy barrier_remedy(const RaceClue& clue) {
  Remedy remedy{"no barrier separates these accesses", "call "};
  if (clue.in_pass)
    remedy.help += barrier_at(*clue.in_pass) + (clue.between_passes ? ", and " : "");
  if (clue.between_passes)
    remedy.help += barrier_at(*clue.between_passes) + ", at the end of the loop's body";
  if (!clue.in_pass) {
    remedy.note = "a thread can start the loop's next pass while another is still in this one";
    if (clue.barrier_line != 0) {
      remedy.note +=
          fmt::format("; the barrier on line {} orders them only within a pass", clue.barrier_line);
    }
  }
  const InsertionPoint point =
      clue.in_pass.value_or(clue.between_passes.value_or(InsertionPoint{}));
  if (point.divergent_line != 0 && !point.is_one_warps) {
    remedy.help +=
        fmt::format("; all threads must reach it, so let the test on line {} guard only the work",
                    point.divergent_line);
  }
  return remedy;
}

// Of a lock, a flag or a pipeline.
Remedy handover_remedy(const RaceClue& clue) {
  const char* const signals = clue.is_lock ? "releases the lock" : "signals the other thread";
  const std::string place = clue.in_pass ? place_of(*clue.in_pass) : "before the read";
  switch (clue.remedy) {
    case RaceClue::fence:
      return {"an atomic or a flag orders other memory only behind a fence",
              fmt::format("call `__threadfence()` before line {}, which {}{}", clue.line, signals,
                          clue.is_lock ? ", and also just after taking it" : "")};
    case RaceClue::wider_fence:
      return {fmt::format("the fence on line {} reaches only its own block", clue.line),
              fmt::format("make it `__threadfence()`, on line {}", clue.line)};
    case RaceClue::later_signal:
      return {fmt::format("line {} {} before the data is written", clue.line, signals),
              fmt::format("move line {} after the write, with `__threadfence()` between them",
                          clue.line)};
    case RaceClue::take_lock:
      return {fmt::format("one of them comes before line {} takes the lock", clue.line),
              "make every access to this data, reads too, while holding the lock"};
    case RaceClue::same_lock:
      return {"the lock is fenced, but it did not keep these two apart",
              fmt::format("on line {}, have all the threads that share this data take one and the "
                          "same lock; and touch the data only until it is released",
                          clue.line)};
    case RaceClue::same_flag:
      return {
          "the write is fenced, but the other thread has not waited for the signal that follows it",
          fmt::format(
              "on line {}, wait on the very word that the writer sets; and if one thread "
              "signals for its block, call `__syncthreads()` between the others' fences and that",
              clue.line)};
    case RaceClue::fence_after_wait:
      return {kNoAcquireNote,
              fmt::format("call `__threadfence()` after the wait on line {}, and before this read",
                          clue.line)};
    case RaceClue::fresh_poll:
      return {fmt::format("the loop on line {} waits for a flag with a plain load, which the "
                          "compiler may make only once, and which orders nothing",
                          clue.loop.line),
              kFreshPollHelp};
    case RaceClue::later_arrival:
      return {
          fmt::format("the arrival on line {} lets the other side go on before this access is made",
                      clue.line),
          fmt::format("move line {} after the access", clue.line)};
    case RaceClue::two_handovers:
      return {
          "the producer and the consumer use this stage at the same time",
          "each stage needs two barriers: the consumer waits at one until the stage is full, and "
          "the producer at the other until it has been read"};
    case RaceClue::wait:
      return {"a barrier does not wait for asynchronous copies",
              fmt::format("call {}`__pipeline_wait_prior(0)` {}{}",
                          clue.lacks_commit ? "`__pipeline_commit()` and " : "", place,
                          clue.barrier_line != 0 ? "" : ", and then `__syncthreads()`")};
    case RaceClue::commit:
      return {
          "a wait covers only the copies that have been committed",
          fmt::format("call `__pipeline_commit()` after the copies, before line {}", clue.line)};
    case RaceClue::barrier_after_wait:
      return {fmt::format("the wait on line {} covers only a thread's own copies", clue.line),
              "call `__syncthreads()` " + place};
    case RaceClue::longer_wait:
      return {fmt::format("the wait on line {} leaves the newest groups in flight, and this copy "
                          "is in one of them",
                          clue.line),
              "lower its count to the number of groups that are committed after this one, which in "
              "the last pass is 0; and check which stage is read"};
    default:
      return {};
  }
}

Remedy remedy_for(const Fault& fault, const Race& race, const RaceClue& clue) {
  const bool same_block = race.earlier.block == fault.witness.block;
  const std::string no_reach =
      clue.barrier_line == 0
          ? kBlocksNote
          : fmt::format("blocks run in any order, and the barrier on line {} reaches only its own",
                        clue.barrier_line);
  switch (clue.remedy) {
    case RaceClue::barrier:
      return barrier_remedy(clue);
    case RaceClue::split_statement:
      return {
          kLockstepNote,
          "split the statement: read into a variable, call `__syncthreads()` outside any `if` "
          "(within one warp, `__syncwarp()`), and then write; the next step needs a barrier too"};
    case RaceClue::split_branch:
      return {fmt::format("threads take both ways at line {} at the same time", clue.line),
              "make that two `if`s, with `__syncthreads()` between them"};
    case RaceClue::atomic:
      return {
          "each reads the old value and stores a new one, so one update can be lost",
          fmt::format("if they are meant to share it, use an atomic such as `atomicAdd({}, value)` "
                      "or `atomicMax`; if not, give each thread an element of its own",
                      clue.name.empty() ? "address" : clue.name)};
    case RaceClue::own_element:
      return {
          same_block ? "both threads compute the same index" : kBlocksNote,
          "give each element to one thread; to append to a list, take each place from `atomicAdd`"};
    case RaceClue::clear_first:
      return {no_reach,
              fmt::format(
                  "drop the store on line {}, and set it before the launch, as with `cudaMemset`",
                  clue.line)};
    case RaceClue::second_array:
      return {fmt::format(
                  "{} is updated in place, so a thread may see either the old value or the new; {}",
                  array_name(race.element), no_reach),
              "read from one array and write to a second array; for several steps, launch once for "
              "each, and swap the two between launches"};
    case RaceClue::two_launches:
      return {no_reach, fmt::format("end the kernel {}, and do the rest in a separate launch",
                                    clue.in_pass ? place_of(*clue.in_pass) : "between the two")};
    case RaceClue::unalias:
      return {kAliasingNote, aliasing_help(clue.name, clue.other_name)};
    default:
      break;
  }
  if (race.element.space == Space::shared && race.cause == Cause::between_blocks &&
      clue.remedy != RaceClue::fresh_poll) {
    return {"`__syncthreads()` does not reach the other blocks of a cluster",
            "call `cluster.sync()` between them, or use an atomic"};
  }
  const Remedy remedy = handover_remedy(clue);
  return remedy.help.empty() ? remedy_for(race.cause) : remedy;
}

}  // namespace

Finding describe_early_read(const Fault& fault, const fault::CopyInFlight& early,
                            const RaceClue& clue) {
  Finding finding = finding_at(
      fault, Kind::race, "reads",
      fmt::format("{} is read while an asynchronous copy may still be filling it",
                  element_name(early.element)),
      early.is_bulk ? kWaitForBarrier
                    : "wait for this copy before reading its stage, and start the next "
                      "copy into a stage only after a barrier that follows its last read",
      Action::reads);
  finding.names = {early.element.array};
  add_line(finding, early.copy, "the copy starts here");
  if (Remedy remedy = handover_remedy(clue); !remedy.help.empty()) {
    finding.notes.push_back(std::move(remedy.note));
    finding.help = std::move(remedy.help);
  }
  return finding;
}

Finding describe_race(const Fault& fault, const Race& race, const RaceClue& clue) {
  const bool same_block = race.earlier.block == fault.witness.block;
  const auto access = [&](const Witness& who, Race::Verb verb) {
    constexpr std::array kVerbs{"reads", "writes", "updates it atomically"};
    constexpr std::array kActions{Action::reads, Action::writes, Action::other};
    const std::string block = same_block ? "" : "of " + block_name(fault.scene, who.block) + " ";
    Location at = doing(fault.scene, who, block + kVerbs[verb], kActions[verb]);
    // A load that nvcc has lifted out of its loop has no line of its own.
    if (clue.is_on_flag && verb == Race::reads) {
      at = {clue.loop.file, clue.loop.line, clue.loop.column, at.label};
    }
    if (!clue.in_pass && clue.between_passes && who.at == clue.next_pass)
      at.label += ", in the next pass";
    return at;
  };
  const std::string element = element_name(race.element);
  Remedy remedy = remedy_for(fault, race, clue);
  const bool needs_barrier =
      clue.remedy == RaceClue::barrier || clue.remedy == RaceClue::split_statement;
  if (needs_barrier && race.element.space == Space::global && fault.scene.grid.count() > 1) {
    remedy.help +=
        ". If other blocks use these elements too, no barrier will do: write to a second array, "
        "and read that in the next launch";
  }
  Finding finding =
      finding_at(fault, Kind::race, "",
                 race.earlier_verb != Race::reads && race.later_verb != Race::reads
                     ? fmt::format("two threads write {}, in no fixed order", element)
                     : fmt::format("one thread may read {} while another writes it", element),
                 remedy.help);
  finding.severity = severity_of(race.cause);
  finding.cause = race.cause;
  finding.names = {race.element.array};
  finding.locations = {access(race.earlier, race.earlier_verb),
                       access(fault.witness, race.later_verb)};
  if (race.earlier_verb != Race::reads) std::swap(finding.locations[0], finding.locations[1]);
  add_new_line(finding, clue.loop, "it waits here");
  if (!same_block) finding.notes = {"in " + launch_name(fault.scene)};
  finding.notes.push_back(remedy.note);
  if (!clue.ignored_axis.empty()) {
    finding.notes.push_back(
        fmt::format("the two differ in `{}`, which the index does not use", clue.ignored_axis));
  }
  if (race.is_volatile && finding.severity == Severity::error) {
    finding.notes.emplace_back("`volatile` neither makes an update atomic nor orders two threads");
  }
  if (race.pairs > 1) {
    finding.notes.push_back(
        fmt::format("at least {} pairs of accesses clash on these lines", race.pairs));
  }
  return finding;
}

}  // namespace gpulab
