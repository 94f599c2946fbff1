#include "sim/checks/races.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/checks/history.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostRaceLocations = 4;

template <class Visit>
void for_each_word(const Touch& touch, Visit visit) {
  history::for_each_word(touch.offset, touch.bytes, touch.epoch, visit);
}

Epoch epoch_at(const ZeroedArray<Epoch>& epochs, std::size_t word) {
  return epochs ? epochs[word] : 0;
}

bool is_atomic(Epoch epoch) { return (epoch & epoch::kAtomic) != 0; }
bool is_unchanged(Epoch epoch) { return (epoch & epoch::kUnchanged) != 0; }

const char* verb_for(Epoch epoch, bool writes) {
  if (!writes) return "reads";
  return is_atomic(epoch) ? "updates it atomically" : "writes";
}

// As in an unrolled reduction that trusts a warp's lockstep, where each line races with itself.
bool repeats_the_step(const Finding& held, const Finding& race) {
  constexpr int kFurthestStep = 8;  // in lines
  const auto is_one_step = [](const Finding& finding) {
    return on_same_line(finding.locations[0], finding.locations[1]);
  };
  const Location& first = held.locations.front();
  const Location& later = race.locations.front();
  return is_one_step(held) && is_one_step(race) && held.help == race.help &&
         first.file == later.file && std::abs(first.line - later.line) <= kFurthestStep;
}

// Races that share a line usually share a cause too, such as one missing barrier.
void merge_race(std::vector<Finding>& races, Finding race) {
  for (Finding& held : races) {
    const auto is_held = [&](const Location& at) {
      return std::any_of(held.locations.begin(), held.locations.end(),
                         [&](const Location& other) { return on_same_line(at, other); });
    };
    if (std::none_of(race.locations.begin(), race.locations.end(), is_held) &&
        !repeats_the_step(held, race)) {
      continue;
    }
    for (const Location& at : race.locations) {
      if (race.severity == held.severity && !is_held(at)) held.locations.push_back(at);
    }
    return;
  }
  races.push_back(std::move(race));
}

}  // namespace

Severity Races::Conflict::severity() const {
  // Of two writes, the later one decides whether the order matters.
  const bool harmless = is_unchanged(mine_writes ? mine : earlier);
  return harmless || order == Order::locked_without_fence ? Severity::warning : Severity::error;
}

std::optional<Races::Conflict> Races::conflict(const Touch& touch, Epoch mine, bool mine_writes,
                                               Epoch earlier, bool earlier_writes) const {
  if (epoch::commute(earlier, mine) || (!mine_writes && !earlier_writes)) return std::nullopt;
  const bool shared = touch.region.space == ir::Space::shared;
  if (ordering_.clock(touch.order, shared).orders(earlier, mine)) return std::nullopt;
  const Order order = ordering_.relate(earlier, mine, touch.order);
  if (order == Order::ordered) return std::nullopt;
  return Conflict{earlier, mine, earlier_writes, mine_writes, order};
}

void Races::check_against_reads(const Touch& touch, std::size_t word, Epoch mine,
                                bool mine_writes) {
  const History& history = touch.region.history;
  for (const Epoch earlier : {epoch_at(history.reads, word), epoch_at(history.more_reads, word)}) {
    const bool earlier_writes = is_atomic(earlier) && !is_unchanged(earlier);
    if (const auto found = conflict(touch, mine, mine_writes, earlier, earlier_writes)) {
      return record(touch, *found);
    }
  }
}

Shadow Races::read(const Touch& touch, bool remembered) {
  Region& region = touch.region;
  Shadow shadow = kDefined;
  for_each_word(touch, [&](std::size_t word, Epoch mine) {
    const Epoch written = epoch_at(region.history.writes, word);
    if (const auto found = conflict(touch, mine, false, written, true)) {
      if (found->severity() == Severity::error) {
        shadow =
            origins_.intern(Cause::race, witness(mine), sites_[epoch::site(written)]->source.line,
                            [&] { return describe(touch, *found); });
        if (origins_.is_used(shadow)) racy_regions_.insert(&region);
      } else if (remembered) {
        record(touch, *found);
      }
    }
    if (!remembered) return;
    if (region.history.has_atomics) check_against_reads(touch, word, mine, false);
    history::remember_read(region, history::Words<1>{word, {mine}},
                           ordering_.clock(touch.order, region.space == ir::Space::shared));
  });
  return shadow;
}

void Races::write(const Touch& touch, const std::byte* values) {
  Region& region = touch.region;
  history::announce_write(region, touch.offset, touch.offset + touch.bytes,
                          touch.order.block->barrier);
  if (!region.history.writes) history::allocate(region.history.writes, region);
  const bool unchanged = std::memcmp(region.data + touch.offset, values, touch.bytes) == 0 &&
                         region.shadow_of(touch.offset, touch.bytes) != kNeverWritten;
  for_each_word(touch, [&](std::size_t word, Epoch mine) {
    if (unchanged) mine += epoch::kUnchanged;
    // A clash with a reader says more about the cause than one with a writer, so it goes first.
    check_against_reads(touch, word, mine, true);
    if (const auto found = conflict(touch, mine, true, region.history.writes[word], true)) {
      record(touch, *found);
    }
    region.history.writes[word] = mine;
  });
}

void Races::atomic(const Touch& touch, bool modifies) {
  Region& region = touch.region;
  region.history.has_atomics = true;
  history::announce_write(region, touch.offset, touch.offset + touch.bytes,
                          touch.order.block->barrier);
  const BarrierClock clock = ordering_.clock(touch.order, region.space == ir::Space::shared);
  for_each_word(touch, [&](std::size_t word, Epoch mine) {
    mine += epoch::of_atomic(modifies);
    const Epoch written = epoch_at(region.history.writes, word);
    if (const auto found = conflict(touch, mine, modifies, written, true)) record(touch, *found);
    if (modifies) check_against_reads(touch, word, mine, true);
    history::remember_read(region, history::Words<1>{word, {mine}}, clock);
  });
}

Witness Races::witness(Epoch epoch) const {
  return {&scene_, sites_[epoch::site(epoch)], ordering_.block_of(epoch), epoch::thread(epoch)};
}

void Races::record(const Touch& touch, const Conflict& conflict) {
  const Severity severity = conflict.severity();
  const auto [known, is_new] =
      known_.try_emplace({sites_[epoch::site(conflict.earlier)]->source.line,
                          sites_[epoch::site(conflict.mine)]->source.line, severity},
                         found_.size());
  if (!is_new) {
    ++found_[known->second].repeats;
    return;
  }
  found_.push_back({describe(touch, conflict)});
  if (severity == Severity::error) racy_regions_.insert(&touch.region);
}

Finding Races::describe(const Touch& touch, const Conflict& conflict) const {
  const Witness first = witness(conflict.earlier);
  const Witness second = witness(conflict.mine);
  const bool same_block = first.block == second.block;
  const bool both_write = conflict.earlier_writes && conflict.mine_writes;
  const auto label = [&](const Witness& who, Epoch epoch, bool writes) {
    const std::string block = same_block ? "" : "of " + who.block_name() + " ";
    return who.doing(block + verb_for(epoch, writes));
  };

  Finding finding{.kind = "race",
                  .severity = conflict.severity(),
                  .locations = {label(first, conflict.earlier, conflict.earlier_writes),
                                label(second, conflict.mine, conflict.mine_writes)},
                  .notes = {same_block ? second.context() : second.launch_context()}};
  if (conflict.earlier_writes) std::swap(finding.locations[0], finding.locations[1]);
  const std::string element =
      element_of(touch.region, touch.region.address + touch.offset, *second.instruction);
  finding.message = both_write
                        ? fmt::format("two threads write {}, in no fixed order", element)
                        : fmt::format("one thread may read {} while another writes it", element);

  if (conflict.order == Order::locked_without_fence) {
    finding.notes.emplace_back(
        "a lock separates these accesses, but atomics do not order other memory");
    finding.help = "call `__threadfence()` after taking the lock and before releasing it";
  } else if (finding.severity == Severity::warning) {
    finding.notes.emplace_back(
        "the write did not change the value, so with this data no harm is done");
    finding.help = both_write
                       ? "give each element to one thread; repeating the work only costs time"
                       : "order the accesses with a barrier, or write to a second array";
  } else if (!both_write && (first.instruction->has(ir::Modifier::exch) ||
                             second.instruction->has(ir::Modifier::exch))) {
    finding.notes.emplace_back("`atomicExch` makes the write atomic, but not a read beside it");
    finding.help =
        "read and write in one step, with `atomicAdd`, `atomicMax` or a loop around `atomicCAS`; "
        "or read after a `__syncthreads()` or in a later launch";
  } else if (!same_block) {
    finding.notes.emplace_back(
        "blocks run in any order, and `__syncthreads()` does not reach across them");
    finding.help =
        "give each output to one thread, use `atomicAdd` for a shared total, or split the work "
        "into two launches";
  } else if (first.instruction->source.line == second.instruction->source.line) {
    finding.notes.emplace_back("threads do not run in lockstep, even within a warp");
    finding.help =
        "give each element to one thread, or use an atomic; if one step feeds the next, put "
        "`__syncthreads()` (within a warp, `__syncwarp()`) between them";
  } else {
    finding.notes.emplace_back("no barrier separates these accesses");
    finding.help = "call `__syncthreads()` between them, outside any `if`";
  }
  return finding;
}

void Races::end_block() {
  for (Region* region : racy_regions_) {
    region->history.watched = false;
    region->history.has_race = true;
  }
  racy_regions_.clear();
}

void Races::report(Findings& findings, Severity least) {
  std::vector<Finding> all;
  for (Tally& tally : found_) {
    if (tally.repeats > 0) {
      tally.finding.notes.push_back(
          fmt::format("at least {} pairs of accesses clash on these lines", tally.repeats + 1));
    }
    all.push_back(std::move(tally.finding));
  }
  for (Finding& used : origins_.take_used(all)) all.push_back(std::move(used));
  std::stable_sort(all.begin(), all.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });

  std::vector<Finding> races;
  for (Finding& finding : all) {
    if (finding.kind == "race") {
      merge_race(races, std::move(finding));
    } else {
      findings.add(std::move(finding));
    }
  }
  for (Finding& race : races) {
    race.locations.resize(std::min(race.locations.size(), kMostRaceLocations));
    if (race.severity >= least) findings.add(std::move(race));
  }
}

}  // namespace gpulab::sim
