// For programs that print what the runtime answers. Each has a .txt file of the same name, with the
// answers of NVIDIA's runtime (CUDA 13.0), and the simulator must print the same. error_codes was
// recorded on an H100; the others on an H200, which is the same chip with other memory.
#pragma once

#include <cstdio>

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define SHOW_LAUNCH(...) ((__VA_ARGS__), show(#__VA_ARGS__, cudaPeekAtLastError()))
#define SHOW_VALUE(...) std::printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

inline void show(const char* call, cudaError_t code) {
  const cudaError_t last = cudaGetLastError();
  std::printf("%s: %s, then %s\n", call, cudaGetErrorName(code), cudaGetErrorName(last));
}
