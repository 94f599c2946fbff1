#include "sim/model/profiler.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "chip/chip.h"
#include "chip/occupancy.h"
#include "sim/model/attribution.h"
#include "sim/model/lines.h"
#include "sim/model/sampling.h"
#include "sim/model/timing.h"

namespace gpulab::sim {
namespace {

using model::Analysis;

// Under --estimate, a launch of up to so many warp instructions still runs in full.
constexpr std::uint64_t kSmallLaunch = 2'000'000;

KernelReport describe_launch(const Launch& launch, const KernelResources& resources) {
  const std::uint64_t shared_bytes =
      launch.kernel->static_shared_bytes + launch.dynamic_shared_bytes;
  KernelReport report{
      .name = launch.kernel->name,
      .launched_at = launch.launched_at,
      .grid = {launch.grid.x, launch.grid.y, launch.grid.z},
      .block = {launch.block.x, launch.block.y, launch.block.z},
      .shared_bytes = shared_bytes,
      .resources = resources,
      .occupancy = occupancy_of({launch.block.count(), resources.registers, shared_bytes},
                                launch.grid.count())};
  const bool is_2d = std::min({launch.grid.x, launch.grid.y, launch.block.x, launch.block.y}) > 1;
  report.counters = {.launches = 1,
                     .launches_2d = is_2d ? 1U : 0U,
                     .blocks = launch.grid.count(),
                     .threads = launch.grid.count() * launch.block.count()};
  return report;
}

// A try that overruns is wasted, and warps seldom run less than a quarter of their kernel.
bool may_be_small(const KernelReport& launch, const model::Code& code) {
  const std::uint64_t shortest_warp = std::max(16UZ, code.steps().size() / 4);
  return launch.counters.threads / kWarpSize <= kSmallLaunch / shortest_warp;
}

// All but what the run will show.
model::Workload plan_workload(const Launch& launch, const KernelReport& report) {
  model::Workload work{
      .blocks = static_cast<double>(launch.grid.count()),
      .block_warps = std::ceil(static_cast<double>(launch.block.count()) / kWarpSize),
      .shared_bytes = static_cast<double>(report.shared_bytes),
      .occupancy = occupancy_on(
          timed_chip(), {launch.block.count(), report.resources.registers, report.shared_bytes},
          launch.grid.count())};
  for (const ir::Variable& variable : launch.kernel->function->variables) {
    if (variable.space == Space::local) work.local_bytes += static_cast<double>(variable.size);
  }
  work.residency = model::residency_of(work.occupancy, work.blocks, work.shared_bytes);
  return work;
}

void complete(KernelReport& report, const Launch& launch, const Analysis& analysis,
              model::Workload& work) {
  model::Counts& counts = work.counts;
  counts.follow(analysis);
  report.lines = model::report_lines(*launch.kernel, analysis.code, counts);
  Counters& counters = report.counters;
  for (const LineReport& line : report.lines) counters += line.counters;
  counters.idle_threads = model::whole_count(counts.idle_threads);
  counters.longest_warp_instructions = model::whole_count(counts.longest_warp);
  counters.padded_instructions =
      model::whole_count(static_cast<double>(counters.warp_instructions) * counts.imbalance);

  report.time = model::model_time(analysis, work);
  report.time.is_guess = analysis.machine.guesses_at(counts.machine_blocks);
  report.longest_launch_ms = report.time.ms;
  model::attribute_time(analysis, work, report);
}

ProfiledLaunch run_whole(const Launch& launch, const Analysis& analysis, KernelReport report,
                         Memory& memory, Findings& findings, LaunchOptions options) {
  model::Workload work = plan_workload(launch, report);
  model::Tally tally(analysis.code, memory, launch.grid.count());
  model::Tracer tracer(analysis.code, launch, work.residency);
  options.observers.push_back(&tally);
  options.observers.push_back(&tracer);
  LaunchResult result = execute(launch, memory, findings, options);
  tally.add(result.profile);
  work.counts = std::move(tally).finish();
  work.locality = std::move(tracer).finish();
  complete(report, launch, analysis, work);
  return {std::move(result), std::move(report)};
}

ProfiledLaunch run_sampled(const Launch& launch, const Analysis& analysis, KernelReport report,
                           Memory& memory, const LaunchOptions& options) {
  model::Workload work = plan_workload(launch, report);
  model::Tracer tracer(analysis.code, launch, work.residency);
  LaunchResult result;
  model::SampledLaunch sampled =
      model::sample_launch(launch, analysis.code, memory, tracer, options);
  work.counts = std::move(sampled.counts);
  result.profile.warp_instructions = sampled.executed;
  result.uses = std::move(sampled.uses);
  work.locality = std::move(tracer).finish();
  complete(report, launch, analysis, work);
  report.is_estimate = true;
  report.ran_in_part = !sampled.is_whole;
  if (result.profile.warp_instructions >= options.budget) result.stop = Stop::budget;
  return {std::move(result), std::move(report)};
}

}  // namespace

struct Profiler::State {
  std::unordered_map<const Kernel*, Analysis> kernels;
  bool has_sampled = false;  // since when memory holds nothing worth checking
};

Profiler::Profiler() : state_(std::make_unique<State>()) {}
Profiler::~Profiler() = default;

ProfiledLaunch Profiler::run(const Launch& launch, const Compiled& compiled, Memory& memory,
                             Findings& findings, LaunchOptions options, Coverage coverage) {
  const Analysis& analysis =
      state_->kernels.try_emplace(launch.kernel, *launch.kernel, compiled.cubin).first->second;
  KernelReport report = describe_launch(launch, compiled.resources);
  options.resident_blocks = std::max<std::size_t>(report.occupancy.resident_blocks(), 1);
  if (coverage == Coverage::full) {
    return run_whole(launch, analysis, std::move(report), memory, findings, std::move(options));
  }
  if (!state_->has_sampled && may_be_small(report, analysis.code)) {
    LaunchOptions limited = options;
    limited.budget = std::min(options.budget, kSmallLaunch);
    Findings found;
    ProfiledLaunch whole = run_whole(launch, analysis, report, memory, found, std::move(limited));
    if (whole.result.stop != Stop::budget) {
      for (const Finding& finding : found.all()) findings.add(finding);
      return whole;
    }
  }
  state_->has_sampled = true;
  return run_sampled(launch, analysis, std::move(report), memory, options);
}

}  // namespace gpulab::sim
