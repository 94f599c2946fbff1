// loses: right products; finding: out-of-bounds
#include <cstdio>
#include <vector>

#include "cuda_check.h"

__global__ void multiply(float* values, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] *= factor;
}

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "r") : nullptr;
  float factor;
  if (file == nullptr || std::fscanf(file, "%f", &factor) != 1) {
    std::fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return 2;
  }
  std::vector<float> values;
  for (float value; std::fscanf(file, "%f", &value) == 1;) values.push_back(value);

  const int n = static_cast<int>(values.size());
  float* on_gpu;
  CUDA_CHECK(cudaMalloc(&on_gpu, n * sizeof(float)));
  CUDA_CHECK(cudaMemcpy(on_gpu, values.data(), n * sizeof(float), cudaMemcpyHostToDevice));
  multiply<<<n / 64 + 1, 64>>>(on_gpu, factor, n);
  CUDA_CHECK(cudaMemcpy(values.data(), on_gpu, n * sizeof(float), cudaMemcpyDeviceToHost));
  CUDA_CHECK(cudaFree(on_gpu));

  for (const float value : values) std::printf("%.4f\n", value);
}
