#pragma once

constexpr int kHeadSize = 64;

// For each head, sets out = softmax(Q x K' / 8) x V. K' is K transposed, and the softmax is taken
// along each row. Q and out have m rows, K and V have n, and every row has kHeadSize floats. Each
// array holds one such matrix for each head, one after another and row by row.
//
// `heads` is from 1 to 256, and m and n are from 1 to 8192; none need be a multiple of anything.
// No array has over 2^16 rows. The scores, which are the cells of Q x K' / 8, are from -1000 to
// 1000.
//
// The pointers are to device memory, and are multiples of 16. `out` starts out unset. The GPU may
// still be working when this returns.
void attention(const float* q, const float* k, const float* v, float* out, int heads, int m, int n);
