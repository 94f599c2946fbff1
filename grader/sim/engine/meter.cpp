#include "sim/engine/meter.h"

#include <algorithm>
#include <utility>

namespace gpulab::sim {
namespace {

constexpr std::uint64_t kReviewEvery = std::uint64_t{1} << 22;
constexpr std::uint64_t kWindDown = std::uint64_t{1} << 23;
constexpr std::uint64_t kQuickWindDown = std::uint64_t{1} << 19;

}  // namespace

Meter::Meter(const Program& program, const LaunchOptions& options)
    : next_pause_(std::min(options.progress_interval, options.budget)),
      counts_(program.blocks.size()),
      next_review_(kReviewEvery),
      program_(program),
      options_(options) {}

Meter::Pace Meter::pause() {
  const bool spent = executed_ > options_.budget;
  if ((quiet_end_ && executed_ >= *quiet_end_) || (spent && options_.sample)) throw Halt{};
  if (spent) return Pace::over_budget;
  if (options_.progress) options_.progress(totals_.blocks);
  next_pause_ = std::min({executed_ + options_.progress_interval, options_.budget,
                          quiet_end_.value_or(options_.budget)});
  if (executed_ < next_review_) return Pace::moving;
  next_review_ = executed_ + kReviewEvery;
  const bool has_moved = std::exchange(blocks_at_review_, totals_.blocks) != totals_.blocks;
  return has_moved || quiet_end_ ? Pace::moving : Pace::stalled;
}

void Meter::wind_down() {
  if (options_.sample || quiet_end_) return;
  quiet_end_ = executed_ + (options_.stops_soon_after_error ? kQuickWindDown : kWindDown);
  next_pause_ = std::min(next_pause_, *quiet_end_);
}

void Meter::count_block(std::uint64_t instructions, unsigned threads, unsigned idle_threads) {
  ++totals_.blocks;
  totals_.busiest_block_instructions = std::max(totals_.busiest_block_instructions, instructions);
  totals_.threads += threads;
  totals_.idle_threads += idle_threads;
}

void Meter::join(const Meter& other) {
  executed_ += other.executed_;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    counts_[i].warps += other.counts_[i].warps;
    counts_[i].missing_lanes += other.counts_[i].missing_lanes;
    counts_[i].splits += other.counts_[i].splits;
  }
  for (const auto& [match, groups] : other.groups_) groups_[match] += groups;
  totals_.blocks += other.totals_.blocks;
  totals_.busiest_block_instructions =
      std::max(totals_.busiest_block_instructions, other.totals_.busiest_block_instructions);
  totals_.threads += other.totals_.threads;
  totals_.idle_threads += other.totals_.idle_threads;
}

Profile Meter::profile() const {
  Profile profile = totals_;
  profile.warp_instructions = executed_;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    const Count& count = counts_[i];
    const auto& instructions = program_.blocks[i].instructions;
    if (count.warps == 0 || instructions.empty()) continue;
    for (const ir::Instruction* instruction : instructions) {
      profile.instructions[instruction] = {count.warps,
                                           count.warps * kWarpSize - count.missing_lanes};
    }
    if (instructions.back()->opcode == ir::Opcode::bra) {
      profile.instructions[instructions.back()].divergent = count.splits;
    }
  }
  for (const auto& [match, groups] : groups_) profile.instructions[match].groups = groups;
  return profile;
}

}  // namespace gpulab::sim
