// Keeps a region's history up to date, for many lanes at a time where nothing conflicts.
// It is all inline, to be compiled into each vector unit's loads and stores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "sim/checks/ordering.h"
#include "sim/memory/region.h"

namespace gpulab::sim::history {

// Such a region has no array of second readers, which bounds the memory that checks take.
inline bool is_large(const Region& region) { return region.size > std::size_t{16} << 20; }

// Neighbouring words, with the epoch that an access would leave on each.
template <std::size_t kCount>
struct Words {
  std::size_t first = 0;
  std::array<Epoch, kCount> epochs;
};

// The thread of each word of a request, where a lane has one, two or four words.
inline constexpr auto kThreadsOfWords = [] {
  std::array<std::array<Epoch, std::size_t{4} * kWarpSize>, 3> threads{};
  for (unsigned shift = 0; shift < threads.size(); ++shift) {
    for (unsigned word = 0; word < threads[0].size(); ++word) {
      threads[shift][word] = epoch::of_thread(word >> shift);
    }
  }
  return threads;
}();

template <unsigned kBytes>
auto words_of(Piece<kBytes> piece, const WarpTouch& touch) {
  constexpr std::size_t kCount = (kBytes + kWordBytes - 1) / kWordBytes;
  Words<kCount> words;
  words.first = piece.offset / kWordBytes;
  const Epoch common = touch.epoch + epoch::of_bytes(piece.offset, kBytes);
  const int lane_shift = std::countr_zero(touch.runs->lane_bytes);
  const Epoch* const threads = kCount == 1
                                   ? &kThreadsOfWords[0][piece.position >> lane_shift]
                                   : &kThreadsOfWords[lane_shift - 2][piece.position / kWordBytes];
  for (std::size_t i = 0; i < kCount; ++i) words.epochs[i] = common + threads[i];
  return words;
}

// Calls visit(word, epoch) for each word of one lane's access.
template <class Visit>
void for_each_word(std::size_t offset, unsigned bytes, Epoch epoch, Visit visit) {
  for (std::size_t at = offset; at < offset + bytes; at += kWordBytes) {
    visit(at / kWordBytes, epoch + epoch::of_bytes(offset, bytes));
  }
}

[[gnu::noinline]] inline bool all_ordered_by_warp(const Epoch* earlier, std::span<const Epoch> mine,
                                                  const BarrierClock& clock) {
  for (std::size_t i = 0; i < mine.size(); ++i) {
    if (!clock.orders_by_warp(earlier[i], mine[i])) return false;
  }
  return true;
}

template <std::size_t kCount>
bool all_ordered(const ZeroedArray<Epoch>& epochs, const Words<kCount>& words, BarrierClock clock) {
  if (!epochs) return true;
  const Epoch* const earlier = &epochs[words.first];
  Epoch unordered = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    unordered |= clock.orders(earlier[i], words.epochs[i]) ? 0 : 1;
  }
  return unordered == 0 ||
         (clock.by_warp != nullptr && all_ordered_by_warp(earlier, words.epochs, clock));
}

template <std::size_t kCount>
bool cannot_clash(const ZeroedArray<Epoch>& epochs, const Words<kCount>& words,
                  BarrierClock clock) {
  if (kCount == 1 && epochs && !epoch::share_a_byte(epochs[words.first], words.epochs[0]))
    return true;
  return all_ordered(epochs, words, clock);
}

template <std::size_t kCount>
bool holds_none(const EpochLists& lists, const Words<kCount>& words) {
  for (std::size_t i = 0; i < kCount && !lists.is_empty(); ++i) {
    if (!lists.is_empty(words.first + i)) return false;
  }
  return true;
}

template <std::size_t kCount>
bool cannot_clash(const Concurrent& earlier, const Words<kCount>& words, BarrierClock clock) {
  return cannot_clash(earlier.first, words, clock) && cannot_clash(earlier.second, words, clock) &&
         holds_none(earlier.rest, words);
}

template <std::size_t kCount>
void overwrite(History& history, ZeroedArray<Epoch>& epochs, const Words<kCount>& words) {
  if (!epochs) history.allocate(epochs);
  std::memcpy(&epochs[words.first], words.epochs.data(), sizeof words.epochs);
}

// Each access takes the place of one that happens before it, or else joins the list. A deferred
// read may come late, and must not displace a newer one of its own thread.
[[gnu::noinline]] inline void remember_each(History& history, Concurrent& set, std::size_t word,
                                            std::span<const Epoch> epochs,
                                            const BarrierClock& clock) {
  for (const Epoch mine : epochs) {
    const auto takes = [&](const ZeroedArray<Epoch>& slots) {
      if (!slots || !clock.orders_by_warp(slots[word], mine)) return false;
      slots[word] = std::max(slots[word], mine);
      return true;
    };
    if (!takes(set.first) && !takes(set.second)) set.rest.push(word, mine, history.words);
    ++word;
  }
}

template <std::size_t kCount>
void remember(Region& region, Concurrent& set, const Words<kCount>& words, BarrierClock clock) {
  History& history = region.history;
  if (!set.first) history.allocate(set.first);
  Epoch* __restrict const firsts = &set.first[words.first];
  if (all_ordered(set.first, words, clock)) {
    for (std::size_t i = 0; i < kCount; ++i) firsts[i] = std::max(firsts[i], words.epochs[i]);
    return;
  }
  if (!set.second && !is_large(region)) history.allocate(set.second);
  if (history.keeps_all) return remember_each(history, set, words.first, words.epochs, clock);
  if (!set.second) return;
  Epoch* __restrict const seconds = &set.second[words.first];
  for (std::size_t i = 0; i < kCount; ++i) {
    const Epoch mine = words.epochs[i];
    const bool as_first = clock.orders(firsts[i], mine);
    // Two readers in different warps are worth more than two that one warp sync may order.
    const bool as_second = (int{((seconds[i] ^ firsts[i]) & epoch::kWarpBits) == 0} |
                            int{clock.orders(seconds[i], mine)}) != 0;
    firsts[i] = as_first ? mine : firsts[i];
    seconds[i] = as_second > as_first ? mine : seconds[i];
  }
}

// These return false where a lane may race. The lanes' accesses must then be checked one by one.
inline bool try_read(Region& region, const WarpTouch& touch, BarrierClock clock) {
  History& history = region.history;
  return for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
    const auto words = words_of(piece, touch);
    if (!cannot_clash(history.writes, words, clock.for_stores()) ||
        (history.has_strong && !cannot_clash(history.updates, words, clock))) {
      return false;
    }
    remember(region, history.reads, words, clock);
    return true;
  });
}

inline bool try_write(Region& region, const WarpTouch& touch, BarrierClock clock) {
  History& history = region.history;
  return for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
    const auto words = words_of(piece, touch);
    if (!cannot_clash(history.writes, words, clock.for_stores()) ||
        !cannot_clash(history.reads, words, clock) ||
        (history.has_strong &&
         !(cannot_clash(history.updates, words, clock) && holds_none(history.polls, words)))) {
      return false;
    }
    overwrite(history, history.writes, words);
    return true;
  });
}

// For an atomic whose result is not used, such as a histogram's.
inline bool try_update(Region& region, std::size_t offset, unsigned bytes, Epoch epoch,
                       BarrierClock clock) {
  History& history = region.history;
  bool clear = true;
  for_each_word(offset, bytes, epoch, [&](std::size_t first, Epoch mine) {
    const Words<1> word{first, {mine}};
    clear = clear && cannot_clash(history.writes, word, clock.for_stores()) &&
            cannot_clash(history.reads, word, clock);
    if (clear) remember(region, history.updates, word, clock);
  });
  return clear;
}

// Between two barriers, a tile in shared memory is mostly either written or read. So a read of a
// part that has not been written since the last barrier is only noted in a log, as one entry for
// the whole warp. If the barrier comes first, the log is dropped. If a write to that part comes
// first, the entries that it overlaps move into the words' history, where the write meets them.
//
// False if the read must be checked now.
inline bool try_defer_read(History& history, const History::DeferredRead& read, bool remembered) {
  const std::uint64_t parts = history.parts(read.touch.begin, read.end);
  if ((parts & history.parts_written) != 0 || history.deferred_count == History::kMostDeferred) {
    return false;
  }
  if (remembered) {
    history.parts_deferred |= parts;
    history.deferred[history.deferred_count++] = read;
  }
  return true;
}

// Moves the deferred reads that reach into a range of bytes into the words' history.
inline void record_deferred_reads(Region& region, std::size_t begin, std::size_t end,
                                  Epoch barrier) {
  History& history = region.history;
  const BarrierClock clock{.floor = barrier, .barrier = barrier};
  history.parts_deferred = 0;
  for (const History::DeferredRead& read :
       std::span(history.deferred.data(), std::exchange(history.deferred_count, 0))) {
    if (read.end <= begin || read.touch.begin >= end) {
      history.parts_deferred |= history.parts(read.touch.begin, read.end);
      history.deferred[history.deferred_count++] = read;
      continue;
    }
    for (const Strand strand : *read.strands) {
      const WarpTouch touch{read.touch.runs, read.touch.begin + strand.offset,
                            read.touch.epoch + epoch::of_access(strand.access)};
      for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
        remember(region, history.reads, words_of(piece, touch), clock);
        return true;
      });
    }
  }
}

inline void announce_write(Region& region, std::size_t begin, std::size_t end, Epoch barrier) {
  constexpr unsigned kMostSiftings = 64;  // then moving all costs less than sifting again
  if (!region.is_of_one_block()) return;
  History& history = region.history;
  const std::uint64_t parts = history.parts(begin, end);
  history.parts_written |= parts;
  if ((parts & history.parts_deferred) == 0) return;
  const bool all = ++history.siftings > kMostSiftings;
  record_deferred_reads(region, all ? 0 : begin, all ? region.size : end, barrier);
}

}  // namespace gpulab::sim::history
