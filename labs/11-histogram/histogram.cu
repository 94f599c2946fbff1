// Lab 11: counts how often each byte occurs.
#include "cuda_check.h"
#include "histogram.h"

constexpr int kThreads = 512;

// INSERT CODE HERE: Stage 2. Helpers go here, such as one that counts the four bytes of a word.

__global__ void count_bytes(const unsigned char* bytes, unsigned* bins, size_t n) {
  // INSERT CODE HERE: Stage 1. Declare the block's own counters in shared memory, and zero them.

  // INSERT CODE HERE: Count this thread's bytes in a grid-stride loop: at stage 2, 16 at a time.

  // INSERT CODE HERE: Stage 1. Once the whole block has counted, add its counters to `bins`.
}

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  // INSERT CODE HERE: Zero the bins, launch blocks of kThreads, and check the launch.
}
