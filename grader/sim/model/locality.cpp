#include "sim/model/locality.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "chip/chip.h"
#include "sim/model/chains.h"
#include "sim/model/replay.h"

namespace gpulab::sim::model {
namespace {

constexpr std::uint32_t kRequestsKeptPerBlock = 4096;
constexpr std::uint32_t kLinesKeptPerRequest = 8;  // on average

// Tracing is slow, so a grid gives up only a small share of its blocks to it.
constexpr std::uint64_t kBlocksForTwoTraces = 16;
constexpr std::uint64_t kBlocksForEachNeighbour = 128;

BlockTrace::Line with_passes(const Footprint::Line& line, const WarpAccess& access) {
  BlockTrace::Line traced{line};
  std::array<std::uint8_t, kLineBytes / 4> lanes{};
  for (const unsigned lane : EachLane{access.lanes}) {
    const Address address = access.addresses[lane];
    if (address / kLineBytes != line.number) continue;
    std::uint8_t& passes = traced.passes[address % kLineBytes / kSectorBytes];
    passes = std::max(passes, ++lanes[address % kLineBytes / 4]);
  }
  return traced;
}

// Shared memory is cut out of L1 in steps. A kernel that uses none was measured to lose the first.
double carve_out_for(double shared_bytes) {
  for (const double kib : {32, 64, 100, 132, 164, 196}) {
    const double bytes = 1024 * kib * chip().l1_bytes / (256 << 10);
    if (bytes >= shared_bytes) return bytes;
  }
  return timed_chip().sm_shared_bytes;
}

}  // namespace

Residency residency_of(const Occupancy& occupancy, double blocks, double shared_bytes) {
  constexpr double kLeastL1Bytes = 4096;
  const double on_sm = std::clamp<double>(std::ceil(blocks / timed_chip().sms), 1,
                                          std::max(1U, occupancy.blocks_per_sm));
  const double shared = on_sm * (shared_bytes + timed_chip().reserved_shared_bytes);
  return {on_sm, std::min(blocks, on_sm * timed_chip().sms),
          std::max(kLeastL1Bytes, chip().l1_bytes - carve_out_for(shared))};
}

Tracer::Tracer(const Code& code, const Launch& launch, const Residency& residency)
    : code_(code),
      residency_(residency),
      kept_per_warp_(kRequestsKeptPerBlock / (launch.block.count() / kWarpSize + 1) + 128),
      blocks_(1) {
  const std::uint64_t count = launch.grid.count();
  if (count >= kBlocksForTwoTraces) blocks_.push_back({.index = count - 1});
  const std::uint64_t neighbours = std::min({count / kBlocksForEachNeighbour, kMostNeighbours,
                                             static_cast<std::uint64_t>(residency.on_sm)});
  for (std::uint64_t i = 1; i < neighbours; ++i) {
    blocks_.push_back({.index = i * static_cast<std::uint64_t>(timed_chip().sms)});
  }
}

std::vector<std::uint64_t> Tracer::blocks() const {
  return {std::from_range, blocks_ | std::views::transform(&BlockTrace::index)};
}

void Tracer::join(Observer& twin) {
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    BlockTrace& theirs = static_cast<Tracer&>(twin).blocks_[i];
    if (!theirs.requests.empty()) blocks_[i] = std::move(theirs);
  }
}

bool Tracer::traces(std::uint64_t block) {
  return std::ranges::contains(blocks_, block, &BlockTrace::index);
}

void Tracer::trace(const WarpAccess& access, std::uint64_t block, unsigned warp,
                   std::uint64_t phase) {
  const auto kept = std::ranges::find(blocks_, block, &BlockTrace::index);
  if (kept == blocks_.end() || access.lanes == 0) return;
  BlockTrace::WarpProgress& progress = kept->warps[warp % kWarpSize];
  if (progress.kept == kept_per_warp_ ||
      progress.kept_lines >= kLinesKeptPerRequest * kept_per_warp_) {
    return;
  }
  const std::size_t index = code_.index_of(access.instruction);
  const Step& step = code_.steps()[index];
  if (step.is_absorbed) return;
  if (progress.phase != phase) progress.turn = 0;
  progress.phase = phase;

  const Footprint footprint(access);
  ++progress.kept;
  progress.kept_lines += footprint.line_count();
  kept->requests.push_back({.phase = phase,
                            .turn = progress.turn++,
                            .step = static_cast<std::uint32_t>(index),
                            .first_line = static_cast<std::uint32_t>(kept->lines.size()),
                            .warp = static_cast<std::uint8_t>(warp),
                            .lines = static_cast<std::uint8_t>(footprint.line_count()),
                            .kind = access.kind});
  for (const Footprint::Line& line : footprint) {
    const bool takes_turns = access.kind == AccessKind::atomic && !step.is_combined;
    kept->lines.push_back(takes_turns ? with_passes(line, access) : BlockTrace::Line{line, {1}});
  }
}

Locality Tracer::finish() && {
  Locality locality(code_.steps().size());
  std::vector<const BlockTrace*> neighbours;
  for (const BlockTrace& block : blocks_) {
    const bool is_last = &block == blocks_.data() + 1;
    if (is_last) replay({&block}, code_, residency_, locality);
    if (!is_last && !block.requests.empty()) neighbours.push_back(&block);
  }
  replay(neighbours, code_, residency_, locality);
  find_clashes(blocks_, code_, locality);
  find_chains(blocks_, code_, locality);
  note_ranges(blocks_, locality);
  return locality;
}

}  // namespace gpulab::sim::model
