// What small CUDA calls cost on the simulator, and what a timing loop costs beside one launch:
//   ./gpulab run benchmarks/simulator/calls.cu [-- NAME]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace {

constexpr int kTries = 5;
constexpr int kCalls = 2000;
constexpr int kLoopLaunches = 300;
constexpr int kCount = 1 << 22;
constexpr size_t kBytes = kCount * sizeof(float);

std::string wanted;

bool is_wanted(const std::string& name) { return name.find(wanted) != std::string::npos; }

__global__ void set(int* values, int value) { values[threadIdx.x] = value; }

__global__ void scale(float* out, const float* in, float alpha) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = alpha * in[i];
}

__global__ void combine(float* out, const float* in, float alpha, float beta) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = alpha * in[i] + beta * out[i];
}

__global__ void count(unsigned* bins, const float* in, float alpha) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&bins[(i + static_cast<int>(alpha * in[i])) % 256], 1);
}

// Each call gets a number that no call had before.
template <class Call>
double seconds_for(int calls, Call call) {
  static int number = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call(++number);
  cudaDeviceSynchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Measure>
double least_of(Measure measure) {
  double least = measure();
  for (int i = 1; i < kTries; ++i) least = std::min(least, measure());
  return least;
}

template <class Call>
void time_call(const char* name, Call call) {
  if (!is_wanted(name)) return;
  const double seconds = least_of([&] { return seconds_for(kCalls, call); });
  std::printf("%-36s %8.1f us\n", name, seconds / kCalls * 1e6);
}

void time_copy(const char* name, void* to, const void* from) {
  if (!is_wanted(name)) return;
  const auto copy = [&](int) { cudaMemcpy(to, from, kBytes, cudaMemcpyDefault); };
  std::printf("%-36s %8.1f GB/s\n", name,
              kBytes / least_of([&] { return seconds_for(1, copy); }) * 1e-9);
}

// Each try has an argument of its own, so that it gains nothing from the one before.
template <class Body>
void time_loop(const char* name, Body body) {
  if (!is_wanted(name)) return;
  const auto seconds_for_loop = [&](int launches) {
    return seconds_for(1, [&](int number) {
      for (int i = 0; i < launches; ++i) body(static_cast<float>(number));
    });
  };
  const double one = least_of([&] { return seconds_for_loop(1); });
  std::printf("%-36s %8.1f times one launch of %.0f ms\n", name,
              least_of([&] { return seconds_for_loop(kLoopLaunches); }) / one, one * 1e3);
}

void time_small_calls() {
  int* values;
  cudaMalloc(&values, 1024 * sizeof(int));
  cudaMemset(values, 0, 1024 * sizeof(int));
  cudaEvent_t event;
  cudaEventCreate(&event);
  const auto launch = [&](int threads, bool waits) {
    return [=](int number) {
      set<<<1, threads>>>(values, number);
      if (waits) cudaDeviceSynchronize();
    };
  };
  time_call("launch of 32", launch(32, false));
  time_call("launch of 32, and a wait", launch(32, true));
  time_call("launch of 1024", launch(1024, false));
  time_call("launch of 1024, and a wait", launch(1024, true));
  time_call("4 bytes to the device",
            [&](int number) { cudaMemcpy(values, &number, 4, cudaMemcpyHostToDevice); });
  time_call("4 bytes to the host",
            [&](int number) { cudaMemcpy(&number, values, 4, cudaMemcpyDeviceToHost); });
  time_call("cudaMalloc and cudaFree", [](int) {
    int* more;
    cudaMalloc(&more, 4096);
    cudaFree(more);
  });
  time_call("cudaEventRecord", [&](int) { cudaEventRecord(event); });
  time_call("cudaGetLastError", [](int) { cudaGetLastError(); });
  cudaEventDestroy(event);
  cudaFree(values);
}

void time_large_calls() {
  std::vector<float> host(kCount, 1);
  float* in;
  float* out;
  unsigned* bins;
  cudaMalloc(&in, kBytes);
  cudaMalloc(&out, kBytes);
  cudaMalloc(&bins, 256 * sizeof(unsigned));
  cudaMemcpy(in, host.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemset(out, 0, kBytes);
  time_copy("16 MiB to the device", in, host.data());
  time_copy("16 MiB to the host", host.data(), in);
  time_loop("loop that overwrites",
            [&](float alpha) { scale<<<kCount / 256, 256>>>(out, in, alpha); });
  time_loop("loop that adds 0 times its output",
            [&](float alpha) { combine<<<kCount / 256, 256>>>(out, in, alpha, 0); });
  time_loop("loop that clears, then counts", [&](float alpha) {
    cudaMemset(bins, 0, 256 * sizeof(unsigned));
    count<<<kCount / 256, 256>>>(bins, in, alpha);
  });
  cudaFree(in);
  cudaFree(out);
  cudaFree(bins);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) wanted = argv[1];
  time_small_calls();
  time_large_calls();
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
