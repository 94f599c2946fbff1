// Keeps a region's history up to date, for whole runs of lanes at a time where nothing conflicts.
// The inline functions are compiled into each vector width's loads and stores.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/checks/region.h"

namespace gpulab::sim::history {

constexpr std::size_t kWord = 4;

// The words of one run, and the stamp for each.
struct Words {
  std::size_t first = 0;
  unsigned count = 0;
  unsigned lane_shift = 0;  // a lane has 1 << lane_shift words
  Stamp stamp = 0;          // of the first

  Words(const Runs& runs, const Runs::Run& run, std::size_t offset, Stamp lane_zero)
      : first((offset + run.offset) / kWord),
        count(run.lanes * runs.lane_bytes / kWord),
        lane_shift(std::countr_zero(runs.lane_bytes / kWord)),
        stamp(lane_zero + stamp::of_thread(run.lane) + stamp::kWholeWord) {}

  Stamp stamp_of(unsigned word) const { return stamp + stamp::of_thread(word >> lane_shift); }
};

// Calls visit(word, stamp) for each word of one lane's access, with the bytes of it that are
// touched.
template <class Visit>
void for_each_word(std::size_t offset, unsigned bytes, Stamp stamp, Visit visit) {
  const Stamp touched = bytes >= kWord ? 0xf : ((1 << bytes) - 1) << offset % kWord;
  for (std::size_t at = offset; at < offset + bytes; at += kWord) {
    visit(at / kWord, stamp + ((touched << stamp::kBytesShift) & stamp::kWholeWord));
  }
}

void allocate(ZeroedArray<Stamp>& stamps, const Region& region);
void remember_read(Region& region, std::size_t word, Stamp mine, const Horizon& horizon);
// Moves the deferred reads into the per-word history.
void settle_deferred_reads(Region& region, Stamp barrier);

inline void pass_barrier(History& history) {
  history.deferred_count = 0;
  history.parts_deferred = history.parts_written = 0;
}

inline void announce_write(Region& region, std::size_t begin, std::size_t end, Stamp barrier) {
  if (region.space != ptx::Space::shared) return;
  const std::uint64_t parts = region.history.parts(begin, end);
  if ((parts & region.history.parts_deferred) != 0) settle_deferred_reads(region, barrier);
  region.history.parts_written |= parts;
}

inline bool all_settled(const ZeroedArray<Stamp>& stamps, Words words, Horizon horizon) {
  if (!stamps) return true;
  const Stamp* earlier = &stamps[words.first];
  Stamp latest = 0;
  for (unsigned i = 0; i < words.count; ++i) latest = earlier[i] > latest ? earlier[i] : latest;
  if (latest < horizon.floor) return true;
  unsigned unsettled = 0;
  for (unsigned i = 0; i < words.count; ++i) {
    unsettled |= horizon.settles(earlier[i], words.stamp_of(i)) ? 0U : 1U;
  }
  return unsettled == 0;
}

// These two return false, having changed nothing, where a lane may race.
inline bool try_read(Region& region, Words words, const Horizon& horizon) {
  History& history = region.history;
  if (history.has_atomics || !all_settled(history.writes, words, horizon)) return false;
  if (!all_settled(history.reads, words, horizon)) {
    for (unsigned i = 0; i < words.count; ++i) {
      remember_read(region, words.first + i, words.stamp_of(i), horizon);
    }
    return true;
  }
  if (!history.reads) allocate(history.reads, region);
  Stamp* reads = &history.reads[words.first];
  for (unsigned i = 0; i < words.count; ++i) reads[i] = words.stamp_of(i);
  return true;
}

inline bool try_write(Region& region, Words words, const Horizon& horizon,
                      const std::uint32_t* values) {
  History& history = region.history;
  if (!all_settled(history.writes, words, horizon) || !all_settled(history.reads, words, horizon) ||
      !all_settled(history.more_reads, words, horizon)) {
    return false;
  }
  if (!history.writes) allocate(history.writes, region);
  Stamp* writes = &history.writes[words.first];
  const auto* old = reinterpret_cast<const std::uint32_t*>(region.data) + words.first;
  const bool was_set = region.unsound_bytes == 0 || region.marks[words.first * kWord] == kSound;
  const Stamp if_same = was_set ? stamp::kUnchanged : 0;
  for (unsigned i = 0; i < words.count; ++i) {
    writes[i] = words.stamp_of(i) + (old[i] == values[i] ? if_same : 0);
  }
  return true;
}

}  // namespace gpulab::sim::history
