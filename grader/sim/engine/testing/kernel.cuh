// Test kernels take 1024 ints that count up from 0, and 1024 that are unset.
#pragma once

#define KERNEL(name) extern "C" __global__ void name(int* in, int* out)

constexpr unsigned kFullMask = 0xffffffff;

__device__ inline int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
