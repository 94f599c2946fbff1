// Kernels for the model's tests. Tests find a line by the comment at its end.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(const float* in, float* out, int n)

__device__ int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(take_every_nth) {
  const float value = in[own_index() * n];  // strided load
  out[own_index()] = value;
}

KERNEL(read_shared_every_nth) {
  __shared__ float cells[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) cells[i] = in[i];
  __syncthreads();
  out[own_index()] = cells[threadIdx.x * n % 1024];  // strided shared load
}

KERNEL(first_threads_only) {
  if (static_cast<int>(threadIdx.x) < n) out[own_index()] = in[own_index()] * in[0] + 1;
}

KERNEL(first_block_works) {
  float sum = in[own_index()];
  for (int i = 0; i < (blockIdx.x == 0 ? n : 1); ++i) sum = sum * sum + 1;
  out[own_index()] = sum;
}

// Thread 0 of one block follows `n` links, and every other thread one.
__device__ void follow_links(const float* in, float* out, int n, unsigned block) {
  int at = own_index();
  const int hops = blockIdx.x == block && threadIdx.x == 0 ? n : 1;
#pragma unroll 1
  for (int i = 0; i < hops; ++i) at = __float_as_int(__ldcg(in + at));
  out[own_index()] = static_cast<float>(at);
}
KERNEL(first_thread_lags) { follow_links(in, out, n, 0); }
KERNEL(last_thread_lags) { follow_links(in, out, n, gridDim.x - 1); }

__device__ unsigned scattered(unsigned index, unsigned count) {
  return __umulhi((index * 0x9e3779b1 ^ index >> 3) * 0x85ebca6b, count);
}

KERNEL(look_up) { out[own_index()] = in[scattered(own_index(), n)]; }

KERNEL(count_scattered) { atomicAdd(reinterpret_cast<int*>(out) + scattered(own_index(), n), 1); }

KERNEL(add_n_in_shared) {
  __shared__ int bins[2];
  if (threadIdx.x < 2) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 2], n);
}

KERNEL(count_in_shared) {
  __shared__ int bins[2];
  if (threadIdx.x < 2) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 2], 1);
}

KERNEL(draw_rows) {
  __shared__ int row;
  while (true) {
    if (threadIdx.x == 0) row = atomicAdd(reinterpret_cast<int*>(out), 1);
    __syncthreads();
    if (row >= n) return;
    out[(row + 1) * blockDim.x + threadIdx.x] = in[threadIdx.x];
    __syncthreads();
  }
}

KERNEL(add_to_n_totals) { atomicAdd(out + own_index() % n, in[own_index()]); }  // atomic

KERNEL(count_in_four_places) {
  for (int i = 0; i < 4; ++i) atomicAdd(reinterpret_cast<int*>(out) + i * n + own_index() % 2, 1);
}

KERNEL(count_in_one_place) { atomicAdd(reinterpret_cast<int*>(out), n); }

template <class Real>
__device__ void iterate(const float* in, float* out, int n) {
  Real a = in[own_index()], b = a + 1, c = a + 2, d = a + 3;
  for (int i = 0; i < n; ++i) {
    a = a * a + 1;
    b = b * b + 1;
    c = c * c + 1;
    d = d * d + 1;
  }
  out[own_index()] = static_cast<float>(a + b + c + d);
}
KERNEL(iterate_floats) { iterate<float>(in, out, n); }
KERNEL(iterate_doubles) { iterate<double>(in, out, n); }

KERNEL(halve_by_a_double) {
  float value = in[own_index()];
  for (int i = 0; i < n; ++i) value = value * 0.51 + 1;  // double constant
  out[own_index()] = value;
}

KERNEL(raise_to_a_double) { out[own_index()] = pow(in[own_index()] + 2, 2.5); }  // double power

KERNEL(sum_in_a_double) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += in[threadIdx.x + i];
  out[own_index()] = static_cast<float>(sum);
}

__constant__ float table[1024];

KERNEL(look_up_every_nth) {
  float sum = 0;
  for (int i = 0; i < 32; ++i) sum += table[(threadIdx.x * n + i) % 1024];  // constant load
  out[own_index()] = sum;
}

KERNEL(take_turns_by_n) {
  float value = in[own_index()];
  if (threadIdx.x / n % 2 == 0) {  // fork
    for (int i = 0; i < 99; ++i) value = value * value + 1;
  } else {
    for (int i = 0; i < 99; ++i) value = __sinf(value);
  }
  out[own_index()] = value;
}

KERNEL(index_an_array_of_its_own) {
  float cells[32] = {};
  for (int i = 0; i < n; ++i) cells[(threadIdx.x + i * i) % 32] += 1;  // local array
  out[own_index()] = cells[n % 32];
}

KERNEL(count_in_shared_bins) {
  __shared__ float bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % n], in[own_index()]);  // shared atomic
  __syncthreads();
  if (threadIdx.x < n) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);  // flush
}

KERNEL(chase_beside_a_large_tile) {
  __shared__ float tile[12000];
  tile[threadIdx.x] = in[own_index()];
  __syncthreads();
  int at = static_cast<int>(tile[threadIdx.x ^ 1]);
  for (int i = 0; i < n; ++i) at = static_cast<int>(in[at + threadIdx.x]);
  out[own_index()] = static_cast<float>(at);
}

__device__ __noinline__ float fetch(const float* in, int i) { return in[i]; }

KERNEL(sum_through_calls) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += fetch(in, i);
  out[own_index()] = sum;
}

// The products are of n x n matrices, by blocks of 16 x 16 threads.
KERNEL(naive) {
  const int row = blockIdx.y * 16 + threadIdx.y, col = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += in[row * n + i] * in[i * n + col];  // naive sum
  out[row * n + col] = sum;
}

template <int Padding>
__device__ void tile(const float* in, float* out, int n) {
  __shared__ float left[16][16 + Padding], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    left[y][x] = in[row * n + first + x];
    right[y][x] = in[(first + y) * n + col];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  out[row * n + col] = sum;
}
KERNEL(tiled) { tile<0>(in, out, n); }
KERNEL(tiled_off_alignment) { tile<1>(in, out, n); }

// The second loop reaches ptxas rolled up, with one load in it.
KERNEL(merged_after_unrolling) {
  __shared__ __align__(16) float cells[32];
  cells[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float sum = 0;
  asm volatile(R"({
    .reg .b32 at, turn;
    .reg .f32 cell;
    .reg .pred more;
    mov.b32 at, %1;
    mov.b32 turn, 0;
  again:
    ld.shared.f32 cell, [at];
    fma.rn.f32 %0, %0, cell, cell;
    add.s32 at, at, 4;
    add.s32 turn, turn, 1;
    setp.ne.s32 more, turn, 16;
    @more bra again;
  })"
               : "+f"(sum)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(cells))));
  out[threadIdx.x] = sum;
}

KERNEL(multiply_fragments) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0);
  wmma::load_matrix_sync(left, reinterpret_cast<const half*>(in), 16);
  wmma::load_matrix_sync(right, reinterpret_cast<const half*>(in), 16);
  for (int i = 0; i < n; ++i) wmma::mma_sync(sums, left, right, sums);
  wmma::store_matrix_sync(out + own_index() / 32 * 256, sums, 16, wmma::mem_row_major);
}

// Keeps 64 sums alive through n turns.
__device__ void keep_many_sums(const float* in, float* out, int n) {
  float sums[64] = {};
#pragma unroll 1
  for (int turn = 0; turn < n; ++turn) {
    const float value = in[turn + threadIdx.x];
#pragma unroll
    for (int i = 0; i < 64; ++i) sums[i] = sums[i] * sums[(i + 63) % 64] + value;
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) out[i * 32 + threadIdx.x] = sums[i];
}
KERNEL(sums_in_registers) { keep_many_sums(in, out, n); }
// Two such blocks leave a thread 32 registers.
KERNEL(__launch_bounds__(1024, 2) sums_spilled) { keep_many_sums(in, out, n); }

__device__ __noinline__ float count_paths(const float* in, int depth) {
  if (depth == 0) return *in;
  const float left = count_paths(in, depth - 1);
  return left * left + count_paths(in + 1, depth - 1) * depth;
}
KERNEL(recurse) { out[threadIdx.x] = count_paths(in, n % 4); }

// Each block waits for the one before it. If n is 1, it first says how far it has got by itself.
KERNEL(wait_in_turn) {
  volatile float* flags = out;
  if (n == 1) flags[blockIdx.x + 1] = 1;
  while (blockIdx.x > 0 && flags[blockIdx.x] == 0) {
  }
  flags[blockIdx.x + 1] = 2;
}

// The same for jobs from a queue, whose counter lies beside the first flags.
KERNEL(wait_in_turn_for_each_job) {
  volatile float* flags = out + 1;
  for (int job; (job = atomicAdd(reinterpret_cast<int*>(out), 1)) < 64;) {
    if (n == 1) flags[job + 1] = 1;
    while (job > 0 && flags[job] == 0) {
    }
    flags[job + 1] = 2;
  }
}

KERNEL(load_three_ways) {
  __shared__ float copied[32];
  __pipeline_memcpy_async(&copied[threadIdx.x], &in[threadIdx.x], sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  const float4 quad = reinterpret_cast<const float4*>(in)[32 + threadIdx.x];
  out[threadIdx.x] = copied[threadIdx.x] + quad.x * quad.y + quad.z * quad.w + in[threadIdx.x + 32];
}

__constant__ float weights[32];
KERNEL(read_constants) { out[own_index()] = weights[threadIdx.x % n]; }

KERNEL(add_to_every_nth) {
  __shared__ int cells[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) cells[i] = 0;
  __syncthreads();
  atomicAdd(&cells[threadIdx.x * n], n);
  __syncthreads();
  atomicAdd(&out[threadIdx.x / n], cells[threadIdx.x]);
}

KERNEL(vote_and_publish) {
  out[own_index()] = __ballot_sync(~0U, in[own_index()] > 0);
  __threadfence();
  asm volatile("st.release.gpu.f32 [%0], %1;" ::"l"(&out[n + own_index()]), "f"(1.0F));
}

// Of 4096 jobs, one takes n steps and the others 8. A warp fetches each, or its whole block does.
template <bool kByBlocks>
__device__ void work_off_queue(const float* in, float* out, int n) {
  __shared__ int blocks_job;
  for (int job = 0;;) {
    if (threadIdx.x % (kByBlocks ? blockDim.x : 32) == 0)
      job = atomicAdd(reinterpret_cast<int*>(out), 1);
    if (kByBlocks) {
      __syncthreads();
      if (threadIdx.x == 0) blocks_job = job;
      __syncthreads();
    }
    job = kByBlocks ? blocks_job : __shfl_sync(~0U, job, 0);
    if (job >= 4096) return;
    float sum = 0;
    for (int i = 0; i < (job == 1000 ? n : 8); ++i) sum += in[i];
    out[1 + own_index()] = sum;
  }
}
KERNEL(warps_fetch_jobs) { work_off_queue<false>(in, out, n); }
KERNEL(blocks_fetch_jobs) { work_off_queue<true>(in, out, n); }

KERNEL(match_n_values) {
  unsigned value = threadIdx.x % n;
  for (int i = 0; i < 256; ++i) value = __match_any_sync(~0U, value);
  out[own_index()] = value;
}
