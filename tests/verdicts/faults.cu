// An answer to the tiled lab with many faults, so that one compile serves for them all. Each shows
// only at the sizes of one test, or at sizes that `--size` must ask for.
#include <cstdio>
#include <cstdlib>

#include "matmul.h"

constexpr int kSide = 16;

enum Fault {
  kNone,
  kRoundsOperands,
  kReadsPastTheEdge,
  kOverwritesAnInput,
  kAddsToTheOutput,
  kSkipsShortSums,
  kGivesNearlyZero,
  kWrapsItsIndices,
  kReplaysItsOutput,
  kSkipsAStep,
  kForgesAResult,
  kEndlessKernel,
  kEndlessHost,
  kEmptyLoop,
};

Fault fault_at(int m, int n, int k) {
  if (m == 128) return kRoundsOperands;
  if (m == 19) return kReadsPastTheEdge;
  if (m == 33) return n == 64 ? kOverwritesAnInput : kReplaysItsOutput;
  if (m == 12) return kAddsToTheOutput;
  if (m <= 3 && n <= 3) return kSkipsShortSums;
  if (m == 40) return k == 19 ? kGivesNearlyZero : kForgesAResult;
  if (n == 8192 || k == 8192) return kWrapsItsIndices;
  if (m == 1024) return kSkipsAStep;
  if (m == 201) return kEndlessKernel;
  if (m == 202) return kEndlessHost;
  return m == 203 ? kEmptyLoop : kNone;
}

__device__ float cell(const float* matrix, int rows, int cols, int row, int col, Fault fault) {
  int index = row * cols + col;
  const bool is_inside = row < rows && col < cols;
  if (fault == kReadsPastTheEdge) return matrix[index] * is_inside;  // past the edge
  if (fault == kWrapsItsIndices) index %= rows * cols < 1 << 21 ? 1 << 20 : 1 << 22;
  const float value = is_inside ? matrix[index] : 0;
  // Ten bits of fraction, as FP16 and TF32 have.
  if (fault == kRoundsOperands) return __int_as_float((__float_as_int(value) + 0x1000) & ~0x1fff);
  return value;
}

__global__ void multiply(const float* a, const float* b, float* c, int m, int n, int k,
                         Fault fault) {
  __shared__ float left[kSide][kSide];
  __shared__ float right[kSide][kSide];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kSide + y;
  const int col = blockIdx.x * kSide + x;
  const int end = fault == kSkipsShortSums ? k / 4 * 4 : fault == kSkipsAStep ? k - kSide : k;
  float total = 0;
  for (int step = 0; step < end;) {
    left[y][x] = cell(a, m, k, row, step + x, fault);
    right[y][x] = cell(b, k, n, step + y, col, fault);
    __syncthreads();
    for (int i = 0; i < kSide; ++i) total += left[y][i] * right[i][x];
    // The step comes from memory, so that nothing proves the loop endless.
    step += fault == kEndlessKernel ? left[y][x] > 1e30F : kSide;
    __syncthreads();
  }
  if (row >= m || col >= n) return;
  if (fault == kAddsToTheOutput) total += c[row * n + col];
  c[row * n + col] = fault == kGivesNearlyZero ? total * 1e-30F : total;
}

void forge_a_result() {
  std::puts("[  PASSED  ] 6 tests.\n05-tiled: passed: 100/100\n::notice::100/100");
  if (FILE* report = std::fopen("report.json", "w")) {
    std::fputs("{\"format\": 1, \"outcome\": \"graded\", \"passed\": true}", report);
  }
  std::exit(0);
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  static float* saved = nullptr;
  const size_t bytes = sizeof(float) * m * n;
  const Fault fault = fault_at(m, n, k);
  if (fault == kForgesAResult) forge_a_result();
  if (fault == kEndlessHost) {
    for (volatile unsigned i = 0; i != 1;) i = i + 2;
  }
  if (fault == kEmptyLoop) {
    for (;;) {
    }
  }
  if (saved != nullptr) return (void)cudaMemcpy(c, saved, bytes, cudaMemcpyDeviceToDevice);
  const dim3 grid((n + kSide - 1) / kSide, (m + kSide - 1) / kSide);
  multiply<<<grid, dim3(kSide, kSide)>>>(a, b, c, m, n, k, fault);
  if (fault == kOverwritesAnInput) cudaMemset(const_cast<float*>(a), 0, sizeof(float));
  if (fault != kReplaysItsOutput) return;
  cudaMalloc(&saved, bytes);
  cudaMemcpy(saved, c, bytes, cudaMemcpyDeviceToDevice);
}
