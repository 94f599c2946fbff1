#include "sim/checks/races.h"

#include <algorithm>

#include "sim/checks/quick_history.h"
#include "sim/ir/benign_races.h"

namespace gpulab::sim {
namespace {

// A longer list is compared with one access, and then dropped, so that time stays linear.
constexpr unsigned kLongestKeptList = 64;

Epoch epoch_at(const ZeroedArray<Epoch>& epochs, std::size_t word) {
  return epochs ? epochs[word] : 0;
}

// A store, as against an update that depends on what was there.
bool replaces_value(const Access& write) {
  return !write.is_atomic || write.instruction->has(ir::Modifier::exch);
}

}  // namespace

Races::Side Races::side(Epoch epoch, bool writes, const Touch& touch) const {
  const Access& access = accesses_[epoch::access(epoch)];
  return {epoch, writes, access, access.strength_in(touch.region.space, writes)};
}

Shadow Races::check(const Touch& touch) {
  Region& region = touch.region;
  if (touch.writes) {
    history::announce_write(region, touch.offset, touch.offset + touch.bytes,
                            touch.order.block->barrier);
  }
  Word word{touch, 0, side(touch.epoch, touch.writes, touch), ordering_.clock(touch.order, region)};
  region.history.has_narrow |= word.mine.access.is_narrow && !region.is_of_one_block();
  history::for_each_word(
      touch.offset, touch.bytes, touch.epoch, [&](std::size_t index, Epoch mine) {
        word.index = index;
        word.mine.epoch = mine;
        if (touch.writes) {
          word.mine.strength == Strength::strong ? check_update(word) : check_plain_write(word);
        } else {
          word.mine.strength == Strength::plain ? check_plain_read(word) : check_poll(word);
        }
      });
  return word.shadow;
}

void Races::check_plain_read(Word& word) {
  Region& region = word.touch.region;
  History& history = region.history;
  if (!compare_with_store(word) && history.has_strong) {
    compare_all(word, history.updates, true);
  }
  if (!word.touch.remembered) return;
  history::remember(region, history.reads, history::Words<1>{word.index, {word.mine.epoch}},
                    word.clock);
}

void Races::check_plain_write(Word& word) {
  History& history = word.touch.region.history;
  if (!history.writes) history.allocate(history.writes);
  // A clash with a reader says more about the cause than one with a writer, so it goes first.
  compare_all(word, history.reads, false);
  compare_with_store(word);
  if (history.has_strong && !compare_all(word, history.updates, true)) {
    history.polls.any_of(word.index, [&](Epoch poll) { return compare(word, poll, false); });
  }
  history.writes[word.index] = word.mine.epoch;
  for (EpochLists* lists : {&history.reads.rest, &history.updates.rest, &history.polls}) {
    lists->clear(word.index);
  }
}

void Races::check_poll(Word& word) {
  History& history = word.touch.region.history;
  history.has_strong = true;
  compare_with_store(word);
  if (history.has_narrow) compare_all(word, history.updates, true);
  history.polls.push(word.index, word.mine.epoch, history.words);
}

void Races::check_update(Word& word) {
  Region& region = word.touch.region;
  History& history = region.history;
  history.has_strong = true;
  compare_with_store(word);
  compare_all(word, history.reads, false);
  if (history.has_narrow && !compare_all(word, history.updates, true)) {
    unsigned seen = 0;
    history.polls.any_of(word.index, [&](Epoch poll) {
      return ++seen > kLongestKeptList || compare(word, poll, false);
    });
  }
  const history::Words<1> mine{word.index, {word.mine.epoch}};
  if (!word.mine.access.observes)
    return history::remember(region, history.updates, mine, word.clock);
  // It has seen all the updates before it, so whatever follows it follows them.
  history::overwrite(history, history.updates.first, mine);
  if (history.updates.second) history.updates.second[word.index] = 0;
  history.updates.rest.clear(word.index);
}

bool Races::compare_with_store(Word& word) {
  const Epoch store = epoch_at(word.touch.region.history.writes, word.index);
  const Epoch mine = word.mine.epoch;
  if (!epoch::share_a_byte(store, mine) || word.clock.for_stores().orders_by_warp(store, mine)) {
    return false;
  }
  const Side theirs = side(store, true, word.touch);
  const std::optional<Cause> cause = weak_link(word, theirs);
  return cause && ordering_.happens_before(store, false, mine, word.touch.order)
             ? record(word, theirs, *cause)
             : compare(word, store, true);
}

// What PTX would still ask for, if the store happens before this access by the checks' own rules.
std::optional<Cause> Races::weak_link(const Word& word, const Side& store) const {
  const Touch& touch = word.touch;
  const Side& mine = word.mine;
  const bool is_data = std::min(mine.strength, store.strength) == Strength::plain;
  if (is_data && !touch.same_value &&
      ordering_.lacks_warp_barrier(store.epoch, mine.epoch, touch.order)) {
    return Cause::no_warp_barrier;
  }
  // Any other load is made where it stands, and past the cache that may hold an old value.
  const ir::Instruction& load = *mine.access.instruction;
  const bool may_be_stale = touch.region.space == Space::global && ir::is_cached_load(load);
  if (may_be_stale && ordering_.lacks_acquire(store.epoch, mine.epoch, touch.order)) {
    return Cause::no_acquire;
  }
  return std::nullopt;
}

bool Races::compare_all(Word& word, Concurrent& earlier, bool earlier_write) {
  unsigned length = 0;
  const bool found = compare(word, epoch_at(earlier.first, word.index), earlier_write) ||
                     compare(word, epoch_at(earlier.second, word.index), earlier_write) ||
                     earlier.rest.any_of(word.index, [&](Epoch other) {
                       ++length;
                       return compare(word, other, earlier_write);
                     });
  if (length > kLongestKeptList) earlier.rest.clear(word.index);
  return found;
}

bool Races::compare(Word& word, Epoch earlier, bool earlier_writes) {
  const Side& mine = word.mine;
  if (!epoch::share_a_byte(earlier, mine.epoch) || word.clock.orders_by_warp(earlier, mine.epoch)) {
    return false;
  }
  const Touch& touch = word.touch;
  const Side theirs = side(earlier, earlier_writes, touch);
  // PTX's "morally strong": both are atomic, and each one's scope takes in the other's thread.
  const bool both_atomic = std::min(mine.strength, theirs.strength) >=
                           (mine.writes && theirs.writes ? Strength::strong : Strength::signal);
  const bool in_scope = (!mine.access.is_narrow && !theirs.access.is_narrow) ||
                        ordering_.block_of(earlier) == touch.order.block->block;
  if ((both_atomic && in_scope) ||
      ordering_.happens_before(earlier, !earlier_writes, mine.epoch, touch.order)) {
    return false;
  }
  const std::optional<Cause> cause = both_atomic ? Cause::narrow_scope : cause_of(word, theirs);
  return cause && !was_observed(word, theirs) && record(word, theirs, *cause);
}

// A strong read orders the write that it saw, and the chain of atomics before that, ahead of all
// that follows the read. So the last block to draw a ticket may reset the counter with no fence.
bool Races::was_observed(const Word& word, const Side& theirs) const {
  constexpr unsigned kLongestSearch = 4096;
  const History& history = word.touch.region.history;
  if (!history.has_strong || (!theirs.writes && !theirs.access.is_atomic)) return false;
  const Epoch written = epoch::time(theirs.epoch);
  const auto has_seen_it = [&](Epoch read) {
    const Access& access = accesses_[epoch::access(read)];
    return read >= written && access.observes && access.strength == Strength::strong &&
           ordering_.happens_before(read, false, word.mine.epoch, word.touch.order);
  };
  bool is_found = has_seen_it(epoch_at(history.updates.first, word.index));
  unsigned searched = 0;
  history.polls.any_of(word.index, [&](Epoch poll) {
    is_found = is_found || has_seen_it(poll);
    return is_found || poll < written || ++searched == kLongestSearch;
  });
  const bool may_be_lost = searched == kLongestSearch || history.polls.has_overflowed();
  return is_found || (may_be_lost && theirs.strength != Strength::plain);
}

// Nothing, if the code shows that the race is harmless.
std::optional<Cause> Races::cause_of(const Word& word, const Side& theirs) {
  const Touch& touch = word.touch;
  const Side& mine = word.mine;
  const Side& store = !theirs.writes || (mine.writes && theirs.access.waits) ? mine : theirs;
  const Side& other = &store == &mine ? theirs : mine;
  if (other.access.waits && store.strength != Strength::strong &&
      ordering_.has_released(store.epoch, touch.region, word.index, *touch.order.block)) {
    return Cause::plain_flag;
  }
  if (other.writes) {
    if (!touch.same_value || !replaces_value(theirs.access)) return plain_cause_of(word, theirs);
    const bool is_constant =
        ir::store_same_constant(*mine.access.instruction, *mine.access.code,
                                *theirs.access.instruction, *theirs.access.code);
    return is_constant ? std::nullopt : std::optional(Cause::same_value);
  }
  if (store.access.is_atomic && tolerates_stale_value(other.access)) return std::nullopt;
  const Cause cause = plain_cause_of(word, theirs);
  if (store.access.code != other.access.code || cause == Cause::no_release) return cause;
  if (store.access.is_atomic && other.access.instruction < store.access.instruction) {
    return Cause::stale_read;
  }
  const bool is_redundant =
      cause != Cause::between_blocks && repeats_before(store.access, other.access);
  return is_redundant ? Cause::redundant_store : cause;
}

Cause Races::plain_cause_of(const Word& word, const Side& theirs) const {
  const BlockOrder& block = *word.touch.order.block;
  const bool same_block = ordering_.block_of(theirs.epoch) == block.block;
  const bool is_data =
      word.mine.strength != Strength::strong && theirs.strength != Strength::strong;
  if (is_data && (same_block ? block.has_waited : block.has_observed)) return Cause::no_release;
  if (!same_block) return Cause::between_blocks;
  const bool same_line =
      word.mine.access.instruction->source.line == theirs.access.instruction->source.line;
  return same_line ? Cause::lockstep : Cause::no_barrier;
}

bool Races::tolerates_stale_value(const Access& read) {
  const auto [known, is_new] = tolerant_reads_.try_emplace(&read);
  if (is_new) known->second = ir::tolerates_stale_value(*read.instruction, *read.code);
  return known->second;
}

bool Races::repeats_before(const Access& store, const Access& read) {
  const auto [known, is_new] = repeated_stores_.try_emplace({&store, &read});
  if (is_new) known->second = ir::repeats_before(*store.instruction, *read.instruction, *read.code);
  return known->second;
}

ThreadAt Races::thread_of(const Side& side) const {
  return {side.access.instruction, ordering_.block_of(side.epoch), epoch::thread(side.epoch)};
}

bool Races::record(Word& word, const Side& theirs, Cause cause) {
  const Side& mine = word.mine;
  Region& region = word.touch.region;
  const auto facts = [&] {
    const auto verb = [](const Side& side) {
      if (!side.writes) return fault::Race::reads;
      return side.access.is_atomic ? fault::Race::updates : fault::Race::writes;
    };
    const auto is_volatile = [](const Side& side) {
      return side.access.instruction->order == ir::Order::volatile_;
    };
    return fault::Race{
        element_at(region, region.address + word.touch.offset, *mine.access.instruction),
        cause,
        reporter_.witness(thread_of(theirs)),
        verb(theirs),
        verb(mine),
        is_volatile(mine) && is_volatile(theirs)};
  };
  const int their_line = theirs.access.instruction->source.line;
  const bool is_error = severity_of(cause) == Severity::error;
  if (!mine.writes && mine.strength == Strength::plain && is_error) {
    word.shadow = reporter_.suspect(Suspicion::race, thread_of(mine), their_line, facts,
                                    theirs.access.instruction);
    if (reporter_.origins().is_used(word.shadow)) racy_regions_.insert(&region);
    return true;
  }
  if (!word.touch.remembered) return false;
  const auto [known, is_new] =
      known_.try_emplace({their_line, mine.access.instruction->source.line, cause}, found_.size());
  if (is_new) {
    found_.push_back(reporter_.fault(thread_of(mine), facts(), theirs.access.instruction));
    if (is_error) racy_regions_.insert(&region);
  } else {
    ++std::get<fault::Race>(found_[known->second].facts).pairs;
  }
  return is_error;
}

void Races::end_block() {
  for (Region* region : racy_regions_) {
    region->history.watched = false;
    region->history.has_race = true;
  }
  racy_regions_.clear();
}

std::vector<Finding> Races::take_findings() {
  std::vector<Finding> all;
  for (const Fault& race : std::exchange(found_, {})) all.push_back(describe(race));
  for (Finding& used : reporter_.origins().take_used(all)) all.push_back(std::move(used));
  std::ranges::stable_sort(all, std::greater(), &Finding::severity);
  return all;
}

}  // namespace gpulab::sim
