// Modelled times of what moves data outside kernels, in milliseconds.
#pragma once

#include <cstdint>

namespace gpulab::sim {

enum class Transfer {
  pageable_to_device,
  pinned_to_device,
  device_to_pageable,
  device_to_pinned,
  within_device,
  fill,      // cudaMemset
  prefetch,  // managed memory, either way, by cudaMemPrefetchAsync
  fault,     // managed memory, either way, on first touch
};

// One call, or one run of migrated pages.
double transfer_ms(Transfer kind, std::uint64_t bytes);

// One cudaMalloc or the like, with its cudaFree.
double allocation_ms(std::uint64_t bytes);

// One cudaMallocHost or the like, with its cudaFreeHost.
double pinning_ms(std::uint64_t bytes);

}  // namespace gpulab::sim
