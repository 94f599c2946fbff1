// What cudaLaunchKernelEx can add to a launch.
#pragma once

#include <optional>
#include <vector>

#include "sim/device/context.h"

namespace gpulab::sim {

// A cudaLaunchConfig_t, which CUDA's headers declare only with their own types.
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::size_t dynamic_shared_bytes = 0;
  Address stream = 0;
  Address attributes = 0;
  unsigned attribute_count = 0;
};

// Those that change what a program can see. The rest only steer the chip's scheduler and caches.
struct LaunchAttributes {
  bool is_cooperative = false;
  std::optional<Dim3> cluster;
  std::vector<Address> events;  // to record with the launch
};

LaunchAttributes read_attributes(Context& context, const LaunchConfig& config);

}  // namespace gpulab::sim
