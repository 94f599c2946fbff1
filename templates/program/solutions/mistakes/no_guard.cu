// loses: right products; finding: out-of-bounds
#include <cstdio>
#include <fstream>
#include <vector>

#include "cuda_check.h"

__global__ void multiply(float* values, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] *= factor;
}

int main(int argc, char** argv) {
  std::ifstream file(argc == 2 ? argv[1] : "");
  float factor;
  if (!(file >> factor)) {
    std::fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return 2;
  }
  std::vector<float> values;
  for (float value; file >> value;) values.push_back(value);

  const int n = static_cast<int>(values.size());
  float* on_gpu;
  CUDA_CHECK(cudaMalloc(&on_gpu, n * sizeof(float)));
  CUDA_CHECK(cudaMemcpy(on_gpu, values.data(), n * sizeof(float), cudaMemcpyHostToDevice));
  multiply<<<n / 64 + 1, 64>>>(on_gpu, factor, n);
  CUDA_CHECK(cudaMemcpy(values.data(), on_gpu, n * sizeof(float), cudaMemcpyDeviceToHost));
  CUDA_CHECK(cudaFree(on_gpu));

  for (const float value : values) std::printf("%.4f\n", value);
}
