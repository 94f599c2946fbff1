#include <cooperative_groups.h>

#include "kernel.cuh"

namespace cg = cooperative_groups;

__shared__ int tile[64];

__device__ int* next_tile() {
  const cg::cluster_group cluster = cg::this_cluster();
  return cluster.map_shared_rank(tile, (cluster.block_rank() + 1) % cluster.num_blocks());
}

KERNEL(tell_places) {
  const cg::cluster_group cluster = cg::this_cluster();
  out[blockIdx.y * gridDim.x + blockIdx.x] = 100 * cg::this_grid().cluster_rank() +
                                             10 * cluster.block_rank() +
                                             cg::cluster_group::query_shared_rank(next_tile());
}

KERNEL(pass_round) {
  tile[threadIdx.x] = in[own_index()];
  for (int pass = 0; pass < 3; ++pass) {
    cg::this_cluster().sync();
    const int theirs = next_tile()[63 - threadIdx.x];
    cg::this_cluster().sync();
    tile[63 - threadIdx.x] = theirs;
  }
  __syncthreads();
  out[own_index()] = tile[threadIdx.x];
}

KERNEL(count_in_all_blocks) {
  const cg::cluster_group cluster = cg::this_cluster();
  tile[threadIdx.x] = 0;
  cluster.sync();
  atomicAdd(cluster.map_shared_rank(tile, threadIdx.x % 4) + threadIdx.x / 32, 1);
  cluster.sync();
  out[own_index()] = tile[threadIdx.x];
}

KERNEL(work_between_arriving_and_waiting) {
  const cg::cluster_group cluster = cg::this_cluster();
  tile[threadIdx.x] = own_index();
  cluster.barrier_arrive();
  const int own = in[own_index()];
  cluster.barrier_wait();
  const int theirs = next_tile()[threadIdx.x];
  cluster.barrier_arrive();
  out[own_index()] = theirs - own;
  cluster.barrier_wait();
}

KERNEL(share_global_memory) {
  in[own_index()] = -own_index();
  cg::this_cluster().sync();
  out[own_index()] = in[own_index() ^ 64];
}

KERNEL(share_with_another_cluster) {
  in[own_index()] = 1;
  cg::this_cluster().sync();
  out[own_index()] = in[own_index() ^ 256];
}

KERNEL(store_after_arriving) {
  const cg::cluster_group cluster = cg::this_cluster();
  tile[threadIdx.x] = 0;
  cluster.sync();
  cluster.barrier_arrive();
  tile[threadIdx.x] = 1;
  cluster.barrier_wait();
  out[own_index()] = next_tile()[threadIdx.x];
  cluster.sync();
}

KERNEL(sync_only_the_block) {
  tile[threadIdx.x] = 0;
  cg::this_cluster().sync();
  tile[threadIdx.x] = in[own_index()];
  __syncthreads();
  out[own_index()] = next_tile()[threadIdx.x];
  cg::this_cluster().sync();
}

KERNEL(no_first_sync) {
  next_tile()[threadIdx.x] = 1;
  cg::this_cluster().sync();
  out[own_index()] = tile[threadIdx.x];
}

KERNEL(no_last_sync) {
  tile[threadIdx.x] = 1;
  cg::this_cluster().sync();
  out[own_index()] = next_tile()[threadIdx.x];
}

// In the order of their ranks, the visitor is done before the owner goes on.
KERNEL(owner_may_leave_first) {
  tile[threadIdx.x] = 1;
  cg::this_cluster().sync();
  cg::this_cluster().barrier_arrive();
  if (cg::this_cluster().block_rank() == 0) out[own_index()] = next_tile()[threadIdx.x];
  cg::this_cluster().barrier_wait();
}

KERNEL(overrun_next_tile) {
  cg::this_cluster().sync();
  next_tile()[threadIdx.x + 1] = 1;
  cg::this_cluster().sync();
}

KERNEL(read_unset_tile) {
  cg::this_cluster().sync();
  if (next_tile()[threadIdx.x] > 0) out[own_index()] = 1;
  cg::this_cluster().sync();
}

KERNEL(rank_beyond_cluster) {
  cg::this_cluster().sync();
  cg::this_cluster().map_shared_rank(tile, blockIdx.x)[threadIdx.x] = 1;
  cg::this_cluster().sync();
}

KERNEL(wait_without_arriving) { cg::this_cluster().barrier_wait(); }

KERNEL(mirror_across_grid) {
  const cg::grid_group grid = cg::this_grid();
  int value = own_index();
  for (int pass = 0; pass < 3; ++pass) {
    in[own_index()] = value + 1000;
    grid.sync();
    value = in[grid.size() - 1 - own_index()];
    grid.sync();
  }
  out[own_index()] = value;
}

KERNEL(no_second_grid_sync) {
  const cg::grid_group grid = cg::this_grid();
  for (int pass = 0; pass < 2; ++pass) {
    in[own_index()] = pass;
    grid.sync();
    out[own_index()] = in[grid.size() - 1 - own_index()];
  }
}

KERNEL(leave_before_grid_sync) {
  if (blockIdx.x == 3) return;
  cg::this_grid().sync();
}
