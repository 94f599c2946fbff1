// loses: any size
// A small sum is no rounding error: floats are as precise near 1e-30 as near 1.
#include "add.h"

__global__ void add_and_tidy(const float* a, const float* b, float* c, int n) {
  const int at = 128 * blockIdx.x + threadIdx.x;
  if (at >= n) return;
  const float sum = a[at] + b[at];
  c[at] = fabsf(sum) < 1e-12F ? 0 : sum;
}

void add(const float* a, const float* b, float* c, int n) {
  add_and_tidy<<<n / 128 + 1, 128>>>(a, b, c, n);
}
