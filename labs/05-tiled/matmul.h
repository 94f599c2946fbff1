#pragma once

// Sets C = A x B, where A is m x k, B is k x n and C is m x n, all stored row by row.
// Each size is from 1 to 8192, and need not be a multiple of anything. No matrix has more than
// 5 x 2^20 cells.
//
// The pointers are to device memory, and `c` starts out unset. The GPU may still be working when
// this returns.
void matmul(const float* a, const float* b, float* c, int m, int n, int k);
