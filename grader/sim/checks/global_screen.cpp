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
      is_write_once_(!tags_outputs && !claims.usage.loads && !claims.usage.atomics),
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
