// Runs the kernels that the time model is compared with. Each program takes:
//   (nothing)   times every case, and prints a row for each
//   once        launches every case once, in the same order, for a profiler
//   NAME        launches that case once, for the simulator
#pragma once

#include <functional>
#include <random>
#include <string>

#include "../chip/measure.cuh"

// Two inputs of random words, which read as floats between 0.5 and 1, and a zeroed output.
struct Data {
  void* first;
  void* second;
  void* output;

  template <class T = float>
  const T* a() const {
    return static_cast<const T*>(first);
  }
  template <class T = float>
  const T* b() const {
    return static_cast<const T*>(second);
  }
  template <class T = float>
  T* out() const {
    return static_cast<T*>(output);
  }
};

struct Case {
  std::string name;
  std::size_t words;  // in each of the three buffers
  std::function<void(const Data&)> launch;
  std::function<unsigned(unsigned index)> first_input = nullptr;  // if it is not to be random
};

__host__ __device__ inline unsigned scramble(unsigned x) {
  x *= 0x9e3779b1;
  x = (x ^ x >> 15) * 0x85ebca6b;
  return x ^ x >> 13;
}

inline std::string named(const std::string& name, std::size_t number) {
  return name + "/" + std::to_string(number);
}

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

inline unsigned blocks_for(std::size_t items, unsigned per_block) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

inline void fill_randomly(unsigned* device, std::size_t words) {
  std::vector<unsigned> values(std::min<std::size_t>(words, 1 << 20));
  std::mt19937 random(1);
  for (unsigned& value : values) value = 0x3f000000 | (random() & 0x7fffff);
  for (std::size_t at = 0; at < words; at += values.size()) {
    const std::size_t bytes = 4 * std::min(values.size(), words - at);
    check(cudaMemcpy(device + at, values.data(), bytes, cudaMemcpyHostToDevice));
  }
}

inline void fill_first_input(unsigned* device, const Case& one) {
  if (!one.first_input) return fill_randomly(device, one.words);
  std::vector<unsigned> values(one.words);
  for (std::size_t i = 0; i < one.words; ++i) values[i] = one.first_input(i);
  check(cudaMemcpy(device, values.data(), 4 * one.words, cudaMemcpyHostToDevice));
}

inline int run_cases(const std::vector<Case>& cases, int argc, char** argv) {
  const std::string wanted = argc > 1 ? argv[1] : "";
  bool found = false;
  for (const Case& one : cases) {
    if (!wanted.empty() && wanted != "once" && wanted != one.name) continue;
    found = true;
    const Buffer<unsigned> a(one.words), b(one.words), out(one.words);
    fill_first_input(a, one);
    fill_randomly(b, one.words);
    const auto launch = [&] { one.launch({a, b, out}); };
    if (wanted.empty()) {
      std::printf("%s\t%.4f\n", one.name.c_str(), device_ms(launch, 11));
    } else {
      launch();
    }
    check(cudaDeviceSynchronize());
  }
  if (!found) std::fprintf(stderr, "no case is named %s\n", wanted.c_str());
  return found ? 0 : 2;
}
