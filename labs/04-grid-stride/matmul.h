#pragma once

// Sets C = A x B, where A is m x k, B is k x n and C is m x n, all stored row by row.
// Each size is from 1 to 8192, and no matrix has more than 17 million cells, a little past 2^24.
//
// Makes one launch, of at most `max_blocks` blocks in all; `max_blocks` is from 1 to 4096.
// The pointers are to device memory, and `c` starts out unset. The GPU may still be working when
// this returns.
void matmul(const float* a, const float* b, float* c, int m, int n, int k, int max_blocks);
