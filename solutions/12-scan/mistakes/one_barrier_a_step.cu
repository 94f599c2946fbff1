// loses: one tile; finding: race
// A thread may overwrite its sum while the thread that needs the old one has yet to read it.
#include "scan.h"

__global__ void scan_tile(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned sums[1024];
  const int t = threadIdx.x;
  sums[t] = t < n ? in[t] : 0;
  for (int distance = 1; distance < 1024; distance *= 2) {
    __syncthreads();
    if (t >= distance) sums[t] += sums[t - distance];
  }
  if (t < n) out[t] = sums[t];
}

void scan(const unsigned* in, unsigned* out, int n, void*) { scan_tile<<<1, 1024>>>(in, out, n); }

int compact(const unsigned*, unsigned*, int, void*) { return 0; }
