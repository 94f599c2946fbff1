#include "sim/device/kernel_run.h"

#include <algorithm>
#include <cstring>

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

void tell_progress(const Session& session, const Launch& launch, std::uint64_t blocks_done,
                   bool is_start = false) {
  if (!session.options.progress) return;
  session.options.progress(
      {launch.kernel->name, blocks_done, launch.grid.count(), session.queued_blocks, is_start});
}

ProfiledLaunch profile(Session& session, const Launch& launch, const Compiled& compiled,
                       LaunchOptions options) {
  Findings findings;
  const auto hand_over = [&] {
    for (const Finding& finding : findings.all()) session.report(finding);
  };
  try {
    ProfiledLaunch done =
        session.profiler.run(launch, compiled, session.memory, findings, std::move(options),
                             session.options.estimate ? Coverage::estimate : Coverage::full);
    hand_over();
    return done;
  } catch (const Unsupported& lack) {
    hand_over();
    throw Unsupported(lack.what(), lack.where().line != 0 ? lack.where() : launch.launched_at);
  }
}

}  // namespace

Cost run_kernel(Session& session, const Launch& launch, const Compiled& compiled,
                Footprint* footprint) {
  session.queued_blocks -= launch.grid.count();
  MappingsUsed mappings(session);
  std::optional<FootprintRecorder> recorder;
  LaunchOptions options{.budget = session.budget};
  if (!session.pages.is_empty()) options.observers.push_back(&mappings);
  if (footprint != nullptr) {
    options.observers.push_back(&recorder.emplace(*launch.kernel->module, *footprint));
  }
  options.progress = [&](std::uint64_t blocks_done) {
    tell_progress(session, launch, blocks_done);
  };

  tell_progress(session, launch, 0, true);
  const auto [result, report] = profile(session, launch, compiled, std::move(options));
  tell_progress(session, launch, launch.grid.count());
  session.budget -= std::min(session.budget, result.profile.warp_instructions);
  add_report(session.activity, report);
  keep_output(session, launch, result);
  session.sticky_error = error_for(result.fault);
  return {report.time.ms + mappings.migrate_to_device(),
          report.occupancy.waves < kSmallLaunchWaves ? Engine::none : Engine::compute};
}

}  // namespace gpulab::sim
