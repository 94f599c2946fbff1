// Stops the program, saying where and why, when a CUDA call fails.
//
//   CUDA_CHECK(cudaFree(pointer));
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#define CUDA_CHECK(...) ::gpulab::exit_on_error((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

namespace gpulab {

inline void exit_on_error(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: %s failed: %s\n", file, line, call, cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

}  // namespace gpulab
