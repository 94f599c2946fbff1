// Clocks and buffers for the benchmarks that run on a card.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline int card_attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

template <class T>
class Buffer {
 public:
  explicit Buffer(std::size_t count) : size_(count) {
    check(cudaMalloc(&data_, bytes()));
    check(cudaMemset(data_, 0, bytes()));
  }
  explicit Buffer(const std::vector<T>& values) : Buffer(values.size()) {
    check(cudaMemcpy(data_, values.data(), bytes(), cudaMemcpyHostToDevice));
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  operator T*() const { return data_; }
  T* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

// Random, and always the same for the same index: SplitMix64.
__device__ inline std::uint64_t random_bits(std::uint64_t index) {
  std::uint64_t bits = index * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// The median of `repeats` results, after one that is thrown away.
template <class Measure>
double median_of(int repeats, Measure measure) {
  measure();
  std::vector<double> results(repeats);
  for (double& result : results) result = measure();
  return median(results);
}

class Events {
 public:
  Events() {
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() {
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
  }

  template <class Work>
  double ms_around(const Work& work) const {
    check(cudaEventRecord(start_));
    work();
    check(cudaEventRecord(stop_));
    check(cudaEventSynchronize(stop_));
    check(cudaGetLastError());
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start_, stop_));
    return ms;
  }

 private:
  cudaEvent_t start_, stop_;
};

template <class Work>
double device_ms(const Work& work, int repeats = 7) {
  const Events events;
  return median_of(repeats, [&] { return events.ms_around(work); });
}

// On the host's clock, until the device is idle.
template <class Work>
double host_ms(Work work, int repeats = 7) {
  return median_of(repeats, [&] {
    const auto start = std::chrono::steady_clock::now();
    work();
    check(cudaDeviceSynchronize());
    const auto elapsed = std::chrono::steady_clock::now() - start;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  });
}

// Times a block from inside, on its SM's clock.
class Stopwatch {
 public:
  __device__ Stopwatch() {
    __syncthreads();
    start_ = clock64();
  }
  __device__ void stop(long long* elapsed) const {
    __syncthreads();
    if (threadIdx.x == 0 && blockIdx.x == 0) *elapsed = clock64() - start_;
  }

 private:
  long long start_;
};

// What the Stopwatch of `launch(elapsed)` showed.
template <class Launch>
double sm_cycles(Launch launch, int repeats = 3) {
  static const Buffer<long long> elapsed(1);
  return median_of(repeats, [&] {
    launch(static_cast<long long*>(elapsed));
    check(cudaGetLastError());
    long long cycles = 0;
    check(cudaMemcpy(&cycles, elapsed, sizeof cycles, cudaMemcpyDeviceToHost));
    return static_cast<double>(cycles);
  });
}

// One line of the chip's data file.
inline void print_constant(const char* name, double value, const char* meaning) {
  std::printf("%s = %.*g  # %s\n", name, value < 1e4 ? 4 : 10,
              value < 1e4 ? value : static_cast<double>(static_cast<long long>(value)), meaning);
  std::fflush(stdout);
}
