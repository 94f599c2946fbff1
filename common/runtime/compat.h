// Brings back what textbooks teach and CUDA 13 removed. It is included ahead of every file
// that calls CUDA, for the simulator and for a GPU alike.
//
// The functions are templates so that a program's own replacement, if it has one, wins.
#pragma once

#include <cuda_runtime.h>

#if CUDART_VERSION >= 13000

template <class = void>
cudaError_t cudaThreadSynchronize() {
  return cudaDeviceSynchronize();
}

template <class = void>
cudaError_t cudaThreadExit() {
  return cudaDeviceReset();
}

template <class = void>
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}

template <class = void>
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
cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, int device,
                                 cudaStream_t stream = nullptr) {
  return cudaMemPrefetchAsync(memory, bytes, gpulab_location_of(device), 0, stream);
}

template <class = void>
cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(memory, bytes, advice, gpulab_location_of(device));
}

// The fields that every device-query example prints.
struct gpulab_device_properties : cudaDeviceProp {
  int clockRate;
  int memoryClockRate;
  int deviceOverlap;
  int kernelExecTimeoutEnabled;
  int computeMode;
  int maxTexture1DLinear;
  int singleToDoublePrecisionPerfRatio;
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
