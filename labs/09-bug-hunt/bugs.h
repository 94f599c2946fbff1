#pragma once

// Every pointer is to device memory. n is from 1 to 2^22, and no sum overflows an int. Each
// function may be called many times.

// Sets y[i] = x[i + 1] - x[i] for each i below n - 1. x has n elements, y has n - 1, and n >= 2.
void differences(const int* x, int* y, int n);

// Returns the sum of the n elements of x.
int total(const int* x, int n);

// Sets *count to how many of the n elements of x are above `limit`.
void count_above(const int* x, int n, int limit, int* count);

// x is a matrix, stored row by row, of at most 2^22 elements. Sets sums[r] to the sum of row r.
void row_sums(const int* x, int* sums, int rows, int columns);

// Sets sums[r] to the sum of the r-th run of 256 elements of x. The last run may be shorter.
void run_sums(const int* x, int* sums, int n);

// Sets *result to the largest of the n elements of x.
void largest(const int* x, int n, int* result);
