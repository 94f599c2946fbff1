// loses: compaction; says: order
// A counter gives each value a place of its own, but in whatever order the threads arrive.
#include "scan.h"

__global__ void keep(const unsigned* in, unsigned* out, int n, int* count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] != 0) out[atomicAdd(count, 1)] = in[i];
}

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  cudaMemset(scratch, 0, sizeof(int));
  keep<<<n / 256 + 1, 256>>>(in, out, n, static_cast<int*>(scratch));
  int count = 0;
  cudaMemcpy(&count, scratch, sizeof(count), cudaMemcpyDeviceToHost);
  return count;
}

void scan(const unsigned*, unsigned*, int, void*) {}
