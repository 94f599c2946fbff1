// A range of wrong and borderline calls. See show.h.
// With an argument, it ends with the sticky error of that name.
#include <cstdlib>
#include <cstring>

#include "show.h"

#undef NDEBUG
#include <cassert>

namespace {

constexpr size_t kBytes = 1024;
char host[4 * kBytes];
char other_host[4 * kBytes];
char* device;
char* other_device;
char* pinned;

}  // namespace

__constant__ int table[4];
__global__ void nothing() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void store(int* to) { *to = 1; }
__global__ void insist(int value) { assert(value == 1); }
__global__ void give_up() { __trap(); }
__global__ void with_shared(int* to) {
  __shared__ volatile int tile[1024];
  tile[threadIdx.x] = 1;
  *to = tile[0];
}

static void launches() {
  SHOW_LAUNCH(nothing<<<1, 1024>>>());
  SHOW_LAUNCH(nothing<<<1, 1025>>>());
  SHOW_LAUNCH(nothing<<<0, 1>>>());
  SHOW_LAUNCH(nothing<<<1, 0>>>());
  SHOW_LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  SHOW_LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  SHOW_LAUNCH(nothing<<<dim3(1, 1, 65536), 1>>>());
  SHOW_LAUNCH(nothing<<<0x80000000U, 1>>>());
  SHOW_LAUNCH(bounded<<<1, 256>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49152>>>());
  SHOW_LAUNCH(nothing<<<1, 1, 49153>>>());
  SHOW_LAUNCH(with_shared<<<1, 1, 45056>>>(reinterpret_cast<int*>(device)));
  SHOW_LAUNCH(with_shared<<<1, 1, 45057>>>(reinterpret_cast<int*>(device)));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448));
  SHOW_LAUNCH(nothing<<<1, 1, 232448>>>());
  SHOW(cudaLaunchKernel(static_cast<const void*>(host), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaDeviceSynchronize());
}

static void allocations() {
  char* p = host;
  SHOW(cudaMalloc(&p, 0));
  std::printf("null: %d\n", p == nullptr);
  p = host;
  SHOW(cudaMalloc(&p, size_t{1} << 40));
  std::printf("null: %d\n", p == nullptr);
  SHOW(cudaMalloc(&p, ~size_t{0} - 99));
  SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(host));
  SHOW(cudaFree(device + 256));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(host));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMalloc(&p, 8 << 20));
  SHOW(cudaFree(p));
  SHOW(cudaFree(p));
  SHOW(cudaMemcpy(p, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(p, 0, 4));
  SHOW(cudaHostGetDevicePointer(&p, host, 0));
  SHOW(cudaHostGetDevicePointer(&p, pinned, 0));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(host, kBytes, 0));
  SHOW(cudaHostRegister(host, kBytes, 0));
  SHOW(cudaHostUnregister(host));
  size_t pitch = 0;
  SHOW(cudaMallocPitch(&p, &pitch, 100, 3));
  std::printf("pitch: %zu\n", pitch);
  SHOW(cudaMemset2D(p, pitch, 0, 100, 3));
  SHOW(cudaMemset2D(p, pitch, 0, 100, 4));
  SHOW(cudaMemcpy2D(p, pitch, host, 100, 100, 3, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(p, pitch, host, 50, 100, 3, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(p, pitch, host, 100, 100, 4, cudaMemcpyHostToDevice));
  SHOW(cudaFree(p));
}

static void copies() {
  SHOW(cudaMemset(device, 0, kBytes));
  SHOW(cudaMemset(other_device, 0, kBytes));
  SHOW(cudaMemset(pinned, 0, kBytes));
  SHOW(cudaMemset(device, 0, kBytes + 1));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemcpy(device, host, kBytes + 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, device + 1, kBytes, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(pinned + 1, device, kBytes, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 4, static_cast<cudaMemcpyKind>(7)));
  const struct {
    const char* name;
    char* to;
    char* from;
  } sides[] = {{"host", host, other_host},
               {"device", device, other_device},
               {"pinned", pinned, pinned + 64}};
  for (int kind = 0; kind <= cudaMemcpyDefault; ++kind) {
    for (const auto& from : sides) {
      for (const auto& to : sides) {
        std::printf("kind %d, %s to %s", kind, from.name, to.name);
        show("", cudaMemcpy(to.to, from.from, 4, static_cast<cudaMemcpyKind>(kind)));
      }
    }
  }
  SHOW(cudaMemcpyToSymbol(table, host, 16));
  SHOW(cudaMemcpyToSymbol(table, host, 17));
  SHOW(cudaMemcpyToSymbol(table, host, 8, 12));
  SHOW(cudaMemcpyToSymbol("table", host, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(table, device, 4));
  SHOW(cudaMemcpyFromSymbol(host, table, 4, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(table, host, 4, cudaMemcpyHostToDevice));
}

static void streams_and_events() {
  cudaEvent_t start, stop, untimed;
  float ms = 0;
  SHOW(cudaEventCreate(&start));
  SHOW(cudaEventCreate(&stop));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventSynchronize(start));
  SHOW(cudaStreamWaitEvent(nullptr, start));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  SHOW(cudaEventRecord(start));
  SHOW(cudaEventRecord(untimed));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaEventElapsedTime(&ms, start, untimed));
  SHOW(cudaEventElapsedTime(nullptr, start, start));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamQuery(nullptr));
  cudaStream_t stream;
  SHOW(cudaStreamCreateWithFlags(&stream, 9));
  int devices = 0;
  cudaGetDeviceCount(&devices);  // or the next call would need a second GPU
  SHOW(cudaSetDevice(1));
  SHOW(cudaSetDevice(-1));
  cudaDeviceProp properties;
  SHOW(cudaGetDeviceProperties(&properties, 1));
  int value = 0;
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 1));
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(0), 0));
  SHOW(cudaGetDeviceCount(nullptr));
}

static void sticky(const char* name) {
  if (!std::strcmp(name, "address")) SHOW_LAUNCH(store<<<1, 1>>>(nullptr));
  if (!std::strcmp(name, "misaligned")) SHOW_LAUNCH(store<<<1, 1>>>((int*)(device + 1)));
  if (!std::strcmp(name, "assert")) SHOW_LAUNCH(insist<<<1, 1>>>(0));
  if (!std::strcmp(name, "trap")) SHOW_LAUNCH(give_up<<<1, 1>>>());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMalloc(&other_device, 4));
  SHOW(cudaFree(device));
  SHOW_LAUNCH(nothing<<<1, 1>>>());
  int count = 0;
  SHOW(cudaGetDeviceCount(&count));
}

int main(int argc, char** argv) {
  cudaMalloc(&device, kBytes);
  if (argc > 1) {
    sticky(argv[1]);
    return 0;
  }
  cudaMalloc(&other_device, kBytes);
  cudaMallocHost(&pinned, kBytes);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  launches();
  copies();
  allocations();
  streams_and_events();
  return 0;
}
