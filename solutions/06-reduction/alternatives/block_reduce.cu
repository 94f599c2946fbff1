// A kernel of one's own, with CUB's BlockReduce for the part within a block.
#include <cub/block/block_reduce.cuh>

#include "cuda_check.h"
#include "sum.h"

constexpr int kThreads = 256;
constexpr int kBlocks = 1024;

__global__ void sum_kernel(const float* values, float* total, size_t n) {
  using Reduce = cub::BlockReduce<float, kThreads>;
  __shared__ Reduce::TempStorage storage;
  float mine = 0;
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += size_t{kBlocks} * kThreads) {
    mine += values[i];
  }
  const float blocks_sum = Reduce(storage).Sum(mine);
  if (threadIdx.x == 0) atomicAdd(total, blocks_sum);
}

void sum(const float* values, float* total, size_t n) {
  CUDA_CHECK(cudaMemsetAsync(total, 0, sizeof(float)));
  sum_kernel<<<kBlocks, kThreads>>>(values, total, n);
  CUDA_CHECK(cudaGetLastError());
}
