#include "sim/engine/pattern.h"

#include <algorithm>

#include "sim/engine/vector_unit.h"

namespace gpulab::sim {
namespace {

constexpr Address kFurthestStep = Address{1} << 29;
constexpr unsigned kWordBytes = 4;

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
      if (count == Pattern::kMostWindows) return 0;
      rest = open_window(pattern, pattern.windows[count][vector], rest, vector_words);
    }
  }
  return most;
}

}  // namespace

bool Pattern::take_steps(const LaneAddresses& addresses, LaneMask active, unsigned lane_bytes) {
  lanes = active;
  first_lane = gpulab::first_lane(active);
  runs.lane_bytes = lane_bytes;
  const Address first = addresses[first_lane];
  Address all_bits = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const Address step = (active & kLaneBits[lane]) != 0 ? addresses[lane] - first : 0;
    wide_steps[lane] = step;
    steps[lane] = step;
    all_bits |= step + kFurthestStep;
  }
  return all_bits < 2 * kFurthestStep && (all_bits & (lane_bytes - 1)) == 0;
}

void Pattern::complete() {
  std::int32_t lowest = 0;
  std::int32_t highest = 0;
  for (const std::uint32_t step : steps) {
    lowest = std::min(lowest, static_cast<std::int32_t>(step));
    highest = std::max(highest, static_cast<std::int32_t>(step));
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    offsets[lane] = (lanes & kLaneBits[lane]) != 0 ? steps[lane] - lowest : 0;
  }
  first_offset = -lowest;
  span = highest - lowest + runs.lane_bytes;
  for (const unsigned run_bytes : Runs::kSizes) {
    if (cut_into_runs(*this, run_bytes)) break;
  }
}

const Pattern& Patterns::find(const Pattern& shape) {
  std::uint64_t hash =
      (std::uint64_t{shape.lanes} << 16) + (shape.element_bytes << 8) + shape.runs.lane_bytes;
  for (const std::uint32_t step : shape.steps) hash = std::rotl(hash, 7) + step;
  const Pattern*& known = by_hash_[hash];
  if (known != nullptr && known->lanes == shape.lanes && known->steps == shape.steps &&
      known->element_bytes == shape.element_bytes &&
      known->runs.lane_bytes == shape.runs.lane_bytes) {
    return *known;
  }
  if (used_ == pool_.size()) pool_.push_back(std::make_unique<Pattern>());
  Pattern& pattern = *pool_[used_++] = shape;
  pattern.complete();
  pattern.window_count = find_windows(pattern, shuffled_words(vector_unit()));
  return *(known = &pattern);
}

void Patterns::clear() {
  used_ = 0;
  by_hash_.clear();
}

}  // namespace gpulab::sim
