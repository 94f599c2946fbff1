#include "sim/device/overlap.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

namespace gpulab::sim {
namespace {

using Stints = std::vector<Overlap::Stint>;

// The times in which any of them runs: in order, and apart.
Stints union_of(std::initializer_list<const Stints*> lists) {
  Stints all;
  for (const Stints* list : lists) all.append_range(*list);
  std::ranges::sort(all, {}, &Overlap::Stint::start_ns);
  Stints joined;
  for (const Overlap::Stint& stint : all) {
    if (joined.empty() || stint.start_ns > joined.back().end_ns) joined.push_back(stint);
    joined.back().end_ns = std::max(joined.back().end_ns, stint.end_ns);
  }
  return joined;
}

std::uint64_t length_of(const Stints& times) {
  std::uint64_t ns = 0;
  for (const Overlap::Stint& time : times) ns += time.end_ns - time.start_ns;
  return ns;
}

// Of the stints that run at any of these times, which are in order and apart.
std::uint64_t amount_beside(const Stints& stints, const Stints& times) {
  std::uint64_t amount = 0;
  for (const Overlap::Stint& stint : stints) {
    const auto next = std::ranges::upper_bound(times, stint.start_ns, {}, &Overlap::Stint::end_ns);
    if (next != times.end() && next->start_ns < stint.end_ns) amount += stint.amount;
  }
  return amount;
}

std::uint64_t gain(std::uint64_t& seen, std::uint64_t now) {
  return now - std::exchange(seen, now);
}

}  // namespace

void Overlap::add(const Span& span, bool is_from_a_graph, const Counters& totals) {
  const std::uint64_t launches = gain(launches_, totals.launches);
  const std::uint64_t multiply_adds = gain(multiply_adds_, totals.multiply_adds);
  const std::uint64_t bytes = gain(copied_bytes_, totals.bytes_to_device + totals.bytes_to_host);
  if (is_from_a_graph) launches_from_graphs_ += launches;
  const Stint stint{static_cast<std::uint64_t>(std::llround(span.start_ms * 1e6)),
                    static_cast<std::uint64_t>(std::llround(span.end_ms * 1e6)),
                    span.task == Task::kernel ? multiply_adds : bytes};
  if (stint.end_ns > stint.start_ns) stints_.at(std::to_underlying(span.task)).push_back(stint);
}

void Overlap::count_into(Counters& totals) const {
  const auto& [kernels, to_device, to_host, within_device] = stints_;
  const Stints running = union_of({&kernels});
  const Stints copying = union_of({&to_device, &to_host});
  totals.launches_from_graphs = launches_from_graphs_;
  totals.compute_ns = length_of(union_of({&running, &within_device}));
  totals.to_device_ns = length_of(to_device);
  totals.to_host_ns = length_of(to_host);
  totals.busy_ns = length_of(union_of({&running, &copying, &within_device}));
  totals.overlapped_ns =
      length_of(running) + length_of(copying) - length_of(union_of({&running, &copying}));
  totals.overlapped_multiply_adds = amount_beside(kernels, copying);
  totals.overlapped_copy_bytes =
      amount_beside(to_device, running) + amount_beside(to_host, running);
}

}  // namespace gpulab::sim
