// Costs of Hopper's own instructions. Nothing is printed unless the program was built for sm_90a.
#pragma once

#include <cooperative_groups.h>

#include "hopper.cuh"
#include "measure.cuh"

constexpr int kHopperRounds = 64;
constexpr int kBulkBytes = 128;

__global__ void find_hopper(long long* is_hopper) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  *is_hopper = 1;
#else
  *is_hopper = 0;
#endif
}

// Each product is 64 x 128 x 16, and each batch is waited for.
template <int Batch>
__global__ void run_warpgroup_products(float* out, long long* elapsed) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(128) unsigned halves[2048];
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) halves[i] = 0x3c003c00;
  float sums[64] = {};
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < kHopperRounds; ++round) {
    start_products();
#pragma unroll
    for (int i = 0; i < Batch; ++i) add_product(sums, halves, halves + 1024);
    finish_products(sums);
  }
  watch.stop(elapsed);
  for (const float sum : sums) out[threadIdx.x] += sum;
#endif
}

__global__ void run_bulk_copies(const char* in, int batch, long long* elapsed) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(128) char tiles[32][kBulkBytes];
  __shared__ Arrival arrivals[8];
  Arrival& arrival = arrivals[threadIdx.x / 32];
  if (threadIdx.x % 32 == 0) arrival.start();
  const Stopwatch watch;
  for (int round = 0; round < kHopperRounds && threadIdx.x % 32 == 0; ++round) {
    arrival.expect(batch * kBulkBytes);
    for (int i = 0; i < batch; ++i)
      arrival.copy(tiles[i], in + (round * 32 + i) * kBulkBytes, kBulkBytes);
    arrival.wait(round);
  }
  watch.stop(elapsed);
#endif
}

// Either meets its neighbour, or follows a chain through the neighbour's shared memory.
__global__ void run_cluster(bool meets, unsigned* out, long long* elapsed) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ unsigned next[32];
  const auto cluster = cooperative_groups::this_cluster();
  const volatile unsigned* theirs = cluster.map_shared_rank(next, cluster.block_rank() ^ 1);
  unsigned at = next[threadIdx.x] = threadIdx.x;
  cluster.sync();
  const Stopwatch watch;
  for (int round = 0; round < kHopperRounds && meets; ++round) cluster.sync();
  for (int round = 0; round < kHopperRounds && !meets; ++round) at = theirs[at];
  watch.stop(elapsed);
  cluster.sync();
  out[threadIdx.x] = at;
#endif
}

inline double cluster_cycles(bool meets) {
  const Buffer<unsigned> out(32);
  cudaLaunchAttribute pair{cudaLaunchAttributeClusterDimension};
  pair.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t shape{2, 32, 0, nullptr, &pair, 1};
  const auto launch = [&](long long* elapsed) {
    check(cudaLaunchKernelEx(&shape, run_cluster, meets, static_cast<unsigned*>(out), elapsed));
  };
  return sm_cycles(launch) / kHopperRounds;
}

inline void print_hopper_costs() {
  if (sm_cycles([](long long* is_hopper) { find_hopper<<<1, 1>>>(is_hopper); }) == 0) return;
  const Buffer<float> out(512);
  const Buffer<char> in(kHopperRounds * 32 * kBulkBytes);
  const auto products = [&](auto kernel, int groups) {
    return sm_cycles([&](long long* elapsed) { kernel<<<1, 128 * groups>>>(out, elapsed); }) /
           kHopperRounds;
  };
  const auto copies = [&](int warps, int batch) {
    return sm_cycles([&](long long* elapsed) {
             run_bulk_copies<<<1, 32 * warps>>>(in, batch, elapsed);
           }) /
           kHopperRounds;
  };
  constexpr int kPieces = 64 * 128 * 16 / (16 * 8 * 16);
  const double each = products(run_warpgroup_products<8>, 4) / 8 / 4;
  std::puts("\n# Cycles for Hopper's instructions.");
  print_constant("warpgroup_fp16_cycles", each / kPieces,
                 "an SM's, for each 16 x 8 x 16 of a wgmma");
  print_constant("warpgroup_latency", products(run_warpgroup_products<1>, 1) - each,
                 "from the end of one until its sums can be used");
  print_constant("bulk_copy_cycles", (copies(8, 32) - copies(8, 16)) / 8 / 16,
                 "an SM's, to start a bulk copy");
  print_constant("bulk_copy_latency", copies(1, 1), "until a small one has come from L2");
  print_constant("cluster_barrier_latency", cluster_cycles(true), "cluster.sync, with its fence");
  print_constant("remote_shared_latency", cluster_cycles(false),
                 "a load from another block's shared memory");
}
