#include "sim/model/replay.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <random>
#include <ranges>
#include <tuple>
#include <unordered_map>

#include "chip/chip.h"

namespace gpulab::sim::model {
namespace {

constexpr unsigned kMostMergedLines = 6;  // structs of 6 words were merged, and those of 7 not

using Request = BlockTrace::Request;
using Lines = std::span<const BlockTrace::Line>;

Lines lines_of(const Request& request, const BlockTrace& block) {
  return std::span(block.lines).subspan(request.first_line, request.lines);
}

// A sectored cache that remembers what it has held. It evicts the older of two lines that it picks
// at random. Strictly the oldest, with warps strictly in turn, would lose all of a set of lines
// that is one too large, and the chip does not.
class L1Cache {
 public:
  struct Entry {
    std::uint32_t sectors = 0;  // as Footprint::Line gives them
    std::uint32_t readers = 0;  // the same, shifted by the place of each block that has read them
    std::uint32_t ever_held = 0;
    const Request* filled_by = nullptr;
    double filled_at = 0;       // in sectors that had gone to L2
    double once_filled_at = 0;  // the same, before it was last evicted
    bool is_present = false;
    std::uint64_t used_at = 0;
  };

  explicit L1Cache(double bytes)
      : capacity_(std::max<std::size_t>(1, static_cast<std::size_t>(bytes) / kLineBytes)) {}

  Entry& touch(Address number) {
    Entry& entry = entries_[number];
    if (!entry.is_present && present_.size() < capacity_) {
      present_.push_back(&entry);
    } else if (!entry.is_present) {
      Entry*& one = present_[random_() % capacity_];
      Entry*& other = present_[random_() % capacity_];
      Entry& evicted = *std::exchange(one->used_at < other->used_at ? one : other, &entry);
      evicted.is_present = false;
      evicted.sectors = evicted.readers = 0;
      evicted.once_filled_at = evicted.filled_at;
    }
    entry.is_present = true;
    entry.used_at = ++clock_;
    return entry;
  }

 private:
  std::size_t capacity_;
  std::vector<Entry*> present_;
  std::uint64_t clock_ = 0;
  std::minstd_rand random_;  // NOLINT(cert-msc*): the same program must get the same time
  std::unordered_map<Address, Entry> entries_;
};

class SmReplay {
 public:
  SmReplay(const Code& code, const Residency& residency, double blocks, Locality& locality)
      : code_(code),
        cache_(residency.l1_bytes * blocks / residency.on_sm),
        chip_bytes_per_sector_(kSectorBytes * residency.on_chip / blocks),
        locality_(locality) {}

  // `before` is its warp's previous request, if any, and `place` its block's among the neighbours.
  void add(const Request& request, const Request* before, const BlockTrace& block, unsigned place) {
    Reuse& reuse = locality_[request.step];
    const Lines lines = lines_of(request, block);
    ++reuse.requests;
    for (const BlockTrace::Line& line : lines) reuse.sectors += line.sector_count();
    if (request.kind == AccessKind::load && !code_.steps()[request.step].bypasses_l1) {
      return load(request, lines, place, reuse);
    }
    ++reuse.waiting_requests;
    // What is stored takes room in L1 on its way.
    for (const Footprint::Line& line : request.kind == AccessKind::store ? lines : Lines{}) {
      cache_.touch(line.number);
    }
    const bool follows_store = request.kind == AccessKind::store && before != nullptr &&
                               request.lines <= kMostMergedLines &&
                               before->kind == AccessKind::store && before->step < request.step &&
                               before->phase == request.phase;
    pass_on(lines, follows_store ? lines_of(*before, block) : Lines{}, reuse);
  }

 private:
  void load(const Request& request, Lines lines, unsigned place, Reuse& reuse) {
    reuse.is_cached = true;
    bool waits = false;
    for (const Footprint::Line& line : lines) {
      L1Cache::Entry& entry = cache_.touch(line.number);
      const std::uint32_t missing = line.sectors() & ~entry.sectors;
      const std::uint32_t borrowed = line.sectors() & entry.sectors & ~(entry.readers >> place);
      entry.readers |= line.sectors() << place;
      reuse.borrowed_sectors += std::popcount(borrowed);
      reuse.borrowed_lines += borrowed != 0 && missing == 0 ? 1 : 0;
      if (missing != 0) {
        const int reread = std::popcount(missing & entry.ever_held);
        reuse.reread_sectors += reread;
        reuse.stale_sectors +=
            reread * lost_from_l2((passed_on_ - entry.once_filled_at) * chip_bytes_per_sector_);
        count_miss(missing, reuse);
        entry.sectors |= missing;
        entry.ever_held |= missing;
        entry.filled_by = &request;
        entry.filled_at = passed_on_;
      }
      waits |= entry.filled_by->phase == request.phase && entry.filled_by->turn == request.turn;
    }
    const double lateness = std::pow(request.turn + 1.0, 2);
    reuse.waiting_requests += waits ? 1 : 0;
    reuse.late_requests += lateness;
    reuse.late_waiting_requests += waits ? lateness : 0;
  }

  // L1 merges a store into the one just before it, as with the fields of a small struct.
  void pass_on(Lines lines, Lines waiting, Reuse& reuse) {
    for (const Footprint::Line& line : lines) {
      const auto same = std::ranges::find(waiting, line.number, &Footprint::Line::number);
      const std::uint32_t fresh = line.sectors() & ~(same != waiting.end() ? same->sectors() : 0);
      if (fresh != 0) count_miss(fresh, reuse);
    }
  }

  // `sectors` are as Footprint::Line gives them.
  void count_miss(std::uint32_t sectors, Reuse& reuse) {
    reuse.missed_sectors += std::popcount(sectors);
    reuse.missed_bursts += std::popcount((sectors | sectors >> 8) & 0x00010001);
    ++reuse.missed_lines;
    passed_on_ += std::popcount(sectors);
  }

  const Code& code_;
  L1Cache cache_;
  double chip_bytes_per_sector_;
  double passed_on_ = 0;
  Locality& locality_;
};

struct Clashes {
  double passes = 0;
  double chance = 0;  // that two of them, from different blocks, go to the same place

  double turns() const { return passes * chance; }
};

constexpr std::uint32_t kEveryStep = ~0U;

// Steps' turns add up only if they go to the same places. The copies of an unrolled loop that each
// count in a row of their own work side by side, though none sooner than it would alone.
void let_steps_overlap(std::map<std::uint32_t, Clashes>& clashes) {
  const auto all = clashes.extract(kEveryStep);
  if (!all) return;
  double together = all.mapped().turns();
  double in_turn = 0;
  for (const auto& [step, one] : clashes) {
    together = std::max(together, one.turns());
    in_turn += one.turns();
  }
  if (together >= in_turn) return;
  for (auto& [step, one] : clashes) one.chance *= together / in_turn;
}

// For each step that is an atomic, with memory cut into places of so many bytes. Counting pairs
// gives a fair estimate from few passes, which the fullest place's count does not.
std::map<std::uint32_t, Clashes> clashes_within(Address bytes, std::span<const BlockTrace> blocks) {
  struct Pairs {
    double sum = 0;
    double within_blocks = 0;

    void add_block(double passes) {
      sum += passes;
      within_blocks += passes * passes;
    }
    double across_blocks() const { return sum * sum - within_blocks; }
  };
  std::map<std::uint32_t, Pairs> of_step;
  std::map<std::pair<std::uint32_t, Address>, Pairs> of_place;
  for (const BlockTrace& block : blocks) {
    std::map<std::uint32_t, double> steps;
    std::map<std::pair<std::uint32_t, Address>, double> places;
    for (const Request& request : block.requests) {
      if (request.kind != AccessKind::atomic) continue;
      for (const BlockTrace::Line& line : lines_of(request, block)) {
        for (const auto [sector, passes] : std::views::enumerate(line.passes)) {
          if (passes == 0) continue;
          const Address address = line.number * kLineBytes + sector * kSectorBytes;
          for (const std::uint32_t step : {request.step, kEveryStep}) {
            steps[step] += passes;
            places[{step, address / bytes}] += passes;
          }
        }
      }
    }
    for (const auto& [step, passes] : steps) of_step[step].add_block(passes);
    for (const auto& [place, passes] : places) of_place[place].add_block(passes);
  }
  std::map<std::uint32_t, Clashes> clashes;
  for (const auto& [place, pairs] : of_place) {
    const Pairs& all = of_step.at(place.first);
    Clashes& sum = clashes[place.first];
    sum.passes = all.sum;
    // A block that was traced alone stands for the others too.
    sum.chance += blocks.size() == 1 ? pairs.within_blocks / all.within_blocks
                                     : pairs.across_blocks() / std::max(1.0, all.across_blocks());
  }
  let_steps_overlap(clashes);
  return clashes;
}

}  // namespace

void replay(const std::vector<const BlockTrace*>& blocks, const Code& code,
            const Residency& residency, Locality& locality) {
  struct Turn {
    const Request* request;
    const Request* before;
    unsigned place;
  };
  std::vector<Turn> turns;
  for (unsigned place = 0; place < blocks.size(); ++place) {
    std::array<const Request*, kWarpSize> latest{};
    for (const Request& request : blocks[place]->requests) {
      turns.push_back({&request, std::exchange(latest[request.warp], &request), place});
    }
  }
  // In whatever order the simulator ran the warps, on the chip they advance side by side.
  std::ranges::sort(turns, {}, [](const Turn& turn) {
    return std::tuple(turn.request->phase, turn.request->turn, turn.place, turn.request->warp);
  });
  SmReplay sm(code, residency, std::max<double>(1, std::size(blocks)), locality);
  for (const auto& [request, before, place] : turns) {
    sm.add(*request, before, *blocks[place], place);
  }
}

void find_clashes(std::span<const BlockTrace> blocks, const Code& code, Locality& locality) {
  constexpr Address kSliceRunBytes = 512;  // that lie together in one slice of L2
  bool has_real_atomics = false;
  for (const auto& [step, clashes] : clashes_within(kSliceRunBytes, blocks)) {
    has_real_atomics |=
        std::ranges::any_of(code.steps()[step].instruction->types, &ir::Type::is_real);
    locality[step].passes = clashes.passes;
    locality[step].clash_chance = clashes.chance;
  }
  if (!has_real_atomics) return;
  for (const auto& [step, clashes] : clashes_within(kSectorBytes, blocks)) {
    locality[step].sector_clash_chance = clashes.chance;
  }
}

void note_ranges(std::span<const BlockTrace> blocks, Locality& locality) {
  for (const BlockTrace& block : blocks) {
    for (const Request& request : block.requests) {
      Reuse& reuse = locality[request.step];
      AddressRange& range = block.index == 0 ? reuse.first_block : reuse.other_blocks;
      reuse.first_block_requests += block.index == 0 ? 1 : 0;
      for (const Footprint::Line& line : lines_of(request, block)) {
        range.include({line.number * kLineBytes, (line.number + 1) * kLineBytes});
      }
    }
  }
}

// Each of L2's halves keeps a copy of what its own SMs read, so what all SMs read must fit in one.
double lost_from_l2(double bytes) {
  return std::clamp((bytes / timed_chip().l2_bytes - 0.9) / 0.3, 0.0, 1.0);
}

}  // namespace gpulab::sim::model
