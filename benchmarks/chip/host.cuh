// Costs of launches, copies and allocations.
#pragma once

#include "measure.cuh"
#include "memory.cuh"

__global__ void count_cycles(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

inline double measure_cycles_per_ms() {
  constexpr long long kCycles = 20'000'000;
  return kCycles / device_ms([] { count_cycles<<<1, 1>>>(kCycles); });
}

// Blocks of a known length take turns on each SM, whose shared memory holds only one.
inline double turnover_cycles(int sms, double cycles_per_ms, int threads) {
  const int shared_bytes =
      std::min(160 << 10, card_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  constexpr long long kLength = 2000;
  check(cudaFuncSetAttribute(count_cycles, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes));
  const auto ms = [&](int turns) {
    return device_ms([&] { count_cycles<<<turns * sms, threads, shared_bytes>>>(kLength); });
  };
  return (ms(600) - ms(100)) / 500 * cycles_per_ms - kLength;
}

inline void print_launches(int sms, double cycles_per_ms) {
  constexpr int kBlocks = 1 << 18;
  const auto block_cycles = [&](int threads) {
    const double ms = device_ms([&] { do_nothing<<<kBlocks, threads>>>(); }) - launch_ms();
    return ms * cycles_per_ms * sms / kBlocks;
  };
  const auto queue = [] {
    for (int i = 0; i < 200; ++i) do_nothing<<<1, 32>>>();
  };
  std::puts("\n# Launches.");
  print_constant("launch_ms", launch_ms(), "an empty kernel between two events");
  print_constant("queued_launch_ms", device_ms(queue) / 200, "each of many in a row");
  print_constant("block_start_cycles", block_cycles(32), "between small blocks on each SM");
  print_constant("block_turnover_cycles", turnover_cycles(sms, cycles_per_ms, 256),
                 "from a block's end to its successor's start");
}

// How much longer a pinned copy takes while another goes the other way.
inline double two_way_slowdown() {
  constexpr std::size_t kBytes = 64 * kMiB;
  const Buffer<char> device(2 * kBytes);
  char* pinned = nullptr;
  check(cudaMallocHost(&pinned, 2 * kBytes));
  cudaStream_t in, out;
  check(cudaStreamCreate(&in));
  check(cudaStreamCreate(&out));
  const auto copy_in = [&] {
    check(cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyDefault, in));
  };
  const auto copy_out = [&] {
    check(cudaMemcpyAsync(pinned + kBytes, device + kBytes, kBytes, cudaMemcpyDefault, out));
  };
  const double both_ms = host_ms([&] {
    copy_in();
    copy_out();
  });
  const double alone_ms = std::max(host_ms(copy_in), host_ms(copy_out));
  check(cudaStreamDestroy(in));
  check(cudaStreamDestroy(out));
  check(cudaFreeHost(pinned));
  return both_ms / alone_ms;
}

inline void print_copies() {
  constexpr std::size_t kBytes = 16 * kMiB;
  const Buffer<char> device(64 * kBytes);
  std::vector<char> pageable(kBytes, 1);
  char* pinned = nullptr;
  check(cudaMallocHost(&pinned, kBytes));
  const auto copy_ms = [](void* to, const void* from, std::size_t bytes) {
    return host_ms([&] { check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }, 15);
  };
  const auto rate = [&](void* to, const void* from) { return kBytes / copy_ms(to, from, kBytes); };
  const auto allocate = [] {
    void* memory = nullptr;
    check(cudaMalloc(&memory, 4 * kMiB));
    check(cudaFree(memory));
  };

  const auto pin_ms = [](std::size_t bytes) {
    return host_ms([=] {
      void* memory = nullptr;
      check(cudaMallocHost(&memory, bytes));
      check(cudaFreeHost(memory));
    });
  };

  std::puts("\n# Calls, on the host's clock.");
  print_constant("copy_ms", copy_ms(pageable.data(), device, 4), "a copy of four bytes");
  print_constant("allocation_ms", host_ms(allocate, 15), "cudaMalloc and cudaFree of 4 MiB");
  print_constant("pinning_ms", pin_ms(4096), "cudaMallocHost and cudaFreeHost of a page");
  print_constant("pinning_ms_per_mib", (pin_ms(kBytes) - pin_ms(4096)) / 16, "and of more");
  std::puts("\n# Bytes copied in each millisecond.");
  print_constant("pageable_to_device_bytes", rate(device, pageable.data()), "16 MiB at a time");
  print_constant("device_to_pageable_bytes", rate(pageable.data(), device), "16 MiB at a time");
  print_constant("pinned_to_device_bytes", rate(device, pinned), "16 MiB at a time");
  print_constant("device_to_pinned_bytes", rate(pinned, device), "16 MiB at a time");
  print_constant("within_device_bytes",
                 32 * kBytes / copy_ms(device, device + 32 * kBytes, 32 * kBytes),
                 "512 MiB at a time");
  print_constant("two_way_slowdown", two_way_slowdown(),
                 "of a pinned copy, beside one the other way");
  check(cudaFreeHost(pinned));
}
