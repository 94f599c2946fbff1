#include "sim/device/properties.h"

#include <cuda_runtime_api.h>

#include <span>

#include "chip/chip.h"

namespace gpulab::sim {
namespace {

// Those past the chip's own list, up to here, describe features that the simulator lacks.
constexpr int kLastAttribute = 147;

int value_of(int attribute) { return static_cast<int>(chip().attributes.at(attribute - 1)); }

void describe_texture_limits(cudaDeviceProp& all) {
  // The attributes of one limit's axes follow each other.
  const auto fill = [](std::span<int> axes, int attribute) {
    for (int& most : axes) most = value_of(attribute++);
  };
  all.maxTexture1D = value_of(cudaDevAttrMaxTexture1DWidth);
  all.maxTexture1DMipmap = value_of(cudaDevAttrMaxTexture1DMipmappedWidth);
  all.maxTextureCubemap = value_of(cudaDevAttrMaxTextureCubemapWidth);
  all.maxSurface1D = value_of(cudaDevAttrMaxSurface1DWidth);
  all.maxSurfaceCubemap = value_of(cudaDevAttrMaxSurfaceCubemapWidth);
  fill(all.maxTexture2D, cudaDevAttrMaxTexture2DWidth);
  fill(all.maxTexture2DMipmap, cudaDevAttrMaxTexture2DMipmappedWidth);
  fill(all.maxTexture2DLinear, cudaDevAttrMaxTexture2DLinearWidth);
  fill(all.maxTexture2DGather, cudaDevAttrMaxTexture2DGatherWidth);
  fill(all.maxTexture3D, cudaDevAttrMaxTexture3DWidth);
  fill(all.maxTexture3DAlt, cudaDevAttrMaxTexture3DWidthAlt);
  fill(all.maxTexture1DLayered, cudaDevAttrMaxTexture1DLayeredWidth);
  fill(all.maxTexture2DLayered, cudaDevAttrMaxTexture2DLayeredWidth);
  fill(all.maxTextureCubemapLayered, cudaDevAttrMaxTextureCubemapLayeredWidth);
  fill(all.maxSurface2D, cudaDevAttrMaxSurface2DWidth);
  fill(all.maxSurface3D, cudaDevAttrMaxSurface3DWidth);
  fill(all.maxSurface1DLayered, cudaDevAttrMaxSurface1DLayeredWidth);
  fill(all.maxSurface2DLayered, cudaDevAttrMaxSurface2DLayeredWidth);
  fill(all.maxSurfaceCubemapLayered, cudaDevAttrMaxSurfaceCubemapLayeredWidth);
}

}  // namespace

std::optional<int> device_attribute(int attribute) {
  if (attribute < 1 || attribute > kLastAttribute) return std::nullopt;
  if (attribute == cudaDevAttrIpcEventSupport) return 1;
  return attribute <= std::ssize(chip().attributes) ? value_of(attribute) : 0;
}

cudaDeviceProp device_properties() {
  cudaDeviceProp all{};
  (chip().full_name + " (simulated)").copy(all.name, sizeof all.name - 1);
  all.totalGlobalMem = chip().memory_bytes;
  for (int axis = 0; axis < 3; ++axis) {
    all.maxThreadsDim[axis] = value_of(cudaDevAttrMaxBlockDimX + axis);
    all.maxGridSize[axis] = value_of(cudaDevAttrMaxGridDimX + axis);
  }
  describe_texture_limits(all);
  all.sharedMemPerBlock = value_of(cudaDevAttrMaxSharedMemoryPerBlock);
  all.regsPerBlock = value_of(cudaDevAttrMaxRegistersPerBlock);
  all.warpSize = value_of(cudaDevAttrWarpSize);
  all.memPitch = value_of(cudaDevAttrMaxPitch);
  all.maxThreadsPerBlock = value_of(cudaDevAttrMaxThreadsPerBlock);
  all.totalConstMem = value_of(cudaDevAttrTotalConstantMemory);
  all.major = value_of(cudaDevAttrComputeCapabilityMajor);
  all.minor = value_of(cudaDevAttrComputeCapabilityMinor);
  all.textureAlignment = value_of(cudaDevAttrTextureAlignment);
  all.texturePitchAlignment = value_of(cudaDevAttrTexturePitchAlignment);
  all.surfaceAlignment = value_of(cudaDevAttrSurfaceAlignment);
  all.multiProcessorCount = value_of(cudaDevAttrMultiProcessorCount);
  all.canMapHostMemory = value_of(cudaDevAttrCanMapHostMemory);
  all.concurrentKernels = value_of(cudaDevAttrConcurrentKernels);
  all.ECCEnabled = value_of(cudaDevAttrEccEnabled);
  all.asyncEngineCount = value_of(cudaDevAttrAsyncEngineCount);
  all.unifiedAddressing = value_of(cudaDevAttrUnifiedAddressing);
  all.memoryBusWidth = value_of(cudaDevAttrGlobalMemoryBusWidth);
  all.l2CacheSize = value_of(cudaDevAttrL2CacheSize);
  all.persistingL2CacheMaxSize = value_of(cudaDevAttrMaxPersistingL2CacheSize);
  all.maxThreadsPerMultiProcessor = value_of(cudaDevAttrMaxThreadsPerMultiProcessor);
  all.streamPrioritiesSupported = value_of(cudaDevAttrStreamPrioritiesSupported);
  all.globalL1CacheSupported = value_of(cudaDevAttrGlobalL1CacheSupported);
  all.localL1CacheSupported = value_of(cudaDevAttrLocalL1CacheSupported);
  all.sharedMemPerMultiprocessor = value_of(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  all.regsPerMultiprocessor = value_of(cudaDevAttrMaxRegistersPerMultiprocessor);
  all.managedMemory = value_of(cudaDevAttrManagedMemory);
  all.concurrentManagedAccess = value_of(cudaDevAttrConcurrentManagedAccess);
  all.computePreemptionSupported = value_of(cudaDevAttrComputePreemptionSupported);
  all.canUseHostPointerForRegisteredMem = value_of(cudaDevAttrCanUseHostPointerForRegisteredMem);
  all.sharedMemPerBlockOptin = value_of(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  all.maxBlocksPerMultiProcessor = value_of(cudaDevAttrMaxBlocksPerMultiprocessor);
  all.reservedSharedMemPerBlock = value_of(cudaDevAttrReservedSharedMemoryPerBlock);
  all.hostRegisterSupported = value_of(cudaDevAttrHostRegisterSupported);
  all.cooperativeLaunch = value_of(cudaDevAttrCooperativeLaunch);
  all.clusterLaunch = value_of(cudaDevAttrClusterLaunch);
  all.memoryPoolsSupported = value_of(cudaDevAttrMemoryPoolsSupported);
  all.accessPolicyMaxWindowSize = value_of(cudaDevAttrMaxAccessPolicyWindowSize);
  all.sparseCudaArraySupported = value_of(cudaDevAttrSparseCudaArraySupported);
  all.hostRegisterReadOnlySupported = value_of(cudaDevAttrHostRegisterReadOnlySupported);
  all.timelineSemaphoreInteropSupported = value_of(cudaDevAttrTimelineSemaphoreInteropSupported);
  all.gpuDirectRDMASupported = value_of(cudaDevAttrGPUDirectRDMASupported);
  all.memoryPoolSupportedHandleTypes = value_of(cudaDevAttrMemoryPoolSupportedHandleTypes);
  all.ipcEventSupported = 1;
#if CUDART_VERSION < 13000
  all.clockRate = value_of(cudaDevAttrClockRate);
  all.memoryClockRate = value_of(cudaDevAttrMemoryClockRate);
  all.deviceOverlap = value_of(cudaDevAttrGpuOverlap);
#endif
  return all;
}

}  // namespace gpulab::sim
