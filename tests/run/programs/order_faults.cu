// One missing wait each.
#include <unistd.h>

#include <csignal>

#include "scenario.h"

__managed__ int total;
__global__ void count_threads() { atomicAdd(&total, 1); }

struct Holder {
  int* values;
};
__global__ void fill_held(const Holder* holder) { holder->values[threadIdx.x] = 1; }

SCENARIO(host_reads_what_a_kernel_writes, "error missing-sync") {
  Managed values;
  increment<<<1, kCount>>>(values, kCount);  // <-
  sink = values[7];                          // <-
}

SCENARIO(host_overwrites_what_a_kernel_reads, "error missing-sync") {
  Managed input;
  OnDevice output;
  duplicate<<<1, kCount>>>(output, input);
  sink = input[0];
  input[0] = 5;  // <-
}

SCENARIO(host_reads_a_managed_variable_too_soon, "error missing-sync") {
  count_threads<<<1, 32>>>();
  sink = total;  // <-
}

SCENARIO(host_reads_memory_that_a_kernel_reaches_indirectly, "error missing-sync") {
  Managed values;
  Holder* holder;
  cudaMallocManaged(&holder, sizeof(Holder));
  holder->values = values;
  fill_held<<<1, kCount>>>(holder);
  sink = values[0];  // <-
}

SCENARIO(conflict_after_a_harmless_read_of_the_same_page, "error missing-sync") {
  Managed values;
  fill<<<1, kCount>>>(values + 100, 10, 1);
  sink = values[0];
  sink = values[105];  // <-
}

SCENARIO(host_reads_before_an_asynchronous_copy_ends, "error missing-sync") {
  OnDevice values;
  Pinned host;
  cudaMemcpyAsync(host, values, kBytes, cudaMemcpyDeviceToHost);  // <-
  sink = host[0];                                                 // <-
}

SCENARIO(an_asynchronous_copy_to_registered_memory_is_no_wait, "error missing-sync") {
  static int registered[kCount];
  cudaHostRegister(registered, kBytes, cudaHostRegisterDefault);
  OnDevice values;
  Pinned host;
  cudaMemcpyAsync(host, values, kBytes, cudaMemcpyDeviceToHost);  // <-
  cudaMemcpyAsync(registered, values, kBytes, cudaMemcpyDeviceToHost);
  sink = host[0];  // <-
}

// says: the host reads registered memory
SCENARIO(host_saves_registered_memory_before_a_copy_ends, "error missing-sync") {
  static int registered[kCount];
  cudaHostRegister(registered, kBytes, cudaHostRegisterDefault);
  OnDevice values;
  cudaMemcpyAsync(registered, values, kBytes, cudaMemcpyDeviceToHost);  // <-
  std::fwrite(registered, 1, kBytes, stdout);                           // <-
}

SCENARIO(streams_share_registered_memory, "error missing-sync") {
  static int registered[kCount];
  cudaHostRegister(registered, kBytes, cudaHostRegisterDefault);
  OnDevice from, to;
  cudaMemcpyAsync(registered, from, kBytes, cudaMemcpyDeviceToHost, new_stream());  // <-
  cudaMemcpyAsync(to, registered, kBytes, cudaMemcpyHostToDevice, new_stream());    // <-
  cudaDeviceSynchronize();
}

SCENARIO(host_refills_the_source_of_an_asynchronous_copy, "error missing-sync") {
  OnDevice values;
  Pinned host;
  cudaMemcpyAsync(values, host, kBytes, cudaMemcpyHostToDevice);  // <-
  host[9] = 1;                                                    // <-
}

SCENARIO(host_waits_for_the_wrong_stream, "error missing-sync") {
  Managed values;
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);
  cudaStreamSynchronize(new_stream());
  sink = values[0];  // <-
}

SCENARIO(host_waits_for_an_event_recorded_too_early, "error missing-sync") {
  Managed values;
  cudaEvent_t early = recorded_event();
  increment<<<1, kCount>>>(values, kCount);
  cudaEventSynchronize(early);
  sink = values[0];  // <-
}

SCENARIO(kernels_in_two_streams_share_an_array, "error missing-sync") {
  OnDevice values;
  fill<<<1, kCount, 0, new_stream()>>>(values, kCount, 1);    // <-
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);  // <-
}

SCENARIO(kernel_overtakes_a_copy_in_another_stream, "error missing-sync") {
  OnDevice values;
  Pinned host;
  cudaMemcpyAsync(values, host, kBytes, cudaMemcpyHostToDevice, new_stream());  // <-
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);                    // <-
}

SCENARIO(default_stream_does_not_wait_for_a_non_blocking_one, "error missing-sync") {
  OnDevice values;
  increment<<<1, kCount, 0, new_stream(cudaStreamNonBlocking)>>>(values, kCount);  // <-
  first_of(values);
}

SCENARIO(conflict_with_work_that_was_awaited_too_late, "error missing-sync") {
  OnDevice values;
  cudaStream_t first = new_stream();
  fill<<<1, kCount, 0, first>>>(values, kCount, 1);           // <-
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);  // <-
  cudaStreamSynchronize(first);
}

SCENARIO(two_streams_store_different_values, "error missing-sync") {
  OnDevice values;
  for (int i = 0; i < 2; ++i) fill<<<1, kCount, 0, new_stream()>>>(values, kCount, i);  // <-
}

SCENARIO(two_streams_store_the_same_values, "warning missing-sync") {
  OnDevice values;
  for (int i = 0; i < 2; ++i) fill<<<1, kCount, 0, new_stream()>>>(values, kCount, 7);  // <-
}

SCENARIO(interruption_keeps_what_was_found_and_looks_no_further, "error missing-sync") {
  Managed values;
  increment<<<1, kCount>>>(values, kCount);
  sink = values[0];  // <-
  // gpulab passes the signal on, and by then has surely seen it.
  static volatile std::sig_atomic_t is_interrupted = 0;
  std::signal(SIGINT, [](int) { is_interrupted = 1; });
  kill(getppid(), SIGINT);
  while (is_interrupted == 0) usleep(1000);
  fill<<<1, 1>>>(nullptr, 1, 1);
}

SCENARIO(termination_ends_a_program_that_makes_no_more_calls, "error missing-sync") {
  Managed values;
  increment<<<1, kCount>>>(values, kCount);
  sink = values[0];  // <-
  kill(getppid(), SIGTERM);
  pause();
}

SCENARIO(a_query_is_not_a_wait, "error missing-sync") {
  Managed values;
  increment<<<1, kCount>>>(values, kCount);  // <-
  REQUIRE(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  sink = values[0];  // <-
}

SCENARIO(queueing_a_host_function_is_not_a_wait, "error missing-sync") {
  Managed values;
  increment<<<1, kCount>>>(values, kCount);  // <-
  cudaLaunchHostFunc(nullptr, [](void*) {}, nullptr);
  sink = values[0];  // <-
}

SCENARIO(host_function_reads_what_another_stream_writes, "error missing-sync") {
  Managed values;
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);              // <-
  const auto read = [](void* data) { sink = *static_cast<int*>(data); };  // <-
  cudaLaunchHostFunc(new_stream(), read, values.data);
  cudaDeviceSynchronize();
}

SCENARIO(an_event_is_timed_as_soon_as_it_is_recorded, "warning api-error") {
  cudaEvent_t start = recorded_event();
  cudaDeviceSynchronize();
  float ms;
  REQUIRE(cudaEventElapsedTime(&ms, start, recorded_event()) == cudaErrorNotReady);  // <-
}

SCENARIO(host_function_calls_cuda, "error api-error") {
  cudaLaunchHostFunc(
      nullptr,
      [](void*) {
        cudaStreamSynchronize(nullptr);
        sink = 1;
      },
      nullptr);
  cudaDeviceSynchronize();
}
