// Lab 13: sorts keys a digit at a time, with a histogram and a scan for each digit.
#include "cuda_check.h"
#include "sort.h"

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xffffffff;

// The sum of the lower threads' values. All of the block's threads must call it.
__device__ unsigned sum_before(unsigned value) {
  unsigned sum = value;
  // INSERT CODE HERE: Stage 1. Bring your block scan from lab 12, and make it safe to call twice.
  return sum - value;
}

// `table` has a row for each digit and a column for each tile. Block d replaces each count in row d
// by the sum of those to its left, and sets totals[d] to the sum of the whole row.
__global__ void scan_rows(unsigned* table, int tiles, unsigned* totals) {
  // INSERT CODE HERE: Stage 1. Give each thread a stretch of the row.
}

// INSERT CODE HERE: A kernel that counts each tile's digits into the table, and one that moves the
// tile's keys. Stage 1: a digit is a bit. Stage 2: it is a byte. Stage 3: sort the tile in shared
// memory, and store it from there.

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  // INSERT CODE HERE: Stage 1. Divide up the scratch, launch three kernels for each digit, and
  // check the launches. The last pass must write to `sorted`.
}
