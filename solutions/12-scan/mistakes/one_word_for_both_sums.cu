// loses: any size; finding: race
// A reader that has seen the flag for the own sum may load the prefix that has replaced it.
#include "scan.h"

enum State { kNothing, kOwnSum, kPrefix };

struct Status {
  volatile State state;
  unsigned sum;
};

__device__ void publish(Status* status, State state, unsigned sum) {
  status->sum = sum;
  __threadfence();
  status->state = state;
}

// A block is one thread, which keeps this short.
__global__ void scan_tiles(const unsigned* in, unsigned* out, int n, int* next, Status* statuses) {
  const int tile = atomicAdd(next, 1), first = tile * 1024, end = min(first + 1024, n);
  unsigned own_sum = 0, sum = 0;
  for (int i = first; i < end; ++i) own_sum += in[i];
  publish(&statuses[tile], kOwnSum, own_sum);
  State state = kOwnSum;
  for (int other = tile - 1; other >= 0 && state != kPrefix; --other) {
    while ((state = statuses[other].state) == kNothing) {
    }
    __threadfence();
    sum += statuses[other].sum;
  }
  publish(&statuses[tile], kPrefix, sum + own_sum);
  for (int i = first; i < end; ++i) out[i] = sum += in[i];
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  const int tiles = n / 1024 + 1;
  int* next = static_cast<int*>(scratch);
  cudaMemsetAsync(scratch, 0, sizeof(int) + tiles * sizeof(Status));
  scan_tiles<<<tiles, 1>>>(in, out, n, next, reinterpret_cast<Status*>(next + 1));
}

int compact(const unsigned*, unsigned*, int, void*) { return 0; }
