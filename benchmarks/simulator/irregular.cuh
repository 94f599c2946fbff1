// Workloads whose addresses and paths come from their data.
#pragma once

#include "timing.cuh"

constexpr int kVertices = 1 << 19;
constexpr int kDegree = 8;
constexpr int kEdges = kVertices * kDegree;
constexpr int kUnreached = 1 << 30;

constexpr unsigned kSlots = 1 << 21;

__host__ __device__ inline unsigned first_slot(unsigned key) { return key * 2654435761U >> 11; }

// Keys are not 0, which marks an empty slot.
__global__ void insert_keys(const unsigned* keys, unsigned* table, int* distinct) {
  const unsigned key = keys[thread_index()];
  for (unsigned slot = first_slot(key);; slot = (slot + 1) % kSlots) {
    const unsigned found = atomicCAS(&table[slot], 0, key);
    if (found == 0) atomicAdd(distinct, 1);
    if (found == 0 || found == key) return;
  }
}

inline Result time_hash_insertion() {
  constexpr int kKeys = kSlots / 2;
  const Mirrored<unsigned> keys(kKeys, [](int) { return 1 + random_below(1 << 24); });
  Mirrored<unsigned> table(kSlots, [](int) { return 0; });
  Mirrored<int> distinct(1);
  const auto loop = [&](int* count) {
    for (const unsigned key : keys.host) {
      unsigned slot = first_slot(key);
      while (table.host[slot] != 0 && table.host[slot] != key) slot = (slot + 1) % kSlots;
      *count += table.host[slot] == 0;
      table.host[slot] = key;
    }
  };
  return compare(distinct, loop, [&](int* count) {
    insert_keys<<<kKeys / kBlock, kBlock>>>(keys.device, table.device, count);
  });
}

// One round of Bellman and Ford's shortest paths.
__global__ void relax_edges(const int* targets, const int* lengths, const int* before, int* after) {
  const int edge = thread_index();
  atomicMin(&after[targets[edge]], before[edge / kDegree] + lengths[edge]);
}

inline Result time_edge_relaxation() {
  const Mirrored<int> targets(kEdges, kVertices);
  const Mirrored<int> lengths(kEdges);
  const Mirrored<int> before(kVertices, 1000);
  Mirrored<int> after(kVertices, [&](int i) { return before.host[i]; });
  const auto loop = [&](int* out) {
    for (int edge = 0; edge < kEdges; ++edge) {
      int& best = out[targets.host[edge]];
      best = std::min(best, before.host[edge / kDegree] + lengths.host[edge]);
    }
  };
  return compare(after, loop, [&](int* out) {
    relax_edges<<<kEdges / kBlock, kBlock>>>(targets.device, lengths.device, before.device, out);
  });
}

// Many threads may set one flag, all to 1.
__host__ __device__ inline void flag_neighbours(int vertex, const int* targets, const int* levels,
                                                int level, int* flags) {
  if (levels[vertex] != level) return;
  for (int i = 0; i < kDegree; ++i) flags[targets[vertex * kDegree + i]] = 1;
}

__host__ __device__ inline void visit_if_flagged(int vertex, const int* flags, int level,
                                                 int* levels, int* grew) {
  if (!flags[vertex] || levels[vertex] != kUnreached) return;
  levels[vertex] = level + 1;
  *grew = 1;
}

__global__ void flag_frontier(const int* targets, const int* levels, int level, int* flags) {
  flag_neighbours(thread_index(), targets, levels, level, flags);
}

__global__ void visit_frontier(const int* flags, int level, int* levels, int* grew) {
  visit_if_flagged(thread_index(), flags, level, levels, grew);
}

inline Result time_breadth_first_search() {
  const Mirrored<int> targets(kEdges, kVertices);
  Mirrored<int> flags(kVertices, [](int) { return 0; });
  Mirrored<int> levels(kVertices, [](int i) { return i == 0 ? 0 : kUnreached; });
  const Mirrored<int> grew_on_device(1);
  const auto loop = [&](int* out) {
    for (int level = 0, grew = 1; grew; ++level) {
      grew = 0;
      int* flagged = flags.host.data();
      for (int i = 0; i < kVertices; ++i)
        flag_neighbours(i, targets.host.data(), out, level, flagged);
      for (int i = 0; i < kVertices; ++i) visit_if_flagged(i, flagged, level, out, &grew);
    }
  };
  return compare(levels, loop, [&](int* out) {
    for (int level = 0, grew = 1; grew; ++level) {
      cudaMemset(grew_on_device.device, 0, sizeof(int));
      flag_frontier<<<kVertices / kBlock, kBlock>>>(targets.device, out, level, flags.device);
      visit_frontier<<<kVertices / kBlock, kBlock>>>(flags.device, level, out,
                                                     grew_on_device.device);
      grew = grew_on_device.download()[0];
    }
  });
}

constexpr int kMergedPerThread = 16;

// Each thread finds where its stretch of the output starts in both inputs, which are `n` long.
__global__ void merge_by_paths(const int* a, const int* b, int* out, int n) {
  const int first = thread_index() * kMergedPerThread;
  int i = max(0, first - n);
  for (int high = min(first, n); i < high;) {
    const int middle = (i + high) / 2;
    if (a[middle] <= b[first - middle - 1]) {
      i = middle + 1;
    } else {
      high = middle;
    }
  }
  for (int k = first, j = first - i; k < first + kMergedPerThread; ++k) {
    out[k] = j == n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
  }
}

inline Result time_merge() {
  const auto rising = [](int i) { return 16 * i + random_below(16); };
  const Mirrored<int> a(kCount / 2, rising);
  const Mirrored<int> b(kCount / 2, rising);
  const auto loop = [&](int* out) {
    std::merge(a.host.begin(), a.host.end(), b.host.begin(), b.host.end(), out);
  };
  return compare<int>(kCount, loop, [&](int* out) {
    merge_by_paths<<<kBlocks / kMergedPerThread, kBlock>>>(a.device, b.device, out, kCount / 2);
  });
}

// A row of a sparse matrix in ELL format times `x`. Column -1 pads the short rows.
__host__ __device__ inline float row_product(int row, const int* columns, const float* values,
                                             const float* x) {
  float sum = 0;
  for (int i = row; i < kEdges; i += kVertices) {
    if (columns[i] >= 0) sum += values[i] * x[columns[i]];
  }
  return sum;
}

__global__ void multiply_ell(const int* columns, const float* values, const float* x, float* y) {
  y[thread_index()] = row_product(thread_index(), columns, values, x);
}

inline Result time_ell_product() {
  const Mirrored<int> columns(kEdges, [](int i) {
    const int column = (i + random_below(2000)) % kVertices;
    return i / kVertices > 4 + i % 7 ? -1 : column;
  });
  const Mirrored<float> values(kEdges);
  const Mirrored<float> x(kVertices);
  const auto loop = each(kVertices, [&](int row) {
    return row_product(row, columns.host.data(), values.host.data(), x.host.data());
  });
  return compare<float>(kVertices, loop, [&](float* y) {
    multiply_ell<<<kVertices / kBlock, kBlock>>>(columns.device, values.device, x.device, y);
  });
}

// The ways to climb `steps` stairs by ones and twos.
__host__ __device__ __noinline__ int ways_up(int steps) {
  return steps < 2 ? 1 : ways_up(steps - 1) + ways_up(steps - 2);
}

__global__ void count_ways(const int* steps, int* ways) {
  ways[thread_index()] = ways_up(steps[thread_index()]);
}

inline Result time_recursion() {
  constexpr int kStairs = 1 << 17;
  const Mirrored<int> steps(kStairs, 10);
  return compare<int>(
      kStairs, each(kStairs, [&](int i) { return ways_up(steps.host[i]); }),
      [&](int* ways) { count_ways<<<kStairs / kBlock, kBlock>>>(steps.device, ways); });
}
