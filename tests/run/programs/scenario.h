// Many small programs in one file, so that nvcc runs once. The first argument picks one.
//
// SCENARIO(name, "SEVERITY KIND") must draw exactly that finding, at each line of its paragraph
// that ends in an arrow. SCENARIO(name, "none") must draw none, and exit with 0.
//
// The finding must hold the words of each `// says:` line above its SCENARIO. An @ in them stands
// for the number of the last line that ends in one.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

// A list, since <map> and <string> would double the time that a small file takes to compile.
struct Scenario {
  Scenario(const char* name, void (*run)()) : name(name), run(run), earlier(last) { last = this; }

  static inline const Scenario* last = nullptr;
  const char* name;
  void (*run)();
  const Scenario* earlier;
};

#define SCENARIO(name, expected)                    \
  static void name();                               \
  static const Scenario listed_##name(#name, name); \
  static void name()

#define REQUIRE(condition)                                        \
  do {                                                            \
    if (!(condition)) {                                           \
      std::printf("line %d: not so: %s\n", __LINE__, #condition); \
      std::exit(1);                                               \
    }                                                             \
  } while (false)

constexpr int kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);

// Keeps a read from being optimised away.
inline volatile int sink;

__global__ void fill(int* values, int count, int value) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = value;
}

__global__ void increment(int* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] += 1;
}

__global__ void duplicate(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }

// Memory of kCount zeros that frees itself.
template <cudaMemoryType kType>
struct Array {
  Array() {
    if (kType == cudaMemoryTypeDevice) cudaMalloc(&data, kBytes);
    if (kType == cudaMemoryTypeManaged) cudaMallocManaged(&data, kBytes);
    if (kType == cudaMemoryTypeHost) cudaMallocHost(&data, kBytes);
    cudaMemset(data, 0, kBytes);
    cudaDeviceSynchronize();
  }
  Array(const Array&) = delete;
  ~Array() { kType == cudaMemoryTypeHost ? cudaFreeHost(data) : cudaFree(data); }

  operator int*() const { return data; }

  int* data = nullptr;
};

using OnDevice = Array<cudaMemoryTypeDevice>;
using Managed = Array<cudaMemoryTypeManaged>;
using Pinned = Array<cudaMemoryTypeHost>;

inline int first_of(const int* on_device) {
  int value = -1;
  cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t recorded_event(cudaStream_t stream = nullptr) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, stream);
  return event;
}

int main(int /*argc*/, char** argv) {
  const Scenario* scenario = Scenario::last;
  while (std::strcmp(scenario->name, argv[1]) != 0) scenario = scenario->earlier;
  scenario->run();
}
