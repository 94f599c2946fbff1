// Workloads that spend their time on arithmetic.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

#include "cooperation.cuh"

template <auto kFunction, class T>
__global__ void apply_to_each(const T* in, T* out) {
  out[thread_index()] = kFunction(in[thread_index()]);
}

template <auto kFunction, class T>
Result time_function(const Mirrored<T>& in, double tolerance = 0) {
  const int count = in.host.size();
  return compare<T>(
      count, each(count, [&](int i) { return kFunction(in.host[i]); }),
      [&](T* out) { apply_to_each<kFunction><<<count / kBlock, kBlock>>>(in.device, out); },
      tolerance);
}

__host__ __device__ inline double damped_wave(double x) { return pow(1 + x, -2.5) * sin(40 * x); }

inline Result time_double_functions() {
  return time_function<damped_wave>(Mirrored<double>(1 << 19, random_fraction), 1e-12);
}

__host__ __device__ inline float gelu(float x) {
  return 0.5F * x * (1 + tanhf(0.79788456F * (x + 0.044715F * x * x * x)));
}

inline Result time_gelu() {
  const Mirrored<float> in(1 << 20, [](int i) { return 8 * random_fraction(i) - 4; });
  return time_function<gelu>(in, 1e-5);
}

__host__ __device__ inline std::uint64_t hash_modulo(std::uint64_t x) {
  const std::uint64_t modulus = x | 1;
  for (int round = 0; round < 4; ++round) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    x = (x << 23 | x >> 41) + x % 1000000007;
  }
  return x % modulus;
}

inline Result time_hashing() {
  return time_function<hash_modulo>(Mirrored<std::uint64_t>(1 << 20, 1 << 30));
}

constexpr int kSpheres = 32;

// The brightness of the nearest sphere on a ray along z. A sphere's w is its radius.
__host__ __device__ inline float shade(const float4* spheres, int pixel, int width) {
  const float x = static_cast<float>(pixel % width) / width;
  const int row = pixel / width;
  const float y = static_cast<float>(row) / width;
  float nearest = INFINITY;
  float brightness = 0;
  for (int i = 0; i < kSpheres; ++i) {
    const float4 sphere = spheres[i];
    const float inside =
        sphere.w * sphere.w - (x - sphere.x) * (x - sphere.x) - (y - sphere.y) * (y - sphere.y);
    if (inside <= 0) continue;
    const float height = sqrtf(inside);
    if (sphere.z - height >= nearest) continue;
    nearest = sphere.z - height;
    brightness = height / sphere.w;
  }
  return brightness;
}

__global__ void cast_rays(const float4* spheres, float* image, int width) {
  image[thread_index()] = shade(spheres, thread_index(), width);
}

inline Result time_rays() {
  constexpr int kWidth = 512;
  // On a coarse lattice all squares are exact, so both sides see the same outlines.
  const Mirrored<float4> spheres(kSpheres, [](int i) {
    return make_float4(random_below(64) / 64.0F, random_below(64) / 64.0F, i,
                       (4 + random_below(8)) / 64.0F);
  });
  return compare<float>(
      kWidth * kWidth,
      each(kWidth * kWidth, [&](int i) { return shade(spheres.host.data(), i, kWidth); }),
      [&](float* image) {
        cast_rays<<<kWidth * kWidth / kBlock, kBlock>>>(spheres.device, image, kWidth);
      },
      1e-5);
}

// One butterfly of the stage that joins transforms of `half` points, in Stockham's order.
__host__ __device__ inline void butterfly(int i, const float2* in, float2* out, int half, int n) {
  const int k = i & (half - 1);
  float sine;
  float cosine;
  sincosf(-3.14159265F * k / half, &sine, &cosine);
  const float2 a = in[i];
  const float2 b = in[i + n / 2];
  const float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
  out[2 * i - k] = {a.x + turned.x, a.y + turned.y};
  out[2 * i - k + half] = {a.x - turned.x, a.y - turned.y};
}

__global__ void fft_stage(const float2* in, float2* out, int half, int n) {
  butterfly(thread_index(), in, out, half, n);
}

inline Result time_fft() {
  constexpr int kPoints = 1 << 18;
  Mirrored<float> signal(2 * kPoints, [](int i) { return random_fraction(i) - 0.5F; });
  Mirrored<float2> spare(kPoints, Unset{});
  const auto loop = [&](float* parts) {
    auto* from = reinterpret_cast<float2*>(parts);
    float2* to = spare.host.data();
    for (int half = 1; half < kPoints; half *= 2, std::swap(from, to)) {
      for (int i = 0; i < kPoints / 2; ++i) butterfly(i, from, to, half, kPoints);
    }
  };
  const auto launch = [&](float* parts) {
    auto* from = reinterpret_cast<float2*>(parts);
    float2* to = spare.device;
    for (int half = 1; half < kPoints; half *= 2, std::swap(from, to)) {
      fft_stage<<<kPoints / 2 / kBlock, kBlock>>>(from, to, half, kPoints);
    }
  };
  return compare(signal, loop, launch, 1e-3);
}

constexpr float kEpsilon = 1e-5F;

// A warp for each row.
__global__ void normalise_rows(const float* in, float* out, int width) {
  const int first = thread_index() / kWarp * width;
  const int lane = threadIdx.x % kWarp;
  float sum = 0;
  for (int i = lane; i < width; i += kWarp) sum += in[first + i];
  const float mean = sum_over_warp(sum) / width;
  float squares = 0;
  for (int i = lane; i < width; i += kWarp)
    squares += (in[first + i] - mean) * (in[first + i] - mean);
  const float scale = rsqrtf(sum_over_warp(squares) / width + kEpsilon);
  for (int i = lane; i < width; i += kWarp) out[first + i] = (in[first + i] - mean) * scale;
}

inline Result time_layer_norm() {
  constexpr int kWidth = 1024;
  const Mirrored<float> in(kCount, random_fraction);
  const auto loop = [&](float* out) {
    for (const float* row = in.host.data(); row < in.host.data() + kCount; row += kWidth) {
      float sum = 0;
      for (int i = 0; i < kWidth; ++i) sum += row[i];
      const float mean = sum / kWidth;
      float squares = 0;
      for (int i = 0; i < kWidth; ++i) squares += (row[i] - mean) * (row[i] - mean);
      const float scale = 1 / std::sqrt(squares / kWidth + kEpsilon);
      for (int i = 0; i < kWidth; ++i) *out++ = (row[i] - mean) * scale;
    }
  };
  return compare<float>(
      kCount, loop,
      [&](float* out) {
        normalise_rows<<<kCount / kWidth * kWarp / kBlock, kBlock>>>(in.device, out, kWidth);
      },
      1e-4);
}

constexpr int kHead = 32;

// Self-attention for one token, with a softmax that is rescaled as it goes.
__host__ __device__ inline void attend_from(int token, const float* tokens, float* out, int n) {
  float highest = -INFINITY;
  float weights = 0;
  float sums[kHead] = {};
  for (int other = 0; other < n; ++other) {
    float score = 0;
    for (int i = 0; i < kHead; ++i) score += tokens[token * kHead + i] * tokens[other * kHead + i];
    const float higher = fmaxf(highest, score);
    const float rescale = expf(highest - higher);
    const float weight = expf(score - higher);
    for (int i = 0; i < kHead; ++i)
      sums[i] = sums[i] * rescale + weight * tokens[other * kHead + i];
    weights = weights * rescale + weight;
    highest = higher;
  }
  for (int i = 0; i < kHead; ++i) out[token * kHead + i] = sums[i] / weights;
}

__global__ void attend(const float* tokens, float* out, int n) {
  attend_from(thread_index(), tokens, out, n);
}

inline Result time_attention() {
  constexpr int kTokens = 768;
  const Mirrored<float> tokens(kTokens * kHead, random_fraction);
  const auto loop = [&](float* out) {
    for (int i = 0; i < kTokens; ++i) attend_from(i, tokens.host.data(), out, kTokens);
  };
  return compare<float>(
      kTokens * kHead, loop,
      [&](float* out) { attend<<<kTokens / kBlock, kBlock>>>(tokens.device, out, kTokens); }, 1e-4);
}

constexpr int kTerms = 8;

// 1 + x + x * x + ..., two values at a time.
template <class Pair>
__global__ void sum_powers(const Pair* in, Pair* out) {
  const Pair one(1.0F, 1.0F);
  Pair sum = one;
  for (int i = 1; i < kTerms; ++i) sum = __hfma2(sum, in[thread_index()], one);
  out[thread_index()] = sum;
}

// The loop works in floats, as a CPU would.
template <class Half, class Pair>
Result time_pairs() {
  constexpr int kLength = 1 << 21;
  const Mirrored<Half> in(kLength, random_fraction);
  const auto loop = each(kLength, [&](int i) {
    const float x = in.host[i];
    float sum = 1;
    for (int term = 1; term < kTerms; ++term) sum = sum * x + 1;
    return sum;
  });
  const auto launch = [&](Half* out) {
    sum_powers<<<kLength / 2 / kBlock, kBlock>>>(reinterpret_cast<const Pair*>(in.device),
                                                 reinterpret_cast<Pair*>(out));
  };
  return compare<Half>(kLength, loop, launch, 0.03);
}
