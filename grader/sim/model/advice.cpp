#include "sim/model/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "chip/chip.h"
#include "chip/geometry.h"
#include "sim/model/metrics.h"
#include "sim/model/wording.h"

namespace gpulab::sim {
namespace {

double over(std::uint64_t amount, std::uint64_t each) {
  return static_cast<double>(amount) / static_cast<double>(std::max<std::uint64_t>(each, 1));
}

std::uint64_t block_threads(const KernelReport& kernel) {
  return std::uint64_t{kernel.block[0]} * kernel.block[1] * kernel.block[2];
}

Finding note_at(const Location& at, std::string message, std::string help) {
  return {.message = std::move(message), .locations = {at}, .help = std::move(help)};
}

std::optional<Finding> on_requests(const LineReport& line, bool is_shared) {
  const AccessSample* worst = nullptr;
  for (const AccessSample& sample : line.samples) {
    if (sample.is_shared != is_shared) continue;
    if (worst == nullptr || sample.costs_more_than(*worst)) worst = &sample;
  }
  if (worst == nullptr) return std::nullopt;
  Finding note = note_at(line.location, model::describe_waste(*worst, line.location.line),
                         model::remedy_for_waste(*worst));
  note.locations[0].action = worst->is_store ? Action::writes : Action::reads;
  note.names = {worst->object};
  return note;
}

// The remedy is the next step from where the kernel stands: threads, warps, blocks, fewer blocks.
Finding on_atomics(const KernelReport& kernel, const LineReport& line) {
  const int number = line.location.line;
  if (line.counters.global_atomics == 0) {
    return note_at(
        line.location,
        fmt::format("a warp's threads update the same shared words on line {}, and take turns",
                    number),
        "let each thread add up its own values first, or combine a warp's with shuffles");
  }
  const Counters& all = kernel.counters;
  const double updates = over(line.counters.global_atomics, all.blocks);
  const auto threads = static_cast<double>(block_threads(kernel));
  const bool by_warps = all.shuffles > 0 && all.shared_atomics == 0 && updates > 1 &&
                        updates <= std::ceil(threads / kWarpSize);
  const bool gathers = all.barriers > 0 && all.shared_load_requests > 0 &&
                       (all.shared_atomics > 0 || updates < threads);
  if (by_warps) {
    return note_at(
        line.location,
        fmt::format("every warp updates the same address on line {}, and they take turns", number),
        "gather a block's warps in shared memory, so that one thread of each block adds");
  }
  if (updates <= 1 || gathers) {
    return note_at(line.location,
                   fmt::format("{:.0f} blocks update the same addresses on line {}, and take turns",
                               over(all.blocks, all.launches), number),
                   "launch a few blocks for each multiprocessor, and let each loop over the input");
  }
  return note_at(
      line.location,
      fmt::format("many threads update the same addresses on line {}, and take turns", number),
      "combine their values within each block first, in shared memory or with shuffles, and give "
      "each block enough of the input for that to pay");
}

Finding on_divergence(const KernelReport& kernel, const LineReport& line) {
  const double lanes = over(line.counters.thread_instructions, line.counters.warp_instructions);
  // Of the branches that lead up to the line, the one that splits warps most often.
  const LineReport* branch = &line;
  for (const LineReport& other : kernel.lines) {
    if (other.location.file == line.location.file && other.location.line <= line.location.line &&
        other.counters.divergent_branches > branch->counters.divergent_branches) {
      branch = &other;
    }
  }
  Finding note = note_at(
      branch->location,
      fmt::format("warps diverge, so line {} runs with {:.3g} of a warp's 32 threads on average",
                  line.location.line, lanes),
      "a warp runs each of its threads' paths in turn: give neighbouring threads work that takes "
      "the same path, and takes as long");
  if (branch != &line) {
    note.locations[0].label = "threads of one warp go different ways here";
    note.locations.push_back({line.location.file, line.location.line, 0, "the others wait here"});
  }
  return note;
}

std::optional<Finding> on_line(const KernelReport& kernel, Kind cause) {
  const auto loss_of = [&](const LineReport& line) { return loss_ms(line.losses, cause); };
  const auto worst = std::ranges::max_element(kernel.lines, {}, loss_of);
  if (worst == kernel.lines.end() || loss_of(*worst) == 0) return std::nullopt;
  const LineReport& line = *worst;
  const int number = line.location.line;
  switch (cause) {
    case Kind::uncoalesced:
    case Kind::bank_conflict:
      return on_requests(line, cause == Kind::bank_conflict);
    case Kind::contended_atomic:
      return on_atomics(kernel, line);
    case Kind::divergence:
      return on_divergence(kernel, line);
    case Kind::spills:
      return note_at(
          line.location,
          fmt::format("{}; line {} pays most for it", model::describe_spills(kernel), number),
          "keep fewer values for each thread, or loosen `__launch_bounds__`");
    case Kind::local_memory:
      if (!line.has_local_array) {
        return note_at(
            line.location,
            fmt::format("calls save registers in local memory; line {} pays most for it", number),
            "turn recursion into a loop, or let the function be inlined");
      }
      return note_at(
          line.location,
          fmt::format("line {} uses an array in local memory, and not in registers", number),
          "an array stays in registers only if every index is known when compiling: unroll the "
          "loops over it, or move it to shared memory");
    case Kind::double_precision:
      return note_at(
          line.location,
          fmt::format("line {} turns floats into doubles, computes, and turns them back", number),
          "a constant such as `0.5` is in double precision: write `0.5f`, and call `sqrtf` or "
          "`powf`");
    case Kind::scattered_constant:
      return note_at(
          line.location,
          fmt::format(
              "each warp's read of constant memory on line {} asks for {:.3g} addresses, "
              "which are served one at a time",
              number,
              over(line.counters.constant_load_addresses, line.counters.constant_load_requests)),
          "`__constant__` is quick only if a warp's threads all read one address: keep this table "
          "in shared or global memory");
    default:
      return std::nullopt;
  }
}

Finding on_occupancy(const KernelReport& kernel) {
  const Occupancy& occupancy = kernel.occupancy;
  std::string limit = fmt::format("its {} registers a thread", kernel.resources.registers);
  std::string help = "use fewer registers, as `__launch_bounds__` can enforce";
  if (occupancy.limited_by == "shared memory") {
    limit = fmt::format("its {} bytes of shared memory a block", kernel.shared_bytes);
    help = "use less shared memory, or more threads in a block";
  } else if (occupancy.limited_by != "registers") {
    limit = fmt::format("its blocks of {} threads", block_threads(kernel));
    help = "use blocks of 128 to 512 threads";
  }
  return note_at(kernel.launched_at,
                 fmt::format("`{}` waits on latency, at an occupancy of {:.0f}%: {} let only {} "
                             "warps onto a multiprocessor",
                             kernel.name, 100 * occupancy.share, limit, occupancy.warps_per_sm),
                 help + "; or start loads earlier");
}

std::optional<Finding> on_launch(const KernelReport& kernel, Kind cause) {
  const std::string shape = model::describe_shape(kernel);
  switch (cause) {
    case Kind::small_grid:
      return note_at(kernel.launched_at,
                     fmt::format("{}, too few for the {}'s {} multiprocessors", shape,
                                 timed_chip().name, timed_chip().sms),
                     "divide the work among more blocks");
    case Kind::small_blocks:
      return note_at(kernel.launched_at, shape + ", which finish faster than they can be started",
                     "use larger blocks, or give each thread more to do");
    case Kind::idle_lanes:
      return note_at(kernel.launched_at, shape + ", which do not fill a warp of 32",
                     "use blocks of a multiple of 32 threads");
    case Kind::imbalance:
      return note_at(kernel.launched_at,
                     blame({&kernel, 1}, "block_imbalance").value_or(Blame{}).why,
                     "share the work out evenly among the blocks");
    case Kind::low_occupancy:
      return on_occupancy(kernel);
    default:
      return std::nullopt;
  }
}

bool is_worth_a_note(const KernelReport& kernel, const Loss& loss) {
  constexpr double kRealShare = 0.2;
  const double working_ms = kernel.time.working_ms();
  double lines_ms = 0;  // of those that have the loss
  for (const LineReport& line : kernel.lines) {
    if (loss_ms(line.losses, loss.kind) > 0) lines_ms += line.ms;
  }
  // A small job has a small grid, and is none the worse for it.
  if (lines_ms == 0) return working_ms >= 0.75 * kernel.time.ms && loss.ms >= 0.4 * working_ms;
  // Nobody means these two, and they cost far more on some cards than on others.
  const bool is_a_slip = loss.kind == Kind::spills || loss.kind == Kind::double_precision;
  const double at_stake = is_a_slip ? lines_ms : loss.ms;
  return at_stake >= kRealShare * working_ms && at_stake >= 0.05 * kernel.time.ms;
}

}  // namespace

std::optional<Finding> explain_loss(const KernelReport& kernel, Kind cause) {
  const double ms = loss_ms(kernel.losses, cause);
  std::optional<Finding> note = on_line(kernel, cause);
  if (!note) note = on_launch(kernel, cause);
  if (ms == 0 || !note) return std::nullopt;
  note->kind = cause;
  note->severity = Severity::note;
  const double percent = 100 * ms / kernel.time.working_ms();
  note->notes = {fmt::format("that costs {} of the time that `{}` works for, as modelled",
                             percent < 1 ? "under 1%" : fmt::format("about {:.0f}%", percent),
                             kernel.name)};
  if (cause == Kind::double_precision) {
    note->notes.emplace_back("on a GeForce card, doubles are 32 or 64 times slower than floats");
  }
  return note;
}

std::vector<Finding> speed_notes(const KernelReport& kernel) {
  std::vector<Loss> losses = kernel.losses;
  std::ranges::stable_sort(losses, std::greater(), &Loss::ms);
  std::vector<Finding> notes;
  for (const Loss& loss : losses) {
    if (!is_worth_a_note(kernel, loss)) continue;
    if (auto note = explain_loss(kernel, loss.kind)) notes.push_back(std::move(*note));
  }
  return notes;
}

const TimeLimit* limit_most_exceeded(const ModelledTime& time, const ModelledTime& reference) {
  const auto excess = [&](const TimeLimit& limit) {
    if (limit.name == "launch") return 0.0;
    return std::pow(limit.ms, 4) - std::pow(reference.limit_ms(limit.name), 4);
  };
  const auto most = std::ranges::max_element(time.limits, {}, excess);
  return most != time.limits.end() && excess(*most) > 0 ? &*most : nullptr;
}

}  // namespace gpulab::sim
