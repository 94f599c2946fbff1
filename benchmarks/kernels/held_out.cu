// Kernels that the model was not developed against. To improve the model with one of them, move it
// to another file and write a new one here.
#include "cases.cuh"

__global__ void scale_doubles(const double* in, double* out, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) out[i] = 1.5 * in[i] + 1;
}

__global__ void to_grey(const uchar3* pixels, unsigned char* grey) {
  const uchar3 pixel = pixels[thread_index()];
  grey[thread_index()] =
      static_cast<unsigned char>(0.3F * pixel.x + 0.6F * pixel.y + 0.1F * pixel.z);
}

struct Particle {
  float position[3];
  float velocity[3];
};

__global__ void move_particles(const Particle* before, Particle* after) {
  Particle particle = before[thread_index()];
  for (int i = 0; i < 3; ++i) particle.position[i] += 0.01F * particle.velocity[i];
  after[thread_index()] = particle;
}

__global__ void transpose_doubles(const double* in, double* out, int n) {
  __shared__ double tile[16][17];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(blockIdx.y * 16 + y) * n + blockIdx.x * 16 + x];
  __syncthreads();
  out[(blockIdx.x * 16 + y) * n + blockIdx.y * 16 + x] = tile[x][y];
}

__global__ void seven_point(const float* in, float* out, int n) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z;
  if (min(x, min(y, z)) == 0 || max(x, max(y, z)) == n - 1) return;
  const int at = (z * n + y) * n + x;
  out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n] -
            6 * in[at];
}

__global__ void convolve(const float* in, const float* weights, float* out, int n) {
  __shared__ float tile[20][36];
  for (int i = threadIdx.y * 32 + threadIdx.x; i < 20 * 36; i += 512) {
    const int row = min(blockIdx.y * 16 + i / 36, n - 1),
              col = min(blockIdx.x * 32 + i % 36, n - 1);
    tile[i / 36][i % 36] = in[row * n + col];
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 25; ++i) sum += weights[i] * tile[threadIdx.y + i / 5][threadIdx.x + i % 5];
  out[(blockIdx.y * 16 + threadIdx.y) * n + thread_index()] = sum;
}

__global__ void live(const unsigned char* cells, unsigned char* next, int n) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  int around = 0;
  for (int i = 0; i < 9; ++i)
    around += cells[(y + i / 3 + n - 1) % n * n + (x + i % 3 + n - 1) % n] & 1;
  next[y * n + x] = around == 3 || (around == 4 && cells[y * n + x] & 1);
}

__global__ void pool(const float* in, float* out, int n) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  const float* at = in + 2 * y * n + 2 * x;
  out[y * n / 2 + x] = fmaxf(fmaxf(at[0], at[1]), fmaxf(at[n], at[n + 1]));
}

__shared__ float totals[8];

// For blocks of 256. Every thread gets the total.
__device__ float block_total(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  __syncthreads();
  if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
  __syncthreads();
  float total = 0;
  for (const float part : totals) total += part;
  return total;
}

__global__ void normalize_rows(const float* in, float* out, int n) {
  in += blockIdx.x * n;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < n; i += 256) {
    sum += in[i];
    squares += in[i] * in[i];
  }
  const float mean = block_total(sum) / n;
  const float scale = rsqrtf(block_total(squares) / n - mean * mean + 1e-5F);
  for (int i = threadIdx.x; i < n; i += 256) out[blockIdx.x * n + i] = (in[i] - mean) * scale;
}

__global__ void total_quads(const float4* in, float* total) {
  const float4 quad = in[thread_index()];
  const float sum = block_total(quad.x + quad.y + quad.z + quad.w);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

__global__ void column_totals(const float* in, float* out, int rows, int cols) {
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * cols + thread_index()];
  out[thread_index()] = sum;
}

__global__ void count_bytes(const unsigned* words, unsigned* counts, int n) {
  __shared__ unsigned bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
    for (const int shift : {0, 8, 16}) atomicAdd(&bins[words[i] >> shift & 63], 1);
  }
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

__global__ void scan_by_tree(const float* in, float* out) {
  __shared__ float sums[1024];
  const int t = threadIdx.x;
  for (const int i : {t, t + 512}) sums[i] = in[blockIdx.x * 1024 + i];
  for (int step = 1; step < 1024; step *= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * step - 1;
    if (i < 1024) sums[i] += sums[i - step];
  }
  for (int step = 256; step > 0; step /= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * step - 1;
    if (i + step < 1024) sums[i + step] += sums[i];
  }
  __syncthreads();
  for (const int i : {t, t + 512}) out[blockIdx.x * 1024 + i] = sums[i];
}

// Each row has `width` entries, within 512 columns of the diagonal.
__global__ void sparse_product(const float* values, const unsigned* columns, float* out, int rows,
                               int width) {
  const int row = thread_index();
  float sum = 0;
  for (int i = 0; i < width; ++i)
    sum += values[i * rows + row] * values[row + columns[i * rows + row] % 512];
  out[row] = sum;
}

__global__ void nearest_centre(const float4* points, const float4* centres, int* nearest,
                               int count) {
  const float4 p = points[thread_index()];
  float least = INFINITY;
  int best = 0;
  for (int i = 0; i < count; ++i) {
    const float4 c = centres[i];
    const float distance = (p.x - c.x) * (p.x - c.x) + (p.y - c.y) * (p.y - c.y) +
                           (p.z - c.z) * (p.z - c.z) + (p.w - c.w) * (p.w - c.w);
    if (distance < least) {
      least = distance;
      best = i;
    }
  }
  nearest[thread_index()] = best;
}

__global__ void throw_darts(const unsigned* seeds, unsigned* hits, int darts) {
  unsigned state = seeds[thread_index()];
  const auto draw = [&] {
    return static_cast<float>(state = state * 1664525 + 1013904223) * 0x1p-32F;
  };
  unsigned inside = 0;
  for (int i = 0; i < darts; ++i) {
    const float x = draw(), y = draw();
    inside += x * x + y * y < 1;
  }
  hits[thread_index()] = inside;
}

__global__ void price_options(const float* spots, const float* years, float* prices) {
  const float spot = spots[thread_index()], time = years[thread_index()];
  const float spread = 0.3F * sqrtf(time);
  const float upper = (logf(spot / 0.7F) + 0.065F * time) / spread;
  prices[thread_index()] =
      spot * normcdff(upper) - 0.7F * expf(-0.02F * time) * normcdff(upper - spread);
}

int main(int argc, char** argv) {
  constexpr int kSide = 4096;
  constexpr int kLarge = kSide * kSide;
  constexpr int kSmall = 1 << 20;
  using D = const Data&;
  using Byte = unsigned char;
  return run_cases(
      {
          {"scale_doubles", kLarge,
           [](D d) { scale_doubles<<<2048, 256>>>(d.a<double>(), d.out<double>(), kLarge / 2); }},
          {"to_grey", kLarge,
           [](D d) { to_grey<<<kLarge / 256, 256>>>(d.a<uchar3>(), d.out<Byte>()); }},
          {"move_particles", kLarge,
           [](D d) {
             move_particles<<<kLarge / 8 / 256, 256>>>(d.a<Particle>(), d.out<Particle>());
           }},
          {"transpose_doubles", 2 * kLarge,
           [](D d) {
             transpose_doubles<<<dim3(256, 256), dim3(16, 16)>>>(d.a<double>(), d.out<double>(),
                                                                 kSide);
           }},
          {"seven_point_stencil", kLarge,
           [](D d) { seven_point<<<dim3(8, 32, 256), dim3(32, 8)>>>(d.a(), d.out(), 256); }},
          {"convolution_5x5", kLarge,
           [](D d) { convolve<<<dim3(128, 256), dim3(32, 16)>>>(d.a(), d.b(), d.out(), kSide); }},
          {"game_of_life", kLarge / 4,
           [](D d) { live<<<dim3(256, 256), dim3(16, 16)>>>(d.a<Byte>(), d.out<Byte>(), kSide); }},
          {"max_pool", kLarge,
           [](D d) { pool<<<dim3(64, 256), dim3(32, 8)>>>(d.a(), d.out(), kSide); }},
          {"normalize_rows", kLarge,
           [](D d) { normalize_rows<<<8192, 256>>>(d.a(), d.out(), 2048); }},
          {"total_of_quads", 2 * kLarge,
           [](D d) { total_quads<<<kLarge / 2 / 256, 256>>>(d.a<float4>(), d.out()); }},
          {"column_totals", kLarge,
           [](D d) { column_totals<<<8192 / 128, 128>>>(d.a(), d.out(), 2048, 8192); }},
          {"histogram_of_bytes", kLarge,
           [](D d) { count_bytes<<<528, 512>>>(d.a<unsigned>(), d.out<unsigned>(), kLarge); }},
          {"scan_by_tree", kLarge,
           [](D d) { scan_by_tree<<<kLarge / 1024, 512>>>(d.a(), d.out()); }},
          {"sparse_product", kLarge,
           [](D d) {
             sparse_product<<<kSmall / 128, 128>>>(d.a(), d.b<unsigned>(), d.out(), kSmall, 16);
           }},
          {"nearest_centre", 4 * kSmall,
           [](D d) {
             nearest_centre<<<kSmall / 256, 256>>>(d.a<float4>(), d.b<float4>(), d.out<int>(), 256);
           }},
          {"monte_carlo", kSmall,
           [](D d) {
             throw_darts<<<kSmall / 256, 256>>>(d.a<unsigned>(), d.out<unsigned>(), 1000);
           }},
          {"option_prices", kLarge,
           [](D d) { price_options<<<kLarge / 256, 256>>>(d.a(), d.b(), d.out()); }},
      },
      argc, argv);
}
