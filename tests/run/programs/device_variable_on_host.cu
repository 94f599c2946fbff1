__device__ int total;
__global__ void count() { atomicAdd(&total, 1); }

int main() {
  total = 5;
  count<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
