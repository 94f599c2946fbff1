// A right kernel, for the mistakes that go wrong before they launch it.
#pragma once

#include "sgemm.h"

struct Stored {
  const float* cells;
  int ld;
  bool transposed;

  __device__ float at(int row, int col) const {
    return transposed ? cells[col * ld + row] : cells[row * ld + col];
  }
};

struct Target {
  int m, n, k;
  float alpha, beta;
  float* c;
  int ldc;
};

__global__ void general_product(Stored a, Stored b, Target to) {
  const int row = blockIdx.y * 8 + threadIdx.y, col = blockIdx.x * 32 + threadIdx.x;
  if (row >= to.m || col >= to.n) return;
  float terms = 0;
  for (int i = 0; i < to.k; ++i) terms += a.at(row, i) * b.at(i, col);
  float* cell = to.c + row * to.ldc + col;
  *cell = to.alpha * terms + (to.beta != 0 ? to.beta * *cell : 0);
}

inline bool is_transposed(char trans) { return trans != 'N' && trans != 'n'; }

inline void launch(Stored a, Stored b, Target to) {
  general_product<<<dim3((to.n + 31) / 32, (to.m + 7) / 8), dim3(32, 8)>>>(a, b, to);
}
