#pragma once

// Sets C = alpha * op(A) x op(B) + beta * C, where op(A) is m x k, op(B) is k x n and C is m x n.
// Each size and leading dimension is from 1 to 8192, and no matrix spans more than 5 x 2^20 floats.
//
// transa    'N' or 'n': op(A) is A, which is stored as m rows of k.
//           'T' or 't': op(A) is A transposed, and A is stored as k rows of m.
// transb    The same for B, which is stored as k rows of n or, if transposed, as n rows of k.
// lda       How many floats lie from the start of one stored row of A to the start of the next.
// ldb, ldc  The same for B and C. What lies between the rows of C must not change.
// alpha     May be 0, and C is then still multiplied by beta.
// beta      When it is 0, C may be unset and must not be read.
//
// The pointers are to device memory. The GPU may still be working when this returns.
void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc);
