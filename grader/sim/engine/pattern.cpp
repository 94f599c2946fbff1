#include "sim/engine/pattern.h"

#include <algorithm>
#include <utility>

#include "sim/engine/vector_unit.h"
#include "sim/memory/epoch.h"

namespace gpulab::sim {
namespace {

// False if the lanes do not fall into runs of this size.
bool cut_into_runs(Pattern& pattern, unsigned run_bytes) {
  Runs& runs = pattern.runs;
  const unsigned lane_bytes = runs.lane_bytes;
  // A word's epoch names one thread, so lanes that share words go one by one.
  if (run_bytes > lane_bytes && lane_bytes < kWordBytes) return false;
  const unsigned length = run_bytes / lane_bytes;
  unsigned count = 0;
  for (LaneMask rest = pattern.lanes; rest != 0;) {
    const unsigned first = first_lane(rest);
    for (unsigned i = 0; i < length; ++i, rest &= rest - 1) {
      if (rest == 0 || first_lane(rest) != first + i ||
          pattern.offsets[first + i] != pattern.offsets[first] + i * lane_bytes) {
        return false;
      }
    }
    runs.runs[count++] = {pattern.offsets[first], first * lane_bytes};
  }
  runs.count = count;
  runs.run_bytes = run_bytes;
  return true;
}

// Opens a window at the lowest address of `lanes`, and returns those that it leaves out.
LaneMask open_window(Pattern& pattern, Pattern::Window& window, LaneMask lanes,
                     unsigned vector_words) {
  const unsigned element_words = pattern.element_bytes / kWordBytes;
  window.offset = ~0U;
  for (const unsigned lane : EachLane{lanes}) {
    window.offset = std::min(window.offset, pattern.offsets[lane]);
  }
  for (const unsigned lane : EachLane{lanes}) {
    const unsigned word = (pattern.offsets[lane] - window.offset) / kWordBytes;
    if (word + element_words > vector_words) continue;
    lanes &= ~lane_bit(lane);
    for (unsigned part = 0; part < element_words; ++part) {
      pattern.picks[lane * element_words + part] = word + part;
      window.needed |= 1U << (word + part);
      window.serves |= 1U << (lane * element_words + part) % vector_words;
    }
  }
  return lanes;
}

// Returns how many windows the most scattered vector needs, or 0 if that is too many.
unsigned find_windows(Pattern& pattern, unsigned vector_words) {
  const unsigned element_words = pattern.element_bytes / kWordBytes;
  if (element_words == 0 || vector_words == 0) return 0;
  const unsigned width = vector_words / element_words;
  unsigned most = 0;
  pattern.windows = {};
  for (unsigned vector = 0; vector < kWarpSize / width; ++vector) {
    LaneMask rest = pattern.lanes & (lane_bit(width) - 1) << vector * width;
    for (unsigned count = 0; rest != 0; most = std::max(most, ++count)) {
      // Beyond that, loading lane by lane is quicker.
      if (count == std::min(vector_words / 4, Pattern::kMostWindows)) return 0;
      rest = open_window(pattern, pattern.windows[count][vector], rest, vector_words);
    }
  }
  return most;
}

bool find_quads(Pattern& pattern) {
  if (pattern.element_bytes >= kWordBytes || pattern.span < Pattern::kQuadBytes) return false;
  for (unsigned quad = 0; quad < pattern.quad_offsets.size(); ++quad) {
    const LaneMask lanes = pattern.lanes & LaneMask{0xf} << 4 * quad;
    std::uint32_t start = pattern.span - Pattern::kQuadBytes;  // so as not to read past the end
    for (const unsigned lane : EachLane{lanes}) start = std::min(start, pattern.offsets[lane]);
    pattern.quad_offsets[quad] = start;
    for (unsigned lane = 4 * quad; lane < 4 * quad + 4; ++lane) {
      const std::uint32_t pick = has_lane(lanes, lane) ? pattern.offsets[lane] - start : 0;
      if (pick + pattern.element_bytes > Pattern::kQuadBytes) return false;
      // A pick with its top bit set gives 0.
      pattern.picks[lane] =
          pattern.element_bytes == 1 ? 0x80808000 | pick : 0x80800100 + pick * 0x101;
    }
  }
  return true;
}

bool has_short_rows(const Pattern& pattern) {
  if (pattern.lanes != kAllLanes || pattern.element_bytes != kWordBytes) return false;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (pattern.offsets[lane] != pattern.offsets[lane / 4 * 4] + lane % 4 * kWordBytes)
      return false;
  }
  return true;
}

// Sets `octet_offsets` and `dense`. True if the lanes of each octet share one address.
bool survey_octets(Pattern& pattern) {
  bool are_splats = true;
  pattern.dense = 0;
  for (unsigned first = 0; first < kWarpSize; first += kOctet) {
    const LaneMask lanes = pattern.lanes & octet_at(first);
    const std::uint32_t start = lanes != 0 ? pattern.offsets[first_lane(lanes)] : 0;
    bool is_dense = lanes == octet_at(first);
    for (const unsigned lane : EachLane{lanes}) {
      is_dense &= pattern.offsets[lane] == start + (lane - first) * pattern.lane_bytes;
      are_splats &= pattern.offsets[lane] == start;
    }
    pattern.octet_offsets[first / kOctet] = start;
    pattern.dense |= is_dense ? lanes : 0;
  }
  return are_splats;
}

}  // namespace

void Pattern::complete() {
  std::ranges::copy(offsets, wide_offsets.begin());
  runs.lane_bytes = lane_bytes;
  for (const unsigned run_bytes : Runs::kSizes) {
    if (cut_into_runs(*this, run_bytes)) break;
  }
  is_rising = true;
  for (std::uint32_t end = 0; const unsigned lane : EachLane{lanes}) {
    is_rising &= offsets[lane] >= std::exchange(end, offsets[lane] + lane_bytes);
  }
  const bool are_splats = survey_octets(*this);
  window_count = find_windows(*this, shuffled_words(vector_unit()));
  layout = window_count != 0 ? Layout::windows : Layout::scattered;
  if (vector_unit() != VectorUnit::portable && find_quads(*this)) layout = Layout::quads;
  if (window_count != 1 && has_short_rows(*this)) layout = Layout::short_rows;
  // Octets would be only half of this unit's vectors.
  if (vector_unit() == VectorUnit::avx512 && window_count == 1) return;
  if (are_splats) layout = Layout::splats;
  if (dense == lanes && lane_bytes == element_bytes) layout = Layout::rows;
}

void Pattern::make_a_run_of_each_lane() {
  runs.lane_bytes = runs.run_bytes = lane_bytes;
  unsigned count = 0;
  for (const unsigned lane : EachLane{lanes})
    runs.runs[count++] = {offsets[lane], lane * lane_bytes};
  runs.count = count;
}

std::uint64_t hash_of(const Shape& shape) {
  std::uint64_t hash = shape.lanes;
  int turn = 0;
  for (const auto pair : std::bit_cast<std::array<std::uint64_t, kWarpSize / 2>>(shape.offsets)) {
    hash += std::rotl(pair, turn += 3);
  }
  return hash;
}

const Pattern& Patterns::find(const Shape& shape, unsigned element_bytes) {
  const Pattern*& known = by_hash_[hash_of(shape) * 1021 + element_bytes * 32 + shape.lane_bytes];
  if (known != nullptr && known->lanes == shape.lanes && known->offsets == shape.offsets &&
      known->element_bytes == element_bytes && known->lane_bytes == shape.lane_bytes) {
    return *known;
  }
  if (used_ == pool_.size()) pool_.push_back(std::make_unique<Pattern>());
  Pattern& pattern = *pool_[used_++];
  static_cast<Shape&>(pattern) = shape;
  pattern.id = ++last_id_;
  pattern.element_bytes = element_bytes;
  pattern.complete();
  return *(known = &pattern);
}

void Patterns::clear() {
  used_ = 0;
  by_hash_.clear();
}

}  // namespace gpulab::sim
