// Brings back what textbooks teach and CUDA has removed. It is included ahead of every file
// that calls CUDA, for the simulator and for a GPU alike.
//
// The functions are templates so that a program's own replacement, if it has one, wins.
#pragma once

// Only their users are warned of what is marked as removed, and not this file.
#pragma GCC system_header

#include <cuda_runtime.h>

// C++03 has no default arguments for function templates, and gets CUDA as it is.
#if __cplusplus >= 201103L

// grader/build/explain.cpp knows these words.
#define GPULAB_REMOVED(old, today) \
  __attribute__((deprecated("CUDA has removed " old "; use " today)))
#define GPULAB_RENAMED(old, today) GPULAB_REMOVED("`" #old "`", "`" #today "`")

// Shuffles had no mask, and joined whichever threads were running together.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define GPULAB_SHUFFLE(name)                                          \
  template <class Value_>                                             \
  GPULAB_RENAMED(name, name##_sync)                                   \
  __device__ Value_ name(Value_ value_, int lane_, int width_ = 32) { \
    return name##_sync(__activemask(), value_, lane_, width_);        \
  }
GPULAB_SHUFFLE(__shfl)
GPULAB_SHUFFLE(__shfl_up)
GPULAB_SHUFFLE(__shfl_down)
GPULAB_SHUFFLE(__shfl_xor)
#undef GPULAB_SHUFFLE
#endif

#if CUDART_VERSION >= 13000

template <class = void>
GPULAB_RENAMED(cudaThreadSynchronize, cudaDeviceSynchronize)
cudaError_t cudaThreadSynchronize() {
  return cudaDeviceSynchronize();
}

template <class = void>
GPULAB_RENAMED(cudaThreadExit, cudaDeviceReset)
cudaError_t cudaThreadExit() {
  return cudaDeviceReset();
}

template <class = void>
GPULAB_RENAMED(cudaThreadSetLimit, cudaDeviceSetLimit)
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}

template <class = void>
GPULAB_RENAMED(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig)
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) {
  return cudaDeviceSetCacheConfig(preference);
}

inline cudaMemLocation gpulab_location_of(int device) {
  cudaMemLocation location = {};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}

template <class = void>
GPULAB_REMOVED(
    "the `cudaMemPrefetchAsync` that takes a device's number",
    "`cudaMemPrefetchAsync(memory, bytes, location, 0, stream)`, with a `cudaMemLocation`")
cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, int device,
                                 cudaStream_t stream = nullptr) {
  return cudaMemPrefetchAsync(memory, bytes, gpulab_location_of(device), 0, stream);
}

template <class = void>
GPULAB_REMOVED("the `cudaMemAdvise` that takes a device's number",
               "`cudaMemAdvise(memory, bytes, advice, location)`, with a `cudaMemLocation`")
cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(memory, bytes, advice, gpulab_location_of(device));
}

// The fields that every device-query example prints.
struct gpulab_device_properties : cudaDeviceProp {
#define GPULAB_FIELD(name, attribute) \
  GPULAB_REMOVED("the field `" #name "`", "`cudaDeviceGetAttribute` with `" #attribute "`") int name
  GPULAB_FIELD(clockRate, cudaDevAttrClockRate);
  GPULAB_FIELD(memoryClockRate, cudaDevAttrMemoryClockRate);
  GPULAB_FIELD(deviceOverlap, cudaDevAttrGpuOverlap);
  GPULAB_FIELD(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout);
  GPULAB_FIELD(computeMode, cudaDevAttrComputeMode);
  GPULAB_FIELD(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth);
  GPULAB_FIELD(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio);
#undef GPULAB_FIELD
  GPULAB_REMOVED("the field `cooperativeMultiDeviceLaunch`", "`cooperativeLaunch`, for one device")
  int cooperativeMultiDeviceLaunch;
};

template <class = void>
cudaError_t cudaGetDeviceProperties(gpulab_device_properties* all, int device) {
  const cudaError_t status = cudaGetDeviceProperties(static_cast<cudaDeviceProp*>(all), device);
  if (status != cudaSuccess) return status;
  cudaDeviceGetAttribute(&all->clockRate, cudaDevAttrClockRate, device);
  cudaDeviceGetAttribute(&all->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  cudaDeviceGetAttribute(&all->deviceOverlap, cudaDevAttrGpuOverlap, device);
  cudaDeviceGetAttribute(&all->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, device);
  cudaDeviceGetAttribute(&all->computeMode, cudaDevAttrComputeMode, device);
  cudaDeviceGetAttribute(&all->maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth, device);
  cudaDeviceGetAttribute(&all->singleToDoublePrecisionPerfRatio,
                         cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
  all->cooperativeMultiDeviceLaunch = 0;
  return status;
}

#define cudaDeviceProp gpulab_device_properties

#endif  // CUDART_VERSION >= 13000

#undef GPULAB_RENAMED
#undef GPULAB_REMOVED

#endif  // C++11
