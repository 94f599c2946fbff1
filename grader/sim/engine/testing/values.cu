#include "kernel.cuh"

KERNEL(adds_into_unset) { out[own_index()] += in[own_index()]; }
KERNEL(branches_on_unset) {
  if (out[own_index()] > 0) atomicAdd(in, 1);
}
KERNEL(indexes_by_unset) { in[own_index()] = in[512 + out[own_index()] % 2]; }
KERNEL(discards_unset) {
  const int maybe = *static_cast<volatile int*>(out + 512 + own_index());
  out[own_index()] = in[own_index()] < 0 ? maybe : 1;
}

// Odd threads have no value, as those past the end of a tile have none in CUB.
__device__ int chosen_by_unset(int* in, int* out) {
  const int maybe =
      *static_cast<volatile int*>((own_index() % 2 == 0 ? in : out) + 512 + own_index());
  int chosen = 1;
  asm volatile("{ .reg .pred p; setp.gt.s32 p, %1, 0; @p bra JOIN; div.s32 %0, 7, %1; JOIN: }"
               : "+r"(chosen)
               : "r"(maybe));
  return chosen;
}
KERNEL(discards_choice) {
  const int chosen = chosen_by_unset(in, out);
  out[own_index()] = own_index() % 2 == 0 ? chosen : 0;
}
KERNEL(keeps_choice) { out[own_index()] = chosen_by_unset(in, out); }

// The sum of the lanes before, of which the last 16 have no term.
__device__ int exclusive_sum(int* in, int* out) {
  const int own = *static_cast<volatile int*>((threadIdx.x < 16 ? in : out) + 512 + threadIdx.x);
  int sum = own;
  for (unsigned step = 1; step < 32; step *= 2) {
    asm volatile(
        "{ .reg .s32 r; .reg .pred p; shfl.sync.up.b32 r|p, %0, %1, 0, -1; @p add.s32 %0, r, %0; }"
        : "+r"(sum)
        : "r"(step));
  }
  return sum - own;
}
KERNEL(sums_before_unset) {
  const int sum = exclusive_sum(in, out);
  out[threadIdx.x] = threadIdx.x <= 16 ? sum : 0;
}
KERNEL(sums_over_unset) {
  const int sum = exclusive_sum(in, out);
  out[threadIdx.x] = threadIdx.x <= 17 ? sum : 0;
}

template <int kRowLength>
__device__ void sum_rows(const int* in, int* out, int filled) {
  __shared__ float tile[8][kRowLength];
  const int y = threadIdx.x / 8;
  const int x = threadIdx.x % 8;
  if (x < filled) tile[y][x] = in[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += tile[y][k] * (k < filled ? 1 : in[0]);
  out[threadIdx.x] = sum;
}
KERNEL(padded_tile) { sum_rows<9>(in, out, in[8]); }
KERNEL(unset_times_zero) { sum_rows<8>(in, out, in[7]); }

KERNEL(shared_from_last_block) {
  __shared__ volatile int kept[32];
  if (blockIdx.x == 0) kept[threadIdx.x] = 1;
  out[own_index()] = kept[threadIdx.x];
}

__device__ int pick(const int* in, int filled, int picked) {
  int array[8];
  for (int i = 0; i < filled; ++i) array[i] = in[i] * 10;
  return array[picked];
}
KERNEL(local_array) { out[own_index()] = pick(in, in[8], own_index() % 8); }
KERNEL(unset_local_array) { out[own_index()] = pick(in, in[7], own_index() % 8); }
KERNEL(past_local_array) { out[own_index()] = pick(in, in[8], own_index() % 9); }

__device__ int fill_two(const int* in, int count) {
  int first[4];
  int second[4];
  for (int i = 0; i < in[4]; ++i) second[i] = 20 + i;
  for (int i = 0; i < count; ++i) first[i] = 10 + i;
  return first[in[3]] * 100 + second[in[1]];
}
KERNEL(two_local_arrays) { out[own_index()] = fill_two(in, in[4]); }
KERNEL(into_next_local_array) { out[own_index()] = fill_two(in, in[5]); }

KERNEL(writes_past_end) { out[own_index() + 993] = 1; }
KERNEL(reads_before_start) { out[own_index()] = in[own_index() - 1]; }
KERNEL(reads_far_away) { out[0] = in[in[1000] * 100000]; }
KERNEL(misaligned_quad) { out[0] = reinterpret_cast<volatile long*>(in + 1)[threadIdx.x]; }

KERNEL(into_next_tile) {
  __shared__ int left[32];
  __shared__ int right[32];
  left[threadIdx.x] = right[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const int* const row = left + threadIdx.x;
  out[threadIdx.x] = row[0] + row[1] + right[31 - threadIdx.x];
}

KERNEL(dynamic_shared) {
  extern __shared__ int slots[];
  slots[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = slots[blockDim.x - 1 - threadIdx.x];
}

__constant__ int kWeights[4] = {1, 2, 3, 4};
KERNEL(past_constant) { out[threadIdx.x] = kWeights[threadIdx.x]; }

KERNEL(scatters) { out[in[own_index()] * 37 % 1024] = in[own_index() * 101 % 1024]; }
KERNEL(scatters_past_end) { out[in[own_index()] * 37 % 1025] = 1; }

KERNEL(sums_scattered_pairs) {
  int sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < 300; ++i) {
    const int* const pair = in + (own_index() + 1) * (i + 1) * 7 % 1021;
    sum += pair[1] - pair[0];
  }
  out[own_index()] = sum;
}

// Adds outer products to a patch in registers, and gives the sum of its first `columns` columns.
// The last column's factors come from `last`.
__device__ int sum_of_patch(const int* in, const int* last, int columns) {
  float sums[8][8] = {};
#pragma unroll 1
  for (int step = 0; step < in[2]; ++step) {
    float a[8], b[8];
    for (int i = 0; i < 8; ++i) {
      a[i] = in[threadIdx.x + i + step];
      b[i] = (i == 7 ? last : in)[512 + threadIdx.x] - 512 + i;
    }
    for (int i = 0; i < 64; ++i) sums[i / 8][i % 8] += a[i / 8] * b[i % 8];
  }
  float total = 0;
  for (int i = 0; i < 64; ++i) total = i % 8 < columns ? total + sums[i / 8][i % 8] : total;
  return total;
}
KERNEL(whole_patch) { out[threadIdx.x] = sum_of_patch(in, in, in[8]); }
KERNEL(patch_in_odd_lanes) {
  if (threadIdx.x % 2 == 1) in[900 + threadIdx.x] = sum_of_patch(in, in, in[8]);
  __syncwarp();
  out[threadIdx.x] = in[900 + threadIdx.x];
}
KERNEL(patch_beside_unset) { out[threadIdx.x] = sum_of_patch(in, out, in[7]); }
KERNEL(patch_with_unset) { out[threadIdx.x] = sum_of_patch(in, out, in[8]); }
