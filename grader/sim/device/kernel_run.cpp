#include "sim/device/kernel_run.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "sim/device/device_runtime.h"
#include "sim/device/host_access.h"
#include "sim/device/row_padding.h"
#include "sim/model/transfers.h"
#include "sim/trace/recorder.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{64} << 20;
// A launch that fills less of the chip than this leaves room for another stream's.
constexpr double kSmallLaunchWaves = 0.25;

// A kernel pulls in the whole of each managed allocation that it touches. Returns the time.
double migrate_to_device(Context& context, const std::vector<AllocationUse>& uses) {
  double ms = 0;
  for (const AllocationUse& use : uses) {
    Mapping* mapping = context.pages.find(use.allocation);
    if (mapping == nullptr) continue;
    const std::size_t moved = migrate(context, *mapping, Side::device, 0, use.allocation->size);
    if (moved > 0) ms += transfer_ms(Transfer::fault, moved);
  }
  return ms;
}

void add_report(Activity& activity, const KernelReport& report) {
  const auto same =
      std::find_if(activity.kernels.begin(), activity.kernels.end(),
                   [&](const KernelReport& other) { return other.name == report.name; });
  (same != activity.kernels.end() ? *same : activity.kernels.emplace_back()).add(report);
  activity.totals += report.counters;
  activity.kernel_ms += report.time.ms;
}

void keep_output(Context& context, const Launch& launch, const LaunchResult& result) {
  if (context.output.empty()) context.printed_by = launch.launched_at;
  if (context.output.size() < kMostOutputBytes) context.output += result.output;
  if (context.errors.size() < kMostOutputBytes) context.errors += result.errors;
}

cudaError_t error_for(Stop stop) {
  switch (stop) {
    case Stop::none:
      return cudaSuccess;
    case Stop::illegal_address:
      return cudaErrorIllegalAddress;
    case Stop::misaligned_address:
      return cudaErrorMisalignedAddress;
    case Stop::illegal_instruction:
      return cudaErrorIllegalInstruction;
    case Stop::assertion:
      return cudaErrorAssert;
    case Stop::trap:
      return cudaErrorLaunchFailure;
    case Stop::deadlock:
    case Stop::endless:
    case Stop::budget:
      break;
  }
  throw Halted();
}

Progress progress_of(const Context& context, const Launch& launch, std::uint64_t blocks_done) {
  return {launch.kernel->name, blocks_done, launch.grid.count(), context.queue.queued_blocks()};
}

void tell_start(const Context& context, const Launch& launch) {
  Progress progress = progress_of(context, launch, 0);
  progress.is_start = true;
  progress.launched_at = launch.launched_at;
  tell_progress(context, std::move(progress));
}

FinishedLaunch profile(Context& context, const Launch& launch, const Compiled& compiled,
                       LaunchOptions options, bool may_be_signalled) {
  Findings findings;
  const auto hand_over = [&] {
    for (const Finding& finding : findings.all()) context.report(finding);
  };
  const auto tell = [&](std::uint64_t blocks_done) {
    Progress progress = progress_of(context, launch, blocks_done);
    progress.has_error = findings.has_error();
    tell_progress(context, std::move(progress));
  };
  const auto give_up = [&] {
    hand_over();
    context.repeats.forget_all();  // what it wrote is not known
  };
  options.progress = tell;
  try {
    tell_start(context, launch);
    ProfiledLaunch done =
        context.profiler.run(launch, compiled, context.memory, findings, std::move(options),
                             context.options.estimate ? Coverage::estimate : Coverage::full);
    if (done.result.stop == Stop::deadlock && may_be_signalled) {
      findings = {};
      throw lacking("a kernel that waits for the host, or for work that was issued after it");
    }
    if (done.result.stop == Stop::budget) findings = with_loops_named(context, launch, findings);
    tell(launch.grid.count());
    hand_over();
    return {std::move(done.result), std::move(done.report), !findings.all().empty()};
  } catch (const Unsupported& lack) {
    give_up();
    const bool is_users = !context.lines.text_of(lack.where()).empty();
    throw Unsupported(lack.what(), is_users ? lack.where() : launch.launched_at);
  } catch (...) {
    give_up();
    throw;
  }
}

// A timing loop repeats one launch, and sampling it again would tell nothing new.
FinishedLaunch profile_or_recall(Context& context, const Launch& launch, const Compiled& compiled,
                                 const LaunchOptions& options, bool may_be_signalled) {
  constexpr std::size_t kMostRecalled = 16;
  const auto key = [](const Launch& one) {
    return std::tie(one.kernel, one.grid, one.block, one.dynamic_shared_bytes, one.parameters,
                    one.cluster);
  };
  for (const auto& [earlier, report] : context.estimates) {
    if (key(earlier) == key(launch)) return {{}, report};
  }
  FinishedLaunch done = profile(context, launch, compiled, options, may_be_signalled);
  if (done.report.is_estimate) {
    context.activity.is_sampled = true;
    context.estimates.emplace_front(launch, done.report);
    if (context.estimates.size() > kMostRecalled) context.estimates.pop_back();
  }
  return done;
}

// Errors and samples change how later launches run, and the host can write to open pages unseen.
bool launches_are_repeatable(Context& context) {
  return context.options.replays_launches && !context.has_had_error && context.estimates.empty() &&
         context.pages.opened().empty();
}

Cost take_in(Context& context, const Launch& launch, const FinishedLaunch& finished) {
  const LaunchResult& result = finished.result;
  const KernelReport& report = finished.report;
  context.budget -= std::min(context.budget, result.profile.warp_instructions);
  add_report(context.activity, report);
  keep_output(context, launch, result);
  for (const AllocationUse& use : result.uses) {
    if (use.was_written) use.allocation->writers_threads = report.counters.threads;
  }
  context.activity.is_stuck = result.stop == Stop::deadlock || result.stop == Stop::endless;
  context.sticky_error = error_for(result.stop);
  return {report.time.ms + migrate_to_device(context, result.uses),
          report.occupancy.waves < kSmallLaunchWaves ? Engine::none : Engine::compute};
}

// A sample that takes in every block. Each executes something, so the budget limits their number.
void run_unchecked(Context& context, const Launch& launch, LaunchOptions options) {
  options.budget /= 2;
  const std::uint64_t blocks = std::min(launch.grid.count(), options.budget);
  options.sample = Sample{{std::from_range, std::views::iota(std::uint64_t{0}, blocks)}};
  Findings unused;
  const LaunchResult result = execute(launch, context.memory, unused, options);
  context.budget -= std::min(context.budget, result.profile.warp_instructions);
  migrate_to_device(context, result.uses);
  context.registered.write_back();
}

}  // namespace

void tell_progress(const Context& context, Progress progress) {
  progress.has_error = progress.has_error || context.has_had_error;
  if (context.options.progress) context.options.progress(progress);
}

std::string work_name(const Kernel& kernel) { return "kernel `" + kernel.name + "`"; }

Cost run_grid(Context& context, const Launch& launch, const Compiled& compiled,
              Footprint* footprint, DeviceRuntime* runtime) {
  if (Allocation* barrier = context.memory.find(launch.grid_barrier)) {
    context.memory.fill(*barrier, 0, barrier->size, std::byte{});
  }
  const bool polls = may_poll(*launch.kernel);
  // The host may have written for a kernel that polls, since its launch.
  if (polls) close_all_to_host(context);
  LaunchOptions options{.budget = context.budget,
                        .stops_soon_after_error = context.is_graded,
                        .order_seed = context.options.order_seed,
                        .threads = context.options.threads};
  if (runtime != nullptr) {
    options.observers.push_back(runtime);
    options.device_runtime = [runtime](const DeviceCall& call) { return runtime->answer(call); };
  }
  if (context.options.is_unchecked) {
    run_unchecked(context, launch, std::move(options));
    return {};
  }
  trace::Recorder* const tracing = trace::if_started(context.options.recorder);
  if (tracing != nullptr) options.observers.push_back(tracing->watch(launch, context.memory));
  const bool is_repeatable = tracing == nullptr && footprint == nullptr && runtime == nullptr &&
                             launches_are_repeatable(context);
  if (const auto* earlier = is_repeatable ? context.repeats.replay(launch, options) : nullptr) {
    tell_start(context, launch);
    ++context.activity.replayed_launches;
    return take_in(context, launch, *earlier);
  }

  std::optional<FootprintRecorder> recorder;
  if (footprint != nullptr) {
    options.observers.push_back(&recorder.emplace(*launch.kernel->module, *footprint));
  }
  // A kernel runs from start to end, so nothing else can end a spin of its own.
  const bool may_be_signalled = footprint != nullptr && polls;
  const PaddingWatch padding(context, launch);
  FinishedLaunch finished = profile_or_recall(context, launch, compiled, options, may_be_signalled);
  padding.finish();
  const Cost cost = take_in(context, launch, finished);
  if (is_repeatable && !context.registered.has_mirrors()) {
    context.repeats.remember(launch, options, std::move(finished));
  } else {
    context.repeats.note_writes(finished);
  }
  context.registered.write_back();
  return cost;
}

}  // namespace gpulab::sim
