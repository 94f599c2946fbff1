// Kernels in which threads combine their values: reductions, histograms, scans, sorting.
#include "cases.cuh"

constexpr int kBlock = 256;

__device__ float warp_total(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

template <bool Interleaved>
__global__ void tree_totals(const float* in, float* totals) {
  __shared__ float partial[kBlock];
  const unsigned t = threadIdx.x;
  partial[t] = in[thread_index()];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const unsigned distance = Interleaved ? step : blockDim.x / 2 / step;
    if (Interleaved ? t % (2 * step) == 0 : t < distance) partial[t] += partial[t + distance];
  }
  if (t == 0) totals[blockIdx.x] = partial[0];
}

__global__ void dot(const float* a, const float* b, float* total, int n) {
  float sum = 0;
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  sum = warp_total(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void add_each(const float* in, float* total) { atomicAdd(total, in[thread_index()]); }

__global__ void row_totals_by_thread(const float* matrix, const float* weights, float* out, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += matrix[thread_index() * n + i] * weights[i];
  out[thread_index()] = sum;
}

__global__ void row_totals_by_warp(const float* matrix, const float* weights, float* out, int n) {
  const int row = thread_index() / 32;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < n; i += 32) sum += matrix[row * n + i] * weights[i];
  sum = warp_total(sum);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

__global__ void softmax(const float* in, float* out, int n) {
  const int first = thread_index() / 32 * n;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < n; i += 32) sum += __expf(in[first + i]);
  const float scale = 1 / warp_total(sum);
  for (int i = threadIdx.x % 32; i < n; i += 32) out[first + i] = __expf(in[first + i]) * scale;
}

__global__ void count_globally(const unsigned* keys, unsigned* counts, unsigned mask) {
  atomicAdd(&counts[keys[thread_index()] & mask], 1);
}

template <class Count>
__global__ void count_in_shared(const unsigned* keys, Count* counts, int n) {
  __shared__ Count local[kBlock];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&local[keys[i] % kBlock], Count(1));
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}

__global__ void scan_by_doubling(const float* in, float* out) {
  __shared__ float sums[kBlock];
  sums[threadIdx.x] = in[thread_index()];
  for (unsigned distance = 1; distance < kBlock; distance *= 2) {
    __syncthreads();
    const float earlier = threadIdx.x >= distance ? sums[threadIdx.x - distance] : 0;
    __syncthreads();
    sums[threadIdx.x] += earlier;
  }
  out[thread_index()] = sums[threadIdx.x];
}

__global__ void scan_warps(const float* in, float* out) {
  float sum = in[thread_index()];
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const float earlier = __shfl_up_sync(~0U, sum, distance);
    if (threadIdx.x % 32 >= distance) sum += earlier;
  }
  out[thread_index()] = sum;
}

__global__ void sort_blocks(const float* in, float* out) {
  __shared__ float keys[kBlock];
  const unsigned t = threadIdx.x;
  keys[t] = in[thread_index()];
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned distance = run / 2; distance > 0; distance /= 2) {
      __syncthreads();
      const unsigned partner = t ^ distance;
      if (partner < t) continue;
      const float mine = keys[t], theirs = keys[partner];
      if ((mine > theirs) == ((t & run) == 0)) {
        keys[t] = theirs;
        keys[partner] = mine;
      }
    }
  }
  __syncthreads();
  out[thread_index()] = keys[t];
}

int main(int argc, char** argv) {
  constexpr int kSide = 4096;
  constexpr int kLarge = kSide * kSide;
  constexpr int kSmall = 1 << 20;
  constexpr int kGrid = kLarge / kBlock;
  using D = const Data&;
  const auto count_into = [](unsigned bins) {
    return [=](D d) {
      count_globally<<<kGrid / 4, kBlock>>>(d.a<unsigned>(), d.out<unsigned>(), bins - 1);
    };
  };
  const auto dot_with = [](int blocks, int n) {
    return [=](D d) { dot<<<blocks, kBlock>>>(d.a(), d.b(), d.out(), n); };
  };
  return run_cases(
      {
          {"tree_interleaved", kLarge,
           [](D d) { tree_totals<true><<<kGrid, kBlock>>>(d.a(), d.out()); }},
          {"tree_halving", kLarge,
           [](D d) { tree_totals<false><<<kGrid, kBlock>>>(d.a(), d.out()); }},
          {"dot", kLarge, dot_with(1056, kLarge)},
          {"dot_in_l2", kSmall, dot_with(1056, kSmall)},
          {"dot_with_one_block", kSmall, dot_with(1, kSmall)},
          {"dot_atomic_for_each_warp", kLarge, dot_with(kGrid, kLarge)},
          {"atomic_for_each_value", kSmall,
           [](D d) { add_each<<<kSmall / kBlock, kBlock>>>(d.a(), d.out()); }},
          {"row_totals_by_thread", kLarge,
           [](D d) { row_totals_by_thread<<<kSide / 64, 64>>>(d.a(), d.b(), d.out(), kSide); }},
          {"row_totals_by_warp", kLarge,
           [](D d) { row_totals_by_warp<<<kSide / 8, kBlock>>>(d.a(), d.b(), d.out(), kSide); }},
          {"softmax", kLarge,
           [](D d) { softmax<<<kLarge / 1024 / 8, kBlock>>>(d.a(), d.out(), 1024); }},
          {"histogram_256_bins", kLarge / 4, count_into(256)},
          {"histogram_65536_bins", kLarge / 4, count_into(65536)},
          {"histogram_in_shared", kLarge,
           [](D d) {
             count_in_shared<<<1056, kBlock>>>(d.a<unsigned>(), d.out<unsigned>(), kLarge);
           }},
          {"histogram_of_floats", kLarge,
           [](D d) { count_in_shared<<<1056, kBlock>>>(d.a<unsigned>(), d.out(), kLarge); }},
          {"scan_by_doubling", kLarge,
           [](D d) { scan_by_doubling<<<kGrid, kBlock>>>(d.a(), d.out()); }},
          {"scan_warps", kLarge, [](D d) { scan_warps<<<kGrid, kBlock>>>(d.a(), d.out()); }},
          {"bitonic_sort", kLarge, [](D d) { sort_blocks<<<kGrid, kBlock>>>(d.a(), d.out()); }},
      },
      argc, argv);
}
