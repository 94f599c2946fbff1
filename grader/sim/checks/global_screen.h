// One worker's watch on a global region that a speculative launch may write.
//
// The running block has tags for just the lines that it has touched, and claims each unit against
// other blocks when it first comes to it. An output that is written once needs the claims alone.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "sim/checks/claims.h"
#include "sim/checks/doubt.h"
#include "sim/checks/tags.h"

namespace gpulab::sim {

class GlobalScreen {
 public:
  using Units = Claims::Units;

  // `sharers` is how many blocks may divide the region among them at one time.
  GlobalScreen(Claims& claims, bool tags_outputs, std::size_t sharers);

  void block_starts();
  void forget_times();
  bool has_tags() const { return !is_write_once_ && !cannot_race_; }
  bool cannot_race() const { return cannot_race_; }
  bool has_marks() const { return lines_.size() > 1; }  // of the running block
  // If so, its writes must go through the queue of atomics, where there is one.
  bool is_queued() const { return claims_.usage.can_be_queued(); }

  // Whether the running block may have written any of these bytes.
  bool has_stored(std::size_t offset, unsigned bytes) const;

  // Throws Doubt if the request may race.
  template <AccessKind kKind>
  void check(const Shape& shape, std::size_t begin, const TagClock& clock) {
    if (!claims_.usage.allows(kKind, shape.lane_bytes)) throw Doubt{};
    if (kKind != AccessKind::load && cannot_race_) {
      for (const unsigned lane : EachLane{shape.lanes}) {
        claims_.undo.save(begin + shape.offsets[lane]);
      }
    } else if (kKind == AccessKind::store && is_write_once_) {
      claim_output(shape, begin);
    } else if (kKind == AccessKind::atomic || !try_mark_row<kKind>(shape, begin, clock)) {
      mark<kKind>(shape, begin, clock);
    }
  }

  // The units that a request of some shape writes, from its lowest on.
  struct Stencil {
    bool is_made = false;
    std::uint8_t lines = 0;  // 0 if it is of no use
    std::array<Units, 8> units{};
  };
  // For many stores of one shape, which `stencil` is kept with. False if they need `check`.
  bool try_claim_outputs(const Shape& shape, Stencil& stencil, std::span<const std::size_t> begins);

 private:
  static constexpr unsigned kLineUnits = Claims::kLineUnits;
  static constexpr std::size_t kNoLine = ~std::size_t{0};

  struct Line {
    std::size_t number = kNoLine;
    Claims::Held held{};
    std::uint32_t place = 0;  // in the table
  };

  // Gathers the units that one warp after another writes, to claim each line at one go.
  class Output {
   public:
    explicit Output(Claims& claims) : claims_(claims) {}

    // `units` count from `first`, which need not start a line.
    void add(std::size_t first, Units units) {
      const unsigned shift = first % kLineUnits;
      add_in_line(first / kLineUnits, units << shift);
      if (const Units rest = units >> 1 >> (kLineUnits - 1 - shift); rest != 0) {
        add_in_line(first / kLineUnits + 1, rest);
      }
    }
    void claim() {
      if (repeated_ != 0 ||
          (wanted_ != 0 && !claims_.try_claim(line_, wanted_, AccessKind::store, {}))) {
        throw Doubt{Doubt::tags_on_output};
      }
    }

   private:
    void add_in_line(std::size_t line, Units units) {
      if (line != line_) {
        claim();
        line_ = line;
        wanted_ = 0;
      }
      repeated_ |= wanted_ & units;
      wanted_ |= units;
    }

    Claims& claims_;
    std::size_t line_ = kNoLine;
    Units wanted_ = 0;
    Units repeated_ = 0;
  };

  void claim_output(const Shape& shape, std::size_t begin) {
    Output output(claims_);
    tag::for_each_unit(shape, begin, claims_.unit_shift, 0,
                       [&](std::size_t unit, const auto& tags) {
                         output.add(unit, (1U << tag::count_of(tags)) - 1);
                       });
    output.claim();
  }

  // For an array that is updated in place, by whole warps. False if that is not the case.
  template <AccessKind kKind>
  bool try_mark_row(const Shape& shape, std::size_t begin, const TagClock& clock) {
    const Usage& usage = claims_.usage;
    const std::size_t unit = begin >> claims_.unit_shift;
    if (!shape.is_row || shape.lanes != kAllLanes || shape.lane_bytes != usage.narrowest_write ||
        unit % kLineUnits + kWarpSize > kLineUnits || clock.has_warp_synced() || !usage.loads ||
        usage.atomics) {
      return false;
    }
    const std::size_t index = find_line(unit / kLineUnits);
    tag::Clashes clashes;
    tag::mark_row<kKind, false>(rows_of(index), unit % kLineUnits, kAllLanes, clock.barrier,
                                clock.warp(), clashes.of_octets);
    if (clashes.any()) throw Doubt{};
    hold(lines_[index], Units{kAllLanes} << unit % kLineUnits, kKind);
    return true;
  }

  template <AccessKind kKind>
  void mark(const Shape& shape, std::size_t begin, const TagClock& clock) {
    std::size_t number = kNoLine;
    std::size_t index = 0;
    TagRows rows;
    Units touched = 0;
    tag::Clashes clashes;
    const auto mark_in_line = [&](std::size_t unit, const auto& mine) {
      if (unit / kLineUnits != number) {
        if (touched != 0) hold(lines_[index], std::exchange(touched, 0), kKind);
        number = unit / kLineUnits;
        index = find_line(number);
        rows = rows_of(index);
      }
      touched |= ((Units{1} << tag::count_of(mine)) - 1) << unit % kLineUnits;
      tag::mark<kKind>(rows, unit % kLineUnits, mine, clock, clashes.like(mine));
    };
    tag::for_each_unit(shape, begin, claims_.unit_shift, clock.lane_0,
                       [&]<class T>(std::size_t unit, const T& mine) {
                         if constexpr (!std::is_same_v<T, Tag>) {
                           if (unit % kLineUnits + kOctet > kLineUnits) {
#pragma GCC unroll 1
                             for (unsigned i = 0; i < kOctet; ++i) {
                               mark_in_line(unit + i, Tag{mine[i]});
                             }
                             return;
                           }
                         }
                         mark_in_line(unit, mine);
                       });
    if (clashes.any()) throw Doubt{};
    hold(lines_[index], touched, kKind);
  }

  void hold(Line& line, Units units, AccessKind kind) {
    Units& held = line.held[std::to_underlying(kind)];
    if ((units & ~held) == 0) return;
    if (!claims_.try_claim(line.number, units & ~held, kind, line.held)) throw Doubt{};
    held |= units;
  }

  TagRows rows_of(std::size_t index) {
    const Usage& usage = claims_.usage;
    Tag* const first = &tags_[index * line_tags_];
    return {usage.stores ? first : nullptr,
            usage.loads ? first + (usage.stores ? kLineUnits : 0) : nullptr,
            usage.atomics ? first + line_tags_ - kLineUnits : nullptr};
  }

  // The line's index in `lines_`, where it is added if it is new.
  std::size_t find_line(std::size_t number);
  std::uint32_t place_of(std::size_t number) const;
  void grow();
  Stencil stencil_of(const Shape& shape) const;

  Claims& claims_;
  bool cannot_race_;
  bool is_write_once_;
  std::size_t line_tags_;
  std::size_t most_lines_;
  std::vector<Line> lines_;           // the first is unused
  std::vector<std::uint32_t> table_;  // indices, by a hash of the line's number; 0 if free
  // Those that an earlier block left are older than the last barrier, and so need no clearing.
  std::vector<Tag> tags_;
};

}  // namespace gpulab::sim
