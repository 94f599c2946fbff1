#include "sim/checks/async_checks.h"

#include <algorithm>

namespace gpulab::sim {
namespace {

// Calls holds(word) for each word of the stretches, until it returns true.
template <class Predicate>
bool any_word(Stretches stretches, Predicate holds) {
  for (const Stretch stretch : stretches) {
    const std::size_t end = (stretch.offset + stretch.bytes + kWordBytes - 1) / kWordBytes;
    for (std::size_t word = stretch.offset / kWordBytes; word < end; ++word) {
      if (holds(word)) return true;
    }
  }
  return false;
}

// Likewise with holds(epoch, word), but only once for a run of equal epochs, as copies leave.
template <class Predicate>
bool any_epoch(const ZeroedArray<Epoch>& epochs, Stretches stretches, Predicate holds) {
  Epoch last = 0;
  return epochs && any_word(stretches, [&, data = epochs.data()](std::size_t word) {
           return data[word] != last && holds(last = data[word], word);
         });
}

template <class Predicate>
bool any_epoch(const EpochLists& lists, Stretches stretches, Predicate holds) {
  return !lists.is_empty() && any_word(stretches, [&](std::size_t word) {
    return lists.any_of(word, [&](Epoch epoch) { return holds(epoch, word); });
  });
}

template <class Predicate>
bool any_epoch(const Concurrent& set, Stretches stretches, Predicate holds) {
  return any_epoch(set.first, stretches, holds) || any_epoch(set.second, stretches, holds) ||
         any_epoch(set.rest, stretches, holds);
}

// Calls visit(offset, bytes) for aligned pieces of up to 16 bytes, such as a lane could access.
template <class Visit>
void for_each_lane_sized(Stretches stretches, Visit visit) {
  constexpr std::size_t kWidest = 16;
  for (const Stretch stretch : stretches) {
    const std::size_t end = stretch.offset + stretch.bytes;
    for (std::size_t at = stretch.offset; at < end;) {
      const std::size_t bytes =
          std::min(std::bit_floor(end - at), std::size_t{1} << std::countr_zero(at | kWidest));
      visit(at, static_cast<unsigned>(bytes));
      at += bytes;
    }
  }
}

void announce_writes(Region& region, Stretches stretches, const WarpOrder& order) {
  for (const Stretch stretch : stretches) {
    history::announce_write(region, stretch.offset, stretch.offset + stretch.bytes,
                            order.block->barrier);
  }
}

}  // namespace

void AsyncChecks::share_landing(Events& events, WarpOrder& order, LaneMask lanes, Address barrier) {
  if (events.keeps_order_) events.ordering_.add_to_completed(order, lanes, barrier);
}

Shadow AsyncChecks::check(Region& region, Stretches stretches, AccessKind kind) {
  const bool writes = kind != AccessKind::load;
  if (region.history.watched) {
    if (writes) announce_writes(region, stretches, order_);
    if (follows_all(region, stretches, kind)) {
      if (kind == AccessKind::store) record(region, stretches, writes);
      return kDefined;
    }
  } else if (!writes && !is_screened(region)) {
    return kDefined;
  }
  Shadow worst = kDefined;
  for_each_lane_sized(stretches, [&](std::size_t offset, unsigned bytes) {
    worst = std::min(worst, events_.access({region, offset, bytes, epoch(), order_, writes}));
  });
  return worst;
}

bool AsyncChecks::follows_all(Region& region, Stretches stretches, AccessKind kind) const {
  const Ordering& ordering = events_.ordering_;
  const BarrierClock clock = ordering.clock(order_, region);
  const Epoch mine = epoch();
  // The clock knows of other warps only if all this one's lanes have waited, and mostly one has.
  std::array<Epoch, kWarpSize> learnt;
  learnt.fill(-1);
  const auto is_unordered = [&](Epoch earlier, std::size_t /*word*/) {
    if (clock.orders_by_warp(earlier, mine)) return false;
    const unsigned warp = epoch::thread(earlier) / kWarpSize;
    if (learnt[warp] < 0) learnt[warp] = Ordering::learnt_of_warp(order_, lane_, warp);
    if (earlier < learnt[warp] && ordering.block_of(earlier) == order_.block->block) return false;
    return !ordering.happens_before(earlier, false, mine, order_);
  };
  const History& history = region.history;
  if (any_epoch(history.writes, stretches, is_unordered) ||
      (history.has_strong && kind != AccessKind::atomic &&
       any_epoch(history.updates, stretches, is_unordered))) {
    return false;
  }
  return kind == AccessKind::load || !(any_epoch(history.reads, stretches, is_unordered) ||
                                       any_epoch(history.polls, stretches, is_unordered));
}

void AsyncChecks::record(Region& region, Stretches stretches, bool writes) {
  History& history = region.history;
  if (!history.watched) return;
  const BarrierClock clock = events_.ordering_.clock(order_, region);
  const bool updates = writes && events_.accesses_[access_].is_atomic;
  history.has_strong |= updates;
  if (writes) announce_writes(region, stretches, order_);
  const auto record_words = [&](const auto& words) {
    if (!writes || updates) {
      return history::remember(region, writes ? history.updates : history.reads, words, clock);
    }
    history::overwrite(history, history.writes, words);
    for (std::size_t i = 0; i < words.epochs.size() && !history.reads.rest.is_empty(); ++i) {
      history.reads.rest.clear(words.first + i);
    }
  };
  const Epoch mine = epoch();
  for_each_lane_sized(stretches, [&](std::size_t offset, unsigned bytes) {
    if (bytes == 4 * kWordBytes) {
      history::Words<4> words{offset / kWordBytes};
      words.epochs.fill(mine + epoch::kWholeWord);
      return record_words(words);
    }
    history::for_each_word(offset, bytes, mine, [&](std::size_t word, Epoch part) {
      record_words(history::Words<1>{word, {part}});
    });
  });
}

Intruder AsyncChecks::intruder(Epoch epoch, std::size_t word, bool writes) const {
  return {{events_.accesses_[epoch::access(epoch)].instruction, events_.ordering_.block_of(epoch),
           epoch::thread(epoch)},
          word * kWordBytes,
          writes};
}

std::optional<Intruder> AsyncChecks::find_since(Epoch time, Region& region, Stretches stretches,
                                                AccessKind kind) const {
  const History& history = region.history;
  std::optional<Intruder> found;
  const auto search = [&](const auto& epochs, bool writes) {
    return any_epoch(epochs, stretches, [&](Epoch epoch, std::size_t word) {
      if (epoch < time) return false;
      // A stretch may end within a word, whose other bytes are not its own.
      const bool is_within = std::ranges::any_of(stretches, [&](Stretch stretch) {
        const std::size_t first =
            word * kWordBytes + std::countr_zero(static_cast<unsigned>(epoch & epoch::kWholeWord));
        return first - stretch.offset < stretch.bytes;
      });
      if (is_within) found = intruder(epoch, word, writes);
      return is_within;
    });
  };
  if (!history.watched || search(history.writes, true)) return found;
  if (history.has_strong && kind != AccessKind::atomic && search(history.updates, true))
    return found;
  // An early read of shared memory meets a shadow, and is reported only if its value is used.
  if (kind != AccessKind::load && region.space != Space::shared) search(history.reads, false);
  return found;
}

std::optional<Intruder> AsyncChecks::find_store_since(Epoch time, Region& region,
                                                      Stretches stretches) const {
  std::optional<Intruder> found;
  if (!region.history.watched) return found;
  any_epoch(region.history.writes, stretches, [&](Epoch epoch, std::size_t word) {
    if (epoch < time) return false;
    const ir::Instruction& writer = *events_.accesses_[epoch::access(epoch)].instruction;
    if (facts_of(writer.opcode).pipe == ir::Pipe::store && !writer.has(ir::Modifier::complete_tx)) {
      found = intruder(epoch, word, true);
    }
    return found.has_value();
  });
  return found;
}

}  // namespace gpulab::sim
