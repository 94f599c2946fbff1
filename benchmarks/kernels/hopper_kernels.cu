// Bulk copies, products by warpgroups, and clusters. Needs sm_90a.
#include <cooperative_groups.h>

#include "../chip/hopper.cuh"
#include "cases.cuh"

using D = const Data&;
extern __shared__ __align__(128) unsigned char tiles[];

// Each block adds up `chunks` pieces of `bytes`, with `Stages` of them on their way.
template <int Stages>
__global__ void add_up_by_bulk_copies(const unsigned char* in, float* out, int bytes, int chunks) {
  __shared__ Arrival arrivals[Stages];
  in += std::size_t{blockIdx.x} * chunks * bytes;
  const auto fetch = [&](int chunk) {
    if (threadIdx.x != 0 || chunk >= chunks) return;
    Arrival& arrival = arrivals[chunk % Stages];
    arrival.expect(bytes);
    arrival.copy(tiles + chunk % Stages * bytes, in + chunk * bytes, bytes);
  };
  if (threadIdx.x < Stages) arrivals[threadIdx.x].start();
  __syncthreads();
  for (int chunk = 0; chunk < Stages; ++chunk) fetch(chunk);
  float sum = 0;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    arrivals[chunk % Stages].wait(chunk / Stages);
    const auto* values = reinterpret_cast<const float*>(tiles + chunk % Stages * bytes);
    for (int i = threadIdx.x; i < bytes / 4; i += 128) sum += values[i];
    __syncthreads();
    fetch(chunk + Stages);
  }
  out[thread_index()] = sum;
}

// A and B are stored tile by tile, 64 terms deep. Each warpgroup has 64 rows of C's tile.
template <int Groups, int Columns, int Stages>
__global__ void __launch_bounds__(128 * Groups)
    multiply_by_warpgroups(const unsigned char* a, const unsigned char* b, float* c, int n) {
  constexpr int kBytesOfA = Groups * 64 * 128, kBytesOfB = Columns * 128;
  __shared__ Arrival arrivals[Stages];
  const int steps = n / 64;
  const auto tile_of = [](int step) { return tiles + step % Stages * (kBytesOfA + kBytesOfB); };
  const auto fetch = [&](int step) {
    if (threadIdx.x != 0 || step >= steps) return;
    Arrival& arrival = arrivals[step % Stages];
    arrival.expect(kBytesOfA + kBytesOfB);
    arrival.copy(tile_of(step), a + (blockIdx.y * steps + step) * kBytesOfA, kBytesOfA);
    arrival.copy(tile_of(step) + kBytesOfA, b + (blockIdx.x * steps + step) * kBytesOfB, kBytesOfB);
  };
  if (threadIdx.x < Stages) arrivals[threadIdx.x].start();
  __syncthreads();
  for (int step = 0; step < Stages; ++step) fetch(step);
  float sums[Columns / 2] = {};
  for (int step = 0; step < steps; ++step) {
    arrivals[step % Stages].wait(step / Stages);
    start_products();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      add_product(sums, tile_of(step) + (threadIdx.x / 128 * 4 + i) * 64 * 32,
                  tile_of(step) + kBytesOfA + i * Columns * 32);
    }
    finish_products(sums);
    __syncthreads();
    fetch(step + Stages);
  }
  c += (blockIdx.y * Groups * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4) * n +
       blockIdx.x * Columns + threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < Columns / 4; ++i) {
    *reinterpret_cast<float2*>(c + i % 2 * 8 * n + i / 2 * 8) = {sums[2 * i], sums[2 * i + 1]};
  }
}

// Each block reads its neighbour's shared memory, `reads` times between two meetings.
__global__ void __cluster_dims__(4) pass_round_a_cluster(float* out, int rounds, int reads) {
#ifdef _CG_HAS_CLUSTER_GROUP  // which clang lacks
  __shared__ float values[1024];
  const auto cluster = cooperative_groups::this_cluster();
  const float* theirs = cluster.map_shared_rank(values, (cluster.block_rank() + 1) % 4);
  float sum = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    for (int i = threadIdx.x; i < 1024; i += 256) values[i] = sum;
    cluster.sync();
    for (int i = 0; i < reads; ++i) sum += theirs[(threadIdx.x + 32 * i) % 1024];
    cluster.sync();
  }
  out[thread_index()] = sum / reads;
#endif
}

template <int Stages>
void add_copies(std::vector<Case>& cases, int blocks, int bytes) {
  constexpr int kBytes = 128 << 20;
  const std::string name = named(named(named("bulk_copies", Stages), blocks), bytes);
  cases.push_back({name, kBytes / 4, [=](D d) {
                     add_up_by_bulk_copies<Stages><<<blocks, 128, Stages * bytes>>>(
                         d.a<unsigned char>(), d.out(), bytes, kBytes / blocks / bytes);
                   }});
}

template <int Groups, int Columns, int Stages>
void add_products(std::vector<Case>& cases) {
  constexpr int kBytes = Stages * (Groups * 64 + Columns) * 128;
  const auto kernel = multiply_by_warpgroups<Groups, Columns, Stages>;
  constexpr unsigned kSide = 1024;
  cases.push_back(
      {named(named(named("wgmma", 64 * Groups), Columns), Stages), kSide * kSide, [=](D d) {
         check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
         kernel<<<dim3(kSide / Columns, kSide / 64 / Groups), 128 * Groups, kBytes>>>(
             d.a<unsigned char>(), d.b<unsigned char>(), d.out(), kSide);
       }});
}

int main(int argc, char** argv) {
  std::vector<Case> cases;
  add_copies<1>(cases, 128, 4096);
  add_copies<4>(cases, 128, 4096);
  add_copies<1>(cases, 1024, 512);
  add_copies<1>(cases, 1024, 8192);
  add_copies<2>(cases, 512, 16384);
  add_products<1, 32, 2>(cases);
  add_products<1, 128, 1>(cases);
  add_products<2, 128, 1>(cases);
  add_products<2, 128, 3>(cases);
  add_products<4, 128, 4>(cases);
  for (const int reads : {1, 32}) {
    cases.push_back({named("cluster_reads", reads), 1 << 20,
                     [=](D d) { pass_round_a_cluster<<<512, 256>>>(d.out(), 32, reads); }});
  }
  return run_cases(cases, argc, argv);
}
