#include "sim/device/kernel_run.h"

#include <algorithm>
#include <tuple>

#include "sim/device/host_access.h"
#include "sim/model/transfers.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{64} << 20;
// A launch that fills less of the chip than this leaves room for another stream's.
constexpr double kSmallLaunchWaves = 0.25;

class MappingsUsed : public Observer {
 public:
  explicit MappingsUsed(Session& session) : session_(session) {}

  void tally(const WarpAccess& access, std::uint64_t /*times*/) override {
    if (access.space != ptx::Space::global || access.lanes == 0) return;
    const Allocation* allocation = session_.memory.find(access.addresses[first_lane(access.lanes)]);
    if (allocation == last_) return;
    last_ = allocation;
    if (Mapping* mapping = session_.pages.find(allocation)) used_[allocation->address] = mapping;
  }

  // A kernel pulls in the whole of each managed allocation that it touches. Returns the time.
  double migrate_to_device() {
    double ms = 0;
    for (const auto& [address, mapping] : used_) {
      const std::size_t moved =
          migrate(session_, *mapping, Side::device, 0, mapping->allocation->size);
      if (moved > 0) ms += transfer_ms(Transfer::fault, moved);
    }
    return ms;
  }

 private:
  Session& session_;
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

void keep_output(Session& session, const Launch& launch, const LaunchResult& result) {
  if (session.output.empty()) session.printed_by = launch.launched_at;
  if (session.output.size() < kMostOutputBytes) session.output += result.output;
  if (session.errors.size() < kMostOutputBytes) session.errors += result.errors;
}

cudaError_t error_for(Fault fault) {
  switch (fault) {
    case Fault::none:
      return cudaSuccess;
    case Fault::illegal_address:
      return cudaErrorIllegalAddress;
    case Fault::misaligned_address:
      return cudaErrorMisalignedAddress;
    case Fault::assertion:
      return cudaErrorAssert;
    case Fault::trap:
      return cudaErrorLaunchFailure;
    case Fault::deadlock:
    case Fault::budget:
      break;
  }
  throw Halted();
}

// Once threads have gone to different barriers, the races that follow are no news.
void hand_over(Session& session, const Findings& findings) {
  const bool is_out_of_step = std::ranges::any_of(findings.all(), [](const Finding& finding) {
    return finding.kind == "barrier" && finding.severity == Severity::error;
  });
  for (const Finding& finding : findings.all()) {
    if (!is_out_of_step || finding.kind != "race") session.report(finding);
  }
}

ProfiledLaunch profile(Session& session, const Launch& launch, const Compiled& compiled,
                       LaunchOptions options) {
  Findings findings;
  const auto tell = [&](std::uint64_t blocks_done, bool is_start = false) {
    tell_progress(session, {launch.kernel->name, blocks_done, launch.grid.count(),
                            session.queued_blocks, is_start, findings.has_error()});
  };
  options.progress = tell;
  try {
    tell(0, true);
    ProfiledLaunch done =
        session.profiler.run(launch, compiled, session.memory, findings, std::move(options),
                             session.options.estimate ? Coverage::estimate : Coverage::full);
    tell(launch.grid.count());
    hand_over(session, findings);
    return done;
  } catch (const Unsupported& lack) {
    hand_over(session, findings);
    const bool is_users = !session.lines.text_of(lack.where()).empty();
    throw Unsupported(lack.what(), is_users ? lack.where() : launch.launched_at);
  } catch (...) {
    hand_over(session, findings);
    throw;
  }
}

// A timing loop repeats one launch, and sampling it again would tell nothing new.
ProfiledLaunch profile_or_recall(Session& session, const Launch& launch, const Compiled& compiled,
                                 LaunchOptions options) {
  constexpr std::size_t kMostRecalled = 16;
  const auto key = [](const Launch& one) {
    return std::tie(one.kernel, one.grid, one.block, one.dynamic_shared_bytes, one.parameters);
  };
  for (const auto& [earlier, report] : session.estimates) {
    if (key(earlier) == key(launch)) return {{}, report};
  }
  ProfiledLaunch done = profile(session, launch, compiled, std::move(options));
  if (done.report.is_estimate) {
    session.activity.is_sampled = true;
    session.estimates.emplace_front(launch, done.report);
    if (session.estimates.size() > kMostRecalled) session.estimates.pop_back();
  }
  return done;
}

}  // namespace

void tell_progress(const Session& session, Progress progress) {
  progress.has_error = progress.has_error || session.has_had_error;
  if (session.options.progress) session.options.progress(progress);
}

Cost run_kernel(Session& session, const Launch& launch, const Compiled& compiled,
                Footprint* footprint) {
  session.queued_blocks -= launch.grid.count();
  MappingsUsed mappings(session);
  std::optional<FootprintRecorder> recorder;
  LaunchOptions options{.budget = session.budget, .stops_soon_after_error = session.is_graded};
  if (!session.pages.is_empty()) options.observers.push_back(&mappings);
  if (footprint != nullptr) {
    options.observers.push_back(&recorder.emplace(*launch.kernel->module, *footprint));
  }
  const auto [result, report] = profile_or_recall(session, launch, compiled, std::move(options));
  session.budget -= std::min(session.budget, result.profile.warp_instructions);
  add_report(session.activity, report);
  keep_output(session, launch, result);
  session.sticky_error = error_for(result.fault);
  return {report.time.ms + mappings.migrate_to_device(),
          report.occupancy.waves < kSmallLaunchWaves ? Engine::none : Engine::compute};
}

}  // namespace gpulab::sim
