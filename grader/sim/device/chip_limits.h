// What an H100 allows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/geometry.h"

namespace gpulab::sim {

constexpr std::uint32_t kThreadsPerBlock = 1024;
constexpr Dim3 kLargestBlock{1024, 1024, 64};
constexpr Dim3 kLargestGrid{0x7fffffff, 65535, 65535};
constexpr std::size_t kSharedBytesPerBlock = 49'152;
constexpr std::size_t kSharedBytesOnRequest = 232'448;
constexpr std::uint64_t kDeviceMemoryBytes = 85'017'493'504;
constexpr std::size_t kPitchAlignment = 512;

}  // namespace gpulab::sim
