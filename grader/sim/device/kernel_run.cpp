#include "sim/device/kernel_run.h"

#include <algorithm>
#include <tuple>

#include "sim/device/host_access.h"
#include "sim/model/transfers.h"
#include "support/parallel.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{64} << 20;
// A launch that fills less of the chip than this leaves room for another stream's.
constexpr double kSmallLaunchWaves = 0.25;

class MappingsUsed : public Observer {
 public:
  explicit MappingsUsed(Context& context) : context_(context) {}

  void tally(const WarpAccess& access, std::uint64_t /*times*/) override {
    if (access.space != Space::global || access.lanes == 0) return;
    const Allocation* allocation = context_.memory.find(access.addresses[first_lane(access.lanes)]);
    if (allocation == last_) return;
    last_ = allocation;
    if (Mapping* mapping = context_.pages.find(allocation)) used_[allocation->address] = mapping;
  }

  // A kernel pulls in the whole of each managed allocation that it touches. Returns the time.
  double migrate_to_device() {
    double ms = 0;
    for (const auto& [address, mapping] : used_) {
      const std::size_t moved =
          migrate(context_, *mapping, Side::device, 0, mapping->allocation->size);
      if (moved > 0) ms += transfer_ms(Transfer::fault, moved);
    }
    return ms;
  }

 private:
  Context& context_;
  const Allocation* last_ = nullptr;
  std::map<Address, Mapping*> used_;
};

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

ProfiledLaunch profile(Context& context, const Launch& launch, const Compiled& compiled,
                       LaunchOptions options, bool may_be_signalled) {
  Findings findings;
  const auto hand_over = [&] {
    for (const Finding& finding : findings.all()) context.report(finding);
  };
  const auto tell = [&](std::uint64_t blocks_done, bool is_start = false) {
    tell_progress(context, {launch.kernel->name, blocks_done, launch.grid.count(),
                            context.queued_blocks, is_start, findings.has_error()});
  };
  options.progress = tell;
  try {
    tell(0, true);
    ProfiledLaunch done =
        context.profiler.run(launch, compiled, context.memory, findings, std::move(options),
                             context.options.estimate ? Coverage::estimate : Coverage::full);
    if (done.result.stop == Stop::deadlock && may_be_signalled) {
      findings = {};
      throw lacking("a kernel that waits for the host, or for work that was issued after it");
    }
    tell(launch.grid.count());
    hand_over();
    return done;
  } catch (const Unsupported& lack) {
    hand_over();
    const bool is_users = !context.lines.text_of(lack.where()).empty();
    throw Unsupported(lack.what(), is_users ? lack.where() : launch.launched_at);
  } catch (...) {
    hand_over();
    throw;
  }
}

// A timing loop repeats one launch, and sampling it again would tell nothing new.
ProfiledLaunch profile_or_recall(Context& context, const Launch& launch, const Compiled& compiled,
                                 LaunchOptions options, bool may_be_signalled) {
  constexpr std::size_t kMostRecalled = 16;
  const auto key = [](const Launch& one) {
    return std::tie(one.kernel, one.grid, one.block, one.dynamic_shared_bytes, one.parameters);
  };
  for (const auto& [earlier, report] : context.estimates) {
    if (key(earlier) == key(launch)) return {{}, report};
  }
  ProfiledLaunch done = profile(context, launch, compiled, std::move(options), may_be_signalled);
  if (done.report.is_estimate) {
    context.activity.is_sampled = true;
    context.estimates.emplace_front(launch, done.report);
    if (context.estimates.size() > kMostRecalled) context.estimates.pop_back();
  }
  return done;
}

}  // namespace

void tell_progress(const Context& context, Progress progress) {
  progress.has_error = progress.has_error || context.has_had_error;
  if (context.options.progress) context.options.progress(progress);
}

Cost run_kernel(Context& context, const Launch& launch, const Compiled& compiled,
                Footprint* footprint) {
  context.queued_blocks -= launch.grid.count();
  const bool polls = may_poll(*launch.kernel);
  // The host may have written for a kernel that polls, since its launch.
  if (polls) {
    for (Mapping* mapping : context.pages.opened()) close_to_host(context, *mapping);
  }
  MappingsUsed mappings(context);
  std::optional<FootprintRecorder> recorder;
  LaunchOptions options{.budget = context.budget,
                        .stops_soon_after_error = context.is_graded,
                        .order_seed = context.options.order_seed,
                        .threads = static_cast<unsigned>(usable_cores())};
  if (!context.pages.is_empty()) options.observers.push_back(&mappings);
  if (footprint != nullptr) {
    options.observers.push_back(&recorder.emplace(*launch.kernel->module, *footprint));
  }
  // A kernel runs from start to end, so nothing else can end a spin of its own.
  const bool may_be_signalled = footprint != nullptr && polls;
  const auto [result, report] =
      profile_or_recall(context, launch, compiled, std::move(options), may_be_signalled);
  context.budget -= std::min(context.budget, result.profile.warp_instructions);
  add_report(context.activity, report);
  keep_output(context, launch, result);
  context.activity.is_stuck = result.stop == Stop::deadlock || result.stop == Stop::endless;
  context.sticky_error = error_for(result.stop);
  return {report.time.ms + mappings.migrate_to_device(),
          report.occupancy.waves < kSmallLaunchWaves ? Engine::none : Engine::compute};
}

}  // namespace gpulab::sim
