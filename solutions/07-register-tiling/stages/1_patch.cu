// Stage 1: a patch in registers, for whole tiles only.
#include "patch.cuh"

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  by_patches<false><<<dim3((n + 127) / 128, (m + 127) / 128), 256>>>(a, b, c, m, n, k);
}
