// Stands in for NVIDIA's driver on a machine whose card is listed, and then fails.
#include <cuda.h>

#include <cstring>

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::strncpy(name, "lost card", size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* /*uuid*/, CUdevice /*device*/) { return CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice /*device*/) {
  return CUDA_ERROR_DEVICE_UNAVAILABLE;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = "it has fallen off the bus";
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
