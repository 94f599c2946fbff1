#include "sim/model/streams.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "chip/chip.h"
#include "sim/model/replay.h"

namespace gpulab::sim::model {
namespace {

constexpr double kDramBurstBytes = 64;

// One allocation, as it is read or as it is written.
struct Stream {
  double size = 0;
  double bytes = 0;  // that reach L2
  double lane_bytes = 0;
  double sectors = 0;
  double lines = 0;
  double scattered_bytes = 0;  // of `bytes`, by how many of a request's lanes have a line each
  double stale_bytes = 0;      // of `bytes`: what an SM reads again after too long
  double untraced_bytes = 0;
  AddressRange first_block;
  AddressRange other_blocks;
  double requests = 0;
  double traced_requests = 0;  // in the first block

  // How far one block's accesses are spread. The trace holds only their start.
  double block_span(double blocks) const {
    if (traced_requests == 0) return size / blocks;
    return std::min(size, first_block.size() * std::max(1.0, requests / blocks / traced_requests));
  }

  double span(double blocks) const {
    if (first_block.size() == 0 || other_blocks.size() == 0) return size;
    AddressRange both = first_block;
    both.include(other_blocks);
    return std::min(size, both.size() - first_block.size() + block_span(blocks));
  }

  double footprint(double blocks) const { return std::min(bytes, span(blocks)); }

  // What the blocks that run at one time touch.
  double wave_footprint(double blocks, double waves) const {
    const double one = block_span(blocks);
    return std::min(bytes / waves, one + std::max(0.0, span(blocks) - one) / waves);
  }
};

// Data that passes through once has some of L2's other half too.
double first_miss_share(double footprint) {
  return std::clamp((footprint / timed_chip().l2_bytes - 1.25) / 0.5, 0.0, 1.0);
}

// `unshared` is the share of what the trace borrowed from other blocks that must be fetched again.
Misses traced_misses(const Traffic& traffic, const Reuse& reuse, double unshared) {
  if (reuse.requests == 0) return {traffic.sectors, traffic.lines};
  const double scale = traffic.sectors / reuse.sectors;
  return {(reuse.missed_sectors + unshared * reuse.borrowed_sectors) * scale,
          (reuse.missed_lines + unshared * reuse.borrowed_lines) * scale,
          reuse.waiting_requests / reuse.requests,
          std::max(1.0, reuse.missed_bursts / std::max(1.0, reuse.missed_lines))};
}

// The trace has an SM's blocks side by side, as only some of the first wave's are. The others come
// later, and find what a neighbour read only if all that a block reads stays in L1.
double unshared_share(const Workload& work) {
  constexpr double kShareSideBySide = 0.25;
  double bytes = 0;
  for (const Traffic& traffic : work.counts.traffic) {
    if (traffic.space != Space::global || traffic.kind != AccessKind::load) continue;
    bytes += traced_misses(traffic, work.locality[traffic.step], 1).sectors * kSectorBytes;
  }
  const double kept = std::min(1.0, work.residency.l1_bytes * work.blocks / std::max(1.0, bytes));
  return (1 - kept) * (1 - kShareSideBySide / std::max(1.0, work.occupancy.waves));
}

class MissFinder {
 public:
  explicit MissFinder(const Workload& work)
      : work_(work),
        blocks_(work.blocks),
        waves_(std::max(1.0, work.occupancy.waves)),
        unshared_(unshared_share(work)) {
    for (const Traffic& traffic : work.counts.traffic) {
      if (traffic.space == Space::global) take_in(traffic);
    }
    for (const auto& [key, stream] : streams_) {
      sectors_ += stream.sectors;
      // What is changed in place takes room only once.
      const auto read = streams_.find({key.first, true});
      const bool is_read_too = !key.second && read != streams_.end();
      const double held = is_read_too ? read->second.footprint(blocks_) : 0;
      footprint_ += std::max(0.0, stream.footprint(blocks_) - held);
      wave_footprint_ += stream.wave_footprint(blocks_, waves_);
    }
  }

  Misses misses_of(const Traffic& traffic) const {
    if (traffic.space != Space::global) return {};
    const Reuse& reuse = work_.locality[traffic.step];
    const Stream& stream = streams_.at(key_of(traffic));
    Misses misses = traced_misses(traffic, reuse, unshared_);
    if (misses.sectors == 0) return misses;
    if (reuse.is_cached) {
      const double kept =
          1 - warm_share(stream) * (1 - reuse.reread_sectors / reuse.missed_sectors);
      const double lines_each =
          std::max(1.0, misses.lines / traffic.requests / misses.waiting_share);
      misses.waiting_share *= 1 - std::pow(1 - kept, lines_each);
      misses.sectors *= kept;
      misses.lines *= kept;
    }
    share_out_dram(stream, reuse.is_cached, misses);
    misses.scatter = traffic.lines / std::max(1.0, traffic.requests) / kWarpSize;
    misses.unfilled_share = unfilled_share(traffic, stream);
    return misses;
  }

 private:
  using Key = std::pair<Address, bool>;

  static Key key_of(const Traffic& traffic) {
    return {traffic.allocation != nullptr ? traffic.allocation->address : 0,
            traffic.kind == AccessKind::load};
  }

  void take_in(const Traffic& traffic) {
    const Reuse& reuse = work_.locality[traffic.step];
    const Misses misses = traced_misses(traffic, reuse, unshared_);
    const double bytes = misses.dram_bytes();
    Stream& stream = streams_[key_of(traffic)];
    if (traffic.allocation != nullptr) stream.size = static_cast<double>(traffic.allocation->size);
    stream.bytes += bytes;
    stream.lane_bytes += traffic.bytes;
    stream.sectors += misses.sectors;
    stream.lines += misses.lines;
    stream.scattered_bytes += bytes * traffic.lines / std::max(1.0, traffic.lanes);
    stream.stale_bytes += bytes * reuse.stale_sectors / std::max(1.0, reuse.missed_sectors);
    stream.untraced_bytes += reuse.requests == 0 ? bytes : 0;
    stream.first_block.include(reuse.first_block);
    stream.other_blocks.include(reuse.other_blocks);
    stream.requests += traffic.requests;
    stream.traced_requests += reuse.first_block_requests;
  }

  // The trace starts with L1 empty, but most blocks find there what earlier ones left of a table.
  // An SM that makes x reads for each sector, at random, meets 1 - exp(-x) of them a first time.
  double warm_share(const Stream& stream) const {
    const double span = std::max<double>(stream.span(blocks_), kLineBytes);
    const double reads = stream.sectors * kSectorBytes / span / std::min(blocks_, timed_chip().sms);
    const double room = work_.residency.l1_bytes * stream.sectors / sectors_;
    const double later_blocks = 1 - std::min(1.0, timed_chip().sms / blocks_);
    // A line that is there may lack the sector, if it has not had many reads since it came.
    const double line_hits = std::min(1.0, room / span);
    const double unread = std::max(0.0, 1 - stream.sectors / stream.lines / kLineSectors);
    return later_blocks * std::min(1 + std::expm1(-reads) / reads,
                                   line_hits * (1 - unread) / (1 - unread * line_hits));
  }

  // DRAM takes only whole sectors, so L2 first reads one that has had only a part written.
  double unfilled_share(const Traffic& traffic, const Stream& stream) const {
    if (traffic.kind == AccessKind::load || streams_.contains({key_of(traffic).first, true})) {
      return 0;
    }
    if (traffic.kind == AccessKind::atomic) return 1;
    const double written = std::min(stream.sectors * kSectorBytes, stream.span(blocks_));
    return std::clamp(2 * (1 - stream.lane_bytes / std::max(1.0, written)), 0.0, 1.0);
  }

  void share_out_dram(const Stream& stream, bool is_cached, Misses& misses) const {
    const double once = stream.footprint(blocks_);
    const double in_wave = stream.wave_footprint(blocks_, waves_);
    const double in_later_waves = std::max(0.0, waves_ * in_wave - once);
    const double within_waves = std::max(0.0, stream.bytes - once - in_later_waves);
    // Blocks that pick their words from all over a table do not want them at the same time.
    const double at_random = stream.scattered_bytes * stream.block_span(blocks_) /
                             std::max(1.0, stream.span(blocks_)) *
                             std::max(0.0, 1 - timed_chip().l2_bytes / std::max(1.0, in_wave));
    const double stale =
        (stream.stale_bytes + stream.untraced_bytes) * lost_from_l2(wave_footprint_);
    const double later_misses = lost_from_l2(in_wave);
    misses.dram_share =
        (once * first_miss_share(footprint_) + in_later_waves * later_misses +
         std::min(within_waves, std::max(stale, at_random * within_waves / stream.bytes))) /
        stream.bytes;
    // Blocks that are in step all wait for what one of them fetches. Later waves drift apart.
    misses.dram_wait_share = std::max(misses.dram_share, later_misses * (waves_ <= 1 ? 1 : 0.5));
    // Loads that L1 does not keep owe nothing to the blocks that share their SM.
    const double at_once = is_cached ? 1 - unshared_ * (1 - 1 / waves_) : 1;
    misses.repeated_share = std::max(0.0, 1 - waves_ * in_wave / stream.bytes) *
                            (1 - stream.scattered_bytes / stream.bytes) * at_once;
  }

  const Workload& work_;
  double blocks_;
  double waves_;
  double unshared_;
  std::map<Key, Stream> streams_;
  double footprint_ = 0;
  double wave_footprint_ = 0;
  double sectors_ = 0;
};

}  // namespace

double Misses::dram_bytes() const {
  return std::max(sectors * kSectorBytes, bursts() * kDramBurstBytes);
}

std::vector<Misses> find_misses(const Workload& work) {
  const MissFinder finder(work);
  std::vector<Misses> misses;
  misses.reserve(work.counts.traffic.size());
  for (const Traffic& traffic : work.counts.traffic) misses.push_back(finder.misses_of(traffic));
  return misses;
}

}  // namespace gpulab::sim::model
