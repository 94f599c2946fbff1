// Kernels whose paths and addresses come from their data, or whose threads have uneven work.
#include "cases.cuh"

constexpr int kBlock = 256;
constexpr unsigned kMi = 1 << 20;
using D = const Data&;

// Where each row of a sparse matrix starts. One row in `rarity` has `longest` entries.
std::function<unsigned(unsigned)> row_starts(unsigned usual, unsigned rarity, unsigned longest) {
  return [=, start = 0U](unsigned row) mutable {
    if (row == 0) start = 0;
    const unsigned here = start;
    start += scramble(row) % rarity == 0 ? longest : 1 + scramble(~row) % (2 * usual - 1);
    return here;
  };
}

__global__ void sparse_rows_by_thread(const unsigned* starts, const unsigned* entries, float* out,
                                      unsigned reach) {
  const int row = thread_index();
  const auto* values = reinterpret_cast<const float*>(entries);
  float sum = 0;
  for (unsigned i = starts[row]; i < starts[row + 1]; ++i) {
    sum += values[i] * values[row + (entries[i] & (reach - 1))];
  }
  out[row] = sum;
}

__global__ void sparse_rows_by_warp(const unsigned* starts, const unsigned* entries, float* out,
                                    unsigned reach) {
  const int row = thread_index() / 32;
  const auto* values = reinterpret_cast<const float*>(entries);
  float sum = 0;
  for (unsigned i = starts[row] + threadIdx.x % 32; i < starts[row + 1]; i += 32) {
    sum += values[i] * values[row + (entries[i] & (reach - 1))];
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

__global__ void push_ranks(const unsigned* starts, const unsigned* targets, float* ranks,
                           unsigned vertices) {
  const unsigned first = starts[thread_index()], last = starts[thread_index() + 1];
  for (unsigned i = first; i < last; ++i) {
    atomicAdd(&ranks[targets[i] & (vertices - 1)], 1.0F / (last - first));
  }
}

__global__ void follow_links(const unsigned* links, unsigned* out, unsigned count, int hops) {
  unsigned at = thread_index();
  for (int i = 0; i < hops; ++i) at = links[at] & (count - 1);
  out[thread_index()] = at;
}

__global__ void descend_tree(const unsigned* pivots, unsigned* out, unsigned nodes) {
  unsigned node = 1, path = scramble(thread_index());
  for (; node < nodes; path /= 2) node = 2 * node + (pivots[node] ^ path) % 2;
  out[thread_index()] = node;
}

__global__ void count_collatz_steps(unsigned* out) {
  unsigned steps = 0;
  for (unsigned long long x = thread_index() + 1; x != 1; ++steps) x = x % 2 ? 3 * x + 1 : x / 2;
  out[thread_index()] = steps;
}

// Later rows are longer.
__global__ void triangle_totals(const float* in, float* out) {
  float sum = 0;
  for (int i = 0; i <= thread_index() / 64; ++i) sum += __expf(in[i] * in[thread_index()]);
  out[thread_index()] = sum;
}

// One warp of each block has most of its work.
__global__ void first_warp_works(const float* in, float* out, int rounds) {
  float x = in[thread_index()];
  const int mine = threadIdx.x < 32 ? rounds : rounds / 16;
  for (int i = 0; i < mine; ++i) x = sqrtf(x + 1);
  out[thread_index()] = x;
}

__global__ void sort_by_insertion(const float* in, float* out, int count) {
  float own[32];
  for (int i = 0; i < count; ++i) {
    const float value = in[i * gridDim.x * kBlock + thread_index()];
    int at = i;
    for (; at > 0 && own[at - 1] > value; --at) own[at] = own[at - 1];
    own[at] = value;
  }
  out[thread_index()] = own[count / 2];
}

__global__ void keep_large(const float* in, float* out, unsigned* count) {
  const float value = in[thread_index()];
  if (value > 0.9F) out[atomicAdd(count, 1) % kMi] = value;
}

__global__ void add_to_centres(const float4* points, const unsigned* labels, float* sums) {
  const float4 point = points[thread_index()];
  float* sum = sums + labels[thread_index()] % 64 * 3;
  atomicAdd(sum, point.x);
  atomicAdd(sum + 1, point.y);
  atomicAdd(sum + 2, point.z);
}

__global__ void fetch_rows(const float* rows, const unsigned* keys, float* out, int width) {
  const float* row = rows + keys[blockIdx.x] % 32768 * width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) out[blockIdx.x * width + i] = row[i];
}

__global__ void rotate_image(const float* in, float* out, int n) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  const int centre = n / 2;
  const float u = 0.8F * (x - centre) - 0.6F * (y - centre) + centre;
  const float v = 0.6F * (x - centre) + 0.8F * (y - centre) + centre;
  float value = 0;
  if (u >= 0 && v >= 0 && u < n - 1 && v < n - 1) {
    const float* at = in + static_cast<int>(v) * n + static_cast<int>(u);
    const float across = u - floorf(u), down = v - floorf(v);
    value = (1 - down) * (at[0] + across * (at[1] - at[0])) +
            down * (at[n] + across * (at[n + 1] - at[n]));
  }
  out[y * n + x] = value;
}

__global__ void reverse_bits(const float2* in, float2* out, int bits) {
  out[__brev(thread_index()) >> (32 - bits)] = in[thread_index()];
}

__global__ void scan_own_stretch(const float* in, float* out, int length) {
  float sum = 0;
  for (int i = thread_index() * length; i < (thread_index() + 1) * length; ++i)
    out[i] = sum += in[i];
}

__global__ void choose_function(const unsigned* kinds, const float* in, float* out) {
  float x = in[thread_index()];
  for (int i = 0; i < 7; ++i) {
    switch (kinds[thread_index()] >> 2 * i & 3) {
      case 0:
        x = sinf(x);
        break;
      case 1:
        x = logf(x + 2);
        break;
      case 2:
        x = tanhf(x);
        break;
      default:
        x = 1 / (x + 2);
    }
  }
  out[thread_index()] = x;
}

__global__ void common_divisors(const unsigned* a, const unsigned* b, unsigned* out) {
  unsigned x = a[thread_index()], y = b[thread_index()] / 3;
  while (y != 0) {
    const unsigned rest = x % y;
    x = y;
    y = rest;
  }
  out[thread_index()] = x;
}

int main(int argc, char** argv) {
  constexpr unsigned kRows = kMi / 2;
  const auto by_thread = [](unsigned reach) {
    return [=](D d) {
      sparse_rows_by_thread<<<kRows / 128, 128>>>(d.a<unsigned>(), d.b<unsigned>(), d.out(), reach);
    };
  };
  const auto links = [](unsigned blocks, unsigned count, int hops) {
    return [=](D d) {
      follow_links<<<blocks, kBlock>>>(d.a<unsigned>(), d.out<unsigned>(), count, hops);
    };
  };
  return run_cases(
      {
          {"even_rows", 8 * kMi, by_thread(256), row_starts(8, ~0U, 8)},
          {"even_rows_far_apart", 8 * kMi, by_thread(kMi), row_starts(8, ~0U, 8)},
          {"some_long_rows", 8 * kMi, by_thread(256), row_starts(4, 64, 128)},
          {"few_very_long_rows", 8 * kMi, by_thread(kMi), row_starts(4, 8192, 2048)},
          {"rows_by_warp", 8 * kMi,
           [](D d) {
             sparse_rows_by_warp<<<kRows / 32, kBlock>>>(d.a<unsigned>(), d.b<unsigned>(), d.out(),
                                                         4096);
           },
           row_starts(40, 64, 512)},
          {"push_ranks", 4 * kMi,
           [](D d) {
             push_ranks<<<kRows / kBlock, kBlock>>>(d.a<unsigned>(), d.b<unsigned>(), d.out(),
                                                    kRows);
           },
           row_starts(6, 256, 100)},
          {"follow_links", 2 * kMi, links(4096, 2 * kMi, 8), scramble},
          {"follow_few_links", 2 * kMi, links(8, 2 * kMi, 256), scramble},
          {"descend_tree", 2 * kMi,
           [](D d) { descend_tree<<<4096, kBlock>>>(d.a<unsigned>(), d.out<unsigned>(), kMi); }},
          {"collatz", kMi, [](D d) { count_collatz_steps<<<2048, kBlock>>>(d.out<unsigned>()); }},
          {"triangle", kMi, [](D d) { triangle_totals<<<512, kBlock>>>(d.a(), d.out()); }},
          {"first_warp_works", kMi,
           [](D d) { first_warp_works<<<4096, kBlock>>>(d.a(), d.out(), 256); }},
          {"insertion_sort", 8 * kMi,
           [](D d) { sort_by_insertion<<<1024, kBlock>>>(d.a(), d.out(), 24); }},
          {"keep_large", 4 * kMi,
           [](D d) {
             keep_large<<<4 * kMi / kBlock, kBlock>>>(d.a(), d.out(), d.out<unsigned>() + kMi);
           }},
          {"add_to_centres", kMi,
           [](D d) { add_to_centres<<<1024, kBlock>>>(d.a<float4>(), d.b<unsigned>(), d.out()); }},
          {"fetch_rows", 16 * kMi,
           [](D d) { fetch_rows<<<32768, 128>>>(d.a(), d.b<unsigned>(), d.out(), 384); }},
          {"rotate_image", 16 * kMi,
           [](D d) { rotate_image<<<dim3(256, 256), dim3(16, 16)>>>(d.a(), d.out(), 4096); }},
          {"reverse_bits", 4 * kMi,
           [](D d) {
             reverse_bits<<<2 * kMi / kBlock, kBlock>>>(d.a<float2>(), d.out<float2>(), 21);
           }},
          {"scan_own_stretch", 8 * kMi,
           [](D d) { scan_own_stretch<<<8 * kMi / 64 / kBlock, kBlock>>>(d.a(), d.out(), 64); }},
          {"choose_function", kMi,
           [](D d) { choose_function<<<4096, kBlock>>>(d.a<unsigned>(), d.b(), d.out()); }},
          {"common_divisors", kMi,
           [](D d) {
             common_divisors<<<4096, kBlock>>>(d.a<unsigned>(), d.b<unsigned>(), d.out<unsigned>());
           }},
      },
      argc, argv);
}
