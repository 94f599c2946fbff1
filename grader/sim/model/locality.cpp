#include "sim/model/locality.h"

#include <algorithm>
#include <list>
#include <span>
#include <tuple>
#include <unordered_map>

namespace gpulab::sim::model {
namespace {

using BlockTrace = Tracer::BlockTrace;
using Request = Tracer::Request;

constexpr std::uint32_t kRequestsKeptPerBlock = 4096;

// A sectored cache that evicts the line used longest ago.
class L1Cache {
 public:
  struct Entry {
    Address number = 0;
    std::uint32_t words = 0;
    const Request* filled_by = nullptr;
  };

  explicit L1Cache(double bytes)
      : capacity_(std::max<std::size_t>(1, static_cast<std::size_t>(bytes) / kLineBytes)) {}

  Entry& touch(Address number) {
    const auto [place, is_new] = places_.try_emplace(number);
    if (is_new && order_.size() < capacity_) {
      place->second = order_.insert(order_.begin(), {number});
    } else if (is_new) {
      places_.erase(order_.back().number);
      order_.back() = {number};
      place->second = std::prev(order_.end());
    }
    order_.splice(order_.begin(), order_, place->second);
    return order_.front();
  }

 private:
  std::size_t capacity_;
  std::list<Entry> order_;
  std::unordered_map<Address, std::list<Entry>::iterator> places_;
};

std::span<const Footprint::Line> lines_of(const Request& request, const BlockTrace& block) {
  return std::span(block.lines).subspan(request.first_line, request.lines);
}

void load_through(L1Cache& cache, const Request& request, const BlockTrace& block, Reuse& reuse) {
  bool waits = false;
  for (const Footprint::Line& line : lines_of(request, block)) {
    L1Cache::Entry& entry = cache.touch(line.number);
    const Footprint::Line missing{line.number, line.sectors() & ~entry.words};
    if (missing.words != 0) {
      entry.words |= missing.words;
      entry.filled_by = &request;
      reuse.missed_sectors += missing.sector_count();
      ++reuse.missed_lines;
    }
    waits |= entry.filled_by->phase == request.phase && entry.filled_by->turn == request.turn;
  }
  reuse.waiting_requests += waits ? 1 : 0;
}

void replay(BlockTrace& block, bool is_first, const Code& code, double l1_bytes,
            Locality& locality) {
  // In whatever order the simulator ran the warps, on the chip they advance side by side.
  std::stable_sort(block.requests.begin(), block.requests.end(), [](const auto& a, const auto& b) {
    return std::tie(a.phase, a.turn, a.warp) < std::tie(b.phase, b.turn, b.warp);
  });
  L1Cache cache(l1_bytes);
  for (const Request& request : block.requests) {
    Reuse& reuse = locality[request.step];
    AddressRange& range = is_first ? reuse.first_block : reuse.last_block;
    double sectors = 0;
    for (const Footprint::Line& line : lines_of(request, block)) {
      sectors += line.sector_count();
      range.include({line.number * kLineBytes, (line.number + 1) * kLineBytes});
    }
    ++reuse.requests;
    reuse.first_block_requests += is_first ? 1 : 0;
    reuse.sectors += sectors;
    if (request.kind == AccessKind::load && !code.steps()[request.step].bypasses_l1) {
      load_through(cache, request, block, reuse);
    } else {
      ++reuse.waiting_requests;
      reuse.missed_sectors += sectors;
      reuse.missed_lines += request.lines;
    }
  }
}

// L2 applies atomics to one pair of lines one at a time. Only lines that both blocks use can be
// those of the whole grid.
void find_contention(const std::array<BlockTrace, 2>& blocks, Locality& locality) {
  const auto each_atomic_line = [&](auto visit) {
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      for (const Request& request : blocks[i].requests) {
        if (request.kind != AccessKind::atomic) continue;
        for (const Footprint::Line& line : lines_of(request, blocks[i])) {
          visit(i, request, line.number / 2);
        }
      }
    }
  };
  std::unordered_map<Address, std::array<double, 2>> rounds;
  std::pair<double, Address> hottest;
  each_atomic_line([&](std::size_t block, const Request& request, Address pair) {
    std::array<double, 2>& sums = rounds[pair];
    sums[block] += request.rounds;
    const bool is_common = blocks[1].requests.empty() || (sums[0] > 0 && sums[1] > 0);
    if (is_common) hottest = std::max(hottest, {sums[0] + sums[1], pair});
  });
  each_atomic_line([&](std::size_t, const Request& request, Address pair) {
    if (pair == hottest.second) locality[request.step].contended_rounds += request.rounds;
  });
}

}  // namespace

void AddressRange::include(const AddressRange& other) {
  begin = std::min(begin, other.begin);
  end = std::max(end, other.end);
}

Tracer::Tracer(const Code& code, const Launch& launch, bool traces_last_block)
    : code_(code),
      last_block_(traces_last_block ? launch.grid.count() - 1 : 0),
      kept_per_warp_(kRequestsKeptPerBlock / (launch.block.count() / kWarpSize + 1) + 128) {}

void Tracer::join(Observer& twin) {
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    BlockTrace& theirs = static_cast<Tracer&>(twin).blocks_[i];
    if (!theirs.requests.empty()) blocks_[i] = std::move(theirs);
  }
}

void Tracer::trace(const WarpAccess& access, std::uint64_t block, unsigned warp,
                   std::uint64_t phase) {
  const std::size_t which = block == 0 ? 0 : 1;
  WarpProgress& progress = warps_[which][warp % 32];
  if (progress.kept == kept_per_warp_ || access.lanes == 0 || !traces(block)) return;
  if (code_.steps()[code_.index_of(access.instruction)].is_absorbed) return;
  if (progress.phase != phase) progress = {phase, 0, progress.kept};
  ++progress.kept;

  BlockTrace& kept = blocks_[which];
  const Footprint footprint(access);
  Request request{.phase = phase,
                  .turn = progress.turn++,
                  .step = static_cast<std::uint32_t>(code_.index_of(access.instruction)),
                  .first_line = static_cast<std::uint32_t>(kept.lines.size()),
                  .warp = static_cast<std::uint8_t>(warp),
                  .lines = static_cast<std::uint8_t>(footprint.line_count()),
                  .kind = access.kind};
  const bool is_combined = code_.steps()[request.step].is_integer_sum && request.lines == 1 &&
                           footprint.distinct_bytes() == access.bytes;
  if (access.kind == AccessKind::atomic && !is_combined) {
    request.rounds = static_cast<std::uint8_t>(most_lanes_on_an_address(access));
  }
  kept.requests.push_back(request);
  kept.lines.insert(kept.lines.end(), footprint.begin(), footprint.end());
}

Locality Tracer::finish(double l1_bytes) && {
  Locality locality(code_.steps().size());
  replay(blocks_[0], true, code_, l1_bytes, locality);
  replay(blocks_[1], false, code_, l1_bytes, locality);
  find_contention(blocks_, locality);
  return locality;
}

}  // namespace gpulab::sim::model
