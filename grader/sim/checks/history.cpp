#include "sim/checks/history.h"

#include <span>

namespace gpulab::sim::history {

void allocate(ZeroedArray<Stamp>& stamps, const Region& region) {
  stamps = ZeroedArray<Stamp>(region.size / kWord + 1);
}

void remember_read(Region& region, std::size_t word, Stamp mine, const Horizon& horizon) {
  History& history = region.history;
  if (!history.reads) allocate(history.reads, region);
  if (horizon.settles(history.reads[word], mine)) {
    history.reads[word] = mine;
    return;
  }
  if (!history.more_reads) allocate(history.more_reads, region);
  // A reader in another warp is worth more than one in this warp, which a warp sync may settle.
  Stamp& second = history.more_reads[word];
  if (((second ^ mine) & stamp::kWarpBits) == 0 || horizon.settles(second, mine)) second = mine;
}

void settle_deferred_reads(Region& region, Stamp barrier) {
  const Horizon horizon{.floor = barrier, .barrier = barrier};
  for (const History::DeferredRead& read :
       std::span(region.history.deferred.data(), region.history.deferred_count)) {
    for (const Runs::Run& run : *read.runs) {
      for (unsigned i = 0; i < run.lanes; ++i) {
        const unsigned bytes = read.runs->lane_bytes;
        for_each_word(
            read.offset + run.offset + std::size_t{i} * bytes, bytes,
            read.stamp + stamp::of_thread(run.lane + i),
            [&](std::size_t word, Stamp mine) { remember_read(region, word, mine, horizon); });
      }
    }
  }
  region.history.deferred_count = 0;
  region.history.parts_deferred = 0;
}

}  // namespace gpulab::sim::history
