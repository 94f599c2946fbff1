#include "sim/model/transfers.h"

#include <cmath>

#include "chip/chip.h"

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
      return chip().copy_ms + size / chip().pageable_to_device_bytes;
    case Transfer::device_to_pageable:
      return chip().copy_ms + size / chip().device_to_pageable_bytes;
    case Transfer::pinned_to_device:
    case Transfer::prefetch:
      return chip().copy_ms + size / chip().pinned_to_device_bytes;
    case Transfer::device_to_pinned:
      return chip().copy_ms + size / chip().device_to_pinned_bytes;
    case Transfer::within_device:
      return chip().queued_launch_ms + size / chip().within_device_bytes;
    case Transfer::fill:
      return chip().queued_launch_ms + size / (chip().dram_write_bytes * chip().cycles_per_ms);
    case Transfer::fault:
      return std::ceil(size / kFaultBytes) * kFaultMs + size / chip().pinned_to_device_bytes;
  }
  return 0;
}

double allocation_ms(std::uint64_t bytes) {
  // Small allocations are cut from pages that the driver already holds.
  constexpr std::uint64_t kSmall = 1 << 20;
  return bytes <= kSmall ? chip().queued_launch_ms : chip().allocation_ms;
}

double pinning_ms(std::uint64_t bytes) {
  return chip().pinning_ms + static_cast<double>(bytes) / (1 << 20) * chip().pinning_ms_per_mib;
}

}  // namespace gpulab::sim
