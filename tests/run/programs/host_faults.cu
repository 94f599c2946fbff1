// One fault each, in host code or in a runtime call.
#include <cassert>
#include <climits>
#include <cstring>
#include <vector>

#include "scenario.h"

__constant__ int weights[4];
__global__ void greet() { printf("hello\n"); }
__global__ void __launch_bounds__(64) narrow() {}

SCENARIO(host_reads_device_memory, "error wrong-side") {
  OnDevice values;
  sink = values[3];  // <-
}

SCENARIO(host_reads_device_memory_that_a_kernel_writes, "error wrong-side") {
  OnDevice values;
  increment<<<1, kCount>>>(values, kCount);
  sink = values[3];  // <-
}

SCENARIO(memcpy_to_device_memory, "error wrong-side") {
  OnDevice values;
  std::vector<int> host(kCount + sink);
  std::memcpy(values, host.data(), host.size() * sizeof(int));  // <-
}

SCENARIO(allocation_into_a_device_struct, "error wrong-side") {
  int** rows;
  cudaMalloc(&rows, sizeof(int*));
  cudaMalloc(&rows[0], kBytes);  // <-
}

SCENARIO(free_of_device_memory, "error wrong-side") {
  int* values;
  cudaMalloc(&values, kBytes);  // <-
  std::free(values);            // <-
}

SCENARIO(device_memory_written_to_a_file, "error wrong-side") {
  OnDevice values;
  std::fwrite(values, 1, kBytes, std::tmpfile());  // <-
}

SCENARIO(managed_read_after_free, "error use-after-free") {
  int* values;
  cudaMallocManaged(&values, kBytes);
  values[0] = 1;
  cudaFree(values);  // <-
  sink = values[0];  // <-
}

SCENARIO(copy_after_free, "error use-after-free") {
  int* values;
  int host[kCount];
  cudaMalloc(&values, kBytes);
  cudaFree(values);                                          // <-
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // <-
}

SCENARIO(kernel_after_free_in_its_stream, "error use-after-free") {
  int* values;
  cudaMallocAsync(&values, kBytes, nullptr);
  cudaFreeAsync(values, nullptr);  // <-
  fill<<<1, kCount>>>(values, kCount, 1);
}

SCENARIO(allocation_in_elements_not_bytes, "error out-of-bounds") {
  int* values;
  const int host[kCount] = {};
  cudaMalloc(&values, kCount);                               // <-
  cudaMemcpy(values, host, kBytes, cudaMemcpyHostToDevice);  // <-
}

SCENARIO(host_array_smaller_than_the_copy, "error out-of-bounds") {
  OnDevice values;
  void* host = std::malloc(kCount);                          // <-
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // <-
}

SCENARIO(small_host_array_is_overrun_before_its_copy, "error out-of-bounds") {
  OnDevice values;
  int* volatile host = static_cast<int*>(std::malloc(200));  // <-
  for (int i = 0; i < 54; ++i) host[i] = 0;
  cudaMemcpy(values, host, 800, cudaMemcpyHostToDevice);  // <-
}

SCENARIO(small_host_array_is_overrun_until_the_program_crashes, "error out-of-bounds") {
  int* volatile host = static_cast<int*>(std::malloc(1 << 20));  // <-
  for (int i = 0; i < (1 << 18) + 2; ++i) host[i] = 0;
  std::abort();
}

SCENARIO(last_piece_runs_past_a_vector, "error out-of-bounds") {
  OnDevice values;
  std::vector<int> host(1000 + sink);
  for (std::size_t at = 0; at < host.size(); at += kCount) {
    cudaMemcpy(&host[at], values, kBytes, cudaMemcpyDeviceToHost);  // <-
  }
}

SCENARIO(host_rows_are_given_the_devices_pitch, "error out-of-bounds") {
  OnDevice values;
  std::vector<int> host(4 * 16 + sink);
  cudaMemcpy2D(values, 256, host.data(), 256, 64, 4, cudaMemcpyHostToDevice);  // <-
}

SCENARIO(host_volume_lacks_a_slice, "error out-of-bounds") {
  OnDevice values;
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {new int[2 * 4 * 4](), 16, 16, 4};
  copy.dstPtr = {values, 16, 16, 4};
  copy.extent = {16, 4, 3};
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);  // <-
}

SCENARIO(array_of_run_time_size_is_smaller_than_the_copy, "error out-of-bounds") {
  OnDevice values;
  char host[kCount + sink];
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // <-
}

SCENARIO(copy_shifts_an_array_within_itself, "error overlap") {
  OnDevice values;
  cudaMemcpy(values + 1, values, kBytes - 4, cudaMemcpyDeviceToDevice);  // <-
}

SCENARIO(copy_moves_rows_up_by_one, "error overlap") {
  OnDevice values;
  cudaMemcpy2D(values, 64, values + 16, 64, 8, 4, cudaMemcpyDeviceToDevice);  // <-
}

SCENARIO(fill_with_a_float, "warning suspect-call") {
  OnDevice values;
  cudaMemset(values, 1.0F, kBytes);  // <-
}

SCENARIO(fill_with_a_variable_that_is_no_byte_either, "warning suspect-call") {
  OnDevice values;
  const double start = 1e6 + sink;
  cudaMemsetAsync(values, start, kBytes);  // <-
}

SCENARIO(fill_with_the_largest_int, "warning suspect-call") {
  OnDevice values;
  cudaMemset2D(values, 64, INT_MAX, 64, 4);  // <-
}

SCENARIO(fill_with_value_and_size_swapped, "warning suspect-call") {
  int* total;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, sizeof(int), 0);  // <-
  cudaFree(total);
}

SCENARIO(local_array_smaller_than_the_copy, "error out-of-bounds") {
  OnDevice values;
  int host[kCount - 1];
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // <-
}

SCENARIO(copy_from_the_address_of_a_pointer, "error out-of-bounds") {
  int* host = new int[4]();
  cudaMemcpyToSymbol(weights, &host, sizeof weights);  // <-
}

SCENARIO(refused_copy_is_not_blamed_again_in_the_kernel, "error api-error") {
  int* values;
  int host[kCount] = {};
  cudaMalloc(&values, kBytes);
  cudaMemcpy(values, host, kBytes, cudaMemcpyDeviceToHost);  // <-
  increment<<<1, kCount>>>(values, kCount);
  first_of(values);
}

SCENARIO(several_arrays_never_allocated, "error api-error") {
  const int host[1] = {};
  cudaMemcpy(nullptr, host, sizeof host, cudaMemcpyHostToDevice);  // <-
  cudaMemcpy(nullptr, host, 1, cudaMemcpyHostToDevice);            // <-
}

SCENARIO(copy_to_a_wild_host_pointer, "error out-of-bounds") {
  OnDevice values;
  cudaMemcpy(reinterpret_cast<void*>(4096), values, kBytes, cudaMemcpyDeviceToHost);  // <-
}

SCENARIO(small_copy_from_a_wild_host_pointer, "error out-of-bounds") {
  OnDevice values;
  cudaMemcpy(values, reinterpret_cast<void*>(4096), 4, cudaMemcpyHostToDevice);  // <-
}

SCENARIO(copy_past_a_constant_array, "error out-of-bounds") {
  const int host[5] = {};
  cudaMemcpyToSymbol(weights, host, sizeof host);  // <-
}

SCENARIO(host_writes_one_past_managed_memory, "error out-of-bounds") {
  int* values;
  cudaMallocManaged(&values, kBytes);               // <-
  for (int i = 0; i <= kCount; ++i) values[i] = i;  // <-
  cudaFree(values);
}

SCENARIO(host_reads_far_past_managed_memory, "error out-of-bounds") {
  Managed values;
  sink = values[1 << 20];  // <-
}

SCENARIO(copy_to_the_address_of_a_device_pointer, "error api-error") {
  OnDevice values;
  int* copy;
  cudaMalloc(&copy, kBytes);
  cudaMemcpy(&copy, values, kBytes, cudaMemcpyDeviceToDevice);  // <-
}

SCENARIO(copy_of_an_array_of_rows, "error out-of-bounds") {
  OnDevice values;
  std::vector<std::vector<int>> rows(16, std::vector<int>(16));
  cudaMemcpy(values, rows.data(), kBytes, cudaMemcpyHostToDevice);  // <-
}

SCENARIO(copy_in_the_wrong_direction, "error api-error") {
  OnDevice values;
  int host[kCount];
  cudaMemcpy(host, values, kBytes, cudaMemcpyHostToDevice);  // <-
}

SCENARIO(plain_copy_to_a_constant_array, "error api-error") {
  const int host[4] = {};
  cudaMemcpy(weights, host, sizeof host, cudaMemcpyHostToDevice);  // <-
}

SCENARIO(negative_size_and_the_copy_that_follows, "error api-error") {
  int* values;
  const int host[1] = {};
  cudaMalloc(&values, sink - 4);  // <-
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
}

SCENARIO(launch_in_a_destroyed_stream, "error api-error") {
  cudaStream_t stream = new_stream();
  cudaStreamDestroy(stream);
  greet<<<1, 1, 0, stream>>>();  // <-
}

SCENARIO(failed_call_answered_by_assert, "error api-error") {
  const cudaError_t status = cudaMemset(nullptr, 0, kBytes);  // <-
  assert(status == cudaSuccess);
}

SCENARIO(double_free, "warning api-error") {
  int* values;
  cudaMalloc(&values, kBytes);
  cudaFree(values);  // <-
  cudaFree(values);  // <-
}

SCENARIO(free_of_the_pointers_address, "warning api-error") {
  OnDevice values;
  cudaFree(&values.data);  // <-
}

SCENARIO(frees_after_reset, "warning api-error") {
  int *values, *others, *pinned;
  cudaMalloc(&values, kBytes);
  cudaMalloc(&others, kBytes);
  cudaMallocHost(&pinned, kBytes);
  cudaStream_t stream = new_stream();
  cudaEvent_t event = recorded_event();
  cudaDeviceReset();  // <-
  cudaFree(values);   // <-
  cudaFree(others);   // <-
  cudaFreeHost(pinned);
  cudaStreamDestroy(stream);
  cudaEventDestroy(event);
}

SCENARIO(elapsed_time_before_the_work_is_done, "warning api-error") {
  OnDevice values;
  cudaEvent_t start = recorded_event();
  increment<<<1, kCount>>>(values, kCount);
  cudaEvent_t stop = recorded_event();
  float ms = 0;
  REQUIRE(cudaEventElapsedTime(&ms, start, stop) == cudaErrorNotReady);  // <-
}

SCENARIO(grid_of_no_blocks, "error bad-launch") {
  OnDevice values;
  fill<<<kCount / 1024, 1024>>>(values, kCount, 1);  // <-
}

SCENARIO(block_past_its_launch_bounds, "error bad-launch") {
  narrow<<<1, 128>>>();  // <-
}

SCENARIO(refused_launch_is_not_blamed_again_for_its_output, "error bad-launch") {
  int* values;
  cudaMalloc(&values, kBytes);
  fill<<<1, 1, 1 << 16>>>(values, kCount, 1);  // <-
  first_of(values);
}

SCENARIO(unwritten_bytes_copied_to_the_host, "warning uninitialized") {
  int* values;
  int host[kCount];
  cudaMalloc(&values, kBytes);
  fill<<<1, kCount>>>(values, kCount - 1, 1);
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // <-
  cudaFree(values);
}

SCENARIO(one_line_reached_from_two_places, "warning uninitialized") {
  int* values;
  cudaMalloc(&values, kBytes);  // <-
  first_of(values);
  first_of(values + 1);
  cudaFree(values);
}

SCENARIO(unwritten_managed_element_read_by_the_host, "warning uninitialized") {
  int* values;
  cudaMallocManaged(&values, kBytes);
  fill<<<1, kCount>>>(values, kCount - 1, 1);
  cudaDeviceSynchronize();
  for (int i = 0; i < kCount; ++i) sink = values[i];  // <-
  cudaFree(values);
}

SCENARIO(unwritten_pinned_memory_read_by_the_host, "warning uninitialized") {
  int* values;
  cudaMallocHost(&values, kBytes);  // <-
  sink = values[0];                 // <-
  cudaFreeHost(values);
}

SCENARIO(host_counts_in_fresh_managed_memory, "warning uninitialized") {
  int* counts;
  cudaMallocManaged(&counts, kBytes);
  for (int i = 0; i < 100; ++i) counts[(i + sink) % 7] += 1;  // <-
  cudaFree(counts);
}

SCENARIO(pinned_memory_given_to_the_wrong_free, "warning api-error") {
  int* values;
  cudaMallocHost(&values, kBytes);  // <-
  cudaFree(values);                 // <-
}

SCENARIO(kernel_adds_to_fresh_managed_memory, "error uninitialized") {
  int* values;
  cudaMallocManaged(&values, kBytes);
  increment<<<1, kCount>>>(values, kCount);
  cudaDeviceSynchronize();
  sink = values[0];
}

SCENARIO(leaks_make_one_finding, "warning leak") {
  int* values;
  cudaMalloc(&values, kBytes);                                  // <-
  for (int i = 0; i < 9; ++i) cudaMallocHost(&values, kBytes);  // <-
}

SCENARIO(exit_before_the_kernel_prints, "warning missing-sync") {
  greet<<<1, 1>>>();  // <-
}

SCENARIO(null_pointer_on_the_host, "error crash") {
  sink = std::atoi(std::getenv("A_VARIABLE_THAT_IS_NOT_SET"));  // <-
}

// says: divides an integer by zero
SCENARIO(blocks_of_no_threads_counted_on_the_host, "error crash") {
  sink = kCount / sink;  // <-
}

SCENARIO(local_array_larger_than_the_stack, "error crash") {
  volatile int huge[1 << 28];
  huge[sink] = 1;  // <-
  sink = huge[0];
}
