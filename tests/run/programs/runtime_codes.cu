// Streams, pools, limits, callbacks and registered memory, at their borders. See show.h.
#include <atomic>
#include <cstdlib>
#include <thread>

#include "show.h"

__device__ int counter = 7;
__device__ void* block;
__global__ void nothing() {}
__global__ void takes(char, double) {}
__global__ void take_from_heap(size_t bytes) { block = malloc(bytes); }
__global__ void store_through(int** holder) { **holder += 4; }

namespace {

alignas(4096) int host[2048];
cudaStream_t stream;
int *device, *pointer, *refused;
int value;
unsigned flags;
size_t size;

size_t limit_after(cudaLimit limit, size_t wanted) {
  std::printf("(%d) ", cudaDeviceSetLimit(limit, wanted));
  cudaGetLastError();
  cudaDeviceGetLimit(&size, limit);
  return size;
}

void limits_and_reset() {
  SHOW_VALUE(limit_after(cudaLimitStackSize, 1001));
  SHOW_VALUE(limit_after(cudaLimitStackSize, 1 << 20));
  SHOW_VALUE(limit_after(cudaLimitDevRuntimeSyncDepth, 4));
  SHOW_VALUE(limit_after(cudaLimitMaxL2FetchGranularity, 256));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 30));
  SHOW_VALUE(limit_after(cudaLimitMallocHeapSize, 1000));
  SHOW_VALUE(limit_after(cudaLimitMallocHeapSize, 20'000'000));
  SHOW_VALUE(limit_after(cudaLimitMallocHeapSize, 32 << 20));
  for (const size_t megabytes : {64, 16}) {
    take_from_heap<<<1, 1>>>(megabytes << 20);
    cudaMemcpyFromSymbol(&pointer, block, sizeof pointer);
    SHOW_VALUE(pointer != nullptr);
  }
  SHOW_VALUE(limit_after(cudaLimitMallocHeapSize, 64 << 20));
  SHOW_VALUE(limit_after(cudaLimitMallocHeapSize, 32 << 20));
  SHOW(cudaMemcpy(host, pointer, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, pointer, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemset(pointer, 0, 4));
  SHOW(cudaFree(pointer));
  SHOW(cudaMemcpyToSymbol(counter, host, 4));
  cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000);
  cudaSetDevice(-1);
  SHOW(cudaDeviceReset());
  SHOW(cudaMemcpyFromSymbol(&value, counter, 4));
  SHOW_VALUE(value);
  SHOW_VALUE((cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size));
  SHOW_VALUE(limit_after(cudaLimitMallocHeapSize, 16 << 20));
  SHOW_LAUNCH(nothing<<<1, 1, 100'000>>>());
}

void kernels() {
  for (const int blocks : {1, 8, 32, 33}) {
    size = 0;
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, nothing, blocks, 64));
    SHOW_VALUE(size);
  }
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 0, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 2048, 0));
  SHOW_VALUE(value);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, nothing, 32, 48 << 10));
  SHOW_VALUE(value);
  SHOW(cudaFuncSetAttribute(takes, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaFuncSetAttribute(takes, static_cast<cudaFuncAttribute>(3), 1));
  cudaFuncAttributes attributes;
  SHOW(cudaFuncGetAttributes(&attributes, static_cast<const void*>(host)));
  SHOW(cudaFuncGetAttributes(&attributes, static_cast<const void*>(nullptr)));
  SHOW(cudaLaunchKernel(reinterpret_cast<void*>(takes), 1, 1, nullptr, 0, nullptr));
}

void allocations_and_copies() {
  cudaPitchedPtr volume;
  SHOW(cudaMallocPitch(&pointer, &size, 0, 3));
  SHOW_VALUE(size + (pointer != nullptr));
  SHOW(cudaMallocHost(&pointer, 0));
  SHOW(cudaMallocAsync(&pointer, 0, stream));
  SHOW(cudaFreeAsync(nullptr, stream));
  SHOW(cudaFreeAsync(host, stream));
  SHOW(cudaMemGetInfo(nullptr, nullptr));
  SHOW(cudaMalloc3D(&volume, {8, 2, 2}));
  SHOW(cudaMemset3DAsync(volume, 1, {8, 2, 2}, stream));
  SHOW(cudaMemset3D(volume, 1, {8, 2, 3}));
  SHOW(cudaMemset3D(volume, 1, {1024, 2, 1}));
  SHOW(cudaMemset2D(device, 4, 0, 8, 2));
  SHOW(cudaMemset2D(device, 4, 0, 8, 1));
  SHOW(cudaMemcpy2D(device, 4, host, 4, 8, 1, cudaMemcpyHostToDevice));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {host, 8, 8, 2};
  copy.dstPtr = volume;
  copy.extent = {8, 2, 2};
  copy.kind = cudaMemcpyHostToDevice;
  SHOW(cudaMemcpy3D(&copy));
  copy.extent = {8, 1, 1};
  copy.srcPtr.pitch = 0;
  SHOW(cudaMemcpy3D(&copy));
  copy.srcPtr.pitch = 4;
  SHOW(cudaMemcpy3D(&copy));
  SHOW(cudaMemcpy3D(nullptr));
  SHOW(cudaMemcpy(device, device + 1, 16, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpyToSymbol(counter, host, 0, 8));
  SHOW(cudaGetSymbolSize(&size, static_cast<const void*>(host)));
  SHOW(cudaMemPrefetchAsync(device, 4, {cudaMemLocationTypeDevice, 0}, 0, stream));
  SHOW(cudaMemAdvise(device, 4, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
  cudaPointerAttributes found;
  for (const void* asked : {static_cast<void*>(nullptr), static_cast<void*>(host), volume.ptr}) {
    SHOW(cudaPointerGetAttributes(&found, asked));
    std::printf("%d %d %d %d\n", found.type, found.device, found.devicePointer == asked,
                found.hostPointer == asked);
  }
  SHOW(cudaStreamDestroy(cudaStreamPerThread));
  SHOW(cudaStreamWaitEvent(stream, nullptr));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, -1));
  SHOW(cudaDeviceGetLimit(&size, static_cast<cudaLimit>(50)));
}

void settings() {
  SHOW_VALUE((cudaGetDeviceFlags(&flags), flags));
  SHOW(cudaSetDeviceFlags(3));
  SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW_VALUE((cudaGetDeviceFlags(&flags), flags));
  SHOW(cudaInitDevice(0, 0, 0));
  cudaFuncCache cache;
  SHOW(cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(7)));
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  SHOW_VALUE((cudaDeviceGetCacheConfig(&cache), cache));
  SHOW(cudaCtxResetPersistingL2Cache());
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaMemcpyPeer(device, 0, device + 1, 0, 4));
  const char* name = "";
  SHOW(cudaFuncGetName(&name, takes));
  std::puts(name);
  size_t offset = 0;
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(takes), 1, &offset, &size));
  SHOW_VALUE(offset + 100 * size);
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(takes), 2, &offset, &size));
  cudaEvent_t event;
  SHOW(cudaEventCreateWithFlags(&event, 8));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  SHOW(cudaEventCreate(&event));
  SHOW(cudaEventRecordWithFlags(event, stream, 2));
  SHOW(cudaStreamWaitEvent(stream, event, 2));
}

void stream_attributes() {
  cudaStream_t other;
  for (const int priority : {-100, -2, 100}) {
    cudaStreamCreateWithPriority(&other, cudaStreamNonBlocking, priority);
    SHOW_VALUE((cudaStreamGetPriority(other, &value), value));
  }
  SHOW_VALUE((cudaStreamGetFlags(other, &flags), flags));
  SHOW_VALUE((cudaStreamGetFlags(nullptr, &flags), flags));
  SHOW_VALUE((cudaStreamGetDevice(other, &value), value));
  cudaStreamAttrValue given{}, found{};
  given.accessPolicyWindow = {device, 1024, 0.5F, cudaAccessPropertyPersisting,
                              cudaAccessPropertyStreaming};
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &given));
  SHOW(cudaStreamSetAttribute(nullptr, cudaStreamAttributeAccessPolicyWindow, &given));
  SHOW(cudaStreamCopyAttributes(other, stream));
  SHOW(cudaStreamGetAttribute(other, cudaStreamAttributeAccessPolicyWindow, &found));
  SHOW_VALUE(found.accessPolicyWindow.num_bytes);
  given.accessPolicyWindow.hitRatio = 2;
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &given));
  given.accessPolicyWindow = {device, size_t{1} << 30, 1};
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &given));
  given.accessPolicyWindow = {device, 4, 1, cudaAccessPropertyNormal, cudaAccessPropertyPersisting};
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &given));
  for (int id = 0; id < 17; ++id) {
    found = {};
    const cudaError_t code = cudaStreamGetAttribute(stream, cudaStreamAttrID(id), &found);
    std::printf("attribute %d: %d, %d\n", id, code, id == 1 ? 0 : found.priority);
  }
  cudaGetLastError();
  given.priority = -100;
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &given));
  SHOW_VALUE((cudaStreamGetPriority(stream, &value), value));
  SHOW(cudaStreamAttachMemAsync(stream, device));
}

void show_pool(cudaMemPool_t pool) {
  for (int attribute = 1; attribute <= 8; ++attribute) {
    size = 0;
    cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), &size);
    std::printf("%zu%s", size, attribute < 8 ? " " : "\n");
  }
}

void pools() {
  cudaMemPool_t pool, own;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  show_pool(pool);
  SHOW(cudaMallocAsync(&pointer, 1000, stream));
  show_pool(pool);
  SHOW(cudaFreeAsync(pointer, stream));
  show_pool(pool);
  cudaStreamSynchronize(stream);
  show_pool(pool);
  size = 1 << 30;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &size));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &size));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &size));
  SHOW(cudaMallocAsync(&pointer, 40 << 20, stream));
  SHOW(cudaFreeAsync(pointer, stream));
  cudaStreamSynchronize(stream);
  show_pool(pool);
  SHOW(cudaMemPoolTrimTo(pool, 0));
  size = 0;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &size));
  show_pool(pool);
  SHOW(cudaMemPoolDestroy(pool));
  cudaMemPoolProps properties{};
  SHOW(cudaMemPoolCreate(&own, &properties));
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.maxSize = 64 << 20;
  SHOW(cudaMemPoolCreate(&own, &properties));
  SHOW(cudaDeviceSetMemPool(0, own));
  SHOW(cudaMallocAsync(&pointer, 1 << 20, stream));
  show_pool(own);
  SHOW(cudaMallocFromPoolAsync(&refused, 65 << 20, own, stream));
  cudaMemAccessFlags access;
  SHOW_VALUE((cudaMemPoolGetAccess(&access, own, &properties.location), access));
  SHOW(cudaMemPoolDestroy(own));
  SHOW_VALUE((cudaDeviceGetMemPool(&own, 0), own == pool));
  SHOW(cudaFreeAsync(pointer, stream));
  SHOW(cudaMalloc(&pointer, 4));
  SHOW(cudaFreeAsync(pointer, stream));
}

void host_memory() {
  SHOW(cudaHostAlloc(&pointer, 4, 8));
  for (const unsigned given : {0, 1, 4}) {
    cudaHostAlloc(&pointer, 4, given);
    SHOW_VALUE((cudaHostGetFlags(&flags, pointer), flags));
  }
  SHOW(cudaHostGetFlags(&flags, host));
  SHOW(cudaHostRegister(pointer, 4, 0));
  SHOW(cudaHostRegister(host, 4096, 16));
  SHOW(cudaHostRegister(host + 16, 64, 0));
  SHOW(cudaHostRegister(host, 4096, 0));
  SHOW(cudaHostUnregister(host + 17));
  SHOW(cudaHostGetDevicePointer(&pointer, host + 16, 1));
  SHOW(cudaHostGetDevicePointer(&pointer, host + 16, 0));
  SHOW_VALUE(pointer == host + 16);
  SHOW(cudaMemset(pointer, 1, 4));
  cudaMemcpy(device, &pointer, sizeof pointer, cudaMemcpyHostToDevice);
  store_through<<<1, 1>>>(reinterpret_cast<int**>(device));
  SHOW(cudaDeviceSynchronize());
  SHOW_VALUE(host[16]);
  SHOW(cudaMemcpy(device, pointer, 128, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(pointer, 1, 128));
  SHOW(cudaHostUnregister(host + 16));
}

void callbacks() {
  static std::atomic<bool> may_end;
  static cudaError_t codes[5];
  static std::thread::id id;
  SHOW(cudaLaunchHostFunc(stream, nullptr, nullptr));
  SHOW(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 1));
  const auto function = [](void*) {
    id = std::this_thread::get_id();
    codes[0] = cudaMalloc(&pointer, 4);
    codes[1] = cudaMemsetAsync(device, 0, 4, stream);
    codes[2] = cudaGetDevice(&value);
    codes[3] = cudaStreamQuery(stream);
    codes[4] = cudaGetLastError();
    for (int i = 0; i < 5000 && !may_end; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start, stream);
  cudaLaunchHostFunc(stream, function, nullptr);
  cudaEventRecord(stop, stream);
  float ms;
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventQuery(stop));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  SHOW(cudaEventQuery(stop));
  may_end = true;
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaEventQuery(stop));
  SHOW_VALUE(id == std::this_thread::get_id());
  for (const cudaError_t code : codes) SHOW_VALUE(code);
}

}  // namespace

int main() {
  cudaMalloc(&device, sizeof host);
  cudaMemset(device, 0, sizeof host);
  cudaStreamCreate(&stream);
  for (const auto run : {kernels, allocations_and_copies, settings, stream_attributes, pools,
                         host_memory, callbacks, limits_and_reset}) {
    run();
  }
  return 0;
}
