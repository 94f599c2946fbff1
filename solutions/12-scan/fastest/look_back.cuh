// How a tile learns the sum of all tiles before it, after Merrill and Garland's decoupled
// look-back.
#pragma once

constexpr unsigned kAllLanes = 0xffffffff;

// A state and its sum share a word, which is stored and loaded whole. So there is nothing for a
// fence to order, and a step back costs one trip to L2. Each has a sector to itself, or the tiles
// that poll one would hold up its neighbours' stores.
struct alignas(32) Status {
  enum State : unsigned { kNothing, kOwnSum, kPrefix };

  unsigned sum;
  State state;
};

__device__ inline void publish(Status* status, unsigned sum, Status::State state) {
  const unsigned long long word = static_cast<unsigned long long>(state) << 32 | sum;
  asm volatile("st.relaxed.gpu.b64 [%0], %1;" ::"l"(status), "l"(word));
}

__device__ inline unsigned long long load_relaxed(const Status* status) {
  unsigned long long word = 0;
  asm volatile("ld.relaxed.gpu.b64 %0, [%1];" : "=l"(word) : "l"(status));
  return word;
}

__device__ inline Status wait_for(const Status* status) {
  unsigned long long word = 0;
  while (word == 0) word = load_relaxed(status);
  return {static_cast<unsigned>(word), static_cast<Status::State>(word >> 32)};
}

// Publishes this tile's sum, and returns the sum of all tiles before it. One whole warp calls it.
__device__ inline unsigned look_back(Status* statuses, int tile, unsigned own_sum) {
  const int lane = threadIdx.x % 32;
  if (lane == 0) publish(&statuses[tile], own_sum, Status::kOwnSum);

  unsigned before = 0;
  unsigned with_prefix = 0;  // a bit for each lane that has found one
  for (int other = tile - 1 - lane; with_prefix == 0; other -= 32) {
    const Status status = other >= 0 ? wait_for(&statuses[other]) : Status{0, Status::kPrefix};
    // The nearest prefix covers all that lies beyond it.
    with_prefix = __ballot_sync(kAllLanes, status.state == Status::kPrefix);
    const bool is_covered = (with_prefix & ((1U << lane) - 1)) != 0;
    before += __reduce_add_sync(kAllLanes, is_covered ? 0 : status.sum);
  }

  if (lane == 0) publish(&statuses[tile], before + own_sum, Status::kPrefix);
  return before;
}
