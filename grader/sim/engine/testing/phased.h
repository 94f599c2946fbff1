// Random kernels that only barriers and warp syncs order, rightly or with a flaw: the kind that
// speculation is for. They vary all that its shortcuts depend on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpulab::sim::phased {

constexpr unsigned kBlocks = 6;
constexpr unsigned kDataBytes = 16 << 10;

// Its entry `phased` takes the data, the table, and a word for each thread's result.
struct Kernel {
  unsigned block_threads = 0;
  std::string ptx;
  std::vector<int> table;  // for each step and thread an index, or -1 if it sits the step out
};

Kernel random_kernel(std::uint64_t seed);

}  // namespace gpulab::sim::phased
