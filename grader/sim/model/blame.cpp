#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "chip/geometry.h"
#include "sim/model/metrics.h"
#include "sim/model/wording.h"

namespace gpulab::sim {
namespace {

using Kernels = std::span<const KernelReport>;

struct Suspect {
  const KernelReport* kernel = nullptr;
  const LineReport* line = nullptr;
  double amount = 0;
  double share = 0;  // of all lines' amounts
};

double value_of(const Counters& counters, std::string_view name) {
  return metric(counters, name).value_or(0);
}

template <class Amount>
std::optional<Suspect> line_with_most(Kernels kernels, Amount amount_of) {
  Suspect most;
  double total = 0;
  for (const KernelReport& kernel : kernels) {
    for (const LineReport& line : kernel.lines) {
      const double amount = amount_of(line.counters);
      total += amount;
      if (amount > most.amount && line.location.line > 0) most = {&kernel, &line, amount};
    }
  }
  if (most.line == nullptr) return std::nullopt;
  most.share = most.amount / total;
  return most;
}

// The line with the most of `name`, less `discounted` if that is given.
std::optional<Suspect> line_with_most(Kernels kernels, std::string_view name,
                                      std::string_view discounted) {
  return line_with_most(kernels, [&](const Counters& counters) {
    return value_of(counters, name) - value_of(counters, discounted);
  });
}

Blame at_line(const Suspect& suspect, std::string_view what) {
  const Location& location = suspect.line->location;
  return {location, fmt::format("line {} {}", location.line, what)};
}

bool mentions(std::string_view name, std::string_view word) {
  return name.find(word) != std::string_view::npos;
}

// Sectors that hold unwanted bytes, or bank conflicts.
std::optional<Blame> blame_waste(Kernels kernels, std::string_view name) {
  const bool is_shared = !name.starts_with("global");
  const bool loads = !mentions(name, "store");
  const bool stores = !mentions(name, "load");
  const auto suspect = line_with_most(kernels, [&](const Counters& c) {
    const std::uint64_t by_loads =
        is_shared ? c.shared_load_conflicts : c.global_load_sectors - c.global_load_ideal_sectors;
    const std::uint64_t by_stores = is_shared
                                        ? c.shared_store_conflicts
                                        : c.global_store_sectors - c.global_store_ideal_sectors;
    return static_cast<double>((loads ? by_loads : 0) + (stores ? by_stores : 0));
  });
  if (!suspect) return std::nullopt;
  const AccessSample* worst = nullptr;
  for (const AccessSample& sample : suspect->line->samples) {
    if (sample.is_shared != is_shared || !(sample.is_store ? stores : loads)) continue;
    if (worst == nullptr || sample.costs_more_than(*worst)) worst = &sample;
  }
  if (worst == nullptr) return std::nullopt;
  const Location& location = suspect->line->location;
  Blame found{location, model::describe_waste(*worst, location.line), worst->object};
  found.location.action = worst->is_store ? Action::writes : Action::reads;
  return found;
}

std::optional<Blame> blame_amount(Kernels kernels, std::string_view name) {
  const auto suspect = line_with_most(kernels, name, "");
  if (!suspect) return std::nullopt;
  std::string words(name);
  std::replace(words.begin(), words.end(), '_', ' ');
  if (name == "multiply_adds") words = "multiply-adds";
  Blame found =
      at_line(*suspect, fmt::format("accounts for {:.0f}% of the {}", 100 * suspect->share, words));

  const Counters& c = suspect->line->counters;
  if (name.starts_with("global_load") && c.multiply_adds > 0) {
    found.why += ": it fetches operands from global memory for every multiplication";
  } else if (name.starts_with("shared_load") && c.multiply_adds > 0) {
    found.why += fmt::format(
        ": it loads {:.2g} bytes for each multiply-add",
        static_cast<double>(c.shared_load_bytes) / static_cast<double>(c.multiply_adds));
  } else if (name == "local_bytes" && suspect->kernel->resources.spill_store_bytes > 0) {
    found.why += ": " + model::describe_spills(*suspect->kernel);
  } else if (name.starts_with("global_store") && c.multiply_adds > 0) {
    found.why += ": it writes to global memory as it multiplies";
  }
  return found;
}

// Sectors and wavefronts are many because each request wastes some, or because requests are many.
std::optional<Blame> blame_waste_or_amount(Kernels kernels, std::string_view name) {
  Counters total;
  for (const KernelReport& kernel : kernels) total += kernel.counters;
  const char* excess = name.starts_with("shared") ? "shared_excess"
                       : mentions(name, "load")   ? "global_load_excess"
                                                  : "global_store_excess";
  constexpr double kWasteful = 1.5;
  const auto waste =
      value_of(total, excess) >= kWasteful ? blame_waste(kernels, name) : std::nullopt;
  return waste ? waste : blame_amount(kernels, name);
}

// A share is too low because of the line with the most of the whole and the least of the part.
struct ShareRule {
  std::string_view name;
  std::string_view whole;
  std::string_view part;
  std::string_view what;
};

constexpr auto kShareRules = std::to_array<ShareRule>({
    {"global_vector", "global_bytes", "global_vector_bytes",
     "moves global data less than 16 bytes at a time"},
    {"shared_vector", "shared_bytes", "shared_vector_bytes",
     "moves shared data less than 16 bytes at a time"},
    {"tensor_", "multiply_adds", "tensor_multiply_adds", "multiplies outside the tensor cores"},
    {"async_copy", "global_load_bytes", "async_copy_bytes", "loads through registers"},
    {"managed_share", "global_bytes", "managed_bytes", "uses memory that is not managed"},
    {"divergent_branch_share", "divergent_branches", "",
     "sends threads of one warp different ways"},
    {"constant_excess", "constant_load_addresses", "constant_load_requests",
     "reads constant memory at several addresses in one warp, which take turns"},
    {"global_atomic_conflicts", "global_atomic_conflicts", "",
     "has threads of one warp update the same address, so they take turns"},
    {"shared_atomic_conflicts", "shared_atomic_conflicts", "",
     "has threads of one warp update the same bank, so they take turns"},
});

std::optional<Blame> blame_launch(Kernels kernels, std::string_view name) {
  if (kernels.empty()) return std::nullopt;
  const std::string_view weight = name == "block_imbalance"         ? "padded_instructions"
                                  : name.starts_with("idle_thread") ? "idle_threads"
                                  : name == "launches_2d" || name == "active_lanes"
                                      ? "warp_instructions"
                                      : name;
  const KernelReport& kernel =
      *std::max_element(kernels.begin(), kernels.end(), [&](const auto& a, const auto& b) {
        return value_of(a.counters, weight) < value_of(b.counters, weight);
      });
  std::string why = model::describe_shape(kernel);
  if (name == "launches" && kernel.counters.launches > 1) {
    why = fmt::format("`{}` is launched {} times", kernel.name, kernel.counters.launches);
  } else if (name == "block_imbalance") {
    why += fmt::format(", and the busiest block does {:.1f} times the average work",
                       value_of(kernel.counters, name));
  } else if (name == "longest_warp_instructions") {
    const Counters& c = kernel.counters;
    why += fmt::format(", and the busiest warp does {:.1f} times the average work",
                       value_of(c, name) / value_of(c, "launches") * value_of(c, "threads") /
                           kWarpSize / std::max(1.0, value_of(c, "warp_instructions")));
  } else if (name.starts_with("idle_thread")) {
    why += fmt::format(", and {:.0f}% of them store nothing",
                       100 * value_of(kernel.counters, "idle_thread_share"));
  } else if (name == "active_lanes") {
    why += ", which do not fill a warp of 32";
  }
  return Blame{kernel.launched_at, why};
}

std::optional<Blame> blame_idle_lanes(Kernels kernels) {
  const auto suspect = line_with_most(kernels, [](const Counters& c) {
    return static_cast<double>(c.warp_instructions) * kWarpSize -
           static_cast<double>(c.thread_instructions);
  });
  if (!suspect) return std::nullopt;
  const auto [x, y, z] = suspect->kernel->block;
  if (x * y * z < kWarpSize) return blame_launch({suspect->kernel, 1}, "active_lanes");
  return at_line(*suspect, fmt::format("runs with {:.1f} of a warp's 32 threads on average",
                                       value_of(suspect->line->counters, "active_lanes")));
}

}  // namespace

std::optional<Blame> blame(Kernels kernels, std::string_view name) {
  constexpr auto kOfLaunches = std::to_array<std::string_view>(
      {"launches", "launches_2d", "unchecked_launches", "blocks", "threads", "idle_threads",
       "idle_thread_share", "block_imbalance", "padded_instructions", "longest_warp_instructions"});
  if (std::find(kOfLaunches.begin(), kOfLaunches.end(), name) != kOfLaunches.end()) {
    return blame_launch(kernels, name);
  }
  if (name == "active_lanes") return blame_idle_lanes(kernels);
  for (const ShareRule& rule : kShareRules) {
    if (!name.starts_with(rule.name)) continue;
    const auto suspect = line_with_most(kernels, rule.whole, rule.part);
    return suspect ? std::optional(at_line(*suspect, rule.what)) : std::nullopt;
  }
  if (name == "pipeline_excess") return std::nullopt;
  if (name.ends_with("_excess") || name.ends_with("_conflicts")) return blame_waste(kernels, name);
  if (name.ends_with("_sectors") || name.ends_with("_wavefronts")) {
    return blame_waste_or_amount(kernels, name);
  }
  return blame_amount(kernels, name);
}

}  // namespace gpulab::sim
