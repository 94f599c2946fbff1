// Graphs and stream capture, used wrongly and at their borders. See show.h.
#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

#include "show.h"

__device__ int variable;
__global__ void nothing() {}
__global__ void add(int* to, int value) { *to += value; }
__global__ void decide(cudaGraphConditionalHandle handle, unsigned value) {
  cudaGraphSetConditional(handle, value);
}

namespace {

constexpr auto kGlobal = cudaStreamCaptureModeGlobal;
constexpr auto kThreadLocal = cudaStreamCaptureModeThreadLocal;
constexpr auto kRelaxed = cudaStreamCaptureModeRelaxed;
constexpr auto kIn = cudaMemcpyHostToDevice;
constexpr auto kOut = cudaMemcpyDeviceToHost;

int host[1024];
int *device, *pinned, *spare, *spare_pinned, *spare_pooled;
cudaStream_t stream, other, lone;
cudaEvent_t event, earlier;
cudaGraph_t graph;
cudaGraphExec_t exec, ready;
cudaGraphNode_t node;
size_t count;

void ignore(void*) {}
void ignore_status(cudaStream_t, cudaError_t, void*) {}

cudaGraph_t new_graph() {
  cudaGraph_t made;
  cudaGraphCreate(&made, 0);
  return made;
}

cudaKernelNodeParams adding(int value) {
  static int amount;
  static void* arguments[] = {&device, &amount};
  amount = value;
  return {reinterpret_cast<void*>(add), 1, 1, 0, arguments, nullptr};
}

cudaGraphNode_t add_node(cudaGraph_t to, int value, std::vector<cudaGraphNode_t> after = {}) {
  const cudaKernelNodeParams parameters = adding(value);
  cudaGraphNode_t made;
  cudaGraphAddKernelNode(&made, to, after.data(), after.size(), &parameters);
  return made;
}

int result_of(cudaGraphExec_t launched) {
  cudaMemset(device, 0, sizeof host);
  cudaGraphLaunch(launched, nullptr);
  cudaMemcpy(host, device, sizeof host, kOut);
  return host[0];
}

void show_shape(cudaGraph_t shown) {
  cudaGraphNode_t nodes[16], from[16], to[16];
  size_t node_count = 16, edge_count = 16;
  cudaGraphGetNodes(shown, nodes, &node_count);
  cudaGraphGetEdges(shown, from, to, nullptr, &edge_count);
  std::printf("types");
  for (size_t i = 0; i < node_count; ++i) {
    cudaGraphNodeType type;
    cudaGraphNodeGetType(nodes[i], &type);
    std::printf(" %d", type);
  }
  std::printf(", edges");
  for (size_t i = 0; i < node_count * node_count; ++i) {
    for (size_t edge = 0; edge < edge_count; ++edge) {
      if (from[edge] == nodes[i / node_count] && to[edge] == nodes[i % node_count]) {
        std::printf(" %zu>%zu", i / node_count, i % node_count);
      }
    }
  }
  std::printf("\n");
}

// Prints the call's code, then that of ending the capture: under the global mode and the relaxed
// one, and from another thread under the global mode and the thread-local one.
void during_capture(const char* text, cudaError_t (*call)()) {
  std::printf("%s:", text);
  for (int round = 0; round < 4; ++round) {
    cudaMalloc(&spare, 4);
    cudaMallocHost(&spare_pinned, 4);
    cudaMallocAsync(&spare_pooled, 4, stream);
    cudaHostRegister(host, 4, 0);
    cudaEventRecord(earlier, other);
    cudaDeviceSynchronize();
    cudaGetLastError();
    cudaStreamBeginCapture(stream, round == 1 ? kRelaxed : round == 3 ? kThreadLocal : kGlobal);
    nothing<<<1, 1, 0, stream>>>();
    cudaEventRecord(event, stream);
    cudaError_t code;
    if (round < 2) code = call();
    if (round >= 2) std::thread([&] { code = call(); }).join();
    std::printf(" %d/%d", code, cudaStreamEndCapture(stream, &graph));
    cudaGetLastError();
  }
  std::printf("\n");
}
#define DURING_CAPTURE(...) during_capture(#__VA_ARGS__, [] { return __VA_ARGS__; })

void calls_during_capture() {
  static float ms;
  static cudaStreamCaptureStatus status;
  static cudaEvent_t made_event;
  static cudaStream_t made_stream;
  DURING_CAPTURE(cudaMalloc(&spare, 4));
  DURING_CAPTURE(cudaMallocPitch(&spare, &count, 4, 4));
  DURING_CAPTURE(cudaMallocHost(&spare, 4));
  DURING_CAPTURE(cudaFree(spare));
  DURING_CAPTURE(cudaFree(nullptr));
  DURING_CAPTURE(cudaFreeHost(spare_pinned));
  DURING_CAPTURE(cudaFree(spare_pooled));
  DURING_CAPTURE(cudaFreeAsync(spare_pooled, stream));
  DURING_CAPTURE(cudaFreeAsync(spare_pooled, lone));
  DURING_CAPTURE(cudaMallocAsync(&spare, 4, lone));
  DURING_CAPTURE(cudaHostUnregister(host));
  DURING_CAPTURE((cudaHostUnregister(host), cudaHostRegister(host, 4, 0)));
  DURING_CAPTURE(cudaMemGetInfo(&count, &count));
  DURING_CAPTURE(cudaDeviceSynchronize());
  DURING_CAPTURE(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  DURING_CAPTURE(cudaStreamSynchronize(stream));
  DURING_CAPTURE(cudaStreamSynchronize(other));
  DURING_CAPTURE(cudaStreamSynchronize(nullptr));
  DURING_CAPTURE(cudaStreamQuery(stream));
  DURING_CAPTURE(cudaStreamQuery(other));
  DURING_CAPTURE(cudaEventSynchronize(event));
  DURING_CAPTURE(cudaEventSynchronize(earlier));
  DURING_CAPTURE(cudaEventQuery(event));
  DURING_CAPTURE(cudaEventQuery(earlier));
  DURING_CAPTURE(cudaEventElapsedTime(&ms, earlier, event));
  DURING_CAPTURE(cudaEventElapsedTime(&ms, earlier, earlier));
  DURING_CAPTURE(cudaEventRecord(earlier, nullptr));
  DURING_CAPTURE((cudaStreamWaitEvent(other, event), cudaStreamSynchronize(other)));
  DURING_CAPTURE(cudaEventCreate(&made_event));
  DURING_CAPTURE(cudaStreamCreate(&made_stream));
  DURING_CAPTURE(cudaStreamWaitEvent(stream, earlier));
  DURING_CAPTURE(cudaStreamWaitEvent(stream, earlier, cudaEventWaitExternal));
  DURING_CAPTURE(cudaStreamWaitEvent(other, event));
  DURING_CAPTURE(cudaStreamWaitEvent(nullptr, event));
  DURING_CAPTURE((cudaStreamWaitEvent(other, event), cudaMemsetAsync(device, 0, 4, other)));
  DURING_CAPTURE(cudaMemcpy(device, pinned, 4, kIn));
  DURING_CAPTURE(cudaMemset(device, 0, 4));
  DURING_CAPTURE(cudaMemcpyAsync(device, host + 8, 4, kIn, stream));
  DURING_CAPTURE(cudaMemcpyAsync(host + 8, device, 4, kOut, stream));
  DURING_CAPTURE(cudaMemcpyAsync(device, host + 8, 4, kIn, other));
  DURING_CAPTURE((nothing<<<1, 1>>>(), cudaGetLastError()));
  DURING_CAPTURE((nothing<<<1, 1, 0, other>>>(), cudaGetLastError()));
  DURING_CAPTURE((nothing<<<1, 2000, 0, stream>>>(), cudaGetLastError()));
  DURING_CAPTURE(cudaLaunchHostFunc(stream, ignore, nullptr));
  DURING_CAPTURE(cudaStreamAddCallback(stream, ignore_status, nullptr, 0));
  DURING_CAPTURE(cudaStreamBeginCapture(stream, kGlobal));
  DURING_CAPTURE(cudaStreamEndCapture(stream, &graph));
  DURING_CAPTURE(cudaStreamIsCapturing(nullptr, &status));
  DURING_CAPTURE(cudaGraphLaunch(ready, stream));
  DURING_CAPTURE(cudaGraphLaunch(ready, other));
  DURING_CAPTURE(cudaGraphUpload(ready, stream));
  DURING_CAPTURE(cudaMemsetAsync(device, 0, 4, cudaStreamPerThread));
  DURING_CAPTURE(cudaStreamWaitEvent(stream, (cudaEventCreate(&made_event), made_event)));
  DURING_CAPTURE(cudaGraphInstantiate(&exec, new_graph()));
  stream = lone;
  DURING_CAPTURE(cudaMemcpy(device, pinned, 4, kIn));
  DURING_CAPTURE(cudaMemcpy(host + 8, device, 4, kOut));
  DURING_CAPTURE(cudaDeviceSynchronize());
  DURING_CAPTURE(cudaStreamWaitEvent(nullptr, event));
  DURING_CAPTURE((nothing<<<1, 1>>>(), cudaGetLastError()));
}

void capture() {
  cudaStreamCaptureStatus status;
  SHOW(cudaStreamBeginCapture(nullptr, kGlobal));
  SHOW(cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(3)));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0));
  SHOW(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  SHOW(cudaStreamBeginCapture(stream, kGlobal));
  SHOW(cudaMalloc(&spare, 4));
  SHOW(cudaStreamIsCapturing(stream, &status));
  SHOW_VALUE(status);
  SHOW_LAUNCH(nothing<<<1, 1, 0, stream>>>());
  SHOW(cudaEventRecord(event, stream));
  SHOW(cudaMalloc(&spare, 4));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW_VALUE(graph == nullptr);

  cudaStreamBeginCapture(stream, kGlobal);
  cudaMemsetAsync(device, 0, 8, stream);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(other, event);
  cudaMemcpyAsync(pinned, device + 1, 4, kOut, other);
  add<<<1, 1, 0, stream>>>(device, 3);
  cudaEventRecord(event, other);
  cudaStreamWaitEvent(stream, event);
  cudaLaunchHostFunc(stream, ignore, nullptr);
  cudaEventRecordWithFlags(earlier, stream, cudaEventRecordExternal);
  cudaMallocAsync(&spare, 4, stream);
  cudaMemsetAsync(device, 0, 0, stream);
  cudaFreeAsync(spare, stream);
  SHOW(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, nullptr, nullptr, &count));
  SHOW_VALUE(count);
  SHOW(cudaGraphDestroy(graph));
  SHOW(cudaStreamEndCapture(stream, &graph));
  if (graph != nullptr) show_shape(graph);
  float ms;
  SHOW(cudaEventElapsedTime(&ms, event, event));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaStreamWaitEvent(stream, event));

  cudaStreamBeginCapture(stream, kGlobal);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(other, event);
  SHOW(cudaStreamEndCapture(other, &graph));
  SHOW(cudaStreamEndCapture(stream, &graph));

  cudaStreamBeginCapture(stream, kGlobal);
  cudaStreamBeginCapture(other, kGlobal);
  cudaEventRecord(event, stream);
  SHOW(cudaStreamWaitEvent(other, event));
  SHOW(cudaStreamEndCapture(other, &graph));
  SHOW(cudaStreamEndCapture(stream, &graph));

  cudaStreamCaptureMode mode = kRelaxed;
  cudaStreamBeginCapture(cudaStreamPerThread, kGlobal);
  SHOW(cudaThreadExchangeStreamCaptureMode(&mode));
  SHOW_VALUE(mode);
  SHOW(cudaMalloc(&spare, 4));
  cudaThreadExchangeStreamCaptureMode(&mode);
  SHOW(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  if (graph != nullptr) show_shape(graph);
}

void building() {
  SHOW(cudaGraphCreate(&graph, 1));
  SHOW(cudaGraphDestroy(nullptr));
  SHOW(cudaGraphExecDestroy(nullptr));
  SHOW(cudaGraphLaunch(nullptr, stream));
  graph = new_graph();
  cudaGraphNode_t first = add_node(graph, 1), second = add_node(graph, 2, {first});
  cudaGraphNode_t twice[] = {first, first}, foreign = add_node(new_graph(), 1);
  SHOW(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  SHOW(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
  SHOW(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
  SHOW(cudaGraphRemoveDependencies(graph, &second, &first, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
  cudaGraphInstantiateParams how{};
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &how));
  SHOW_VALUE(how.result_out);
  SHOW(cudaGraphRemoveDependencies(graph, &second, &first, nullptr, 1));
  SHOW(cudaGraphInstantiate(&exec, graph, 64));
  SHOW(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagUpload));

  cudaKernelNodeParams kernel = adding(1);
  kernel.blockDim = 2000;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  kernel = adding(1), kernel.kernelParams = nullptr;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  kernel = adding(1), kernel.func = host;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  SHOW(cudaGraphKernelNodeGetParams(second, &kernel));
  SHOW_VALUE(kernel.func == reinterpret_cast<void*>(add));
  SHOW_VALUE(*static_cast<int*>(kernel.kernelParams[1]));
  cudaMemsetParams fill{device + 1, 0, 0x01020304, 3, 2, 1};
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  SHOW(cudaGraphMemsetNodeGetParams(first, &fill));
  fill = {device + 1, 0, 0x01020304, 4, 0, 1};
  SHOW(cudaGraphAddMemsetNode(&node, new_graph(), nullptr, 0, &fill));
  fill.width = 1024;
  SHOW(cudaGraphAddMemsetNode(&node, new_graph(), nullptr, 0, &fill));
  fill = {device + 1, 0, 0x0304, 2, 3, 1};
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  SHOW(cudaGraphAddMemcpyNode1D(&node, new_graph(), nullptr, 0, device, host, 0, kIn));
  SHOW(cudaGraphAddMemcpyNode1D(&node, new_graph(), nullptr, 0, device + 1, host, 4096, kIn));
  SHOW(cudaGraphAddMemcpyNode1D(&node, new_graph(), nullptr, 0, host, device, 4, kIn));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&node, graph, &second, 1, variable, device, 4, 0,
                                      cudaMemcpyDeviceToDevice));
  cudaMemcpy3DParms copy{};
  SHOW(cudaGraphMemcpyNodeGetParams(node, &copy));
  SHOW_VALUE(copy.extent.width + 10 * copy.extent.height + 100 * copy.extent.depth);
  cudaHostNodeParams function{};
  SHOW(cudaGraphAddHostNode(&node, new_graph(), nullptr, 0, &function));
  SHOW(cudaGraphAddEventRecordNode(&node, new_graph(), nullptr, 0, nullptr));
  show_shape(graph);
  cudaGraphNode_t roots[4] = {first, first, first, first};
  count = 4;
  SHOW(cudaGraphGetRootNodes(graph, roots, &count));
  SHOW_VALUE(count + 10 * (roots[3] == nullptr));
  count = 1;
  SHOW(cudaGraphGetNodes(graph, roots, &count));
  SHOW_VALUE(count);
  cudaGraph_t clone, parent = new_graph();
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphNodeFindInClone(&node, foreign, clone));
  SHOW(cudaGraphNodeFindInClone(&node, second, clone));
  SHOW(cudaGraphDestroyNode(node));
  show_shape(clone);
  SHOW(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph));
  SHOW(cudaGraphChildGraphNodeGetGraph(node, &clone));
  SHOW(cudaGraphDestroy(clone));
  SHOW(cudaGraphInstantiate(&exec, parent));
  SHOW_VALUE(result_of(exec));
  SHOW_VALUE(host[1]);
  SHOW_VALUE(host[2]);
}

void show_update(const char* what, cudaGraph_t with) {
  cudaGraphExecUpdateResultInfo info{};
  show(what, cudaGraphExecUpdate(exec, with, &info));
  std::printf("result %d, at a node %d, sum %d\n", info.result, info.errorNode != nullptr,
              result_of(exec));
}

void updating() {
  graph = new_graph();
  cudaGraphNode_t first = add_node(graph, 1), second = add_node(graph, 2, {first}), empty;
  cudaGraphAddEmptyNode(&empty, graph, &second, 1);
  cudaGraphInstantiate(&exec, graph);
  cudaKernelNodeParams kernel = adding(10);
  SHOW(cudaGraphKernelNodeSetParams(first, &kernel));
  SHOW_VALUE(result_of(exec));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, second, &kernel));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, empty, &kernel));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, add_node(new_graph(), 1), &kernel));
  SHOW_VALUE(result_of(exec));
  SHOW(cudaGraphNodeSetEnabled(exec, empty, 0));
  SHOW(cudaGraphNodeSetEnabled(exec, first, 0));
  show_update("with a node disabled", graph);
  SHOW(cudaGraphNodeSetEnabled(exec, first, 1));
  show_update("fewer nodes", new_graph());
  cudaGraph_t changed = new_graph();
  add_node(changed, 1, {add_node(changed, 1, {add_node(changed, 1)})});
  show_update("another type", changed);
  changed = new_graph();
  node = add_node(changed, 1);
  add_node(changed, 1, {node});
  cudaGraphAddEmptyNode(&empty, changed, &node, 1);
  show_update("another edge", changed);
  changed = new_graph();
  cudaGraphAddEmptyNode(&empty, changed, nullptr, 0);
  cudaGraphNode_t last = add_node(changed, 100, {add_node(changed, 200)});
  cudaGraphAddDependencies(changed, &last, &empty, nullptr, 1);
  show_update("another order", changed);
  SHOW(cudaGraphExecKernelNodeSetParams(exec, last, &kernel));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, second, &kernel));

  graph = new_graph();
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, pinned, 4, kIn);
  cudaGraphInstantiate(&exec, graph);
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, device + 1, pinned, 8, kIn));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, device, pinned, 0, kIn));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, device, host, 4, kIn));
  SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, pinned, device, 4, kOut));
}

void show_graph_memory() {
  for (int attribute = 0; attribute < 4; ++attribute) {
    cudaDeviceGetGraphMemAttribute(0, static_cast<cudaGraphMemAttributeType>(attribute), &count);
    std::printf("%zu MB%s", count >> 20, attribute < 3 ? ", " : "\n");
  }
}

void memory_nodes() {
  cudaMemAllocNodeParams allocation{};
  graph = new_graph();
  allocation.bytesize = 1 << 20;
  SHOW(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &allocation));
  allocation.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.poolProps.location.type = cudaMemLocationTypeDevice;
  cudaGraphNode_t allocating;
  SHOW(cudaGraphAddMemAllocNode(&allocating, graph, nullptr, 0, &allocation));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, device));
  cudaGraph_t clone;
  cudaGraphExec_t second;
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
  SHOW(cudaGraphDestroyNode(allocating));
  SHOW(cudaGraphInstantiate(&exec, graph));
  SHOW(cudaGraphInstantiate(&second, graph));
  show_graph_memory();
  SHOW(cudaFree(allocation.dptr));
  SHOW(cudaGraphLaunch(exec, stream));
  SHOW(cudaGraphLaunch(exec, stream));
  cudaStreamSynchronize(stream);
  show_graph_memory();
  SHOW(cudaFree(allocation.dptr));
  show_graph_memory();
  SHOW(cudaDeviceGraphMemTrim(0));
  show_graph_memory();
  cudaGraphExecDestroy(exec);
  SHOW(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  SHOW(cudaGraphLaunch(exec, stream));
  SHOW(cudaGraphLaunch(exec, stream));
  cudaGraph_t freeing = new_graph();
  SHOW(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, allocation.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, allocation.dptr));
  SHOW(cudaGraphInstantiate(&second, freeing));
  SHOW(cudaGraphLaunch(second, stream));
  SHOW(cudaGraphLaunch(second, stream));
  graph = new_graph();
  cudaGraphAddMemAllocNode(&allocating, graph, nullptr, 0, &allocation);
  SHOW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, allocation.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, &allocating, 1, allocation.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, allocation.dptr));
}

void conditionals() {
  graph = new_graph();
  cudaGraphConditionalHandle handle;
  SHOW(cudaGraphConditionalHandleCreate(&handle, graph, 0, 2));
  SHOW(cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphInstantiateParams how{};
  SHOW(cudaGraphInstantiateWithParams(&exec, graph, &how));
  SHOW_VALUE(how.result_out);
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  parameters.conditional = {handle, cudaGraphCondTypeWhile, 2};
  SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  parameters.conditional = {handle, cudaGraphCondTypeIf, 2};
  SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  const cudaGraph_t body = parameters.conditional.phGraph_out[0];
  add_node(body, 5);
  add_node(parameters.conditional.phGraph_out[1], 7);
  parameters.conditional.phGraph_out = nullptr;
  SHOW(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  cudaGraph_t clone;
  cudaGraphExec_t second;
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
  SHOW(cudaGraphInstantiate(&exec, graph));
  SHOW_VALUE(result_of(exec));
  SHOW(cudaGraphInstantiate(&second, graph));
  cudaGraphExecDestroy(exec);
  const cudaHostNodeParams function{ignore};
  SHOW(cudaGraphAddHostNode(&node, body, nullptr, 0, &function));
  SHOW(cudaGraphInstantiate(&exec, graph));
}

void user_objects() {
  static std::atomic<int> destroyed;
  const auto destroy = [](void*) { ++destroyed; };
  cudaUserObject_t object;
  SHOW(cudaUserObjectCreate(&object, nullptr, destroy, 1, 0));
  SHOW(cudaUserObjectCreate(&object, nullptr, destroy, 0, cudaUserObjectNoDestructorSync));
  SHOW(cudaUserObjectCreate(&object, nullptr, destroy, 2, cudaUserObjectNoDestructorSync));
  graph = new_graph();
  SHOW(cudaUserObjectRetain(object, 0));
  SHOW(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  SHOW(cudaUserObjectRelease(object));
  cudaGraphInstantiate(&exec, graph);
  SHOW(cudaGraphDestroy(graph));
  SHOW_VALUE(destroyed.load());
  SHOW(cudaGraphExecDestroy(exec));
  for (int i = 0; i < 5000 && destroyed == 0; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  SHOW_VALUE(destroyed.load());
}

}  // namespace

int main() {
  cudaMalloc(&device, sizeof host);
  cudaMemset(device, 0, sizeof host);
  cudaMallocHost(&pinned, sizeof host);
  cudaMemset(pinned, 0, sizeof host);
  cudaStreamCreate(&stream);
  cudaStreamCreate(&other);
  cudaStreamCreateWithFlags(&lone, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  cudaEventCreate(&earlier);
  cudaGraphInstantiate(&ready, new_graph());
  nothing<<<1, 1>>>();
  for (const auto run : {building, updating, memory_nodes, conditionals, user_objects, capture,
                         calls_during_capture}) {
    run();
  }
  return 0;
}
