// Stands in for NVIDIA's runtime in an answer that is graded on the card of fake_driver.cpp.
//
// The calls are weak. So the simulator's runtime, which is linked whole, replaces them, and
// NVIDIA's is left out as long as the program needs no call but these.
#pragma once

#include <sys/mman.h>

#include <cstring>

#include "fake_card.h"

namespace fake_card {

inline Header* opened = nullptr;

inline bool is_in_use() { return opened != nullptr; }

inline void spend_milliseconds(std::int64_t count) {
  opened->kernel_nanoseconds += count * 1'000'000;
}

}  // namespace fake_card

extern "C" __attribute__((weak)) cudaError_t cudaIpcOpenMemHandle(void** data,
                                                                  cudaIpcMemHandle_t shared,
                                                                  unsigned /*flags*/) {
  fake_card::Handle handle;
  std::memcpy(static_cast<void*>(&handle), &shared, sizeof(handle));
  void* memory = mmap(nullptr, handle.size, PROT_READ | PROT_WRITE, MAP_SHARED, handle.descriptor,
                      handle.offset);
  if (memory == MAP_FAILED) return cudaErrorMapBufferObjectFailed;
  fake_card::opened = static_cast<fake_card::Header*>(memory);
  *data = fake_card::opened->data();
  return cudaSuccess;
}

// Under another name in C++, since their declarations differ between toolkits.
#define SUCCEEDS(call)                                \
  __attribute__((weak)) long fake##call() asm(#call); \
  long fake##call() { return cudaSuccess; }

// The harness calls these.
SUCCEEDS(cudaMalloc)
SUCCEEDS(cudaMemsetAsync)
SUCCEEDS(cudaDeviceSynchronize)
SUCCEEDS(cudaGetLastError)
SUCCEEDS(cudaGetErrorString)  // only after an error, and so never

// An answer may use these where the simulator runs it. Only that build has the macro.
#ifndef cudaMemset
SUCCEEDS(cudaMemcpy)
SUCCEEDS(cudaMemset)
#endif

// nvcc writes calls to these for a kernel.
SUCCEEDS(__cudaRegisterFatBinary)
SUCCEEDS(__cudaRegisterFatBinaryEnd)
SUCCEEDS(__cudaUnregisterFatBinary)
SUCCEEDS(__cudaRegisterFunction)
SUCCEEDS(__cudaInitModule)
SUCCEEDS(__cudaPushCallConfiguration)
SUCCEEDS(__cudaPopCallConfiguration)
SUCCEEDS(__cudaGetKernel)
SUCCEEDS(__cudaLaunchKernel)
SUCCEEDS(cudaLaunchKernel)

#undef SUCCEEDS
