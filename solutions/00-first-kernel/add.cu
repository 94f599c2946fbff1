// Lab 00: adds two vectors, one thread for each element.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "add.h"
#include "cuda_check.h"

__global__ void add_kernel(const float* a, const float* b, float* c, int n) {
  // BEGIN SOLUTION: Work out which element is this thread's and, if there is one, add it.
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  // The last block may reach past the end.
  if (i < n) c[i] = a[i] + b[i];
  // END SOLUTION
}

void add(const float* a, const float* b, float* c, int n) {
  // BEGIN SOLUTION: Launch enough blocks to cover n elements, and check the launch.
  constexpr int kThreads = 256;
  const int blocks = (n + kThreads - 1) / kThreads;  // rounded up
  add_kernel<<<blocks, kThreads>>>(a, b, c, n);
  // A launch returns nothing, so we have to ask whether it was accepted.
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}

// The rest is your experiment, which the tests leave out. Start it with `gpulab run`.

// Calls add, and returns the milliseconds that the GPU spent on it.
float time_on_gpu(const float* a, const float* b, float* c, int n) {
  float ms = 0;
  // BEGIN SOLUTION: Call add between two events, and set `ms` to the time between them.
  cudaEvent_t start, stop;
  CUDA_CHECK(cudaEventCreate(&start));
  CUDA_CHECK(cudaEventCreate(&stop));

  CUDA_CHECK(cudaEventRecord(start));
  add(a, b, c, n);
  CUDA_CHECK(cudaEventRecord(stop));
  // All three are only queued so far. `stop` has no time until the GPU gets to it.
  CUDA_CHECK(cudaEventSynchronize(stop));
  CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));

  CUDA_CHECK(cudaEventDestroy(start));
  CUDA_CHECK(cudaEventDestroy(stop));
  // END SOLUTION
  return ms;
}

float time_on_cpu(const float* a, const float* b, float* c, int n) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < n; ++i) c[i] = a[i] + b[i];
  return std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1000000;
  constexpr int kMostElements = 17408001;
  if (n < 1 || n > kMostElements) {
    std::fprintf(stderr, "give the number of elements, from 1 to %d\n", kMostElements);
    return EXIT_FAILURE;
  }
  std::vector<float> a(n), b(n), from_cpu(n), from_gpu(n);
  for (int i = 0; i < n; ++i) {
    a[i] = i % 1000;
    b[i] = 0.5f * (i % 7);
  }

  const size_t bytes = n * sizeof(float);
  float *device_a, *device_b, *device_c;
  CUDA_CHECK(cudaMalloc(&device_a, bytes));
  CUDA_CHECK(cudaMalloc(&device_b, bytes));
  CUDA_CHECK(cudaMalloc(&device_c, bytes));
  CUDA_CHECK(cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpy(device_b, b.data(), bytes, cudaMemcpyHostToDevice));

  add(device_a, device_b, device_c, n);  // A kernel's first launch is slow, so it is not timed.
  const float gpu_ms = time_on_gpu(device_a, device_b, device_c, n);
  const float cpu_ms = time_on_cpu(a.data(), b.data(), from_cpu.data(), n);

  CUDA_CHECK(cudaMemcpy(from_gpu.data(), device_c, bytes, cudaMemcpyDeviceToHost));
  for (float* array : {device_a, device_b, device_c}) CUDA_CHECK(cudaFree(array));

  const bool agree = from_gpu == from_cpu;
  std::printf("n = %d: CPU %.4f ms, GPU %.4f ms; the results %s\n", n, cpu_ms, gpu_ms,
              agree ? "agree" : "DIFFER");
  return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
