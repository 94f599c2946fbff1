// Keeps a region's history up to date, for many lanes at a time where nothing conflicts.
// It is all inline, to be compiled into each vector unit's loads and stores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "sim/checks/region.h"

namespace gpulab::sim::history {

constexpr std::size_t kWord = 4;
// A larger region remembers one reader of each word, which bounds the memory that checks take.
constexpr std::size_t kLargestWithTwoReaders = std::size_t{16} << 20;

// Neighbouring words, with the epoch that an access would leave on each.
template <std::size_t kCount>
struct Words {
  std::size_t first = 0;
  std::array<Epoch, kCount> epochs;
};

constexpr Epoch bytes_of_word(std::size_t offset, unsigned bytes) {
  const Epoch touched = bytes >= kWord ? 0xf : ((1 << bytes) - 1) << offset % kWord;
  return (touched << epoch::kBytesShift) & epoch::kWholeWord;
}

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
auto words_of(Piece<kBytes> piece, const WarpTouch& touch, LaneMask unchanged = 0) {
  constexpr std::size_t kCount = (kBytes + kWord - 1) / kWord;
  Words<kCount> words;
  words.first = piece.offset / kWord;
  const Epoch common = touch.epoch + bytes_of_word(piece.offset, kBytes);
  const int lane_shift = std::countr_zero(touch.runs->lane_bytes);
  const Epoch* const threads = kCount == 1
                                   ? &kThreadsOfWords[0][piece.position >> lane_shift]
                                   : &kThreadsOfWords[lane_shift - 2][piece.position / kWord];
  for (std::size_t i = 0; i < kCount; ++i) {
    const std::uint64_t lane = static_cast<std::uint64_t>(threads[i]) >> epoch::kThreadShift;
    words.epochs[i] =
        common + threads[i] + static_cast<Epoch>(std::uint64_t{unchanged} >> lane & 1);
  }
  return words;
}

// Calls visit(word, epoch) for each word of one lane's access.
template <class Visit>
void for_each_word(std::size_t offset, unsigned bytes, Epoch epoch, Visit visit) {
  for (std::size_t at = offset; at < offset + bytes; at += kWord) {
    visit(at / kWord, epoch + bytes_of_word(offset, bytes));
  }
}

[[gnu::noinline, gnu::cold]] inline void allocate(ZeroedArray<Epoch>& epochs,
                                                  const Region& region) {
  epochs = ZeroedArray<Epoch>(region.size / kWord + 1);
}

template <std::size_t kCount>
bool all_ordered(const ZeroedArray<Epoch>& epochs, const Words<kCount>& words, BarrierClock clock) {
  if (!epochs) return true;
  const Epoch* const earlier = &epochs[words.first];
  Epoch unsettled = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    unsettled |= clock.orders(earlier[i], words.epochs[i]) ? 0 : 1;
  }
  return unsettled == 0;
}

template <std::size_t kCount>
bool cannot_clash(const ZeroedArray<Epoch>& epochs, const Words<kCount>& words,
                  BarrierClock clock) {
  if (kCount == 1 && epochs && epoch::commute(epochs[words.first], words.epochs[0])) return true;
  return all_ordered(epochs, words, clock);
}

template <std::size_t kCount>
void overwrite(ZeroedArray<Epoch>& epochs, const Region& region, const Words<kCount>& words) {
  if (!epochs) allocate(epochs, region);
  std::memcpy(&epochs[words.first], words.epochs.data(), sizeof words.epochs);
}

template <std::size_t kCount>
void remember_read(Region& region, const Words<kCount>& words, BarrierClock clock) {
  History& history = region.history;
  if (all_ordered(history.reads, words, clock)) return overwrite(history.reads, region, words);
  if (region.size > kLargestWithTwoReaders) return;
  if (!history.more_reads) allocate(history.more_reads, region);
  Epoch* __restrict const firsts = &history.reads[words.first];
  Epoch* __restrict const seconds = &history.more_reads[words.first];
  for (std::size_t i = 0; i < kCount; ++i) {
    const Epoch mine = words.epochs[i];
    const bool as_first = clock.orders(firsts[i], mine);
    // Two readers in different warps are worth more than two that one warp sync may settle.
    const bool as_second = (int{((seconds[i] ^ firsts[i]) & epoch::kWarpBits) == 0} |
                            int{clock.orders(seconds[i], mine)}) != 0;
    firsts[i] = as_first ? mine : firsts[i];
    seconds[i] = as_second > as_first ? mine : seconds[i];
  }
}

// These return false where a lane may race. The lanes' accesses must then be checked one by one.
inline bool try_read(Region& region, const WarpTouch& touch, BarrierClock clock) {
  return !region.history.has_atomics && for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
    const auto words = words_of(piece, touch);
    if (!cannot_clash(region.history.writes, words, clock)) return false;
    remember_read(region, words, clock);
    return true;
  });
}

template <std::size_t kCount>
bool is_clear_to_write(const History& history, const Words<kCount>& words, BarrierClock clock) {
  return cannot_clash(history.writes, words, clock) && cannot_clash(history.reads, words, clock) &&
         cannot_clash(history.more_reads, words, clock);
}

inline bool try_write(Region& region, const WarpTouch& touch, LaneMask unchanged,
                      BarrierClock clock) {
  return for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
    const auto words = words_of(piece, touch, unchanged);
    if (!is_clear_to_write(region.history, words, clock)) return false;
    overwrite(region.history.writes, region, words);
    return true;
  });
}

// As for a histogram's bin: two warps' atomics are on record, and whatever would clash with one
// more clashes with one of them.
inline bool is_contended(const History& history, std::size_t word, BarrierClock clock) {
  if (!history.more_reads || (history.writes && history.writes[word] >= clock.floor)) return false;
  const auto is_open_update = [&](Epoch earlier) {
    return (earlier & (epoch::kAtomic | epoch::kUnchanged)) == epoch::kAtomic &&
           earlier >= clock.floor && (earlier < clock.slice || earlier >= clock.barrier);
  };
  const Epoch first = history.reads[word];
  const Epoch second = history.more_reads[word];
  return is_open_update(first) && is_open_update(second) &&
         (first < clock.slice || ((first ^ second) & epoch::kWarpBits) != 0);
}

inline bool try_atomic(Region& region, std::size_t offset, unsigned bytes, Epoch epoch,
                       bool modifies, BarrierClock clock) {
  if (is_contended(region.history, offset / kWord, clock)) return true;
  bool clear = true;
  for_each_word(offset, bytes, epoch + epoch::of_atomic(modifies),
                [&](std::size_t first, Epoch mine) {
                  const Words<1> word{first, {mine}};
                  clear = clear && is_clear_to_write(region.history, word, clock);
                  if (clear) remember_read(region, word, clock);
                });
  return clear;
}

// Puts off a read of shared memory. False if it must be checked now.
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

// Moves the deferred reads that reach into a range of bytes into the per-word history.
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
                            read.touch.epoch + epoch::of_site(strand.site)};
      for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
        remember_read(region, words_of(piece, touch), clock);
        return true;
      });
    }
  }
}

inline void pass_barrier(History& history) {
  history.deferred_count = history.siftings = 0;
  history.parts_deferred = history.parts_written = 0;
}

inline void announce_write(Region& region, std::size_t begin, std::size_t end, Epoch barrier) {
  constexpr unsigned kMostSiftings = 64;  // then settling all costs less than sifting again
  if (region.space != ir::Space::shared) return;
  History& history = region.history;
  const std::uint64_t parts = history.parts(begin, end);
  history.parts_written |= parts;
  if ((parts & history.parts_deferred) == 0) return;
  const bool all = ++history.siftings > kMostSiftings;
  record_deferred_reads(region, all ? 0 : begin, all ? region.size : end, barrier);
}

}  // namespace gpulab::sim::history
