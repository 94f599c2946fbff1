#pragma once

// The tests call matmul_init once, matmul one or more times with the same sizes, and then
// matmul_cleanup. They may then start over with other sizes. Each size is from 1 to 8192, and no
// matrix has more than 5 x 2^20 cells.

// Allocates whatever matmul needs.
void matmul_init(int m, int n, int k);

// Sets C = A x B, where A is m x k, B is k x n and C is m x n, all stored row by row.
//
// The pointers are to ordinary host memory. `c` starts out unset, and must hold the whole
// result when this returns.
void matmul(const float* a, const float* b, float* c, int m, int n, int k);

// Frees what matmul_init allocated.
void matmul_cleanup();
