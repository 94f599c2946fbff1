// One fault each, in a kernel.
#include <cassert>

#include "scenario.h"

constexpr int kTile = 16;

__global__ void guard_off_by_one(int* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= count) values[i] = i;  // <-
}
SCENARIO(write_one_past_the_end, "error out-of-bounds") {
  guard_off_by_one<<<2, kCount>>>(OnDevice(), kCount);
}

__global__ void add_unguarded(int* to, const int* a, const int* b) {
  to[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];  // <-
}
SCENARIO(three_arrays_overrun_by_one_missing_guard, "error out-of-bounds") {
  int* sums;
  cudaMalloc(&sums, kBytes);
  add_unguarded<<<1, kCount + 1>>>(sums, OnDevice(), Managed());
}

__global__ void left_difference(int* to, const int* from) {
  const int i = threadIdx.x;
  to[i] = from[i] - from[i - 1];  // <-
}
SCENARIO(read_before_the_start, "error out-of-bounds") {
  left_difference<<<1, kCount>>>(OnDevice(), OnDevice());
}

__global__ void run_into_the_next_tile(int* values) {
  __shared__ int first[kTile];
  __shared__ int second[kTile];
  first[threadIdx.x] = second[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  const int ahead = first[threadIdx.x + 1];  // <-
  values[threadIdx.x] = ahead + second[kTile - 1 - threadIdx.x];
}
SCENARIO(shared_array_overrun, "error out-of-bounds") {
  run_into_the_next_tile<<<1, kTile>>>(OnDevice());
}

__global__ void reverse_in_dynamic_memory(int* values) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = values[threadIdx.x];  // <-
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
SCENARIO(dynamic_shared_size_in_elements, "error out-of-bounds") {
  reverse_in_dynamic_memory<<<1, kCount, kCount>>>(OnDevice());
}
SCENARIO(dynamic_shared_size_left_out, "error out-of-bounds") {
  reverse_in_dynamic_memory<<<1, kCount>>>(OnDevice());
}

__global__ void count_in_a_local_array(int* values, int slots) {
  int counts[8] = {};
  for (int i = 0; i < slots; ++i) counts[values[i] + i] += 1;  // <-
  values[0] = counts[values[1]];
}
SCENARIO(local_array_overrun, "error out-of-bounds") {
  count_in_a_local_array<<<1, 1>>>(OnDevice(), 9);
}

__constant__ int taps[5];
__global__ void apply_taps(int* values, int radius) {
  int sum = 0;
  for (int i = -radius; i <= radius; ++i) sum += taps[i + radius];  // <-
  values[threadIdx.x] = sum;
}
SCENARIO(constant_array_overrun, "error out-of-bounds") { apply_taps<<<1, 32>>>(OnDevice(), 3); }

__global__ void bin_characters(int* bins, char letter) {
  atomicAdd(&bins[static_cast<signed char>(letter)], 1);  // <-
}
SCENARIO(atomic_at_a_negative_index, "error out-of-bounds") {
  bin_characters<<<1, 32>>>(OnDevice(), '\xe9');
}

__global__ void write_through(int* result) { *result = 1; }  // <-
SCENARIO(null_pointer_in_a_kernel, "error out-of-bounds") { write_through<<<1, 1>>>(nullptr); }
SCENARIO(address_of_a_host_variable, "error wrong-side") {
  int result = 0;
  write_through<<<1, 1>>>(&result);
}
SCENARIO(host_address_of_a_device_variable, "error wrong-side") { write_through<<<1, 1>>>(taps); }
SCENARIO(kernel_after_free, "error use-after-free") {
  int* result;
  cudaMalloc(&result, kBytes);
  cudaFree(result);
  write_through<<<1, 1>>>(result);
}
SCENARIO(int_at_an_odd_address, "error misaligned") {
  OnDevice values;
  write_through<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(values.data) + 1));
}

__global__ void clear_rows(int** rows) { rows[0][threadIdx.x] = 0; }  // <-
SCENARIO(copied_table_of_host_pointers, "error wrong-side") {
  int row[32];
  int* table[] = {row};
  OnDevice rows;
  cudaMemcpy(rows, table, sizeof table, cudaMemcpyHostToDevice);
  clear_rows<<<1, 32>>>(reinterpret_cast<int**>(rows.data));
}

__global__ void sum_four(int* sums, const int* rows, int width) {
  const int4 four = *reinterpret_cast<const int4*>(rows + threadIdx.x * width);  // <-
  sums[threadIdx.x] = four.x + four.y + four.z + four.w;
}
SCENARIO(vector_load_from_an_odd_row, "error misaligned") {
  sum_four<<<1, 8>>>(OnDevice(), OnDevice(), 6);
}

__global__ void histogram_without_clearing(int* totals, const int* values) {
  __shared__ int bins[kTile];
  atomicAdd(&bins[values[threadIdx.x]], 1);  // <-
  __syncthreads();
  if (threadIdx.x == 0) totals[0] = bins[0];
}
SCENARIO(shared_bins_never_cleared, "error uninitialized") {
  OnDevice totals;
  histogram_without_clearing<<<1, kCount>>>(totals, OnDevice());
  first_of(totals);
}

__global__ void add_one(int* total) { atomicAdd(total, 1); }  // <-
SCENARIO(total_never_cleared, "error uninitialized") {
  int* total;
  cudaMalloc(&total, sizeof(int));
  add_one<<<2, 32>>>(total);
  first_of(total);
}

__global__ void mark_positive(int* marks, const int* values) {
  if (values[threadIdx.x] > 0) marks[threadIdx.x] = 1;  // <-
}
SCENARIO(branch_on_input_that_was_never_copied, "error uninitialized") {
  int* values;
  cudaMalloc(&values, kBytes);
  mark_positive<<<1, kCount>>>(OnDevice(), values);
}

__global__ void negate(int* to, const int* from) { to[threadIdx.x] = -from[threadIdx.x]; }  // <-
SCENARIO(input_copied_in_elements_not_bytes, "error uninitialized") {
  const int host[kCount] = {};
  int* input;
  OnDevice output;
  cudaMalloc(&input, kBytes);
  cudaMemcpy(input, host, kCount, cudaMemcpyHostToDevice);
  negate<<<1, kCount>>>(output, input);
  first_of(output + kCount - 1);
}

__global__ void reverse_without_barrier(int* values) {
  __shared__ int tile[kCount];
  tile[threadIdx.x] = values[threadIdx.x];               // <-
  values[threadIdx.x] = tile[kCount - 1 - threadIdx.x];  // <-
}
SCENARIO(no_barrier_after_the_load, "error race") {
  OnDevice values;
  reverse_without_barrier<<<1, kCount>>>(values);
  first_of(values);
}

__global__ void fold_in_lockstep(int* values) {
  __shared__ volatile int part[64];
  part[threadIdx.x] = part[threadIdx.x + 32] = threadIdx.x;
  __syncthreads();
  for (int step = 32; step > 0; step /= 2) part[threadIdx.x] += part[threadIdx.x + step];  // <-
  if (threadIdx.x == 0) values[0] = part[0];
}
SCENARIO(warp_trusted_to_run_in_lockstep, "error race") { fold_in_lockstep<<<1, 32>>>(OnDevice()); }

__global__ void fold_unrolled(int* values) {
  __shared__ volatile int sums[64];
  const int t = threadIdx.x;
  sums[t] = sums[t + 32] = t + 1;
  __syncwarp();
  sums[t] += sums[t + 16];  // <-
  sums[t] += sums[t + 8];   // <-
  sums[t] += sums[t + 4];
  sums[t] += sums[t + 2];
  sums[t] += sums[t + 1];
  if (t == 0) *values = sums[0];
}
SCENARIO(each_unrolled_step_trusts_the_lockstep, "error race") {
  fold_unrolled<<<1, 32>>>(OnDevice());
}

__global__ void scan_in_place(int* values) {
  __shared__ int sums[kCount];
  sums[threadIdx.x] = threadIdx.x;
  for (int step = 1; step < kCount; step *= 2) {
    __syncthreads();
    if (threadIdx.x >= step) sums[threadIdx.x] += sums[threadIdx.x - step];  // <-
  }
  values[threadIdx.x] = sums[threadIdx.x];
}
SCENARIO(scan_with_one_barrier_a_step, "error race") { scan_in_place<<<1, kCount>>>(OnDevice()); }

__global__ void count_plainly(int* total) { *total += 1; }  // <-
SCENARIO(one_warp_adds_without_atomics, "error race") { count_plainly<<<1, 32>>>(OnDevice()); }

__global__ void smooth_in_place(int* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = values[(i + 1) % kCount];  // <-
  __syncthreads();
  values[i] = next + 1;  // <-
}
SCENARIO(barrier_trusted_across_blocks, "error race") { smooth_in_place<<<4, 64>>>(OnDevice()); }

__global__ void clear_and_add(int* total) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *total = 0;  // <-
  __syncthreads();
  atomicAdd(total, 1);  // <-
}
SCENARIO(total_cleared_in_the_launch_that_adds, "error race") {
  clear_and_add<<<4, 64>>>(OnDevice());
}

__global__ void keep_largest(int* largest) {
  if (threadIdx.x > *largest) *largest = threadIdx.x;  // <-
}
SCENARIO(maximum_without_atomics, "error race") { keep_largest<<<1, 64>>>(OnDevice()); }

__global__ void raise_flag(int* flag, int level) { *flag = level; }  // <-
SCENARIO(all_threads_store_one_value, "warning race") { raise_flag<<<2, 64>>>(OnDevice(), 1); }

__global__ void wait_in_both_branches(int* values) {
  if (threadIdx.x < 32) {
    values[threadIdx.x] = 1;
    __syncthreads();  // <-
    atomicAdd(&values[100], 1);
  } else {
    atomicMax(&values[101], threadIdx.x);
    __syncthreads();  // <-
    values[threadIdx.x] = values[0];
  }
}
SCENARIO(barrier_in_each_branch, "error barrier") { wait_in_both_branches<<<1, 64>>>(OnDevice()); }

__global__ void fold_with_guarded_barrier(int* values) {
  __shared__ int part[kCount];
  part[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) {
      part[threadIdx.x] += part[threadIdx.x + step];
      __syncthreads();  // <-
    }
  }
  __syncthreads();
  values[threadIdx.x] = part[0];
}
SCENARIO(barrier_under_a_guard, "error barrier") {
  fold_with_guarded_barrier<<<1, kCount>>>(OnDevice());
}

__global__ void shuffle_with_half_a_mask(int* values) {
  values[threadIdx.x] = __shfl_sync(0xffff, threadIdx.x, 0);  // <-
}
SCENARIO(thread_missing_from_its_own_mask, "error barrier") {
  shuffle_with_half_a_mask<<<1, 32>>>(OnDevice());
}

__global__ void shuffle_under_a_guard(int* values, int count) {
  int sum = 1;
  if (threadIdx.x < count) {
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);  // <-
  }
  __syncthreads();
  values[threadIdx.x] = sum;
}
SCENARIO(full_mask_with_threads_left_out, "error barrier") {
  shuffle_under_a_guard<<<1, 32>>>(OnDevice(), 20);
}

__global__ void insist(int count) { assert(threadIdx.x < count); }  // <-
SCENARIO(failed_assertion, "error api-error") {
  insist<<<1, 4>>>(3);
  cudaDeviceSynchronize();
}

__global__ void append_at_the_count(int* list) {
  const int slot = *list;                              // <-
  atomicInc(reinterpret_cast<unsigned*>(list), 1000);  // <-
  atomicAdd(&list[1 + slot], 1);
}
SCENARIO(slot_read_apart_from_counting_it, "error race") {
  append_at_the_count<<<1, 32>>>(OnDevice());
}

__global__ void add_by_exchange(int* total) {
  atomicExch(total, *total + 1);  // <-
}
SCENARIO(sum_by_a_plain_read_and_an_exchange, "error race") {
  add_by_exchange<<<1, 64>>>(OnDevice());
}

__global__ void largest_by_exchange(float* values) {
  const float mine = values[1 + threadIdx.x] + static_cast<float>(threadIdx.x);
  if (mine > *values) {        // <-
    atomicExch(values, mine);  // <-
  }
}
SCENARIO(maximum_by_a_plain_read_and_an_exchange, "error race") {
  OnDevice values;
  largest_by_exchange<<<1, 64>>>(reinterpret_cast<float*>(values.data));
}

__global__ void forget_to_unlock(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {  // <-
  }
}
SCENARIO(lock_never_released, "error hang") { forget_to_unlock<<<2, 1>>>(OnDevice()); }

__global__ void work_until_told(int* passes, const volatile int* stop) {
  while (*stop == 0) ++passes[threadIdx.x];  // <-
}
SCENARIO(working_until_a_flag_that_nothing_sets, "error hang") {
  work_until_told<<<1, 1>>>(OnDevice(), OnDevice());
}

__global__ void stride_by_the_blocks_offset(int* values, int n) {
  for (int i = threadIdx.x; i < n; i += blockIdx.x * blockDim.x) {  // <-
    for (int j = 0; j < n; ++j) {
      if (values[i] > j) values[i] = j;
    }
  }
}
SCENARIO(stride_of_zero, "error hang") { stride_by_the_blocks_offset<<<1, 32>>>(OnDevice(), 32); }

__device__ __noinline__ int descend(int depth, const int* seed) {
  int scratch[16];
  for (int i = 0; i < 16; ++i) scratch[i] = seed[i] + 1;
  return depth == 0 ? scratch[0] : descend(depth - 1, scratch) ^ scratch[depth % 16];  // <-
}
__global__ void start_descent(int depth, int* values) { values[0] = descend(depth, values); }
SCENARIO(recursion_outgrows_the_stack, "error api-error") {
  OnDevice values;
  start_descent<<<1, 1>>>(30, values);
}

SCENARIO(recursion_fits_a_larger_stack, "none") {
  OnDevice values;
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  start_descent<<<1, 1>>>(30, values);
}
