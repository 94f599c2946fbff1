// Lab 16: attention in one kernel, which never stores its scores.
#include <cmath>

#include "attention.h"
#include "cuda_check.h"

// INSERT CODE HERE: Stage 1. Write a kernel in which each thread takes one query through all the
// keys, with an online softmax. At stage 2, share tiles of K and V. At stage 3, give each thread
// patches.

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  // INSERT CODE HERE: Launch your kernel, with a row of the grid for each head. Check the launch.
}
