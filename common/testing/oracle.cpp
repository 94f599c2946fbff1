#include "common/testing/oracle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace gpulab::suite {
namespace {

// Wider vectors halve the time, and round alike.
#if defined(__x86_64__) && !defined(__clang__)
#define GPULAB_FOR_AVX2_TOO [[gnu::target_clones("avx2", "default")]]
#else
#define GPULAB_FOR_AVX2_TOO
#endif

// Adds terms `first` to `first + kTerms` to a whole row. Several at once save passes over it.
template <int kTerms, typename T>
GPULAB_FOR_AVX2_TOO void add_terms(const Product<T>& product, int row, int first, ExactRow& exact) {
  std::array<double, kTerms> factors{};
  std::array<const T*, kTerms> b_rows{};
  for (int i = 0; i < kTerms; ++i) {
    factors[i] = product.alpha * product.a.at(row, first + i);
    b_rows[i] = &product.b.at(first + i, 0);
  }
  double* __restrict values = exact.values.data();
  double* __restrict magnitudes = exact.magnitudes.data();
  const int n = product.n();
  for (int column = 0; column < n; ++column) {
    double value = values[column];
    double magnitude = magnitudes[column];
    for (int i = 0; i < kTerms; ++i) {
      const double term = factors[i] * b_rows[i][column];
      value += term;
      magnitude += std::abs(term);
    }
    values[column] = value;
    magnitudes[column] = magnitude;
  }
}

// Random weights that bring every column of the product to about the same size.
template <typename T>
std::vector<double> column_weights(Matrix<T> b, std::uint64_t seed) {
  std::vector<double> weights(b.columns);
  for (int row = 0; row < b.rows; ++row) {
    const T* values = &b.at(row, 0);
    for (int column = 0; column < b.columns; ++column) weights[column] += std::abs(values[column]);
  }
  std::mt19937_64 random(seed);
  for (double& weight : weights) {
    const double size = 1 + std::ldexp(static_cast<double>(random()), -64);
    weight = (random() % 2 == 0 ? size : -size) / (weight > 0 ? weight : 1);
  }
  return weights;
}

struct WeightedSum {
  double value = 0;
  double magnitude = 0;
};

template <typename T>
WeightedSum weighted_sum(Matrix<T> matrix, int row, const std::vector<double>& weights) {
  WeightedSum sum;
  for (int column = 0; column < matrix.columns; ++column) {
    const double term = weights[column] * matrix.at(row, column);
    sum.value += term;
    sum.magnitude += std::abs(term);
  }
  return sum;
}

}  // namespace

template <typename T>
ExactRow exact_row(const Product<T>& product, int row) {
  ExactRow exact{std::vector<double>(product.n()), std::vector<double>(product.n())};
  for (int column = 0; column < product.n(); ++column) {
    exact.values[column] = product.addend(row, column);
    exact.magnitudes[column] = std::abs(exact.values[column]);
  }
  int first = 0;
  for (; first + 8 <= product.k(); first += 8) add_terms<8>(product, row, first, exact);
  for (; first + 4 <= product.k(); first += 4) add_terms<4>(product, row, first, exact);
  for (; first < product.k(); ++first) add_terms<1>(product, row, first, exact);
  return exact;
}

template <typename T>
std::vector<int> rows_by_suspicion(const Product<T>& product, Matrix<T> result,
                                   std::uint64_t seed) {
  const std::vector<double> weights = column_weights(product.b, seed);
  std::vector<double> weighted_b(product.k());
  for (int i = 0; i < product.k(); ++i) {
    weighted_b[i] = product.alpha * weighted_sum(product.b, i, weights).value;
  }

  std::vector<double> suspicion(product.m());
  for (int row = 0; row < product.m(); ++row) {
    const WeightedSum expected = weighted_sum(product.a, row, weighted_b);
    const double addend =
        product.beta == 0 ? 0 : product.beta * weighted_sum(product.c, row, weights).value;
    const double gap = std::abs(weighted_sum(result, row, weights).value - expected.value - addend);
    const double share = gap / (expected.magnitude + std::numeric_limits<double>::min());
    suspicion[row] = std::isnan(share) ? std::numeric_limits<double>::infinity() : share;
  }

  std::vector<int> rows(product.m());
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(),
                   [&](int left, int right) { return suspicion[left] > suspicion[right]; });
  return rows;
}

template ExactRow exact_row(const Product<float>&, int);
template ExactRow exact_row(const Product<double>&, int);
template std::vector<int> rows_by_suspicion(const Product<float>&, Matrix<float>, std::uint64_t);
template std::vector<int> rows_by_suspicion(const Product<double>&, Matrix<double>, std::uint64_t);

}  // namespace gpulab::suite
