#include "sim/model/counters.h"

#include <algorithm>
#include <tuple>

#include "sim/model/metrics.h"

namespace gpulab::sim {
namespace {

#define FIELD(name) \
  CounterField { #name, &Counters::name }
constexpr std::array kCounterFields = {
    FIELD(launches),
    FIELD(launches_2d),
    FIELD(blocks),
    FIELD(threads),
    FIELD(idle_threads),
    FIELD(warp_instructions),
    FIELD(thread_instructions),
    FIELD(padded_instructions),
    FIELD(longest_warp_instructions),
    FIELD(branches),
    FIELD(divergent_branches),
    FIELD(barriers),
    FIELD(shuffles),
    FIELD(votes),
    FIELD(fences),
    FIELD(integer_operations),
    FIELD(data_operations),
    FIELD(float_operations),
    FIELD(double_operations),
    FIELD(multiply_adds),
    FIELD(tensor_multiply_adds),
    FIELD(global_load_requests),
    FIELD(global_load_sectors),
    FIELD(global_load_ideal_sectors),
    FIELD(global_load_bytes),
    FIELD(global_store_requests),
    FIELD(global_store_sectors),
    FIELD(global_store_ideal_sectors),
    FIELD(global_store_bytes),
    FIELD(global_vector_bytes),
    FIELD(async_copy_bytes),
    FIELD(narrow_load_bytes),
    FIELD(shared_load_requests),
    FIELD(shared_load_wavefronts),
    FIELD(shared_load_conflicts),
    FIELD(shared_load_bytes),
    FIELD(shared_store_requests),
    FIELD(shared_store_wavefronts),
    FIELD(shared_store_conflicts),
    FIELD(shared_store_bytes),
    FIELD(shared_vector_bytes),
    FIELD(local_bytes),
    FIELD(global_atomics),
    FIELD(global_atomic_requests),
    FIELD(global_atomic_conflicts),
    FIELD(shared_atomics),
    FIELD(shared_atomic_requests),
    FIELD(shared_atomic_conflicts),
    FIELD(constant_load_requests),
    FIELD(constant_load_addresses),
    FIELD(constant_load_bytes),
    FIELD(device_bytes),
    FIELD(managed_bytes),
    FIELD(pinned_bytes),
    FIELD(unchecked_launches),
    FIELD(copies),
    FIELD(bytes_to_device),
    FIELD(bytes_to_host),
    FIELD(bytes_within_device),
    FIELD(pages_to_device),
    FIELD(pages_to_host),
    FIELD(pinned_copy_bytes),
    FIELD(pageable_copy_bytes),
    FIELD(graph_instantiations),
    FIELD(graph_launches),
    FIELD(launches_from_graphs),
    FIELD(compute_ns),
    FIELD(to_device_ns),
    FIELD(to_host_ns),
    FIELD(busy_ns),
    FIELD(overlapped_ns),
    FIELD(overlapped_multiply_adds),
    FIELD(overlapped_copy_bytes),
};
#undef FIELD
static_assert(sizeof(Counters) == kCounterFields.size() * sizeof(std::uint64_t));

void add_line(std::vector<LineReport>& lines, const LineReport& line) {
  const auto key = [](const LineReport& one) {
    return std::tie(one.location.file, one.location.line);
  };
  const auto place = std::partition_point(
      lines.begin(), lines.end(), [&](const LineReport& one) { return key(one) < key(line); });
  if (place == lines.end() || key(*place) != key(line)) {
    lines.insert(place, line);
    return;
  }
  place->counters += line.counters;
  place->ms += line.ms;
  for (const Loss& loss : line.losses) add_loss(place->losses, loss);
  for (const AccessSample& sample : line.samples) place->keep_if_costliest(sample);
}

void add_time(ModelledTime& sum, const ModelledTime& time) {
  sum.ms += time.ms;
  sum.is_guess |= time.is_guess;
  for (const TimeLimit& limit : time.limits) {
    const auto same = std::find_if(sum.limits.begin(), sum.limits.end(),
                                   [&](const TimeLimit& one) { return one.name == limit.name; });
    if (same == sum.limits.end()) {
      sum.limits.push_back(limit);
    } else {
      same->ms += limit.ms;
    }
  }
  sum.sort_limits();
}

}  // namespace

std::span<const CounterField> counter_fields() { return kCounterFields; }

Counters& Counters::operator+=(const Counters& other) {
  for (const CounterField& one : kCounterFields) this->*one.field += other.*one.field;
  return *this;
}

void add_loss(std::vector<Loss>& losses, const Loss& loss) {
  if (!(loss.ms > 0)) return;
  const auto same = std::ranges::find(losses, loss.kind, &Loss::kind);
  (same != losses.end() ? *same : losses.emplace_back(loss.kind)).ms += loss.ms;
}

double loss_ms(std::span<const Loss> losses, Kind kind) {
  const auto found = std::ranges::find(losses, kind, &Loss::kind);
  return found == losses.end() ? 0 : found->ms;
}

void LineReport::keep_if_costliest(const AccessSample& sample) {
  const auto same = std::find_if(samples.begin(), samples.end(), [&](const AccessSample& one) {
    return one.is_shared == sample.is_shared && one.is_store == sample.is_store;
  });
  if (same == samples.end()) {
    samples.push_back(sample);
  } else if (sample.costs_more_than(*same)) {
    *same = sample;
  }
}

void ModelledTime::sort_limits() {
  std::sort(limits.begin(), limits.end(), [](const TimeLimit& a, const TimeLimit& b) {
    return std::tie(b.ms, a.name) < std::tie(a.ms, b.name);
  });
}

double ModelledTime::limit_ms(std::string_view name) const {
  const auto found = std::ranges::find(limits, name, &TimeLimit::name);
  return found == limits.end() ? 0 : found->ms;
}

void KernelReport::add(const KernelReport& other) {
  if (counters.launches == 0 || other.longest_launch_ms > longest_launch_ms) {
    name = other.name;
    launched_at = other.launched_at;
    grid = other.grid;
    block = other.block;
    shared_bytes = other.shared_bytes;
    resources = other.resources;
    occupancy = other.occupancy;
    longest_launch_ms = other.longest_launch_ms;
  }
  counters += other.counters;
  for (const LineReport& line : other.lines) add_line(lines, line);
  add_time(time, other.time);
  for (const Loss& loss : other.losses) add_loss(losses, loss);
  is_estimate |= other.is_estimate;
  ran_in_part |= other.ran_in_part;
}

}  // namespace gpulab::sim
