#pragma once

// Sets C = A x B, where all three are n x n and stored row by row; n is from 1 to 512.
//
// The pointers are to ordinary host memory. `c` starts out unset, and must hold the whole
// result when this returns.
void matmul(const double* a, const double* b, double* c, int n);
