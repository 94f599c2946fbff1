// Cooperative launches, clusters and the other attributes of a launch.
#include <cooperative_groups.h>

#include <vector>

#include "show.h"

namespace cg = cooperative_groups;

__device__ int seen;

__global__ void nothing() {}
__global__ void note_cluster() {
  if (cg::this_grid().thread_rank() == 0)
    seen = 10 * cg::this_cluster().num_blocks() + __clusterDimIsSpecified();
}
__global__ void __cluster_dims__(2, 1, 1) in_pairs() {
  if (cg::this_grid().thread_rank() == 0) seen = cg::this_cluster().num_blocks();
}
__global__ void __cluster_dims__() in_any_cluster() {}
__global__ void __launch_bounds__(128, 1, 2) in_small_clusters() {}
__global__ void count_blocks() {
  const cg::grid_group grid = cg::this_grid();
  if (grid.thread_rank() == 0) seen = 0;
  grid.sync();
  if (threadIdx.x == 0) atomicAdd(&seen, 1);
}
__global__ void produce() {
  cudaTriggerProgrammaticLaunchCompletion();
  if (threadIdx.x == 0) seen = 20;
}
__global__ void consume() {
  cudaGridDependencySynchronize();
  if (threadIdx.x == 0) ++seen;
}

namespace {

using Attributes = std::vector<cudaLaunchAttribute>;

cudaLaunchAttribute set(int id, int value) {
  cudaLaunchAttribute attribute{static_cast<cudaLaunchAttributeID>(id)};
  attribute.val.priority = value;
  return attribute;
}

cudaLaunchAttribute cluster(unsigned x, unsigned y = 1, unsigned z = 1) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {x, y, z};
  return attribute;
}

cudaError_t launch(void (*kernel)(), dim3 grid, Attributes attributes) {
  const cudaLaunchConfig_t config{
      grid, 32, 0, nullptr, attributes.data(), unsigned(attributes.size())};
  return cudaLaunchKernelEx(&config, kernel);
}

cudaError_t cooperate(void (*kernel)(), int blocks, int threads, size_t shared = 0) {
  return cudaLaunchCooperativeKernel(kernel, blocks, threads, nullptr, shared);
}

int result() {
  int value = -1;
  cudaMemcpyFromSymbol(&value, seen, sizeof value);
  return value;
}

int largest_cluster(void (*kernel)(), int threads) {
  const cudaLaunchConfig_t config{32, threads};
  int size = -1;
  cudaOccupancyMaxPotentialClusterSize(&size, kernel, &config);
  return size;
}

int clusters_at_once(unsigned size, int threads, size_t shared = 0) {
  cudaLaunchAttribute shape = cluster(size);
  const cudaLaunchConfig_t config{size, threads, shared, nullptr, &shape, 1};
  int count = -1;
  cudaOccupancyMaxActiveClusters(&count, nothing, &config);
  return count;
}

void cooperative_launches() {
  SHOW(cooperate(count_blocks, 264, 1024));
  SHOW_VALUE(result());
  SHOW(cooperate(count_blocks, 265, 1024));
  SHOW(cooperate(nothing, 4224, 32));
  SHOW(cooperate(nothing, 4225, 32));
  SHOW(cooperate(nothing, 528, 32, 49152));
  SHOW(cooperate(nothing, 529, 32, 49152));
  SHOW(cooperate(nothing, 0, 32));
  SHOW(cooperate(nothing, 1, 1025));
  SHOW(launch(count_blocks, 7, {set(cudaLaunchAttributeCooperative, 1)}));
  SHOW_VALUE(result());
  SHOW(launch(count_blocks, 8, {set(cudaLaunchAttributeCooperative, 1), cluster(2)}));
  SHOW_VALUE(result());
}

void clusters() {
  SHOW(launch(note_cluster, 4, {}));
  SHOW_VALUE(result());
  SHOW(launch(note_cluster, 4, {cluster(1)}));
  SHOW_VALUE(result());
  SHOW(launch(note_cluster, dim3(4, 3), {cluster(2, 3)}));
  SHOW_VALUE(result());
  SHOW(launch(note_cluster, 4, {cluster(0, 0, 0)}));
  SHOW_VALUE(result());
  SHOW(launch(nothing, 4, {cluster(2, 0, 0)}));
  SHOW(launch(nothing, 5, {cluster(2)}));
  SHOW(launch(nothing, 4, {cluster(1, 2)}));
  SHOW(launch(nothing, 8, {cluster(8)}));
  SHOW(launch(nothing, 9, {cluster(9)}));
  SHOW_LAUNCH(in_pairs<<<4, 32>>>());
  SHOW_VALUE(result());
  SHOW_LAUNCH(in_pairs<<<3, 32>>>());
  SHOW(launch(in_pairs, 4, {cluster(2)}));
  SHOW(launch(in_pairs, 4, {cluster(4)}));
  SHOW_LAUNCH(in_any_cluster<<<4, 32>>>());
  SHOW(launch(in_any_cluster, 4, {cluster(4)}));
  SHOW(launch(in_small_clusters, 4, {cluster(2)}));
  SHOW(launch(in_small_clusters, 4, {cluster(4)}));
  SHOW_VALUE(largest_cluster(nothing, 256));
  SHOW_VALUE(largest_cluster(in_pairs, 256));
  SHOW_VALUE(largest_cluster(in_small_clusters, 128));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW_VALUE(largest_cluster(nothing, 256));
  SHOW(launch(nothing, 16, {cluster(16)}));
  SHOW(launch(nothing, 17, {cluster(17)}));
  SHOW(cudaFuncSetAttribute(in_pairs, cudaFuncAttributeRequiredClusterWidth, 4));
  for (const auto side :
       {cudaFuncAttributeRequiredClusterWidth, cudaFuncAttributeRequiredClusterHeight,
        cudaFuncAttributeRequiredClusterDepth}) {
    SHOW(cudaFuncSetAttribute(note_cluster, side,
                              side == cudaFuncAttributeRequiredClusterWidth ? 4 : 1));
  }
  SHOW_LAUNCH(note_cluster<<<4, 32>>>());
  SHOW_VALUE(result());
  cudaFuncAttributes facts{};
  SHOW(cudaFuncGetAttributes(&facts, in_pairs));
  SHOW_VALUE(facts.clusterDimMustBeSet);
  SHOW_VALUE(facts.requiredClusterWidth);
  SHOW_VALUE(facts.requiredClusterDepth);
  SHOW(cudaFuncGetAttributes(&facts, nothing));
  SHOW_VALUE(facts.clusterDimMustBeSet);
  SHOW_VALUE(facts.requiredClusterWidth);
  SHOW_VALUE(facts.nonPortableClusterSizeAllowed);
  SHOW_VALUE(clusters_at_once(1, 32));
  SHOW_VALUE(clusters_at_once(2, 1024));
  SHOW_VALUE(clusters_at_once(2, 128, 49152));
}

void other_attributes() {
  SHOW(launch(nothing, 1, {set(cudaLaunchAttributeIgnore, 5)}));
  SHOW(launch(nothing, 1, {set(cudaLaunchAttributePriority, -100)}));
  SHOW(launch(nothing, 1, {set(cudaLaunchAttributeMemSyncDomain, cudaLaunchMemSyncDomainRemote)}));
  SHOW(launch(nothing, 1, {set(cudaLaunchAttributeAccessPolicyWindow, 0)}));
  SHOW(launch(nothing, 1, {set(cudaLaunchAttributeClusterSchedulingPolicyPreference, 1)}));
  SHOW(launch(nothing, 1, {set(cudaLaunchAttributeSynchronizationPolicy, cudaSyncPolicyAuto)}));
  SHOW(launch(nothing, 1, {set(1000, 0)}));
  SHOW(launch(produce, 1, {}));
  SHOW(launch(consume, 1, {set(cudaLaunchAttributeProgrammaticStreamSerialization, 1)}));
  SHOW_VALUE(result());
}

}  // namespace

int main() {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  SHOW_VALUE(device.cooperativeLaunch);
  SHOW_VALUE(device.clusterLaunch);
  cooperative_launches();
  clusters();
  other_attributes();
  SHOW(cudaDeviceSynchronize());
  return 0;
}
