// The entry points of the CUDA runtime, versions 12 and 13.
//
// Nearly all take only integers and pointers, which every supported ABI passes as whole words. So
// one definition forwards any of them, and this library needs none of NVIDIA's headers.
#include <algorithm>
#include <cstring>

#include "common/runtime/connection.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
namespace gpulab::runtime {
namespace {

struct Dim3 {
  unsigned x, y, z;
};

struct Extent {
  Word width, height, depth;
};

struct PitchedPointer {
  Word address, pitch, width, height;
};

// What stands between <<< and >>>. Launches nest when an argument's evaluation launches too.
struct Configuration {
  Dim3 grid, block;
  Word shared_bytes, stream;
  wire::Stack stack;
};
thread_local std::array<Configuration, 8> configurations;
thread_local std::size_t configuration_count = 0;
// The stub that pops a configuration is no line of the user's, so the launch is blamed on its push.
thread_local const wire::Stack* launch_stack = nullptr;

int launch(const char* name, Word kernel, Dim3 grid, Dim3 block, Word arguments, Word shared_bytes,
           Word stream, Word config = 0) {
  const wire::Stack* stack = launch_stack;
  launch_stack = nullptr;
  const auto plane = [](Dim3 size) { return Word{size.y} << 32 | size.x; };
  const int status = call(
      name,
      {kernel, plane(grid), grid.z, plane(block), block.z, arguments, shared_bytes, stream, config},
      stack);
  // Without <<< >>> the program is handed the launch's error, which counts as asking for it.
  if (stack == nullptr) call("cudaPeekAtLastError", {});
  return status;
}

struct LaunchConfig {
  Dim3 grid, block;
  Word shared_bytes, stream, attributes;
  unsigned attribute_count;
};

int launch(const char* name, const LaunchConfig& config, Word kernel, Word arguments) {
  return launch(name, kernel, config.grid, config.block, arguments, config.shared_bytes,
                config.stream, word(&config));
}

int launch_cooperatively(const char* name, LaunchConfig config, Word kernel, Word arguments) {
  static constexpr std::array<Word, 9> kCooperative{2, 1};  // a cudaLaunchAttribute
  config.attributes = word(kCooperative.data());
  config.attribute_count = 1;
  return launch(name, config, kernel, arguments);
}

constexpr unsigned kErrorCodes = 1024;
using ErrorTexts = std::array<std::array<char, wire::kErrorTextBytes>, kErrorCodes>;

const char* error_text(const char* name, unsigned code, ErrorTexts& texts) {
  code = std::min(code, kErrorCodes - 1);
  call(name, {code, word(texts[code].data())});
  return texts[code].data();
}

void register_symbol(const char* name, Word module, Word host_address, const char* device_name) {
  const wire::Stack none{};
  call(name, {module, host_address, word(device_name), std::strlen(device_name)}, &none);
}

}  // namespace

#define FORWARD(name)                                                                      \
  [[gnu::weak]] int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) { \
    return call(#name, {a, b, c, d, e, f, g, h});                                          \
  }
// With `--default-stream per-thread`, calls that use a stream get a suffix.
#define FORWARD_SYNC(name) FORWARD(name) FORWARD(name##_ptds)
#define FORWARD_ASYNC(name) FORWARD(name) FORWARD(name##_ptsz)

#define LAUNCH(name, sent)                                                                 \
  int name(Word kernel, Dim3 grid, Dim3 block, Word arguments, Word shared, Word stream) { \
    return launch(sent, kernel, grid, block, arguments, shared, stream);                   \
  }

extern "C" {

// A module's handle is the address of its fat binary, and a kernel's that of its host stub.
Word __cudaRegisterFatBinary(Word wrapper) { return wrapper; }
void __cudaRegisterFatBinaryEnd(Word /*module*/) {}
void __cudaUnregisterFatBinary(Word module) { unregister_module(module); }
int __cudaGetKernel(Word* kernel, Word stub) {
  *kernel = stub;
  return 0;
}

void __cudaRegisterFunction(Word module, Word stub, Word /*unused*/, const char* name) {
  register_symbol("__cudaRegisterFunction", module, stub, name);
}

void __cudaRegisterVar(Word module, Word shadow, Word /*unused*/, const char* name) {
  register_symbol("__cudaRegisterVar", module, shadow, name);
}

void __cudaRegisterManagedVar(Word module, Word holder, Word /*unused*/, const char* name) {
  register_symbol("__cudaRegisterManagedVar", module, holder, name);
}

char __cudaInitModule(Word module) { return call("__cudaInitModule", {module}) == 0 ? 1 : 0; }

unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, Word shared_bytes, Word stream) {
  configurations[configuration_count++ % configurations.size()] = {grid, block, shared_bytes,
                                                                   stream, current_stack()};
  return 0;
}

int __cudaPopCallConfiguration(Dim3* grid, Dim3* block, Word* shared_bytes, Word* stream) {
  if (configuration_count == 0) return call("gpulabUnconfiguredLaunch", {});
  const Configuration& top = configurations[--configuration_count % configurations.size()];
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  launch_stack = &top.stack;
  return 0;
}

LAUNCH(__cudaLaunchKernel, "cudaLaunchKernel")
LAUNCH(__cudaLaunchKernel_ptsz, "cudaLaunchKernel_ptsz")
LAUNCH(cudaLaunchKernel, "cudaLaunchKernel")
LAUNCH(cudaLaunchKernel_ptsz, "cudaLaunchKernel_ptsz")

int cudaLaunchCooperativeKernel(Word kernel, Dim3 grid, Dim3 block, Word arguments, Word shared,
                                Word stream) {
  return launch_cooperatively("cudaLaunchKernel", {grid, block, shared, stream}, kernel, arguments);
}

int cudaLaunchCooperativeKernel_ptsz(Word kernel, Dim3 grid, Dim3 block, Word arguments,
                                     Word shared, Word stream) {
  return launch_cooperatively("cudaLaunchKernel_ptsz", {grid, block, shared, stream}, kernel,
                              arguments);
}

int cudaLaunchKernelExC(const LaunchConfig* config, Word kernel, Word arguments) {
  return launch("cudaLaunchKernel", *config, kernel, arguments);
}

int cudaLaunchKernelExC_ptsz(const LaunchConfig* config, Word kernel, Word arguments) {
  return launch("cudaLaunchKernel_ptsz", *config, kernel, arguments);
}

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
FORWARD(cudaHostRegister)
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
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
