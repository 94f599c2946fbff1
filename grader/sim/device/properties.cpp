#include "sim/device/properties.h"

#include <cuda_runtime_api.h>

#include <array>
#include <string_view>

#include "sim/device/chip_limits.h"

namespace gpulab::sim {
namespace {

// What an H100 answers for each cudaDeviceAttr from 1, ten to a row. Its place on the bus, and
// cooperative and cluster launches, which the simulator lacks, are 0.
// clang-format off
constexpr std::array kAttributes = {
    1024, 1024, 1024, 64, 2147483647, 65535, 65535, 49152, 65536, 32,  // 1
    2147483647, 65536, 1980000, 512, 1, 132, 0, 0, 1, 0,  // 11
    131072, 131072, 65536, 16384, 16384, 16384, 32768, 32768, 2048, 512,  // 21
    1, 1, 0, 0, 0, 2619000, 5120, 52428800, 2048, 3,  // 31
    1, 32768, 2048, 1, 32768, 32768, 8192, 8192, 32768, 0,  // 41
    32, 32768, 32768, 2046, 32768, 131072, 65536, 16384, 16384, 16384,  // 51
    32768, 2048, 32768, 32768, 2048, 32768, 32768, 2046, 268435456, 131072,  // 61
    65000, 2097120, 32768, 32768, 9, 0, 32768, 1, 1, 1,  // 71
    233472, 65536, 1, 0, 0, 0, 2, 0, 1, 1,  // 81
    1, 0, 0, 0, 0, 0, 232448, 0, 1, 0,  // 91
    0, 1, 1, 0, 0, 32, 1, 32768000, 134217728, 1,  // 101
    1024, 1, 1, 1, 1, 1, 1, 100, 9, 0,  // 111
};
// clang-format on
// Later ones, up to here, describe features that the simulator lacks.
constexpr int kLastAttribute = 147;

int value_of(int attribute) { return kAttributes.at(attribute - 1); }

}  // namespace

std::optional<int> device_attribute(int attribute) {
  if (attribute < 1 || attribute > kLastAttribute) return std::nullopt;
  return attribute <= static_cast<int>(kAttributes.size()) ? value_of(attribute) : 0;
}

cudaDeviceProp device_properties() {
  constexpr std::string_view kName = "NVIDIA H100 80GB HBM3 (simulated)";
  cudaDeviceProp all{};
  kName.copy(all.name, sizeof all.name - 1);
  all.totalGlobalMem = kDeviceMemoryBytes;
  for (int axis = 0; axis < 3; ++axis) {
    all.maxThreadsDim[axis] = value_of(cudaDevAttrMaxBlockDimX + axis);
    all.maxGridSize[axis] = value_of(cudaDevAttrMaxGridDimX + axis);
    all.maxTexture3D[axis] = value_of(cudaDevAttrMaxTexture3DWidth + axis);
  }
  all.maxTexture2D[0] = value_of(cudaDevAttrMaxTexture2DWidth);
  all.maxTexture2D[1] = value_of(cudaDevAttrMaxTexture2DHeight);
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
  all.maxTexture1D = value_of(cudaDevAttrMaxTexture1DWidth);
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
  all.memoryPoolsSupported = value_of(cudaDevAttrMemoryPoolsSupported);
#if CUDART_VERSION < 13000
  all.clockRate = value_of(cudaDevAttrClockRate);
  all.memoryClockRate = value_of(cudaDevAttrMemoryClockRate);
  all.deviceOverlap = value_of(cudaDevAttrGpuOverlap);
#endif
  return all;
}

}  // namespace gpulab::sim
