#pragma once

// Sets C = A x B, where A is m x k, B is k x n and C is m x n, all stored row by row.
// Each size is from 1 to 8192, and need not be a multiple of anything. No matrix has more than
// 2^24 cells. The values are finite, and their scale may be anywhere from 1e-12 to 1e12, even
// within one row or column. A few rows or columns may be all 0.
//
// The pointers are to device memory, and may be any float's address: not always a multiple of 16.
// `c` starts out unset. The GPU may still be working when this returns.
void matmul(const float* a, const float* b, float* c, int m, int n, int k);
