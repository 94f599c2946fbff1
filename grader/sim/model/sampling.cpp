#include "sim/model/sampling.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <ranges>

namespace gpulab::sim::model {
namespace {

// In warp instructions.
constexpr std::uint64_t kSampleBudget = 4'000'000;
constexpr std::uint64_t kTraceBudget = 500'000;

constexpr std::uint64_t kEnoughSamples = 32;
constexpr std::uint64_t kFewestBlocks = 4;
constexpr std::uint64_t kMostBlocks = 512;

bool has(const Code& code, ir::Opcode opcode) {
  return std::ranges::contains(code.steps(), opcode,
                               [](const Step& step) { return step.instruction->opcode; });
}

class Sampler {
 public:
  Sampler(const Launch& launch, const Code& code, Memory& memory, const LaunchOptions& options)
      : launch_(launch),
        code_(code),
        memory_(memory),
        options_(options),
        warps_((launch.block.count() + kWarpSize - 1) / kWarpSize),
        needs_whole_blocks_(has(code, ir::Opcode::mbarrier_test)),
        uses_wgmma_(has(code, ir::Opcode::wgmma)) {}

  // Later launches may read what this one writes. So where points depend on their paths there is a
  // budget, and a launch that fits in it runs whole: each block once, and in its turn.
  std::optional<Counts> run_if_affordable(Tracer& tracer) {
    constexpr double kShareOfBudget = 0.75;
    if (!options_.stops_soon_after_error || uses_wgmma_) return std::nullopt;
    const std::uint64_t blocks = launch_.grid.count();
    const auto allowed =
        static_cast<std::uint64_t>(kShareOfBudget * static_cast<double>(options_.budget));
    Tally tally(code_, memory_, blocks);
    Tracer trial = tracer;
    const auto runs_to_its_end = [&](std::uint64_t first, std::uint64_t end, std::uint64_t budget) {
      const LaunchResult result =
          execute_part({{std::from_range, std::views::iota(first, end)}}, {&tally, &trial}, budget);
      tally.add(result.profile);
      return result.stop == Stop::none && result.profile.warp_instructions < budget;
    };
    // The first block shows at little cost whether the rest can fit. If blocks fetch their own
    // work, it takes all of it.
    if (!runs_to_its_end(0, 1, code_.draws_tickets() ? allowed / 2 : allowed / blocks)) {
      return std::nullopt;
    }
    if (blocks > 1 && !runs_to_its_end(1, blocks, allowed)) return std::nullopt;
    tracer.join(trial);
    return std::move(tally).finish();
  }

  Counts run_samples(Tracer& tracer) {
    Tally probe(code_, memory_, launch_.grid.count());
    const std::uint64_t probed = needs_whole_blocks_ ? warps_ : 1;
    const Profile first =
        execute_part({{0}, needs_whole_blocks_ ? ~0U : 1U}, {&probe}, options_.budget).profile;
    const std::uint64_t warp_length = std::max<std::uint64_t>(first.warp_instructions / probed, 1);
    trace(tracer, warp_length);
    if (uses_wgmma_ || 2 * first.warp_instructions > kSampleBudget) {
      probe.add(first);
      return scaled_up(std::move(probe), probed);
    }
    Counts counts = sample(warp_length);
    // Where most warps are shorter than the first, too few of the long ones were met.
    double instructions = 0;
    for (const StepCount& step : counts.steps) instructions += step.warps;
    const auto mean = static_cast<std::uint64_t>(instructions / all_warps()) + 1;
    return 4 * mean < warp_length ? sample(mean) : counts;
  }

  std::uint64_t executed() const { return executed_; }
  const std::vector<AllocationUse>& uses() const { return uses_; }

 private:
  double all_warps() const {
    return static_cast<double>(launch_.grid.count()) * static_cast<double>(warps_);
  }

  LaunchResult execute_part(Sample sample, std::vector<Observer*> observers, std::uint64_t budget) {
    Findings unused;
    budget = std::min(budget, options_.budget - std::min(options_.budget, executed_));
    LaunchResult result =
        execute(launch_, memory_, unused, {budget, std::move(observers), std::move(sample)});
    executed_ += result.profile.warp_instructions;
    for (const AllocationUse& use : result.uses) {
      if (!std::ranges::contains(uses_, use.allocation, &AllocationUse::allocation)) {
        uses_.push_back(use);
      }
    }
    return result;
  }

  void trace(Tracer& tracer, std::uint64_t warp_length) {
    std::vector<std::uint64_t> blocks = tracer.blocks();
    const std::size_t in_full = std::max<std::size_t>(2, kTraceBudget / warp_length / warps_);
    // Blocks with no barrier keep no tiles, so what they share in L1 is worth a shorter look.
    if (code_.has_barrier()) blocks.resize(std::min(blocks.size(), in_full));
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const std::uint64_t budget = i < in_full ? kTraceBudget : kTraceBudget / 2;
      if (code_.has_barrier() || warp_length * warps_ <= budget) {
        execute_part({{blocks[i]}}, {&tracer}, budget);
        continue;
      }
      // With no barrier to stop it, the first warp would use up the whole budget.
      for (unsigned warp = 0; warp < warps_; ++warp) {
        execute_part({{blocks[i]}, 1U << warp}, {&tracer}, budget / warps_);
      }
    }
  }

  Counts sample(std::uint64_t warp_length) {
    const std::uint64_t affordable_warps = kSampleBudget / warp_length;
    const std::uint64_t affordable_blocks = affordable_warps / warps_;
    // Warps that meet at barriers may depend on each other's data, so they are best run together.
    const bool takes_blocks =
        needs_whole_blocks_ ||
        affordable_blocks >= (code_.has_barrier() ? kFewestBlocks : kEnoughSamples) ||
        affordable_blocks >= launch_.grid.count();
    if (!takes_blocks) return sample_warps(std::min(affordable_warps, kMostBlocks));
    // The tensor cores' products take by far the longest to simulate.
    const bool uses_tensor_cores = std::ranges::any_of(
        code_.steps(), [](const Step& step) { return step.arithmetic.tensor_cycles > 0; });
    const std::uint64_t share =
        uses_tensor_cores ? std::max(affordable_blocks / 2, kFewestBlocks) : affordable_blocks;
    return sample_blocks(std::min({affordable_blocks, share, kMostBlocks}));
  }

  Counts sample_blocks(std::uint64_t wanted) {
    Tally tally(code_, memory_, launch_.grid.count());
    const std::vector<std::uint64_t> blocks = spread_blocks(launch_.grid, wanted);
    tally.add(execute_part({blocks}, {&tally}, options_.budget).profile);
    return scaled_up(std::move(tally), blocks.size() * warps_);
  }

  Counts sample_warps(std::uint64_t wanted) {
    Tally tally(code_, memory_, launch_.grid.count());
    const std::vector<std::uint64_t> blocks = spread_blocks(launch_.grid, wanted);
    // Each warp of a block is chosen equally often, or else they are spread evenly.
    const std::uint64_t count = wanted > warps_ ? wanted / warps_ * warps_ : wanted;
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t warp = count >= warps_ ? i % warps_ : i * warps_ / count;
      const std::uint64_t block = blocks[i * blocks.size() / count];
      tally.add(execute_part({{block}, 1U << warp}, {&tally}, options_.budget).profile);
    }
    return scaled_up(std::move(tally), count);
  }

  Counts scaled_up(Tally&& tally, std::uint64_t sampled_warps) const {
    Counts counts = std::move(tally).finish();
    counts.scale(all_warps() / static_cast<double>(sampled_warps));
    return counts;
  }

  const Launch& launch_;
  const Code& code_;
  Memory& memory_;
  const LaunchOptions& options_;
  std::uint64_t warps_;
  bool needs_whole_blocks_;  // a warp that ran alone would wait at an mbarrier for ever
  bool uses_wgmma_;  // budgets count instructions, and one `wgmma` takes as long as thousands
  std::uint64_t executed_ = 0;
  std::vector<AllocationUse> uses_;
};

}  // namespace

std::vector<std::uint64_t> spread_blocks(const Dim3& grid, std::uint64_t wanted) {
  const std::uint64_t count = std::min(wanted, grid.count());
  const std::uint64_t rows = grid.count() / grid.x;
  std::vector<std::uint64_t> blocks;
  for (std::uint64_t i = 0; i < count; ++i) {
    const double along = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
    const auto evenly = static_cast<std::uint64_t>(along * static_cast<double>(grid.count()));
    // An even step could land in the same column every time. The golden ratio never does.
    const double across = std::fmod(0.5 + static_cast<double>(i) * std::numbers::phi, 1.0);
    const std::uint64_t scattered =
        evenly / grid.x * grid.x + static_cast<std::uint64_t>(across * grid.x);
    blocks.push_back(rows > 1 && 2 * count <= grid.count() ? scattered : evenly);
  }
  std::sort(blocks.begin(), blocks.end());
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  return blocks;
}

SampledLaunch sample_launch(const Launch& launch, const Code& code, Memory& memory, Tracer& tracer,
                            const LaunchOptions& options) {
  // Nothing is checked from here on, so shadows would only take memory and time.
  for (Allocation* const allocation : memory.live()) {
    if (allocation->residence == Residence::device) memory.expect_whole_write(*allocation);
  }
  Sampler sampler(launch, code, memory, options);
  if (std::optional<Counts> whole = sampler.run_if_affordable(tracer)) {
    return {std::move(*whole), sampler.executed(), sampler.uses(), true};
  }
  Counts counts = sampler.run_samples(tracer);
  return {std::move(counts), sampler.executed(), sampler.uses()};
}

}  // namespace gpulab::sim::model
