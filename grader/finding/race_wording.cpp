#include <fmt/core.h>

#include "finding/phrases.h"

namespace gpulab {
namespace {

using fault::Race;

struct Remedy {
  const char* note;
  const char* help;
};

constexpr Remedy kForCluster{"`__syncthreads()` does not reach the other blocks of a cluster",
                             "call `cluster.sync()` between them, or use an atomic"};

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
      return {"blocks run in any order, and `__syncthreads()` does not reach across them",
              "give each output to one thread, use `atomicAdd` for a shared total, or split the "
              "work into two launches"};
    case Cause::lockstep:
      return {"threads do not run in lockstep, even within a warp",
              "give each element to one thread, or use an atomic; if one step feeds the next, put "
              "`__syncthreads()` (within a warp, `__syncwarp()`) between them"};
    default:
      return {"no barrier separates these accesses",
              "call `__syncthreads()` between them, outside any `if`"};
  }
}

}  // namespace

Finding describe_race(const Fault& fault, const Race& race) {
  const bool same_block = race.earlier.block == fault.witness.block;
  const auto access = [&](const Witness& who, Race::Verb verb) {
    constexpr std::array kVerbs{"reads", "writes", "updates it atomically"};
    constexpr std::array kActions{Action::reads, Action::writes, Action::other};
    const std::string block = same_block ? "" : "of " + block_name(fault.scene, who.block) + " ";
    return doing(fault.scene, who, block + kVerbs[verb], kActions[verb]);
  };
  const std::string element = element_name(race.element);
  const bool is_in_cluster =
      race.cause == Cause::between_blocks && race.element.space == Space::shared;
  const Remedy remedy = is_in_cluster ? kForCluster : remedy_for(race.cause);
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
  if (!same_block) finding.notes = {"in " + launch_name(fault.scene)};
  finding.notes.emplace_back(remedy.note);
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
