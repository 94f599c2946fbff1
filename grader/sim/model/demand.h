// The parts of the chip that work keeps busy, and for how many cycles.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "chip/chip.h"

namespace gpulab::sim::model {

constexpr double kSchedulers = 4;  // of an SM, each with a quarter of its pipes

enum class Unit : std::uint8_t {
  // Each SM has its own.
  issue,
  fp32,
  fp64,
  logic,
  multiply,
  special,
  tensor,
  constants,
  l1_data,  // shared memory and shuffles too
  l1_tags,
  sm_reads,
  sm_writes,
  // All SMs share these.
  l2,  // its bytes
  l2_requests,
  dram,
  atomics,
  host_link,
};
constexpr std::size_t kUnits = static_cast<std::size_t>(Unit::host_link) + 1;
constexpr std::size_t kSmUnits = static_cast<std::size_t>(Unit::l2);

// The chances that a load has to wait for L2 or beyond, and for DRAM.
struct MissChances {
  double l1 = 0;
  double l2 = 0;

  bool operator==(const MissChances&) const = default;
  double delay() const {
    return l1 * (chip().l2_latency - chip().l1_latency) +
           l2 * (chip().dram_latency - chip().l2_latency);
  }
};

struct Demand {
  std::array<double, kUnits> cycles{};

  double& operator[](Unit unit) { return cycles[static_cast<std::size_t>(unit)]; }
  double operator[](Unit unit) const { return cycles[static_cast<std::size_t>(unit)]; }

  void add(const Demand& other, double times = 1) {
    for (std::size_t unit = 0; unit < kUnits; ++unit) cycles[unit] += other.cycles[unit] * times;
  }
};

}  // namespace gpulab::sim::model
