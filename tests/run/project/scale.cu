#include <cstdio>

__device__ int factor = 2;

__device__ void scale(int* values, int i) {
  if (i == 0) printf("scaling\n");
  values[i] *= factor;  // <- overrun
}
