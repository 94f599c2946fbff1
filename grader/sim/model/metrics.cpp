#include "sim/model/metrics.h"

#include <algorithm>
#include <array>

namespace gpulab::sim {
namespace {

constexpr std::uint64_t kShuffleBytes = 128;  // a word for each lane

struct Fraction {
  std::uint64_t numerator = 0;
  std::uint64_t denominator = 1;
};

struct DerivedMetric {
  std::string_view name;
  Fraction (*compute)(const Counters&);
};

std::uint64_t global_bytes(const Counters& c) { return c.global_load_bytes + c.global_store_bytes; }
std::uint64_t shared_bytes(const Counters& c) { return c.shared_load_bytes + c.shared_store_bytes; }
std::uint64_t conflicts(const Counters& c) {
  return c.shared_load_conflicts + c.shared_store_conflicts;
}
std::uint64_t wavefronts(const Counters& c) {
  return c.shared_load_wavefronts + c.shared_store_wavefronts;
}

#define METRIC(name, ...)                                          \
  DerivedMetric {                                                  \
    #name, [](const Counters& c) { return Fraction{__VA_ARGS__}; } \
  }
constexpr std::array kDerivedMetrics = {
    METRIC(global_bytes, global_bytes(c)),
    METRIC(shared_bytes, shared_bytes(c)),
    METRIC(load_bytes, c.global_load_bytes + c.shared_load_bytes),
    METRIC(atomics, c.global_atomics + c.shared_atomics),
    METRIC(copied_bytes, c.bytes_to_device + c.bytes_to_host + c.bytes_within_device),
    METRIC(migrated_pages, c.pages_to_device + c.pages_to_host),
    METRIC(exchanged_bytes, c.shared_load_bytes + c.shuffles * kShuffleBytes),
    METRIC(global_load_excess, c.global_load_sectors, c.global_load_ideal_sectors),
    METRIC(global_store_excess, c.global_store_sectors, c.global_store_ideal_sectors),
    METRIC(global_excess, c.global_load_sectors + c.global_store_sectors,
           c.global_load_ideal_sectors + c.global_store_ideal_sectors),
    METRIC(bank_conflicts, conflicts(c)),
    METRIC(shared_excess, wavefronts(c), wavefronts(c) - conflicts(c)),
    METRIC(global_vector_share, c.global_vector_bytes, global_bytes(c)),
    METRIC(shared_vector_share, c.shared_vector_bytes, shared_bytes(c)),
    METRIC(tensor_share, c.tensor_multiply_adds, c.multiply_adds),
    METRIC(managed_share, c.managed_bytes, c.managed_bytes + c.device_bytes + c.pinned_bytes),
    METRIC(idle_thread_share, c.idle_threads, c.threads),
    METRIC(divergent_branch_share, c.divergent_branches, c.branches),
    METRIC(active_lanes, c.thread_instructions, c.warp_instructions),
    METRIC(block_imbalance, c.padded_instructions, c.warp_instructions),
    METRIC(constant_excess, c.constant_load_addresses, c.constant_load_requests),
    METRIC(pinned_copy_share, c.pinned_copy_bytes, c.bytes_to_device + c.bytes_to_host),
    METRIC(graph_share, c.launches_from_graphs, c.launches),
    METRIC(overlap_share, c.overlapped_ns, std::min(c.compute_ns, c.to_device_ns + c.to_host_ns)),
    METRIC(serial_multiply_adds, c.multiply_adds - c.overlapped_multiply_adds),
    METRIC(overlapped_copy_share, c.overlapped_copy_bytes, c.bytes_to_device + c.bytes_to_host),
    METRIC(pipeline_excess, c.busy_ns, std::max({c.compute_ns, c.to_device_ns, c.to_host_ns})),
};
#undef METRIC

}  // namespace

std::vector<std::string_view> metric_names() {
  std::vector<std::string_view> names;
  for (const CounterField& field : counter_fields()) names.push_back(field.name);
  for (const DerivedMetric& derived : kDerivedMetrics) names.push_back(derived.name);
  return names;
}

std::optional<double> metric(const Counters& counters, std::string_view name) {
  for (const CounterField& field : counter_fields()) {
    if (field.name == name) return static_cast<double>(counters.*field.field);
  }
  for (const DerivedMetric& derived : kDerivedMetrics) {
    if (derived.name != name) continue;
    const auto [numerator, denominator] = derived.compute(counters);
    return denominator == 0 ? 0 : static_cast<double>(numerator) / static_cast<double>(denominator);
  }
  return std::nullopt;
}

}  // namespace gpulab::sim
