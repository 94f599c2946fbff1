// Kernels in which each thread makes its own outputs: streams, transposes, stencils, arithmetic.
#include "cases.cuh"

__global__ void axpy(const float* x, const float* y, float* out, int n) {
  const int i = thread_index();
  if (i < n) out[i] = 2 * x[i] + y[i];
}

__global__ void copy_vectors(const float4* in, float4* out, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) out[i] = in[i];
}

__global__ void take_every(const float* in, float* out, int step) {
  out[thread_index()] = in[thread_index() * step];
}

__global__ void gather(const float* table, const unsigned* keys, float* out, unsigned mask) {
  out[thread_index()] = table[keys[thread_index()] & mask];
}

__global__ void transpose_directly(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

template <int Padding>
__global__ void transpose_by_tiles(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + Padding];
  for (int row = 0; row < 32; row += 8) {
    const int y = threadIdx.y + row;
    tile[y][threadIdx.x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + threadIdx.x];
  }
  __syncthreads();
  for (int row = 0; row < 32; row += 8) {
    const int y = threadIdx.y + row;
    out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y];
  }
}

__global__ void five_point(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  const float* at = in + y * n + x;
  out[y * n + x] = 0.2F * (at[0] + at[-1] + at[1] + at[-n] + at[n]);
}

__global__ void blur(const float* in, float* out, int n, int radius) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int row = max(y - radius, 0); row <= min(y + radius, n - 1); ++row) {
    for (int col = max(x - radius, 0); col <= min(x + radius, n - 1); ++col)
      sum += in[row * n + col];
  }
  out[y * n + x] = sum / static_cast<float>((2 * radius + 1) * (2 * radius + 1));
}

constexpr int kTaps = 33;
__constant__ float taps[kTaps];

__global__ void filter(const float* in, float* out) {
  __shared__ float window[256 + kTaps];
  window[threadIdx.x] = in[thread_index()];
  if (threadIdx.x < kTaps) window[256 + threadIdx.x] = in[thread_index() + 256];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < kTaps; ++i) sum += taps[i] * window[threadIdx.x + i];
  out[thread_index()] = sum;
}

__global__ void attract(const float4* bodies, float4* forces, int n) {
  __shared__ float4 others[256];
  const float4 self = bodies[thread_index()];
  float4 force = {};
  for (int first = 0; first < n; first += 256) {
    others[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (const float4& other : others) {
      const float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3F);
      const float pull = other.w * inverse * inverse * inverse;
      force = {force.x + dx * pull, force.y + dy * pull, force.z + dz * pull, 0};
    }
    __syncthreads();
  }
  forces[thread_index()] = force;
}

template <class Real>
__global__ void escape_times(int* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const Real cx = Real(3) * x / n - 2, cy = Real(3) * y / n - Real(1.5);
  Real zx = 0, zy = 0;
  int steps = 0;
  for (; steps < 256 && zx * zx + zy * zy < 4; ++steps) {
    const Real next = zx * zx - zy * zy + cx;
    zy = 2 * zx * zy + cy;
    zx = next;
  }
  out[y * n + x] = steps;
}

__global__ void iterate_functions(const float* in, float* out, int rounds) {
  float x = in[thread_index()];
  for (int i = 0; i < rounds; ++i) x = sqrtf(expf(-x) + 1) / (x + 1);
  out[thread_index()] = x;
}

__global__ void mix_bits(const unsigned* in, unsigned* out, int rounds, unsigned modulus) {
  unsigned x = in[thread_index()];
  for (int i = 0; i < rounds; ++i) x = (x ^ x >> 15) * 0x2c1b3c6d + x % modulus;
  out[thread_index()] = x;
}

int main(int argc, char** argv) {
  constexpr int kSide = 4096;
  constexpr int kLarge = kSide * kSide;
  constexpr int kSmall = 1 << 20;
  using D = const Data&;
  const dim3 tiles(kSide / 32, kSide / 32), rows(kSide / 32, kSide / 8), block(32, 8);
  return run_cases(
      {
          {"axpy", kLarge, [](D d) { axpy<<<kLarge / 256, 256>>>(d.a(), d.b(), d.out(), kLarge); }},
          {"axpy_in_l2", kSmall,
           [](D d) { axpy<<<kSmall / 256, 256>>>(d.a(), d.b(), d.out(), kSmall); }},
          {"axpy_blocks_of_32", kLarge,
           [](D d) { axpy<<<kLarge / 32, 32>>>(d.a(), d.b(), d.out(), kLarge); }},
          {"copy_vectors", kLarge,
           [](D d) { copy_vectors<<<1056, 256>>>(d.a<float4>(), d.out<float4>(), kLarge / 4); }},
          {"copy_with_32_blocks", kLarge,
           [](D d) { copy_vectors<<<32, 256>>>(d.a<float4>(), d.out<float4>(), kLarge / 4); }},
          {"take_every_8th", kLarge,
           [](D d) { take_every<<<kLarge / 8 / 256, 256>>>(d.a(), d.out(), 8); }},
          {"gather", kLarge,
           [](D d) { gather<<<kLarge / 256, 256>>>(d.a(), d.b<unsigned>(), d.out(), kSmall - 1); }},
          {"transpose_directly", kLarge,
           [=](D d) { transpose_directly<<<rows, block>>>(d.a(), d.out(), kSide); }},
          {"transpose_by_tiles", kLarge,
           [=](D d) { transpose_by_tiles<0><<<tiles, block>>>(d.a(), d.out(), kSide); }},
          {"transpose_by_padded_tiles", kLarge,
           [=](D d) { transpose_by_tiles<1><<<tiles, block>>>(d.a(), d.out(), kSide); }},
          {"five_point_stencil", kLarge,
           [=](D d) { five_point<<<rows, block>>>(d.a(), d.out(), kSide); }},
          {"blur_9x9", kLarge, [=](D d) { blur<<<rows, block>>>(d.a(), d.out(), kSide, 4); }},
          {"filter_33_taps", kLarge,
           [](D d) { filter<<<kLarge / 256 - 1, 256>>>(d.a(), d.out()); }},
          {"n_body", kSmall,
           [](D d) { attract<<<128, 256>>>(d.a<float4>(), d.out<float4>(), 128 * 256); }},
          {"mandelbrot", kLarge,
           [=](D d) { escape_times<float><<<rows, block>>>(d.out<int>(), kSide); }},
          {"mandelbrot_f64", kLarge,
           [=](D d) { escape_times<double><<<rows, block>>>(d.out<int>(), kSide); }},
          {"exp_sqrt_divide", kSmall,
           [](D d) { iterate_functions<<<kSmall / 256, 256>>>(d.a(), d.out(), 100); }},
          {"integer_hash", kSmall,
           [](D d) {
             mix_bits<<<kSmall / 256, 256>>>(d.a<unsigned>(), d.out<unsigned>(), 200, 977);
           }},
      },
      argc, argv);
}
