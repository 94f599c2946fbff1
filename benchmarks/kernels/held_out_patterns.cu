// Patterns of a first course that the model was not developed against; see held_out.cu.
#include <cuda_fp16.h>

#include "cases.cuh"

constexpr int kBlock = 256;
constexpr unsigned kMi = 1 << 20;
using D = const Data&;
using Byte = unsigned char;

__global__ void split_planes(const Byte* pixels, float* planes, int count) {
  for (int i = 0; i < 3; ++i)
    planes[i * count + thread_index()] = pixels[3 * thread_index() + i] / 255.0F;
}

__global__ void dilate(const Byte* in, Byte* out, int n) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  int most = 0;
  for (int row = max(y - 2, 0); row <= min(y + 2, n - 1); ++row) {
    for (int col = max(x - 2, 0); col <= min(x + 2, n - 1); ++col)
      most = max(most, in[row * n + col]);
  }
  out[y * n + x] = most;
}

__constant__ Byte substitutes[256];

__global__ void substitute(const Byte* in, Byte* out) {
  out[thread_index()] = substitutes[in[thread_index()]];
}

__global__ void convolve_channels(const float* in, const float* weights, float* out, int n,
                                  int channels) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int c = 0; c < channels; ++c) {
    for (int i = 0; i < 9; ++i) {
      sum += weights[(blockIdx.z * channels + c) * 9 + i] *
             in[(c * (n + 2) + y + i / 3) * (n + 2) + x + i % 3];
    }
  }
  out[(blockIdx.z * n + y) * n + x] = fmaxf(sum, 0);
}

__global__ void potentials(const float4* atoms, float* out, int count) {
  const float x = threadIdx.x * 0.01F, y = blockIdx.x * 0.01F;
  float sum = 0;
  for (int i = 0; i < count; ++i) {
    const float4 atom = atoms[i];
    sum +=
        atom.w / sqrtf((x - atom.x) * (x - atom.x) + (y - atom.y) * (y - atom.y) + atom.z * atom.z);
  }
  out[thread_index()] = sum;
}

__global__ void fourier_terms(const float* in, float2* out, int count) {
  float2 sum = {};
  for (int i = 0; i < count; ++i) {
    float sine, cosine;
    sincosf(1e-5F * i * thread_index(), &sine, &cosine);
    sum = {sum.x + in[i] * cosine, sum.y - in[i] * sine};
  }
  out[thread_index()] = sum;
}

__global__ void largest_of_blocks(const unsigned* in, unsigned* largest) {
  __shared__ unsigned values[512];
  const int t = threadIdx.x;
  values[t] = max(in[blockIdx.x * 1024 + t], in[blockIdx.x * 1024 + 512 + t]);
  for (int half = 256; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) values[t] = max(values[t], values[t + half]);
  }
  if (t == 0) atomicMax(largest, values[0]);
}

__global__ void coordinate_product(const unsigned* columns, const float* values, float* out) {
  const int i = thread_index();
  atomicAdd(&out[i / 12], values[i] * values[columns[i] % kMi]);
}

__global__ void vote_for_lines(const unsigned* points, unsigned* votes) {
  const unsigned point = points[thread_index()];
  for (int angle = 0; angle < 32; ++angle) {
    const float reach =
        point % 512 * __cosf(0.1F * angle) + point / 512 % 512 * __sinf(0.1F * angle);
    atomicAdd(&votes[angle * 2048 + 1024 + static_cast<int>(reach)], 1);
  }
}

__global__ void probe_table(const unsigned* table, const unsigned* keys, unsigned* out) {
  unsigned slot = scramble(keys[thread_index()] + blockIdx.x) % (2 * kMi);
  while (table[slot] % 3 != 0) slot = (slot + 1) % (2 * kMi);
  out[thread_index()] = slot;
}

__global__ void keep_best(const float* in, float* out, int candidates, int kept) {
  float best[16];
  for (int i = 0; i < kept; ++i) best[i] = 2;
  for (int i = 0; i < candidates; ++i) {
    const float distance = fabsf(in[i] - in[thread_index()]);
    int at = kept - 1;
    if (distance >= best[at]) continue;
    for (; at > 0 && best[at - 1] > distance; --at) best[at] = best[at - 1];
    best[at] = distance;
  }
  out[thread_index()] = best[kept - 1];
}

__global__ void find_words(const Byte* text, const Byte* word, unsigned* found, int length) {
  int i = 0;
  while (i < length && text[thread_index() + i] % 4 == word[i] % 4) ++i;
  if (i == length) atomicAdd(found, 1);
}

__global__ void count_primes(unsigned* out) {
  const unsigned n = 2 * thread_index() + 3;
  unsigned divisor = 3;
  while (divisor * divisor <= n && n % divisor != 0) divisor += 2;
  out[thread_index()] = divisor * divisor > n;
}

__global__ void stream_and_collide(const float* in, float* out, int n) {
  const int x = thread_index(), y = blockIdx.y;
  float flows[9], density = 0;
  for (int i = 0; i < 9; ++i) {
    density += flows[i] = in[(i * n + (y + i / 3 + n - 1) % n) * n + (x + i % 3 + n - 1) % n];
  }
  for (int i = 0; i < 9; ++i) out[(i * n + y) * n + x] = 0.4F * flows[i] + density / 15;
}

__global__ void shorten_paths(const unsigned* in, unsigned* out, int n, int via) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * n + x] = min(in[y * n + x], in[y * n + via] + in[via * n + x]);
}

__global__ void multiply_small_matrices(const float* a, const float* b, float* c) {
  const int first = 16 * thread_index();
  for (int i = 0; i < 16; ++i) {
    float sum = 0;
    for (int j = 0; j < 4; ++j) sum += a[first + i / 4 * 4 + j] * b[first + 4 * j + i % 4];
    c[first + i] = sum;
  }
}

__global__ void sort_odd_and_even(const float* in, float* out) {
  __shared__ float keys[256];
  const int t = threadIdx.x;
  for (const int i : {t, t + 128}) keys[i] = in[blockIdx.x * 256 + i];
  for (int round = 0; round < 256; ++round) {
    __syncthreads();
    const int i = 2 * t + round % 2;
    if (i < 255 && keys[i] > keys[i + 1]) {
      const float larger = keys[i];
      keys[i] = keys[i + 1];
      keys[i + 1] = larger;
    }
  }
  __syncthreads();
  for (const int i : {t, t + 128}) out[blockIdx.x * 256 + i] = keys[i];
}

__global__ void swing_pendulums(const float* starts, double* out, int steps) {
  double angle = starts[thread_index()], speed = 0;
  for (int i = 0; i < steps; ++i) angle += 0.01 * (speed -= 0.01 * sin(angle));
  out[thread_index()] = angle;
}

__global__ void encipher(const uint2* in, uint2* out) {
  uint2 v = in[thread_index()];
  for (unsigned i = 0, sum = 0; i < 32; ++i) {
    sum += 0x9e3779b9;
    v.x += (v.y * 16 + 11) ^ (v.y + sum) ^ (v.y / 32 + 22);
    v.y += (v.x * 16 + 33) ^ (v.x + sum) ^ (v.x / 32 + 44);
  }
  out[thread_index()] = v;
}

__global__ void evaluate_in_halves(const float2* in, half2* out, int degree) {
  const half2 x = __float22half2_rn(in[thread_index()]);
  half2 sum = x;
  for (int i = 0; i < degree; ++i) sum = __hfma2(sum, x, x);
  out[thread_index()] = sum;
}

__global__ void hamming_nearest(const uint4* codes, const uint4* others, int* out, int count) {
  const uint4 own = codes[thread_index()];
  int least = 128;
  for (int i = 0; i < count; ++i) {
    const uint4 other = others[i];
    least = min(least, __popc(own.x ^ other.x) + __popc(own.y ^ other.y) + __popc(own.z ^ other.z) +
                           __popc(own.w ^ other.w));
  }
  out[thread_index()] = least;
}

__global__ void running_columns(const float* in, float* out, int rows, int cols) {
  float sum = 0;
  for (int row = 0; row < rows; ++row)
    out[row * cols + thread_index()] = sum += in[row * cols + thread_index()];
}

int main(int argc, char** argv) {
  const dim3 square(16, 16), flat(32, 8);
  return run_cases(
      {
          {"split_planes", 12 * kMi,
           [](D d) { split_planes<<<4 * kMi / kBlock, kBlock>>>(d.a<Byte>(), d.out(), 4 * kMi); }},
          {"dilate", 2 * kMi,
           [=](D d) { dilate<<<dim3(160, 160), square>>>(d.a<Byte>(), d.out<Byte>(), 2560); }},
          {"substitute", kMi,
           [](D d) { substitute<<<4 * kMi / kBlock, kBlock>>>(d.a<Byte>(), d.out<Byte>()); }},
          {"convolve_channels", 2 * kMi,
           [=](D d) {
             convolve_channels<<<dim3(8, 32, 16), flat>>>(d.a(), d.b(), d.out(), 256, 16);
           }},
          {"potentials", kMi,
           [](D d) { potentials<<<1000, kBlock>>>(d.a<float4>(), d.out(), 200); }},
          {"fourier_terms", kMi,
           [](D d) { fourier_terms<<<500, 128>>>(d.a(), d.out<float2>(), 512); }},
          {"largest_of_blocks", 12 * kMi,
           [](D d) { largest_of_blocks<<<12 * 1024, 512>>>(d.a<unsigned>(), d.out<unsigned>()); }},
          {"coordinate_product", 6 * kMi,
           [](D d) {
             coordinate_product<<<6 * kMi / kBlock, kBlock>>>(d.a<unsigned>(), d.b(), d.out());
           }},
          {"vote_for_lines", kMi,
           [](D d) { vote_for_lines<<<512, kBlock>>>(d.a<unsigned>(), d.out<unsigned>()); }},
          {"probe_table", 4 * kMi,
           [](D d) {
             probe_table<<<4 * kMi / kBlock, kBlock>>>(d.a<unsigned>(), d.b<unsigned>(),
                                                       d.out<unsigned>());
           }},
          {"keep_best", kMi, [](D d) { keep_best<<<800, 128>>>(d.a(), d.out(), 256, 10); }},
          {"find_words", 3 * kMi,
           [](D d) {
             find_words<<<8 * kMi / kBlock, kBlock>>>(d.a<Byte>(), d.b<Byte>(), d.out<unsigned>(),
                                                      8);
           }},
          {"count_primes", kMi, [](D d) { count_primes<<<1500, kBlock>>>(d.out<unsigned>()); }},
          {"lattice_boltzmann", 15 * kMi,
           [](D d) { stream_and_collide<<<dim3(10, 1280), 128>>>(d.a(), d.out(), 1280); }},
          {"shorten_paths", 9 * kMi,
           [=](D d) {
             shorten_paths<<<dim3(192, 192), square>>>(d.a<unsigned>(), d.out<unsigned>(), 3072,
                                                       100);
           }},
          {"small_matrices", 4 * kMi,
           [](D d) { multiply_small_matrices<<<2048, 128>>>(d.a(), d.b(), d.out()); }},
          {"odd_even_sort", kMi, [](D d) { sort_odd_and_even<<<4096, 128>>>(d.a(), d.out()); }},
          {"pendulums", kMi,
           [](D d) { swing_pendulums<<<1024, kBlock>>>(d.a(), d.out<double>(), 100); }},
          {"encipher", 4 * kMi,
           [](D d) { encipher<<<2 * kMi / kBlock, kBlock>>>(d.a<uint2>(), d.out<uint2>()); }},
          {"polynomial_in_halves", 4 * kMi,
           [](D d) {
             evaluate_in_halves<<<2 * kMi / kBlock, kBlock>>>(d.a<float2>(), d.out<half2>(), 256);
           }},
          {"hamming_nearest", kMi,
           [](D d) {
             hamming_nearest<<<1000, kBlock>>>(d.a<uint4>(), d.b<uint4>(), d.out<int>(), 256);
           }},
          {"running_columns", 4 * kMi,
           [](D d) { running_columns<<<4096 / 128, 128>>>(d.a(), d.out(), 1024, 4096); }},
      },
      argc, argv);
}
