// Divides a matrix into equal shares of work, by the merge path of Merrill and Garland.
//
// A product takes a step for each entry, and one to store each row. For rows of 2, 0 and 3 entries
// the steps are `e e R R e e e R`. Any run of them is a share, so neither a long row nor a million
// empty ones can fall to one block.
#pragma once

// How many rows and entries lie before some step.
struct Place {
  int row;
  int entry;
};

// Row r is stored at step row_starts[r + 1] + r, so this counts the rows where that is below
// `step`. The warp tries 32 rows at once: 5 trips to memory for 2^22 rows, where halving takes 22.
// All 32 lanes must call it.
__device__ inline Place find_place(const int* row_starts, int height, int step) {
  int low = 0;
  int high = height;
  while (low < high) {
    const int stride = (high - low + 31) / 32;
    const int row = low + (threadIdx.x % 32 + 1) * stride - 1;
    const bool is_before = row < high && row_starts[row + 1] + row < step;
    low += __popc(__ballot_sync(0xffffffff, is_before)) * stride;
    high = min(high, low + stride - 1);
  }
  return {low, step - low};
}
