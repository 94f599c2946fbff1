// Programs that look suspect, and are right.
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "scenario.h"

__constant__ int weights[4];
__device__ int counter = 40;
__managed__ int shared_total = 2;

__global__ void add_weights() { counter += weights[0] + weights[3]; }
__global__ void double_total() { shared_total *= 2; }
__global__ void tally(int* total) { atomicAdd(total, 1); }
__global__ void greet() { printf("hello\n"); }

__global__ void publish(int* value, volatile int* ready) {
  *value = 42;
  __threadfence_system();
  *ready = 1;
}

__global__ void answer(int* value, volatile int* turn) {
  while (*turn == 0) {
  }
  __threadfence_system();
  *value += 1;
  __threadfence_system();
  *turn = 2;
}

__global__ void number_rows(int* rows, size_t pitch) {
  rows[blockIdx.x * pitch / sizeof(int) + threadIdx.x] += blockIdx.x;
}

SCENARIO(blocking_copy_needs_no_synchronize, "none") {
  OnDevice values;
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);
  REQUIRE(first_of(values) == 1);
}

SCENARIO(free_waits_for_the_kernel, "none") {
  Managed result;
  {
    OnDevice input;
    duplicate<<<1, kCount>>>(result, input);
  }
  REQUIRE(result[0] == 0);
}

SCENARIO(host_and_kernel_share_a_page_but_no_byte, "none") {
  Managed values;
  increment<<<1, kCount>>>(values, kCount / 2);
  for (int i = kCount / 2; i < kCount; ++i) values[i] += 2;
  cudaDeviceSynchronize();
  REQUIRE(values[kCount / 2 - 1] == 1 && values[kCount / 2] == 2);
}

SCENARIO(host_reads_what_a_kernel_only_reads, "none") {
  Managed input;
  OnDevice output;
  duplicate<<<1, kCount>>>(output, input);
  REQUIRE(input[5] == 0);
}

__global__ void widen(int* to, const char* from) { *to = *from; }

SCENARIO(char_is_signed_on_every_processor, "none") {
  Managed words;
  const char* const byte = reinterpret_cast<char*>(words + 1);
  words[1] = 0xff;
  widen<<<1, 1>>>(words, byte);
  cudaDeviceSynchronize();
  REQUIRE(words[0] == -1 && *byte == -1);
}

SCENARIO(host_polls_a_volatile_flag, "none") {
  Pinned words;
  volatile int* ready = words + 1;
  publish<<<1, 1>>>(words, ready);
  while (*ready == 0) {
  }
  REQUIRE(words[0] == 42);
}

SCENARIO(kernel_waits_for_the_hosts_flag, "none") {
  int* words;
  cudaMallocManaged(&words, kBytes);
  volatile int* turn = words + 1;
  *turn = 0;
  answer<<<1, 1>>>(words, turn);
  words[0] = 41;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  *turn = 1;
  while (*turn != 2) {
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
  REQUIRE(words[0] == 42);
  cudaFree(words);
}

SCENARIO(kernel_waits_for_a_later_one, "error unsupported") {
  OnDevice words;
  answer<<<1, 1, 0, new_stream()>>>(words, words + 1);  // <-
  publish<<<1, 1, 0, new_stream()>>>(words, words + 1);
}

SCENARIO(host_polls_a_stream_and_an_event, "none") {
  Managed values;
  increment<<<1, kCount>>>(values, kCount);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
  }
  REQUIRE(values[0] == 1);
  increment<<<1, kCount>>>(values, kCount);
  cudaEvent_t done = recorded_event();
  while (cudaEventQuery(done) == cudaErrorNotReady) {
  }
  REQUIRE(values[0] == 2);
}

SCENARIO(streams_work_on_neighbouring_chunks, "none") {
  constexpr int kChunk = kCount / 4;
  OnDevice values;
  Pinned host;
  for (int first = 0; first < kCount; first += kChunk) {
    cudaStream_t stream = new_stream();
    for (int i = first; i < first + kChunk; ++i) host[i] = i;
    cudaMemcpyAsync(values + first, host + first, kBytes / 4, cudaMemcpyHostToDevice, stream);
    increment<<<1, kChunk, 0, stream>>>(values + first, kChunk);
    cudaMemcpyAsync(host + first, values + first, kBytes / 4, cudaMemcpyDeviceToHost, stream);
    cudaStreamDestroy(stream);
  }
  cudaDeviceSynchronize();
  for (int i = 0; i < kCount; ++i) REQUIRE(host[i] == i + 1);
}

SCENARIO(an_event_orders_two_streams, "none") {
  OnDevice values;
  cudaStream_t first = new_stream(cudaStreamNonBlocking);
  cudaStream_t second = new_stream(cudaStreamNonBlocking);
  fill<<<1, kCount, 0, first>>>(values, kCount, 1);
  cudaStreamWaitEvent(second, recorded_event(first));
  increment<<<1, kCount, 0, second>>>(values, kCount);
  cudaStreamSynchronize(second);
  REQUIRE(first_of(values) == 2);
}

SCENARIO(the_default_stream_orders_two_others, "none") {
  OnDevice values;
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);
  recorded_event();
  increment<<<1, kCount, 0, new_stream()>>>(values, kCount);
  REQUIRE(first_of(values) == 2);
}

SCENARIO(streams_add_atomically_to_one_total, "none") {
  OnDevice total;
  for (int i = 0; i < 3; ++i) tally<<<1, 32, 0, new_stream()>>>(total);
  REQUIRE(first_of(total) == 96);
}

SCENARIO(ordinary_memory_is_reused_after_an_asynchronous_copy, "none") {
  OnDevice values;
  std::vector<int> host(kCount, 1);
  cudaStream_t stream = new_stream();
  cudaMemcpyAsync(values, host.data(), kBytes, cudaMemcpyHostToDevice, stream);
  host[0] = 9;
  cudaMemcpyAsync(host.data(), values, kBytes, cudaMemcpyDeviceToHost, stream);
  REQUIRE(host[0] == 1);
}

SCENARIO(host_threads_use_their_own_streams, "none") {
  Managed values;
  std::vector<std::thread> threads;
  for (int part = 0; part < 4; ++part) {
    threads.emplace_back([mine = values + part * 64] {
      for (int round = 1; round <= 20; ++round) {
        increment<<<1, 64, 0, cudaStreamPerThread>>>(mine, 64);
        cudaStreamSynchronize(cudaStreamPerThread);
        REQUIRE(mine[63] == round);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(a_callback_sees_its_streams_results, "none") {
  static std::atomic<int> seen;
  Managed values;
  increment<<<1, kCount>>>(values, kCount);
  cudaLaunchHostFunc(nullptr, [](void* data) { seen = *static_cast<int*>(data); }, values.data);
  while (seen == 0) {
  }
}

SCENARIO(managed_memory_goes_through_files, "none") {
  constexpr int kMany = 1 << 16;
  int* values;
  cudaMallocManaged(&values, kMany * sizeof(int));
  fill<<<kMany / kCount, kCount>>>(values, kMany, 3);
  cudaDeviceSynchronize();
  std::FILE* file = std::tmpfile();
  REQUIRE(std::fwrite(values, sizeof(int), kMany, file) == kMany);
  fill<<<kMany / kCount, kCount>>>(values, kMany, 4);
  cudaDeviceSynchronize();
  std::fflush(file);
  std::ifstream input("/proc/self/fd/" + std::to_string(fileno(file)));
  REQUIRE(input.read(reinterpret_cast<char*>(values), kMany * sizeof(int)));
  REQUIRE(values[kMany - 1] == 3);
  cudaFree(values);
}

SCENARIO(managed_struct_holds_a_managed_array, "none") {
  int** holder;
  cudaMallocManaged(&holder, sizeof(int*));
  cudaMallocManaged(holder, kBytes);
  fill<<<1, kCount>>>(*holder, kCount, 6);
  cudaDeviceSynchronize();
  REQUIRE((*holder)[kCount - 1] == 6);
  cudaFree(*holder);
  cudaFree(holder);
}

SCENARIO(only_the_written_part_of_managed_memory_is_read, "none") {
  int* values;
  cudaMallocManaged(&values, kBytes);
  fill<<<1, kCount>>>(values, 10, 6);
  cudaDeviceSynchronize();
  for (int i = 0; i < 10; ++i) REQUIRE(values[i] == 6);
  cudaFree(values);
}

SCENARIO(variables_on_the_device, "none") {
  const int host[4] = {1, 0, 0, 1};
  cudaMemcpyToSymbol(weights, host, sizeof host);
  add_weights<<<1, 1>>>();
  int* address;
  cudaGetSymbolAddress(reinterpret_cast<void**>(&address), counter);
  REQUIRE(first_of(address) == 42);
  shared_total += 1;
  double_total<<<1, 1>>>();
  cudaDeviceSynchronize();
  REQUIRE(shared_total == 6);
}

SCENARIO(pitched_rows_leave_their_padding_unset, "none") {
  int host[3][5] = {};
  int* rows;
  size_t pitch;
  cudaMallocPitch(&rows, &pitch, sizeof host[0], 3);
  cudaMemcpy2D(rows, pitch, host, sizeof host[0], sizeof host[0], 3, cudaMemcpyHostToDevice);
  number_rows<<<3, 5>>>(rows, pitch);
  cudaMemcpy2D(host, sizeof host[0], rows, pitch, sizeof host[0], 3, cudaMemcpyDeviceToHost);
  REQUIRE(host[1][0] == 1 && host[2][4] == 2);
  cudaFree(rows);
}

SCENARIO(a_volume_is_filled_and_copied_back, "none") {
  char host[2][3][4] = {};
  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(4, 3, 2);
  cudaMalloc3D(&copy.srcPtr, copy.extent);
  cudaMemset3D(copy.srcPtr, 7, copy.extent);
  copy.dstPtr = make_cudaPitchedPtr(host, 4, 4, 3);
  copy.kind = cudaMemcpyDeviceToHost;
  cudaMemcpy3D(&copy);
  REQUIRE(host[0][0][0] == 7 && host[1][2][3] == 7);
  cudaFree(copy.srcPtr.ptr);
}

SCENARIO(kernel_works_on_registered_memory, "none") {
  std::vector<int> host(kCount, 4);
  int* mapped;
  cudaHostRegister(host.data(), kBytes, cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&mapped, host.data(), 0);
  increment<<<1, kCount>>>(mapped, kCount);
  increment<<<1, kCount>>>(host.data(), kCount);
  cudaDeviceSynchronize();
  REQUIRE(host[kCount - 1] == 6);
  cudaHostUnregister(host.data());
}

SCENARIO(scratch_comes_from_a_stream, "none") {
  OnDevice result;
  int* scratch;
  cudaStream_t stream = new_stream();
  cudaMallocAsync(&scratch, kBytes, stream);
  fill<<<1, kCount, 0, stream>>>(scratch, kCount, 8);
  duplicate<<<1, kCount, 0, stream>>>(result, scratch);
  cudaFreeAsync(scratch, stream);
  REQUIRE(first_of(result) == 8);
}

SCENARIO(textbook_calls_that_cuda_13_removed, "none") {
  Managed values;
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  REQUIRE(properties.clockRate > 0 && properties.deviceOverlap && properties.warpSize == 32);
  cudaMemAdvise(values, kBytes, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId);
  cudaMemPrefetchAsync(values, kBytes, 0);
  increment<<<1, kCount>>>(values, kCount);
  cudaMemPrefetchAsync(values, kBytes, cudaCpuDeviceId, nullptr);
  cudaThreadSynchronize();
  REQUIRE(values[0] == 1);
}

SCENARIO(events_time_kernels_and_host_code, "none") {
  OnDevice values;
  cudaEvent_t start = recorded_event();
  usleep(3000);
  cudaEvent_t middle = recorded_event();
  increment<<<1, kCount>>>(values, kCount);
  cudaEvent_t stop = recorded_event();
  cudaEventSynchronize(stop);
  float host_ms = 0;
  float kernel_ms = 0;
  cudaEventElapsedTime(&host_ms, start, middle);
  cudaEventElapsedTime(&kernel_ms, middle, stop);
  REQUIRE(host_ms >= 3 && kernel_ms > 0);
}

SCENARIO(block_size_comes_from_the_occupancy_calls, "none") {
  int blocks = 0;
  int threads = 0;
  cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, fill);
  REQUIRE(threads == 1024 && blocks == 2 * 132);
}

SCENARIO(a_launch_is_described_by_a_struct, "none") {
  OnDevice values;
  const cudaLaunchConfig_t config{2, kCount / 2};
  REQUIRE(cudaLaunchKernelEx(&config, fill, values.data, kCount, 7) == cudaSuccess);
  REQUIRE(first_of(values + kCount - 1) == 7);
}

SCENARIO(more_launches_than_the_queue_holds, "none") {
  OnDevice values;
  for (int i = 0; i < 1100; ++i) increment<<<1, 1>>>(values, 1);
  REQUIRE(first_of(values) == 1100);
}

SCENARIO(a_large_launch_is_repeated, "none") {
  OnDevice values;
  for (int i = 0; i < 2; ++i) increment<<<20'000, kCount>>>(values, kCount);
  cudaDeviceSynchronize();
}

SCENARIO(reset_frees_everything_and_flushes_printf, "none") {
  int* values;
  cudaMalloc(&values, kBytes);
  greet<<<1, 1>>>();
  cudaDeviceReset();
}

SCENARIO(copies_many_narrow_rows, "none") {
  OnDevice values;
  std::vector<int> rows(2 * kCount), got(kCount);
  for (int i = 0; i < 2 * kCount; ++i) rows[i] = i;
  cudaMemcpy2DAsync(values, 4, rows.data(), 8, 4, kCount, cudaMemcpyHostToDevice);
  cudaMemcpy2D(values, 4, rows.data() + 1, 8, 4, 100, cudaMemcpyHostToDevice);
  cudaMemcpy(got.data(), values, kBytes, cudaMemcpyDeviceToHost);
  for (int i = 0; i < kCount; ++i) REQUIRE(got[i] == 2 * i + (i < 100));
}

struct Table {
  int entries[kCount];
};
__global__ void add_ends(int* sum, Table table, int more) {
  *sum = table.entries[0] + table.entries[kCount - 1] + more;
}
SCENARIO(passes_a_large_argument_between_small_ones, "none") {
  OnDevice sum;
  Table table{{1}};
  table.entries[kCount - 1] = 20;
  add_ends<<<1, 1>>>(sum, table, 300);
  REQUIRE(first_of(sum) == 321);
}

SCENARIO(lists_its_arguments_just_before_a_closed_page, "none") {
  const size_t page = sysconf(_SC_PAGESIZE);
  char* const pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page, page, PROT_NONE);
  OnDevice total;
  void** const arguments = reinterpret_cast<void**>(pages + page) - 1;
  *arguments = &total.data;
  cudaLaunchKernel(tally, 1, 3, arguments);
  REQUIRE(first_of(total) == 3);
}

SCENARIO(a_host_function_holds_up_only_its_own_stream, "none") {
  static std::mutex gate;
  Pinned input;
  OnDevice held, free_to_go;
  cudaStream_t first = new_stream(), second = new_stream();
  gate.lock();
  const auto write = [](void* data) {
    const std::lock_guard<std::mutex> passed(gate);
    *static_cast<int*>(data) = 5;
  };
  cudaLaunchHostFunc(first, write, input.data);
  cudaMemcpyAsync(held, input, kBytes, cudaMemcpyHostToDevice, first);
  increment<<<1, kCount, 0, second>>>(free_to_go, kCount);
  cudaStreamSynchronize(second);
  for (int i = 0; i < 3; ++i) REQUIRE(cudaStreamQuery(first) == cudaErrorNotReady);
  gate.unlock();
  REQUIRE(first_of(held) == 5);
}

SCENARIO(the_host_learns_of_results_from_a_callback_alone, "none") {
  static std::atomic<bool> is_done;
  Managed values;
  increment<<<1, kCount>>>(values, kCount);
  cudaStreamAddCallback(nullptr, [](cudaStream_t, cudaError_t, void*) { is_done = true; }, 0, 0);
  while (!is_done) std::this_thread::yield();
  REQUIRE(values[0] == 1);
}

SCENARIO(more_host_functions_than_the_queue_holds, "none") {
  static int calls;
  for (int i = 0; i < 1500; ++i) cudaLaunchHostFunc(nullptr, [](void*) { ++calls; }, nullptr);
  cudaDeviceSynchronize();
  REQUIRE(calls == 1500);
}

struct View {
  int* values;
};
__global__ void fill_view(View view) { view.values[threadIdx.x] = 9; }

SCENARIO(registered_memory_is_one_memory_for_kernels_and_copies, "none") {
  std::vector<int> host(kCount + 1);
  OnDevice copy;
  cudaHostRegister(&host[1], kBytes, cudaHostRegisterDefault);
  fill_view<<<1, kCount>>>({&host[1]});
  cudaMemcpyAsync(copy, &host[1], kBytes, cudaMemcpyDefault);
  REQUIRE(first_of(copy) == 9 && host[0] == 0 && host[kCount] == 9);
  cudaHostUnregister(&host[1]);
}

SCENARIO(copies_within_one_array_that_do_not_overlap, "none") {
  OnDevice values;
  cudaMemcpy(values + kCount / 2, values, kBytes / 2, cudaMemcpyDeviceToDevice);
  cudaMemcpy2D(values + 1, 64, values, 64, sizeof(int), 16, cudaMemcpyDeviceToDevice);  // a column
  cudaMemcpy(values, values, kBytes, cudaMemcpyDeviceToDevice);
}

SCENARIO(fills_that_say_what_they_do, "none") {
  OnDevice values;
  for (const int value : {-128, 255, 0xffff, 0x3f3f3f3f}) cudaMemset(values, value, kBytes);
  REQUIRE(first_of(values) == 0x3f3f3f3f);
  ::cudaMemset(values, 0xffffffff, kBytes);
  cudaMemset(values, 0xff, 0);
  const auto by_pointer = &cudaMemset;
  by_pointer(values, 1, kBytes);
  cudaMemset(values, 0.0F, kBytes);
  REQUIRE(first_of(values) == 0);
}

SCENARIO(copies_reach_the_very_end_of_blocks_that_come_and_go, "none") {
  OnDevice values;
  std::vector<std::pair<char*, std::size_t>> blocks(50);
  for (int i = 0; i < 1000; ++i) {
    auto& [block, size] = blocks[std::rand() % blocks.size()];
    size = 1 + std::rand() % kBytes;
    block = static_cast<char*>(std::realloc(block, size));
    const std::size_t offset = std::rand() % size;
    cudaMemcpy(block + offset, values, size - offset, cudaMemcpyDeviceToHost);
  }
}
