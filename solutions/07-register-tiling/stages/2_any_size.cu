// Stage 2: the same with guards.
#include "patch.cuh"

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  by_patches<true><<<dim3((n + 127) / 128, (m + 127) / 128), 256>>>(a, b, c, m, n, k);
}
