#include <cstdlib>

__global__ void fill(int* values) { values[threadIdx.x] = 7; }

extern "C" int seven(int copied) {
  int* values;
  cudaMalloc(&values, 8 * sizeof(int));
  fill<<<1, 8>>>(values);
  int* host = static_cast<int*>(malloc(4 * sizeof(int)));
  cudaMemcpy(host, values, copied * sizeof(int), cudaMemcpyDeviceToHost);  // <- plugin_overrun
  cudaFree(values);
  return host[0];
}
