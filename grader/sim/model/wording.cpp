#include "sim/model/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "chip/geometry.h"
#include "sim/model/requests.h"

namespace gpulab::sim::model {
namespace {

// The distances in bytes between each active lane's address and the next one's.
std::vector<std::int64_t> gaps_of(const AccessSample& sample) {
  std::vector<std::int64_t> gaps;
  std::uint64_t previous = sample.offsets[first_lane(sample.lanes)];
  for (const unsigned lane : EachLane{sample.lanes & (sample.lanes - 1)}) {
    gaps.push_back(static_cast<std::int64_t>(sample.offsets[lane] - previous));
    previous = sample.offsets[lane];
  }
  return gaps;
}

struct Spread {
  std::int64_t usual_gap = 0;  // the median
  long rows = 1;               // runs of lanes with equal or adjacent addresses
  bool is_regular = true;      // most gaps are the usual one
};

Spread spread_of(const AccessSample& sample) {
  std::vector<std::int64_t> gaps = gaps_of(sample);
  if (gaps.empty()) return {};
  std::sort(gaps.begin(), gaps.end());
  const std::int64_t usual = gaps[gaps.size() / 2];
  const auto jumps = std::count_if(gaps.begin(), gaps.end(), [&](std::int64_t gap) {
    return gap < -std::int64_t{sample.bytes} || gap > sample.bytes;
  });
  return {usual < 0 ? -usual : usual, jumps + 1,
          2 * std::count(gaps.begin(), gaps.end(), usual) > std::ssize(gaps)};
}

std::string cause_of_sectors(const AccessSample& sample) {
  const Spread spread = spread_of(sample);
  const char* verb = sample.is_store ? "write" : "read";
  if (spread.rows == 1) return "the addresses do not start on a 32-byte boundary";
  if (!spread.is_regular) return fmt::format("neighbouring threads {} scattered addresses", verb);
  if (spread.usual_gap <= sample.bytes) return fmt::format("the warp spans {} rows", spread.rows);
  if (spread.usual_gap >= kLineBytes) {
    return fmt::format("neighbouring threads {} different rows", verb);
  }
  return fmt::format("neighbouring threads {} addresses {} bytes apart", verb, spread.usual_gap);
}

std::string cause_of_conflicts(const AccessSample& sample) {
  const Spread spread = spread_of(sample);
  if (!spread.is_regular) return "threads ask for different words in the same bank";
  if (spread.usual_gap <= sample.bytes) {
    return fmt::format("the warp spans {} rows, which fall in the same banks", spread.rows);
  }
  return fmt::format("neighbouring threads are {} bytes apart, so they meet in the same banks",
                     spread.usual_gap);
}

std::string describe_extent(const std::array<std::uint32_t, 3>& extent, const char* noun) {
  std::string text = std::to_string(extent[0]);
  if (extent[1] > 1 || extent[2] > 1) text += fmt::format(" x {}", extent[1]);
  if (extent[2] > 1) text += fmt::format(" x {}", extent[2]);
  return fmt::format("{} {}{}", text, noun, text == "1" ? "" : "s");
}

}  // namespace

std::string describe_waste(const AccessSample& sample, int line) {
  std::string access = sample.is_store ? "store" : "load";
  if (!sample.object.empty()) {
    access += fmt::format(" {} `{}`", sample.is_store ? "to" : "of", sample.object);
  }
  if (sample.is_shared) {
    return fmt::format("each warp's {} on line {} takes {} passes where {} would do: {}", access,
                       line, sample.cost, sample.ideal, cause_of_conflicts(sample));
  }
  return fmt::format("each warp's {} on line {} touches {} sectors where {} would do: {}", access,
                     line, sample.cost, sample.ideal, cause_of_sectors(sample));
}

std::string remedy_for_waste(const AccessSample& sample) {
  if (sample.is_shared) {
    return "pad the array's rows, or let neighbouring threads use neighbouring elements";
  }
  const Spread spread = spread_of(sample);
  if (spread.rows == 1)
    return "start each row on a multiple of 32 bytes, as `cudaMallocPitch` does";
  if (!spread.is_regular) {
    return "to coalesce it, order the data or the work so that a warp's addresses lie together";
  }
  if (spread.usual_gap > sample.bytes && spread.usual_gap < kLineBytes) {
    return "to coalesce it, let neighbouring threads take neighbouring elements, and keep a "
           "struct's fields in separate arrays";
  }
  return "to coalesce it, let `threadIdx.x` step through neighbouring addresses, such as a row's "
         "columns; if other accesses need the opposite, go through a tile in shared memory";
}

std::string describe_spills(const KernelReport& kernel) {
  // ptxas counts a called function's spills apart from the kernel's.
  if (kernel.resources.spill_store_bytes == 0) {
    return fmt::format("`{}` needs more than its {} registers, and spills", kernel.name,
                       kernel.resources.registers);
  }
  return fmt::format("`{}` needs more than its {} registers, and spills {} bytes a thread",
                     kernel.name, kernel.resources.registers, kernel.resources.spill_store_bytes);
}

std::string describe_shape(const KernelReport& kernel) {
  return fmt::format("`{}` is launched as {} of {}", kernel.name,
                     describe_extent(kernel.grid, "block"),
                     describe_extent(kernel.block, "thread"));
}

}  // namespace gpulab::sim::model
