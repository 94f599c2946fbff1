// What the workloads share: arrays on both sides, and the timing of a launch beside a plain loop.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <type_traits>
#include <vector>

constexpr int kBlock = 256;
constexpr int kTile = 16;
constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xffffffff;
constexpr int kCount = 1 << 22;
constexpr int kBlocks = kCount / kBlock;
constexpr int kSide = 1 << 11;

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

inline dim3 tiles_over(int side) {
  return dim3((side + kTile - 1) / kTile, (side + kTile - 1) / kTile);
}

inline unsigned random_below(unsigned limit) {
  static std::minstd_rand random(std::random_device{}());
  return random() % limit;
}

inline float random_fraction(int /*index*/) { return random_below(1 << 20) / float{1 << 20}; }

// Leaves device memory as cudaMalloc gives it.
struct Unset {};

template <class T>
struct Mirrored {
  Mirrored(int count, Unset) : host(count) { cudaMalloc(&device, count * sizeof(T)); }

  template <class Make, class = std::invoke_result_t<Make, int>>
  Mirrored(int count, Make value_at) : Mirrored(count, Unset{}) {
    for (int i = 0; i < count; ++i) host[i] = static_cast<T>(value_at(i));
    cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  }

  // Small whole numbers, so that sums are exact in any order.
  explicit Mirrored(int count, unsigned limit = 16)
      : Mirrored(count, [=](int) { return random_below(limit); }) {}

  Mirrored(const Mirrored&) = delete;
  ~Mirrored() { cudaFree(device); }

  std::vector<T> download() const {
    std::vector<T> copy(host.size());
    cudaMemcpy(copy.data(), device, copy.size() * sizeof(T), cudaMemcpyDeviceToHost);
    return copy;
  }

  bool sides_agree(double tolerance = 0) const {
    const std::vector<T> copy = download();
    return std::equal(copy.begin(), copy.end(), host.begin(), [=](T got, T due) {
      if constexpr (std::is_integral_v<T>) {
        return got == due;
      } else {
        const auto exact = static_cast<double>(due);
        return std::abs(static_cast<double>(got) - exact) <= tolerance * (1 + std::abs(exact));
      }
    });
  }

  std::vector<T> host;
  T* device = nullptr;
};

struct Result {
  double plain_ms;
  double simulated_ms;
  bool right;
};

template <class Action>
double milliseconds_of(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

// Both `loop` and `launch` take the output. Each runs once, since a repeat may be cheaper.
template <class T, class Loop, class Launch>
Result compare(Mirrored<T>& out, const Loop& loop, const Launch& launch, double tolerance = 0) {
  const double plain = milliseconds_of([&] { loop(out.host.data()); });
  const double simulated = milliseconds_of([&] {
    launch(out.device);
    cudaDeviceSynchronize();
  });
  return {plain, simulated, out.sides_agree(tolerance) && cudaGetLastError() == cudaSuccess};
}

// The same, for a launch that writes all of a new output.
template <class T, class Loop, class Launch>
Result compare(int outputs, const Loop& loop, const Launch& launch, double tolerance = 0) {
  Mirrored<T> out(outputs, Unset{});
  return compare(out, loop, launch, tolerance);
}

// The loop that sets each output to `value_at` its index.
template <class ValueAt>
auto each(int count, ValueAt value_at) {
  return [=](auto* out) {
    for (int i = 0; i < count; ++i) out[i] = value_at(i);
  };
}

template <class T>
auto sum_of(const Mirrored<T>& values) {
  return [&](T* total) {
    T own = 0;
    for (const T value : values.host) own += value;
    *total += own;
  };
}

// The loop that multiplies square matrices.
template <class T>
auto product_of(const Mirrored<T>& a, const Mirrored<T>& b) {
  return [a = std::vector<float>(a.host.begin(), a.host.end()),
          b = std::vector<float>(b.host.begin(), b.host.end()),
          n = static_cast<int>(std::sqrt(a.host.size()))](float* c) {
    for (int i = 0; i < n * n; ++i) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[i / n * n + k] * b[k * n + i % n];
      c[i] = sum;
    }
  };
}
