// loses: an even load, speed
// Every block goes on to the end of C, so the values are right but computed many times over.
#include <algorithm>

#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  for (int cell = blockIdx.x * blockDim.x + threadIdx.x; cell < m * n; cell += blockDim.x) {
    float sum = 0;
    for (int i = 0; i < k; ++i) sum += a[cell / n * k + i] * b[i * n + cell % n];
    c[cell] = sum;
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k, int max_blocks) {
  product<<<std::min((m * n + 255) / 256, max_blocks), 256>>>(a, b, c, m, n, k);
}
