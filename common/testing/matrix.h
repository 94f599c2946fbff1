// A look at a matrix that somebody else owns.
#pragma once

#include <cstddef>

namespace gpulab::suite {

template <typename T>
struct Matrix {
  const T* values = nullptr;
  int rows = 0;
  int columns = 0;
  std::ptrdiff_t row_step = columns;  // the leading dimension
  std::ptrdiff_t column_step = 1;

  const T& at(int row, int column) const { return values[row * row_step + column * column_step]; }
  Matrix transposed() const { return {values, columns, rows, column_step, row_step}; }
};

// alpha * a x b + beta * c. When beta is 0, `c` is not looked at.
template <typename T>
struct Product {
  Matrix<T> a;
  Matrix<T> b;
  double alpha = 1;
  double beta = 0;
  Matrix<T> c;

  int m() const { return a.rows; }
  int n() const { return b.columns; }
  int k() const { return a.columns; }
  double term(int row, int column, int i) const { return alpha * a.at(row, i) * b.at(i, column); }
  double addend(int row, int column) const { return beta == 0 ? 0 : beta * c.at(row, column); }
};

}  // namespace gpulab::suite
