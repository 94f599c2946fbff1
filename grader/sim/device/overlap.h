// Counts how long the GPU's engines work on the modelled timeline, and how much of that at once.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/model/counters.h"
#include "sim/model/timeline.h"

namespace gpulab::sim {

class Overlap {
 public:
  struct Stint {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    std::uint64_t amount = 0;  // a kernel's multiply-adds, or a copy's bytes
  };

  // What `totals` have gained since the last call is taken to be this span's doing.
  void add(const Span& span, bool is_from_a_graph, const Counters& totals);
  void count_into(Counters& totals) const;

 private:
  std::array<std::vector<Stint>, static_cast<std::size_t>(Task::host)> stints_;  // by task
  std::uint64_t launches_from_graphs_ = 0;
  std::uint64_t launches_ = 0;
  std::uint64_t multiply_adds_ = 0;
  std::uint64_t copied_bytes_ = 0;
};

}  // namespace gpulab::sim
