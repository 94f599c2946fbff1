// The entry points of the CUDA runtime, versions 12 and 13, but for those in kernels.cpp.
//
// Nearly all take only integers and pointers, which every supported ABI passes as whole words. So
// one definition forwards any of them, and this library needs none of NVIDIA's headers.
#include <algorithm>
#include <bit>

#include "common/runtime/connection.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace gpulab::runtime {
namespace {

struct Extent {
  Word width, height, depth;
};

struct PitchedPointer {
  Word address, pitch, width, height;
};

constexpr unsigned kErrorCodes = 1024;
using ErrorTexts = std::array<std::array<char, wire::kErrorTextBytes>, kErrorCodes>;

const char* error_text(const char* name, unsigned code, ErrorTexts& texts) {
  code = std::min(code, kErrorCodes - 1);
  call(name, {code, word(texts[code].data())});
  return texts[code].data();
}

}  // namespace

#define FORWARD(name)                                                                      \
  [[gnu::weak]] int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) { \
    return call(#name, {a, b, c, d, e, f, g, h});                                          \
  }
// With `--default-stream per-thread`, calls that use a stream get a suffix.
#define FORWARD_SYNC(name) FORWARD(name) FORWARD(name##_ptds)
#define FORWARD_ASYNC(name) FORWARD(name) FORWARD(name##_ptsz)

extern "C" {

const char* cudaGetErrorName(unsigned code) {
  static ErrorTexts texts;
  return error_text("cudaGetErrorName", code, texts);
}

const char* cudaGetErrorString(unsigned code) {
  static ErrorTexts texts;
  return error_text("cudaGetErrorString", code, texts);
}

// For a call that the build did not find here. The device names it as unsupported.
int gpulab_lack(const char* name) { return call(name, {}); }

// See array_sizes.h.
void gpulab_note_float_fill(double value) { call("gpulabFloatFill", {std::bit_cast<Word>(value)}); }

// These take structures too large for registers.
int cudaMalloc3D(Word result, Extent size) {
  return call("cudaMalloc3D", {result, size.width, size.height, size.depth});
}

#define FILL_3D(name)                                                                    \
  int name(PitchedPointer to, Word value, Extent size, Word stream) {                    \
    return call(#name, {to.address, to.pitch, to.height, value, size.width, size.height, \
                        size.depth, stream});                                            \
  }
FILL_3D(cudaMemset3D)
FILL_3D(cudaMemset3D_ptds)
FILL_3D(cudaMemset3DAsync)
FILL_3D(cudaMemset3DAsync_ptsz)

// And these take nine words.
FORWARD_NINE(cudaGraphAddMemcpyNodeToSymbol)
FORWARD_NINE(cudaGraphAddMemcpyNodeFromSymbol)

// Errors and the device.
FORWARD(cudaGetLastError)
FORWARD(cudaPeekAtLastError)
FORWARD(cudaGetDeviceCount)
FORWARD(cudaGetDevice)
FORWARD(cudaSetDevice)
FORWARD(cudaChooseDevice)
FORWARD(cudaInitDevice)
FORWARD(cudaSetDeviceFlags)
FORWARD(cudaGetDeviceFlags)
FORWARD(cudaGetDeviceProperties)
FORWARD(cudaGetDeviceProperties_v2)
FORWARD(cudaDeviceGetAttribute)
FORWARD(cudaDeviceCanAccessPeer)
FORWARD(cudaDeviceEnablePeerAccess)
FORWARD(cudaDeviceGetLimit)
FORWARD(cudaDeviceSetLimit)
FORWARD(cudaDeviceGetCacheConfig)
FORWARD(cudaDeviceSetCacheConfig)
FORWARD(cudaDeviceGetSharedMemConfig)
FORWARD(cudaDeviceSetSharedMemConfig)
FORWARD(cudaCtxResetPersistingL2Cache)
FORWARD(cudaDeviceGetStreamPriorityRange)
FORWARD(cudaDeviceSynchronize)
FORWARD(cudaDeviceReset)
FORWARD(cudaThreadSynchronize)
FORWARD(cudaThreadExit)
FORWARD(cudaDriverGetVersion)
FORWARD(cudaRuntimeGetVersion)
FORWARD(cudaProfilerStart)
FORWARD(cudaProfilerStop)

// Memory.
FORWARD(cudaMalloc)
FORWARD(cudaMallocPitch)
FORWARD(cudaMallocManaged)
FORWARD(cudaMallocHost)
FORWARD(cudaHostAlloc)
FORWARD_ASYNC(cudaMallocAsync)
FORWARD_ASYNC(cudaMallocFromPoolAsync)
FORWARD(cudaFree)
FORWARD(cudaFreeHost)
FORWARD_ASYNC(cudaFreeAsync)
FORWARD(cudaHostUnregister)
FORWARD(cudaHostGetDevicePointer)
FORWARD(cudaHostGetFlags)
FORWARD(cudaPointerGetAttributes)
FORWARD(cudaMemGetInfo)
FORWARD(cudaDeviceGetDefaultMemPool)
FORWARD(cudaDeviceGetMemPool)
FORWARD(cudaDeviceSetMemPool)
FORWARD(cudaMemPoolCreate)
FORWARD(cudaMemPoolDestroy)
FORWARD(cudaMemPoolGetAccess)
FORWARD(cudaMemPoolGetAttribute)
FORWARD(cudaMemPoolSetAttribute)
FORWARD(cudaMemPoolTrimTo)
FORWARD_ASYNC(cudaMemPrefetchAsync)
FORWARD_ASYNC(cudaMemPrefetchAsync_v2)
FORWARD(cudaMemAdvise)
FORWARD(cudaMemAdvise_v2)
FORWARD_ASYNC(cudaStreamAttachMemAsync)

// Copies.
FORWARD_SYNC(cudaMemcpy)
FORWARD_SYNC(cudaMemcpy2D)
FORWARD_SYNC(cudaMemcpy3D)
FORWARD_SYNC(cudaMemcpyToSymbol)
FORWARD_SYNC(cudaMemcpyFromSymbol)
FORWARD_SYNC(cudaMemset)
FORWARD_SYNC(cudaMemset2D)
FORWARD_ASYNC(cudaMemcpyAsync)
FORWARD_ASYNC(cudaMemcpy2DAsync)
FORWARD_ASYNC(cudaMemcpy3DAsync)
FORWARD_ASYNC(cudaMemcpyToSymbolAsync)
FORWARD_ASYNC(cudaMemcpyFromSymbolAsync)
FORWARD_ASYNC(cudaMemsetAsync)
FORWARD_ASYNC(cudaMemset2DAsync)
FORWARD(cudaMemcpyPeer)
FORWARD(cudaMemcpyPeerAsync)
FORWARD(cudaGetSymbolAddress)
FORWARD(cudaGetSymbolSize)

// Streams and events.
FORWARD(cudaStreamCreate)
FORWARD(cudaStreamCreateWithFlags)
FORWARD(cudaStreamCreateWithPriority)
FORWARD(cudaStreamDestroy)
FORWARD_ASYNC(cudaStreamSynchronize)
FORWARD_ASYNC(cudaStreamQuery)
FORWARD_ASYNC(cudaStreamWaitEvent)
FORWARD_ASYNC(cudaStreamGetFlags)
FORWARD_ASYNC(cudaStreamGetPriority)
FORWARD_ASYNC(cudaStreamGetId)
FORWARD_ASYNC(cudaStreamGetDevice)
FORWARD_ASYNC(cudaStreamGetAttribute)
FORWARD_ASYNC(cudaStreamSetAttribute)
FORWARD_ASYNC(cudaStreamCopyAttributes)
FORWARD_ASYNC(cudaStreamAddCallback)
FORWARD_ASYNC(cudaLaunchHostFunc)
FORWARD(cudaEventCreate)
FORWARD(cudaEventCreateWithFlags)
FORWARD(cudaEventDestroy)
FORWARD_ASYNC(cudaEventRecord)
FORWARD_ASYNC(cudaEventRecordWithFlags)
FORWARD(cudaEventSynchronize)
FORWARD(cudaEventQuery)
FORWARD(cudaEventElapsedTime)
FORWARD(cudaEventElapsedTime_v2)

// Capture.
FORWARD_ASYNC(cudaStreamBeginCapture)
FORWARD_ASYNC(cudaStreamBeginCaptureToGraph)
FORWARD_ASYNC(cudaStreamEndCapture)
FORWARD_ASYNC(cudaStreamIsCapturing)
FORWARD_ASYNC(cudaStreamGetCaptureInfo)
FORWARD_ASYNC(cudaStreamGetCaptureInfo_v2)
FORWARD_ASYNC(cudaStreamGetCaptureInfo_v3)
FORWARD_ASYNC(cudaStreamUpdateCaptureDependencies)
FORWARD_ASYNC(cudaStreamUpdateCaptureDependencies_v2)
FORWARD(cudaThreadExchangeStreamCaptureMode)

// Graphs.
FORWARD(cudaDeviceGetGraphMemAttribute)
FORWARD(cudaDeviceGraphMemTrim)
FORWARD(cudaDeviceSetGraphMemAttribute)
FORWARD(cudaGraphAddChildGraphNode)
FORWARD(cudaGraphAddDependencies)
FORWARD(cudaGraphAddDependencies_v2)
FORWARD(cudaGraphAddEmptyNode)
FORWARD(cudaGraphAddEventRecordNode)
FORWARD(cudaGraphAddEventWaitNode)
FORWARD(cudaGraphAddHostNode)
FORWARD(cudaGraphAddKernelNode)
FORWARD(cudaGraphAddMemAllocNode)
FORWARD(cudaGraphAddMemFreeNode)
FORWARD(cudaGraphAddMemcpyNode)
FORWARD(cudaGraphAddMemcpyNode1D)
FORWARD(cudaGraphAddMemsetNode)
FORWARD(cudaGraphAddNode)
FORWARD(cudaGraphAddNode_v2)
FORWARD(cudaGraphChildGraphNodeGetGraph)
FORWARD(cudaGraphClone)
FORWARD(cudaGraphConditionalHandleCreate)
FORWARD(cudaGraphCreate)
FORWARD(cudaGraphDestroy)
FORWARD(cudaGraphDestroyNode)
FORWARD(cudaGraphEventRecordNodeGetEvent)
FORWARD(cudaGraphEventRecordNodeSetEvent)
FORWARD(cudaGraphEventWaitNodeGetEvent)
FORWARD(cudaGraphEventWaitNodeSetEvent)
FORWARD(cudaGraphExecChildGraphNodeSetParams)
FORWARD(cudaGraphExecDestroy)
FORWARD(cudaGraphExecEventRecordNodeSetEvent)
FORWARD(cudaGraphExecEventWaitNodeSetEvent)
FORWARD(cudaGraphExecGetFlags)
FORWARD(cudaGraphExecHostNodeSetParams)
FORWARD(cudaGraphExecKernelNodeSetParams)
FORWARD(cudaGraphExecMemcpyNodeSetParams)
FORWARD(cudaGraphExecMemcpyNodeSetParams1D)
FORWARD(cudaGraphExecMemcpyNodeSetParamsFromSymbol)
FORWARD(cudaGraphExecMemcpyNodeSetParamsToSymbol)
FORWARD(cudaGraphExecMemsetNodeSetParams)
FORWARD(cudaGraphExecNodeSetParams)
FORWARD(cudaGraphExecUpdate)
FORWARD(cudaGraphGetEdges)
FORWARD(cudaGraphGetEdges_v2)
FORWARD(cudaGraphGetNodes)
FORWARD(cudaGraphGetRootNodes)
FORWARD(cudaGraphHostNodeGetParams)
FORWARD(cudaGraphHostNodeSetParams)
FORWARD(cudaGraphInstantiate)
FORWARD(cudaGraphInstantiateWithFlags)
FORWARD_ASYNC(cudaGraphInstantiateWithParams)
FORWARD(cudaGraphKernelNodeCopyAttributes)
FORWARD(cudaGraphKernelNodeGetAttribute)
FORWARD(cudaGraphKernelNodeGetParams)
FORWARD(cudaGraphKernelNodeSetAttribute)
FORWARD(cudaGraphKernelNodeSetParams)
FORWARD_ASYNC(cudaGraphLaunch)
FORWARD(cudaGraphMemAllocNodeGetParams)
FORWARD(cudaGraphMemFreeNodeGetParams)
FORWARD(cudaGraphMemcpyNodeGetParams)
FORWARD(cudaGraphMemcpyNodeSetParams)
FORWARD(cudaGraphMemcpyNodeSetParams1D)
FORWARD(cudaGraphMemcpyNodeSetParamsFromSymbol)
FORWARD(cudaGraphMemcpyNodeSetParamsToSymbol)
FORWARD(cudaGraphMemsetNodeGetParams)
FORWARD(cudaGraphMemsetNodeSetParams)
FORWARD(cudaGraphNodeFindInClone)
FORWARD(cudaGraphNodeGetDependencies)
FORWARD(cudaGraphNodeGetDependencies_v2)
FORWARD(cudaGraphNodeGetDependentNodes)
FORWARD(cudaGraphNodeGetDependentNodes_v2)
FORWARD(cudaGraphNodeGetEnabled)
FORWARD(cudaGraphNodeGetType)
FORWARD(cudaGraphNodeSetEnabled)
FORWARD(cudaGraphNodeSetParams)
FORWARD(cudaGraphReleaseUserObject)
FORWARD(cudaGraphRemoveDependencies)
FORWARD(cudaGraphRemoveDependencies_v2)
FORWARD(cudaGraphRetainUserObject)
FORWARD_ASYNC(cudaGraphUpload)
FORWARD(cudaUserObjectCreate)
FORWARD(cudaUserObjectRelease)
FORWARD(cudaUserObjectRetain)

// Kernels.
FORWARD(cudaFuncGetAttributes)
FORWARD(cudaFuncGetName)
FORWARD(cudaFuncGetParamInfo)
FORWARD(cudaFuncSetAttribute)
FORWARD(cudaFuncSetCacheConfig)
FORWARD(cudaFuncSetSharedMemConfig)
FORWARD(cudaOccupancyAvailableDynamicSMemPerBlock)
FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessor)
FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
FORWARD(cudaOccupancyMaxActiveClusters)
FORWARD(cudaOccupancyMaxPotentialClusterSize)

}  // extern "C"
}  // namespace gpulab::runtime
// NOLINTEND(readability-identifier-naming)
