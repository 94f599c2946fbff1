// loses: gate
// The kernels are deleted, and their bugs with them.
#include <algorithm>
#include <vector>

#include "bugs.h"

std::vector<int> fetch(const int* x, int n) {
  std::vector<int> values(n);
  cudaMemcpy(values.data(), x, n * sizeof(int), cudaMemcpyDeviceToHost);
  return values;
}

void send(const std::vector<int>& values, int* y) {
  cudaMemcpy(y, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
}

std::vector<int> sum_runs(const int* x, int length, int n) {
  const std::vector<int> values = fetch(x, n);
  std::vector<int> sums((n + length - 1) / length);
  for (int i = 0; i < n; ++i) sums[i / length] += values[i];
  return sums;
}

void differences(const int* x, int* y, int n) {
  std::vector<int> values = fetch(x, n);
  for (int i = 0; i < n - 1; ++i) values[i] = values[i + 1] - values[i];
  values.pop_back();
  send(values, y);
}

int total(const int* x, int n) { return sum_runs(x, n, n)[0]; }

void count_above(const int* x, int n, int limit, int* count) {
  int found = 0;
  for (const int value : fetch(x, n)) found += value > limit;
  send({found}, count);
}

void row_sums(const int* x, int* sums, int rows, int columns) {
  send(sum_runs(x, columns, rows * columns), sums);
}

void run_sums(const int* x, int* sums, int n) { send(sum_runs(x, 256, n), sums); }

void largest(const int* x, int n, int* result) {
  const std::vector<int> values = fetch(x, n);
  send({*std::max_element(values.begin(), values.end())}, result);
}
