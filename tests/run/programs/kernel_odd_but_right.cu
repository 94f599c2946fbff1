// Kernels that look suspect or reach far into CUDA, and are right.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>

#include "scenario.h"

namespace cg = cooperative_groups;

__global__ void add_under_a_lock(int* words) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(&words[1], 0, 1) != 0) {
  }
  __threadfence();
  words[0] += 1;
  __threadfence();
  atomicExch(&words[1], 0);
}
SCENARIO(blocks_take_turns_under_a_lock, "none") {
  OnDevice words;
  add_under_a_lock<<<8, 32>>>(words);
  REQUIRE(first_of(words) == 8);
}
__global__ void all_add_under_a_lock(volatile int* total, int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total = *total + 1;
  __threadfence();
  atomicExch(lock, 0);
}
SCENARIO(threads_of_a_warp_take_turns_under_a_lock, "none") {
  OnDevice words;
  all_add_under_a_lock<<<2, 48>>>(words, words + 1);
  REQUIRE(first_of(words) == 96);
}

__global__ void first_block_waits_for_the_last(int* words) {
  if (blockIdx.x == gridDim.x - 1) {
    words[2] = 7;
    __threadfence();
    atomicExch(&words[1], 1);
  } else if (blockIdx.x == 0) {
    while (atomicAdd(&words[1], 0) == 0) {
    }
    __threadfence();
    words[0] = words[2];
  }
}
SCENARIO(a_block_waits_for_a_later_one, "none") {
  OnDevice words;
  first_block_waits_for_the_last<<<4, 1>>>(words);
  REQUIRE(first_of(words) == 7);
}

// The programming guide's pattern: there is no fence on the reading side.
__device__ unsigned finished_blocks;
__global__ void last_block_sums(volatile int* parts) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[1 + blockIdx.x] = blockIdx.x;
    __threadfence();
    is_last = atomicInc(&finished_blocks, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x)
    atomicAdd(const_cast<int*>(parts), parts[1 + threadIdx.x]);
}
SCENARIO(the_last_block_to_finish_sums, "none") {
  OnDevice parts;
  last_block_sums<<<8, 64>>>(parts);
  REQUIRE(first_of(parts) == 28);
}

__global__ void largest_float(int* bits) {
  const float mine = blockIdx.x * blockDim.x + threadIdx.x;
  int seen = *bits;
  for (int assumed = ~seen; assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(bits, assumed, __float_as_int(fmaxf(mine, __int_as_float(assumed))));
  }
}
SCENARIO(atomic_built_from_a_plain_read_and_compare_and_swap, "none") {
  OnDevice bits;
  largest_float<<<3, 64>>>(bits);
  REQUIRE(first_of(bits) == 0x433f0000);  // 191.0f
}

__device__ __forceinline__ void raise_to(int* word, int value) {
  for (int seen = *word; seen < value;) seen = atomicCAS(word, seen, value);
}
__device__ __noinline__ void raise_in_a_call(int* word, int value) { raise_to(word, value); }

__global__ void raise_at_offsets(int* words) {
  __shared__ int bins[4];
  const int mine = static_cast<int>(threadIdx.x);
  if (mine < 4) bins[mine] = 0;
  __syncthreads();
  raise_to(&bins[1 + mine % 3], mine);
  __syncthreads();
  for (int i = 1; i < 4; ++i) raise_to(&words[i], bins[i]);
  if (mine > words[4]) raise_in_a_call(&words[4], mine);
}
SCENARIO(compare_and_swap_wherever_the_word_lies, "none") {
  OnDevice words;
  raise_at_offsets<<<3, 64>>>(words);
  REQUIRE(first_of(words + 1) == 63 && first_of(words + 4) == 63);
}

__global__ void fill_while_there_is_room(int* list) {
  if (*list >= 10) return;
  const int slot = atomicAdd(list, 1);
  if (slot < 10) list[1 + slot] = 7;
}
SCENARIO(a_plain_read_only_spares_drawing_a_slot, "none") {
  OnDevice list;
  fill_while_there_is_room<<<3, 64>>>(list);
  REQUIRE(first_of(list + 10) == 7 && first_of(list + 11) == 0);
}

__global__ void look_before_exchanging(int* words, int level) {
  const int mine = words[8 + threadIdx.x % 8] + 1;
  if (words[0] == 0) atomicExch(&words[0], mine);      // any thread's value will do
  if (words[1] < level) atomicExch(&words[1], level);  // all store the same
  if (words[2] == 0 && atomicExch(&words[2], 1) == 0) words[3] = mine;
}
SCENARIO(a_plain_read_only_spares_an_exchange, "none") {
  OnDevice words;
  look_before_exchanging<<<3, 64>>>(words, 5);
  REQUIRE(first_of(words + 1) == 5);
}

__global__ void append_odd(int* list) {
  if (threadIdx.x % 2 == 1) list[1 + atomicAdd(list, 1)] = threadIdx.x;
}
SCENARIO(an_atomic_hands_out_slots, "none") {
  OnDevice list;
  append_odd<<<2, 64>>>(list);
  REQUIRE(first_of(list) == 64);
}

__global__ void fold_with_warp_barriers(int* total) {
  __shared__ int part[64];
  part[threadIdx.x] = part[threadIdx.x + 32] = 1;
  int sum = 1;
  __syncwarp();
  for (int step = 32; step > 0; step /= 2) {
    sum += part[threadIdx.x + step];
    __syncwarp();
    part[threadIdx.x] = sum;
    __syncwarp();
  }
  if (threadIdx.x == 0) *total = sum;
}
SCENARIO(a_warp_folds_with_its_own_barriers, "none") {
  OnDevice total;
  fold_with_warp_barriers<<<1, 32>>>(total);
  REQUIRE(first_of(total) == 64);
}

__global__ void fold_by_shuffles(int* total, int count) {
  __shared__ int by_warp[32];
  int sum = threadIdx.x < count ? 1 : 0;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = threadIdx.x < blockDim.x / 32 ? by_warp[threadIdx.x % 32] : 0;
  if (threadIdx.x >= 32) return;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
SCENARIO(a_block_folds_by_shuffles, "none") {
  OnDevice total;
  fold_by_shuffles<<<2, 128>>>(total, 100);
  REQUIRE(first_of(total) == 200);
}

__global__ void fold_as_textbooks_did(int* total) {
  int sum = 1;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down(sum, step);
  if (threadIdx.x == 0) *total = sum;
}
SCENARIO(shuffles_without_a_mask, "none") {
  OnDevice total;
  fold_as_textbooks_did<<<1, 32>>>(total);
  REQUIRE(first_of(total) == 32);
}

__global__ void vote(int* result, int count) {
  const unsigned mask = __ballot_sync(~0U, threadIdx.x < count);
  const int in_block = __syncthreads_count(threadIdx.x % 2);
  if (threadIdx.x >= count) return;
  const int alike = __popc(__match_any_sync(mask, threadIdx.x % 4));
  const int sum = __reduce_add_sync(mask, 1) + __any_sync(mask, threadIdx.x == 3);
  if (threadIdx.x == 0) *result = in_block * 10000 + alike * 100 + sum;
}
SCENARIO(part_of_a_warp_votes, "none") {
  OnDevice result;
  vote<<<1, 32>>>(result, 20);
  REQUIRE(first_of(result) == 160521);
}

__global__ void use_groups(int* results) {
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<16>(block);
  const auto large = cg::tiled_partition<64>(block);
  const int sum = cg::reduce(tile, 1, cg::plus<int>()) + cg::reduce(large, 1, cg::plus<int>());
  const int before = cg::exclusive_scan(tile, 1);
  if (before == 15) atomicAdd(&results[0], sum);
  block.sync();
  if (block.thread_rank() % 4 == 1) {
    const cg::coalesced_group active = cg::coalesced_threads();
    if (active.thread_rank() == 0) atomicAdd(&results[0], active.size());
  }
}
SCENARIO(cooperative_groups_within_a_block, "none") {
  OnDevice results;
  use_groups<<<1, 128>>>(results);
  REQUIRE(first_of(results) == 8 * 80 + 32);
}

__global__ void cut_in_two(int* result) {
  extern __shared__ char bytes[];
  auto* halves = reinterpret_cast<double*>(bytes);
  auto* wholes = reinterpret_cast<int*>(halves + blockDim.x);
  halves[threadIdx.x] = 0.5 * threadIdx.x;
  wholes[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) *result = halves[blockDim.x - 2] + wholes[blockDim.x - 1];
}
SCENARIO(dynamic_shared_memory_cut_in_two, "none") {
  OnDevice result;
  cut_in_two<<<1, 32, 32 * (sizeof(double) + sizeof(int))>>>(result);
  REQUIRE(first_of(result) == 46);
}

__global__ void stage_more_than_is_set(int* to, const int* from, int count) {
  __shared__ int tile[kCount];
  tile[threadIdx.x] = from[threadIdx.x] * 2;
  __syncthreads();
  if (threadIdx.x < count) to[threadIdx.x] = tile[count - 1 - threadIdx.x];
}
SCENARIO(unset_values_are_read_and_discarded, "none") {
  int* input;
  OnDevice output;
  cudaMalloc(&input, kBytes);
  cudaMemset(input, 0, 10 * sizeof(int));
  stage_more_than_is_set<<<1, kCount>>>(output, input, 10);
  REQUIRE(first_of(output) == 0);
  cudaFree(input);
}

struct Padded {
  char tag;
  double value;
};
__global__ void make_padded(Padded* all, Padded model) {
  Padded mine;
  mine.tag = model.tag;
  mine.value = model.value * threadIdx.x;
  all[threadIdx.x] = mine;
}
SCENARIO(structs_with_padding_come_back, "none") {
  Padded host[32];
  Padded* all;
  cudaMalloc(&all, sizeof host);
  make_padded<<<1, 32>>>(all, {'a', 2});
  cudaMemcpy(host, all, sizeof host, cudaMemcpyDeviceToHost);
  REQUIRE(host[31].value == 62);
  cudaFree(all);
}

struct Shape {
  __device__ virtual int corners() const = 0;
  __device__ virtual ~Shape() {}
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};
struct Triangle : Shape {
  __device__ int corners() const override { return 3; }
};
__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ __noinline__ void twice(int* value) { *value *= 2; }
__global__ void call_around(int* total) {
  Shape* shape = threadIdx.x % 2 == 0 ? static_cast<Shape*>(new Square) : new Triangle;
  int mine = fibonacci(shape->corners());
  delete shape;
  twice(&mine);
  atomicAdd(total, mine);
}
SCENARIO(recursion_virtual_calls_and_the_kernels_heap, "none") {
  OnDevice total;
  call_around<<<1, 32>>>(total);
  REQUIRE(first_of(total) == 16 * 2 * (3 + 2));
}

template <class T>
__host__ __device__ T many_functions(T x) {
  return sin(x) + cos(1000000 * x) + tan(x) + exp(x) + log(x) + pow(x, x) + sqrt(x) + cbrt(x) +
         atan2(x, 1 - x) + asin(x / 9) + tanh(x) + erf(x) + lgamma(x) + tgamma(x) + hypot(x, x) +
         fmod(x, T(0.3)) + round(x) + log1p(x) + expm1(x) + sinh(x) + ldexp(x, 3) + erfc(x);
}
template <class T>
__global__ void evaluate(T* results) {
  results[threadIdx.x] = many_functions<T>((threadIdx.x + 1) / T(8));
}
template <class T>
void require_near_the_hosts_library(T tolerance) {
  T results[32];
  OnDevice on_device;
  evaluate<<<1, 32>>>(reinterpret_cast<T*>(on_device.data));
  cudaMemcpy(results, on_device, sizeof results, cudaMemcpyDeviceToHost);
  for (int i = 0; i < 32; ++i) {
    REQUIRE(std::abs(results[i] / many_functions<T>((i + 1) / T(8)) - 1) < tolerance);
  }
}
SCENARIO(the_maths_library, "none") {
  require_near_the_hosts_library(1e-5F);
  require_near_the_hosts_library(1e-13);
}

__global__ void use_half_types(int* result, __half* sum) {
  const __half x = __int2half_rn(threadIdx.x + 4);
  const __half2 pair = __hfma2(__half2half2(x), __floats2half2_rn(2, 3), h2sqrt(__half2half2(x)));
  const __nv_bfloat16 wide = __float2bfloat16(threadIdx.x + 3) * __float2bfloat16(100);
  atomicAdd(sum, hexp(x - x) / x);
  if (threadIdx.x == 0) *result = __low2float(pair) + __high2float(pair) + __bfloat162float(wide);
}
SCENARIO(half_types, "none") {
  OnDevice result;
  use_half_types<<<1, 32>>>(result, reinterpret_cast<__half*>(result + 1));
  REQUIRE(first_of(result) == 10 + 14 + 300);
}

__global__ void wait_on_the_clock(int* done) {
  for (const long long start = clock64(); clock64() - start < 100'000;) __nanosleep(10);
  *done = 1;
}
SCENARIO(a_kernel_waits_on_the_clock, "none") {
  OnDevice done;
  wait_on_the_clock<<<1, 1>>>(done);
  REQUIRE(first_of(done) == 1);
}

__global__ void neighbouring_bytes(unsigned char* bytes) { bytes[threadIdx.x] += threadIdx.x; }
SCENARIO(threads_share_a_word_but_no_byte, "none") {
  OnDevice values;
  neighbouring_bytes<<<1, 64>>>(reinterpret_cast<unsigned char*>(values.data));
  REQUIRE(first_of(values) == 0x03020100);
}

__global__ void print_formats() {
  printf("%d %5.2f %s %c %llu %e %%|%-4x|\n", -1, 2.5F, "three", '4', 5ULL << 40, 6e-7, 0xab);
}
SCENARIO(printf_formats, "none") {
  print_formats<<<1, 1>>>();
  cudaDeviceSynchronize();
}

__global__ void work_until_done(volatile int* passes, volatile int* stop) {
  for (int pass = 0; *stop == 0; ++pass) {
    *passes = pass;
    if (pass == 1'200'000) *stop = 1;
  }
}
SCENARIO(a_long_loop_sets_its_own_flag, "none") {
  work_until_done<<<1, 1>>>(OnDevice(), OnDevice());
}
