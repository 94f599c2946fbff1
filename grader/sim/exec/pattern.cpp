#include "sim/exec/pattern.h"

#include <algorithm>

#include "sim/exec/vector_unit.h"

namespace gpulab::sim {
namespace {

constexpr std::int64_t kFurthestStep = std::int64_t{1} << 29;
constexpr unsigned kWordBytes = 4;

void find_runs(Pattern& pattern, unsigned lane_bytes) {
  Runs& runs = pattern.runs;
  runs.lane_bytes = lane_bytes;
  runs.count = 0;
  for (const unsigned lane : EachLane{pattern.lanes}) {
    const bool continues = lane > 0 && has_lane(pattern.lanes, lane - 1) &&
                           pattern.offsets[lane] == pattern.offsets[lane - 1] + lane_bytes;
    if (continues) {
      ++runs.runs[runs.count - 1].lanes;
    } else {
      runs.runs[runs.count++] = {pattern.offsets[lane], static_cast<std::uint16_t>(lane), 1};
    }
  }
}

bool find_windows(Pattern& pattern, unsigned vector_words) {
  const unsigned element_words = pattern.element_bytes / kWordBytes;
  if (element_words == 0 || vector_words == 0) return false;
  const unsigned lanes_per_vector = vector_words / element_words;
  for (unsigned window = 0; window < kWarpSize / lanes_per_vector; ++window) {
    const unsigned first = window * lanes_per_vector;
    const LaneMask lanes = pattern.lanes & (lane_bit(lanes_per_vector) - 1) << first;
    std::uint32_t start = lanes == 0 ? 0 : ~0U;
    for (const unsigned lane : EachLane{lanes}) start = std::min(start, pattern.offsets[lane]);

    unsigned needed = 0;
    for (unsigned lane = first; lane < first + lanes_per_vector; ++lane) {
      const unsigned word =
          has_lane(lanes, lane) ? (pattern.offsets[lane] - start) / kWordBytes : 0;
      if (word + element_words > vector_words) return false;
      for (unsigned part = 0; part < element_words; ++part) {
        pattern.picks[lane * element_words + part] = word + part;
        needed |= 1U << (word + part);
      }
    }
    pattern.window_offsets[window] = start;
    pattern.window_words[window] = needed;
  }
  return true;
}

void complete(Pattern& pattern, unsigned lane_bytes) {
  std::int32_t lowest = 0;
  std::int32_t highest = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto step = static_cast<std::int32_t>(pattern.steps[lane]);
    pattern.wide_steps[lane] = std::int64_t{step};
    lowest = std::min(lowest, step);
    highest = std::max(highest, step);
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    pattern.offsets[lane] = has_lane(pattern.lanes, lane) ? pattern.steps[lane] - lowest : 0;
  }
  pattern.first_lane = first_lane(pattern.lanes);
  pattern.first_offset = -lowest;
  pattern.span = highest - lowest + lane_bytes;
  find_runs(pattern, lane_bytes);
  pattern.windowed = find_windows(pattern, shuffled_words(vector_unit()));
}

}  // namespace

const Pattern* Patterns::find(const LaneAddresses& addresses, LaneMask lanes,
                              unsigned element_bytes, unsigned lane_bytes) {
  std::array<std::uint32_t, kWarpSize> steps{};
  const Address first = addresses[first_lane(lanes)];
  std::uint64_t hash = (std::uint64_t{lanes} << 16) + (element_bytes << 8) + lane_bytes;
  for (const unsigned lane : EachLane{lanes}) {
    const auto step = static_cast<std::int64_t>(addresses[lane] - first);
    if (step > kFurthestStep || step < -kFurthestStep || (step & (lane_bytes - 1)) != 0) {
      return nullptr;
    }
    steps[lane] = step;
    hash = std::rotl(hash, 7) + step;
  }

  const Pattern*& known = by_hash_[hash];
  if (known != nullptr && known->lanes == lanes && known->steps == steps &&
      known->element_bytes == element_bytes && known->runs.lane_bytes == lane_bytes) {
    return known;
  }
  if (used_ == pool_.size()) pool_.push_back(std::make_unique<Pattern>());
  Pattern& pattern = *pool_[used_++];
  pattern.steps = steps;
  pattern.lanes = lanes;
  pattern.element_bytes = element_bytes;
  complete(pattern, lane_bytes);
  return known = &pattern;
}

void Patterns::clear() {
  used_ = 0;
  by_hash_.clear();
}

}  // namespace gpulab::sim
