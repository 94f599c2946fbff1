// Launches from kernels.
#include "scenario.h"

struct Step {
  char tag;
  double factor;
};

__global__ void scale(int* values, Step step) { values[threadIdx.x] *= step.factor; }

__global__ void add_up(int* values, int count) {
  for (int i = 1; i < count; ++i) values[0] += values[i];
}

__global__ void fill_scale_and_add(int* values) {
  add_up<<<1, 1, 0, cudaStreamTailLaunch>>>(values, kCount);
  fill<<<2, kCount / 2>>>(values, kCount, 3);
  scale<<<1, kCount>>>(values, {'x', 2});
}
SCENARIO(children_of_a_block_take_turns_and_a_tail_launch_comes_last, "none") {
  const OnDevice values;
  fill_scale_and_add<<<1, 1>>>(values);
  REQUIRE(first_of(values) == 6 * kCount);
}

__global__ void halve(int* values, int count) {
  if (count == 1) {
    *values += 3;
    return;
  }
  halve<<<1, 1, 0, cudaStreamFireAndForget>>>(values, count / 2);
  halve<<<1, 1, 0, cudaStreamFireAndForget>>>(values + count / 2, count / 2);
}
SCENARIO(a_kernel_ends_only_with_all_its_descendants, "none") {
  const OnDevice values;
  for (int pass = 0; pass < 3; ++pass) halve<<<1, 1>>>(values, 64);
  add_up<<<1, 1>>>(values, 64);
  REQUIRE(first_of(values) == 9 * 64);
}

__global__ void count_down(int* total, int left) {
  ++*total;
  if (left > 1) count_down<<<1, 1, 0, cudaStreamTailLaunch>>>(total, left - 1);
}
SCENARIO(a_long_chain_of_tail_launches, "none") {
  const OnDevice total;
  count_down<<<1, 1>>>(total, 300);
  REQUIRE(first_of(total) == 300);
}

__global__ void use_two_streams(int* values, bool waits) {
  cudaStream_t one, other;
  cudaEvent_t filled;
  cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&filled, cudaEventDisableTiming);
  cudaMemsetAsync(values + 16, 1, sizeof(int), other);
  fill<<<1, 8, 0, one>>>(values, 8, 5);
  cudaEventRecord(filled, one);
  if (waits) cudaStreamWaitEvent(other, filled, 0);
  cudaMemcpyAsync(values + 8, values, 8 * sizeof(int), cudaMemcpyDeviceToDevice, other);  // <-
  if (waits) add_up<<<1, 1, 0, other>>>(values, 17);
  cudaEventDestroy(filled);
  cudaStreamDestroy(one);
  cudaStreamDestroy(other);
}
SCENARIO(children_in_two_streams_with_no_event, "error missing-sync") {
  const OnDevice values;
  use_two_streams<<<1, 1>>>(values, false);
}

SCENARIO(an_event_orders_children_in_two_streams, "none") {
  const OnDevice values;
  use_two_streams<<<1, 1>>>(values, true);
  REQUIRE(first_of(values) == 80 + 0x01010101);
}

__global__ void hand_in(int* total, int* block) {
  *total = block[0];
  cudaFree(block);
}
__global__ void use_own_memory(int* total) {
  int* block = nullptr;
  int multiprocessors = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMalloc(&block, 4 * sizeof(int));
  fill<<<1, 4>>>(block, 4, multiprocessors + cudaGetErrorName(cudaGetLastError())[0]);
  add_up<<<1, 1>>>(block, 4);
  hand_in<<<1, 1, 0, cudaStreamTailLaunch>>>(total, block);
}
SCENARIO(a_kernel_allocates_and_asks, "none") {
  const OnDevice total;
  use_own_memory<<<1, 1>>>(total);
  REQUIRE(first_of(total) == 4 * (132 + 'c'));
}

__global__ void read_at_once(int* values) {
  fill<<<1, 1>>>(values, 1, 7);
  values[1] = values[0];  // <-
}
SCENARIO(parent_reads_what_its_child_writes, "error missing-sync") {
  const OnDevice values;
  read_at_once<<<1, 1>>>(values);
}

__global__ void pass_shared(int* values, bool is_shared) {
  __shared__ int tile[8];
  int* volatile array = is_shared ? tile : values;
  fill<<<1, 8>>>(array, 8, 1);  // <-
}
SCENARIO(child_is_given_shared_memory, "error wrong-side") {
  const OnDevice values;
  pass_shared<<<1, 1>>>(values, true);
}

__global__ void launch_too_many_threads(int* codes) {
  fill<<<1, 2048>>>(codes, 1, 0);  // <-
  codes[0] = 100 * cudaPeekAtLastError();
  codes[0] += 10 * cudaGetLastError();
  codes[0] += cudaGetLastError();
}
SCENARIO(child_has_too_many_threads, "error bad-launch") {
  const OnDevice codes;
  launch_too_many_threads<<<1, 1>>>(codes);
  REQUIRE(first_of(codes) == 110 * cudaErrorInvalidConfiguration);
}

__global__ void overrun(int* values) {
  values[threadIdx.x + 1] = 1;  // <-
}
__global__ void launch_overrun(int* values) { overrun<<<1, kCount>>>(values); }
SCENARIO(child_overruns_its_array, "error out-of-bounds") {
  const OnDevice values;
  launch_overrun<<<1, 1>>>(values);
}

__global__ void nest_for_ever() { nest_for_ever<<<1, 1>>>(); }
SCENARIO(nesting_has_a_limit, "error unsupported") {
  nest_for_ever<<<1, 1>>>();
  cudaDeviceSynchronize();
}
