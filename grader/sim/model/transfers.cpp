#include "sim/model/transfers.h"

#include <cmath>

#include "sim/model/h100.h"

namespace gpulab::sim {
namespace {

// Migration was never measured. These are assumptions: the driver moves 64 KiB for each fault, and
// serves faults in batches that come to 10 microseconds each.
constexpr double kFaultBytes = 64 << 10;
constexpr double kFaultMs = 0.01;

}  // namespace

double transfer_ms(Transfer kind, std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  switch (kind) {
    case Transfer::pageable_to_device:
      return chip::kCopyMs + size / chip::kPageableToDeviceBytes;
    case Transfer::device_to_pageable:
      return chip::kCopyMs + size / chip::kDeviceToPageableBytes;
    case Transfer::pinned_to_device:
    case Transfer::prefetch:
      return chip::kCopyMs + size / chip::kPinnedToDeviceBytes;
    case Transfer::device_to_pinned:
      return chip::kCopyMs + size / chip::kDeviceToPinnedBytes;
    case Transfer::within_device:
      return chip::kQueuedLaunchMs + size / chip::kWithinDeviceBytes;
    case Transfer::fill:
      return chip::kQueuedLaunchMs + size / (chip::kDramWriteBytes * chip::kCyclesPerMs);
    case Transfer::fault:
      return std::ceil(size / kFaultBytes) * kFaultMs + size / chip::kPinnedToDeviceBytes;
  }
  return 0;
}

double allocation_ms(std::uint64_t bytes) {
  // Small allocations are cut from pages that the driver already holds.
  constexpr std::uint64_t kSmall = 1 << 20;
  return bytes <= kSmall ? chip::kQueuedLaunchMs : chip::kAllocationMs;
}

double pinning_ms(std::uint64_t bytes) {
  return chip::kPinningMs + static_cast<double>(bytes) / (1 << 20) * chip::kPinningMsPerMiB;
}

}  // namespace gpulab::sim
