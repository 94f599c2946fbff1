#pragma once

// Sets y = A x, where A is a sparse matrix of `height` rows and `width` columns, in CSR form.
// Row r has the entries i from row_starts[r] to row_starts[r + 1] - 1, and
//
//   y[r] = the sum of values[i] * x[columns[i]] over those entries, added in any order.
//
// row_starts[0] is 0, and row_starts[height] is `entries`. A row may have any number of entries
// from 0 to `width`, in rising order of column; an empty row's sum is 0. `height` and `width` are
// from 1 to 2^22, and `entries` is from 0 to 2^26.
//
// All five arrays come from cudaMalloc, and `y` starts out unset. Each call may bring another
// matrix in the same arrays. The GPU may still be working when this returns.
void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries);
