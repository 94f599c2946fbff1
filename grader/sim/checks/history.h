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

// Neighbouring words, with the stamp that an access would leave on each.
template <std::size_t kCount>
struct Words {
  std::size_t first = 0;
  std::array<Stamp, kCount> stamps;
};

constexpr Stamp bytes_of_word(std::size_t offset, unsigned bytes) {
  const Stamp touched = bytes >= kWord ? 0xf : ((1 << bytes) - 1) << offset % kWord;
  return (touched << stamp::kBytesShift) & stamp::kWholeWord;
}

// The thread of each word of a request, where a lane has one, two or four words.
inline constexpr auto kThreadsOfWords = [] {
  std::array<std::array<Stamp, std::size_t{4} * kWarpSize>, 3> threads{};
  for (unsigned shift = 0; shift < threads.size(); ++shift) {
    for (unsigned word = 0; word < threads[0].size(); ++word) {
      threads[shift][word] = stamp::of_thread(word >> shift);
    }
  }
  return threads;
}();

template <unsigned kBytes>
auto words_of(Piece<kBytes> piece, const WarpTouch& touch, LaneMask unchanged = 0) {
  constexpr std::size_t kCount = (kBytes + kWord - 1) / kWord;
  Words<kCount> words;
  words.first = piece.offset / kWord;
  const Stamp common = touch.stamp + bytes_of_word(piece.offset, kBytes);
  const int lane_shift = std::countr_zero(touch.runs->lane_bytes);
  const Stamp* const threads = kCount == 1
                                   ? &kThreadsOfWords[0][piece.position >> lane_shift]
                                   : &kThreadsOfWords[lane_shift - 2][piece.position / kWord];
  for (std::size_t i = 0; i < kCount; ++i) {
    const std::uint64_t lane = static_cast<std::uint64_t>(threads[i]) >> stamp::kThreadShift;
    words.stamps[i] =
        common + threads[i] + static_cast<Stamp>(std::uint64_t{unchanged} >> lane & 1);
  }
  return words;
}

// Calls visit(word, stamp) for each word of one lane's access.
template <class Visit>
void for_each_word(std::size_t offset, unsigned bytes, Stamp stamp, Visit visit) {
  for (std::size_t at = offset; at < offset + bytes; at += kWord) {
    visit(at / kWord, stamp + bytes_of_word(offset, bytes));
  }
}

[[gnu::noinline, gnu::cold]] inline void allocate(ZeroedArray<Stamp>& stamps,
                                                  const Region& region) {
  stamps = ZeroedArray<Stamp>(region.size / kWord + 1);
}

template <std::size_t kCount>
bool all_settled(const ZeroedArray<Stamp>& stamps, const Words<kCount>& words, Horizon horizon) {
  if (!stamps) return true;
  const Stamp* const earlier = &stamps[words.first];
  Stamp unsettled = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    unsettled |= horizon.settles(earlier[i], words.stamps[i]) ? 0 : 1;
  }
  return unsettled == 0;
}

template <std::size_t kCount>
bool cannot_clash(const ZeroedArray<Stamp>& stamps, const Words<kCount>& words, Horizon horizon) {
  if (kCount == 1 && stamps && stamp::commute(stamps[words.first], words.stamps[0])) return true;
  return all_settled(stamps, words, horizon);
}

template <std::size_t kCount>
void overwrite(ZeroedArray<Stamp>& stamps, const Region& region, const Words<kCount>& words) {
  if (!stamps) allocate(stamps, region);
  std::memcpy(&stamps[words.first], words.stamps.data(), sizeof words.stamps);
}

template <std::size_t kCount>
void remember_read(Region& region, const Words<kCount>& words, Horizon horizon) {
  History& history = region.history;
  if (all_settled(history.reads, words, horizon)) return overwrite(history.reads, region, words);
  if (region.size > kLargestWithTwoReaders) return;
  if (!history.more_reads) allocate(history.more_reads, region);
  Stamp* __restrict const firsts = &history.reads[words.first];
  Stamp* __restrict const seconds = &history.more_reads[words.first];
  for (std::size_t i = 0; i < kCount; ++i) {
    const Stamp mine = words.stamps[i];
    const bool as_first = horizon.settles(firsts[i], mine);
    // Two readers in different warps are worth more than two that one warp sync may settle.
    const bool as_second = (int{((seconds[i] ^ firsts[i]) & stamp::kWarpBits) == 0} |
                            int{horizon.settles(seconds[i], mine)}) != 0;
    firsts[i] = as_first ? mine : firsts[i];
    seconds[i] = as_second > as_first ? mine : seconds[i];
  }
}

// These return false where a lane may race. The lanes' accesses must then be checked one by one.
inline bool try_read(Region& region, const WarpTouch& touch, Horizon horizon) {
  return !region.history.has_atomics && for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
    const auto words = words_of(piece, touch);
    if (!cannot_clash(region.history.writes, words, horizon)) return false;
    remember_read(region, words, horizon);
    return true;
  });
}

template <std::size_t kCount>
bool is_clear_to_write(const History& history, const Words<kCount>& words, Horizon horizon) {
  return cannot_clash(history.writes, words, horizon) &&
         cannot_clash(history.reads, words, horizon) &&
         cannot_clash(history.more_reads, words, horizon);
}

inline bool try_write(Region& region, const WarpTouch& touch, LaneMask unchanged, Horizon horizon) {
  return for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
    const auto words = words_of(piece, touch, unchanged);
    if (!is_clear_to_write(region.history, words, horizon)) return false;
    overwrite(region.history.writes, region, words);
    return true;
  });
}

// As for a histogram's bin: two warps' atomics are on record, and whatever would clash with one
// more clashes with one of them.
inline bool is_contended(const History& history, std::size_t word, Horizon horizon) {
  if (!history.more_reads || (history.writes && history.writes[word] >= horizon.floor))
    return false;
  const auto is_open_update = [&](Stamp earlier) {
    return (earlier & (stamp::kAtomic | stamp::kUnchanged)) == stamp::kAtomic &&
           earlier >= horizon.floor && (earlier < horizon.slice || earlier >= horizon.barrier);
  };
  const Stamp first = history.reads[word];
  const Stamp second = history.more_reads[word];
  return is_open_update(first) && is_open_update(second) &&
         (first < horizon.slice || ((first ^ second) & stamp::kWarpBits) != 0);
}

inline bool try_atomic(Region& region, std::size_t offset, unsigned bytes, Stamp stamp,
                       bool modifies, Horizon horizon) {
  if (is_contended(region.history, offset / kWord, horizon)) return true;
  bool clear = true;
  for_each_word(offset, bytes, stamp + stamp::of_atomic(modifies),
                [&](std::size_t first, Stamp mine) {
                  const Words<1> word{first, {mine}};
                  clear = clear && is_clear_to_write(region.history, word, horizon);
                  if (clear) remember_read(region, word, horizon);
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
inline void settle_deferred_reads(Region& region, std::size_t begin, std::size_t end,
                                  Stamp barrier) {
  History& history = region.history;
  const Horizon horizon{.floor = barrier, .barrier = barrier};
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
                            read.touch.stamp + stamp::of_site(strand.site)};
      for_each_piece(*touch.runs, touch.begin, [&](auto piece) {
        remember_read(region, words_of(piece, touch), horizon);
        return true;
      });
    }
  }
}

inline void pass_barrier(History& history) {
  history.deferred_count = history.siftings = 0;
  history.parts_deferred = history.parts_written = 0;
}

inline void announce_write(Region& region, std::size_t begin, std::size_t end, Stamp barrier) {
  constexpr unsigned kMostSiftings = 64;  // then settling all costs less than sifting again
  if (region.space != ptx::Space::shared) return;
  History& history = region.history;
  const std::uint64_t parts = history.parts(begin, end);
  history.parts_written |= parts;
  if ((parts & history.parts_deferred) == 0) return;
  const bool all = ++history.siftings > kMostSiftings;
  settle_deferred_reads(region, all ? 0 : begin, all ? region.size : end, barrier);
}

}  // namespace gpulab::sim::history
