#include "sim/checks/global_screen.h"

#include <algorithm>

namespace gpulab::sim {
namespace {

// The tags of all workers together stay within a few times the region, or else the careful run
// takes over. The limit must not depend on how many workers there really are.
std::size_t most_tag_bytes(const Region& region, std::size_t sharers) {
  constexpr std::size_t kAlwaysAllowed = std::size_t{2} << 20;
  return kAlwaysAllowed + region.size / sharers * 5 / 2;
}

}  // namespace

GlobalScreen::GlobalScreen(Claims& claims, bool tags_outputs, std::size_t sharers)
    : claims_(claims),
      cannot_race_(claims.usage.cannot_race()),
      is_write_once_(!tags_outputs && !cannot_race_ && !claims.usage.loads &&
                     !claims.usage.atomics),
      line_tags_(kLineUnits * (std::size_t{claims.usage.loads} + std::size_t{claims.usage.stores} +
                               std::size_t{claims.usage.atomics})),
      most_lines_(most_tag_bytes(claims.region, sharers) / (line_tags_ * sizeof(Tag))),
      lines_(1),
      table_(2) {}

void GlobalScreen::block_starts() {
  for (const Line& line : lines_) table_[line.place] = 0;
  lines_.resize(1);
}

void GlobalScreen::forget_times() { std::ranges::fill(tags_, 0); }

GlobalScreen::Stencil GlobalScreen::stencil_of(const Shape& shape) const {
  Stencil stencil{.is_made = true};
  const std::size_t lines = ((shape.span - 1) >> claims_.unit_shift) / kLineUnits + 1;
  if (!is_write_once_ || !claims_.usage.allows(AccessKind::store, shape.lane_bytes) ||
      lines > stencil.units.size()) {
    return stencil;
  }
  const Units of_lane = (Units{1} << (shape.lane_bytes >> claims_.unit_shift)) - 1;
  for (const unsigned lane : EachLane{shape.lanes}) {
    const std::size_t unit = shape.offsets[lane] >> claims_.unit_shift;
    Units& line = stencil.units[unit / kLineUnits];
    if ((line >> unit % kLineUnits & 1) != 0) return stencil;
    line |= of_lane << unit % kLineUnits;
  }
  stencil.lines = lines;
  return stencil;
}

bool GlobalScreen::try_claim_outputs(const Shape& shape, Stencil& stencil,
                                     std::span<const std::size_t> begins) {
  if (!stencil.is_made) stencil = stencil_of(shape);
  if (stencil.lines == 0) return false;
  Output output(claims_);
  for (const std::size_t begin : begins) {
    for (std::size_t line = 0; line < stencil.lines; ++line) {
      output.add((begin >> claims_.unit_shift) + line * kLineUnits, stencil.units[line]);
    }
  }
  output.claim();
  return true;
}

bool GlobalScreen::has_stored(std::size_t offset, unsigned bytes) const {
  const std::size_t last = (offset + bytes - 1) >> claims_.unit_shift;
  for (std::size_t unit = offset >> claims_.unit_shift; unit <= last; ++unit) {
    const Claims::Held& held = lines_[table_[place_of(unit / kLineUnits)]].held;
    const Units written =
        held[std::to_underlying(AccessKind::store)] | held[std::to_underlying(AccessKind::atomic)];
    if ((written >> unit % kLineUnits & 1) != 0) return true;
  }
  return false;
}

std::uint32_t GlobalScreen::place_of(std::size_t number) const {
  const std::size_t last = table_.size() - 1;
  std::size_t place = number * 0x9e3779b97f4a7c15 >> std::countl_zero(last);
  while (table_[place] != 0 && lines_[table_[place]].number != number) place = (place + 1) & last;
  return place;
}

std::size_t GlobalScreen::find_line(std::size_t number) {
  const std::uint32_t place = place_of(number);
  if (table_[place] != 0) return table_[place];
  if (lines_.size() > most_lines_) throw Doubt{};
  table_[place] = lines_.size();
  lines_.push_back({.number = number, .place = place});
  if (lines_.size() * line_tags_ > tags_.size()) grow();
  return lines_.size() - 1;
}

void GlobalScreen::grow() {
  constexpr std::size_t kPlacesForEachLine = 4;
  const std::size_t room = std::min(2 * lines_.size(), most_lines_ + 1);
  tags_.reserve(room * line_tags_);
  tags_.resize(room * line_tags_);
  table_.assign(std::bit_ceil(kPlacesForEachLine * room), 0);
  for (std::uint32_t index = 1; index < lines_.size(); ++index) {
    lines_[index].place = place_of(lines_[index].number);
    table_[lines_[index].place] = index;
  }
}

}  // namespace gpulab::sim
