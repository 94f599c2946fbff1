// The simulated GPU, as its profile in chips/ describes it. h100.toml says what each figure means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "chip/geometry.h"

// clang-format off
#define GPULAB_MEASURED_FIGURES(X) \
  X(cycles_per_ms) X(issue_cycles) X(fp32_cycles) X(fp64_cycles) X(logic_cycles) \
  X(multiply_cycles) X(wide_multiply_cycles) X(special_cycles) X(shuffle_cycles) \
  X(tensor_fp16_cycles) X(tensor_tf32_cycles) X(barrier_cycles) X(alu_latency) X(fp64_latency) \
  X(special_latency) X(shuffle_latency) X(tensor_latency) X(barrier_latency) \
  X(taken_branch_cycles) X(shared_latency) X(l1_latency) X(l2_latency) X(dram_latency) \
  X(sm_read_bytes) X(sm_write_bytes) X(l2_read_bytes) X(l2_shared_read_bytes) X(l2_write_bytes) \
  X(dram_read_bytes) X(dram_write_bytes) X(l2_read_lines) X(l2_write_lines) X(dram_read_lines) \
  X(l1_bytes) X(shared_atomic_cycles) X(shared_clash_cycles) X(shared_swap_cycles) \
  X(shared_swap_latency) X(atomic_clash_cycles) X(atomic_sector_cycles) X(launch_ms) \
  X(queued_launch_ms) X(block_start_cycles) X(block_turnover_cycles) X(copy_ms) \
  X(allocation_ms) X(pinning_ms) X(pinning_ms_per_mib) X(pageable_to_device_bytes) \
  X(device_to_pageable_bytes) X(pinned_to_device_bytes) X(device_to_pinned_bytes) \
  X(within_device_bytes) X(two_way_slowdown) X(fence_latency) X(integer_clash_cycles) \
  X(constant_address_cycles) X(constant_cache_bytes) X(constant_miss_cycles) \
  X(constant_miss_latency) X(warpgroup_fp16_cycles) X(warpgroup_latency) X(bulk_copy_cycles) \
  X(bulk_copy_latency) X(cluster_barrier_latency) X(remote_shared_latency) \
  X(match_latency)
// clang-format on

namespace gpulab {

struct Chip {
  std::string name;          // "H100"
  std::string full_name;     // as the driver gives it
  std::string file;          // of its profile
  std::string profile;       // that file's text
  bool is_measured = false;  // else all its speeds are the H100's
  std::uint64_t memory_bytes = 0;
  std::vector<std::int64_t> attributes;   // by cudaDeviceAttr, from 1
  std::vector<std::int64_t> limits;       // by cudaLimit
  std::vector<std::int64_t> cluster_sms;  // of each group of SMs that a cluster must fit in

  // From the attributes.
  unsigned architecture = 0;  // 90
  Dim3 largest_block;
  Dim3 largest_grid;
  std::uint32_t block_threads = 0;
  std::size_t block_shared_bytes = 0;
  std::size_t block_shared_bytes_on_request = 0;
  std::size_t pitch_alignment = 0;
  bool has_clusters = false;
  double sms = 0;
  double sm_threads = 0;
  double sm_blocks = 0;
  double sm_registers = 0;
  double sm_shared_bytes = 0;
  double reserved_shared_bytes = 0;  // for each block
  double l2_bytes = 0;               // in each of its halves, if it has two

  double fp32_rate = 0;
  double tf32_rate = 0;
  double product_start_ms = 0;
  double event_ms = 0;

#define GPULAB_FIELD(name) double name = 0;
  GPULAB_MEASURED_FIGURES(GPULAB_FIELD)
#undef GPULAB_FIELD
};

// The time model reads this architecture's machine code, whatever the chip.
inline constexpr unsigned kModelledArchitecture = 90;

// What the profile does not give is taken from `base`. Throws Failure, naming the key, if a figure
// is missing or cannot be right.
Chip parse_chip(std::string_view toml, const Chip* base = nullptr);

// The one that programs are compiled for and held to. chip/profiles.h chooses it.
const Chip& chip();

// The one that times are modelled for: the same if it has been measured, and else the H100. The
// two always have the same speeds, but may differ in their SMs and caches.
const Chip& timed_chip(const Chip& of = chip());

// 75 is "7.5".
std::string capability_text(unsigned architecture);

}  // namespace gpulab
