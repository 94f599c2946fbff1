#pragma once

// Sets c[i] = a[i] + b[i] for every i from 0 to n - 1.
//
// All three arrays are in device memory and hold exactly n floats; `a` and `b` may overlap.
// n is from 1 to 17,408,001, a little past 2^24.
// `c` starts out unset. The GPU may still be working when this returns.
void add(const float* a, const float* b, float* c, int n);
