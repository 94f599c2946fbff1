#include <fmt/core.h>

#include <algorithm>

#include "chip/chip.h"
#include "chip/geometry.h"
#include "sim/model/metrics.h"
#include "sim/model/wording.h"

namespace gpulab::sim {
namespace {

class Adviser {
 public:
  explicit Adviser(const KernelReport& kernel) : kernel_(kernel) {}

  std::vector<Finding> notes() && {
    advise_on_accesses();
    advise_on_threads();
    advise_on_resources();
    return std::move(notes_);
  }

 private:
  double value(std::string_view name) const { return metric(kernel_.counters, name).value_or(0); }

  double limit_ms(std::string_view name) const {
    for (const TimeLimit& limit : kernel_.time.limits) {
      if (limit.name == name) return limit.ms;
    }
    return 0;
  }

  // Whether so many milliseconds are a real share of the time.
  bool matters(double ms) const { return ms >= 0.25 * kernel_.time.ms; }

  // The time that L1 takes over so many wavefronts or sectors.
  double l1_ms(double cycles) const {
    const double blocks = value("blocks") / std::max(1.0, value("launches"));
    return cycles / std::clamp(blocks, 1.0, chip().sms) / chip().cycles_per_ms;
  }

  void note(Kind kind, const std::optional<Blame>& cause, std::string help) {
    if (!cause) return;
    notes_.push_back(
        {kind, Severity::note, cause->why, {cause->location}, {}, std::move(help), {cause->array}});
  }

  void note_line(Kind kind, std::string_view metric_name, std::string help) {
    note(kind, blame({&kernel_, 1}, metric_name), std::move(help));
  }

  void note_launch(Kind kind, std::string why, std::string help) {
    note(kind, Blame{kernel_.launched_at, std::move(why)}, std::move(help));
  }

  void advise_on_accesses() {
    const bool memory_matters =
        matters(std::max({limit_ms("L1 and shared memory"), limit_ms("L2"), limit_ms("DRAM")}));
    if (memory_matters && value("global_excess") >= 2) {
      note_line(Kind::uncoalesced, "global_excess",
                "let `threadIdx.x` step through neighbouring addresses, such as a row's columns");
    }
    if (matters(l1_ms(value("bank_conflicts")))) {
      note_line(Kind::bank_conflict, "bank_conflicts",
                "pad the array's rows, or let neighbouring threads use neighbouring elements");
    }
    if (matters(limit_ms("atomics"))) {
      note_line(Kind::contended_atomic, "global_atomics",
                "many threads update the same addresses: combine their values within each warp or "
                "block first");
    }
    const bool spills = kernel_.resources.spill_store_bytes > 0;  // which have a note of their own
    if (!spills && matters(l1_ms(value("local_bytes") / 128))) {
      note_line(Kind::local_memory, "local_bytes",
                "an array stays in registers only if every index is known when compiling");
    }
  }

  void advise_on_threads() {
    if (matters(limit_ms("launch"))) return;
    if (value("active_lanes") <= 0.625 * kWarpSize) {
      note_line(
          Kind::idle_lanes, "active_lanes",
          "use blocks of a multiple of 32 threads, and keep neighbouring threads on one path");
    }
    if (value("block_imbalance") >= 2 && kernel_.occupancy.waves <= 2) {
      note_line(Kind::imbalance, "block_imbalance", "share the work out evenly among the blocks");
    }
  }

  void advise_on_resources() {
    const Occupancy& occupancy = kernel_.occupancy;
    if (kernel_.resources.spill_store_bytes > 0) {
      note_launch(Kind::spills, model::describe_spills(kernel_),
                  "keep fewer values for each thread, or loosen `__launch_bounds__`");
    }
    if (matters(limit_ms("launch"))) return;
    if (occupancy.waves * occupancy.blocks_per_sm <= 0.5) {
      note_launch(Kind::small_grid,
                  fmt::format("{}, too few for an {}'s {} multiprocessors",
                              model::describe_shape(kernel_), chip().name, chip().sms),
                  "divide the work among more blocks");
    } else if (kernel_.time.bottleneck() == "starting blocks") {
      note_launch(Kind::small_blocks,
                  fmt::format("{}, which finish faster than they can be started",
                              model::describe_shape(kernel_)),
                  "use larger blocks, or give each thread more to do");
    } else if (kernel_.time.bottleneck() == "latency" && occupancy.share <= 0.25 &&
               occupancy.waves > 1) {
      note_launch(Kind::low_occupancy,
                  fmt::format("`{}` waits on latency: {} let only {} warps onto a multiprocessor",
                              kernel_.name, "its " + occupancy.limited_by, occupancy.warps_per_sm),
                  "use fewer registers or less shared memory, or start loads earlier");
    }
  }

  const KernelReport& kernel_;
  std::vector<Finding> notes_;
};

}  // namespace

std::vector<Finding> speed_notes(const KernelReport& kernel) {
  if (kernel.counters.warp_instructions == 0) return {};
  return Adviser(kernel).notes();
}

}  // namespace gpulab::sim
