// loses: threads share the work, one launch within the budget, speed
// Within any budget, but only by leaving the GPU idle.
#include "matmul.h"

__global__ void alone(const float* a, const float* b, float* c, int m, int n, int k) {
  for (int cell = 0; cell < m * n; ++cell) {
    float total = 0;
    for (int term = 0; term < k; ++term) total += a[cell / n * k + term] * b[term * n + cell % n];
    c[cell] = total;
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k, int /*max_blocks*/) {
  alone<<<1, 1>>>(a, b, c, m, n, k);
}
