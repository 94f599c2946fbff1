#include "common/testing/product.h"

#include <cmath>
#include <limits>
#include <utility>

namespace gpulab::suite {
namespace {

std::size_t cell_count(int rows, int columns) { return static_cast<std::size_t>(rows) * columns; }

// Powers of two from 2^-40 to 2^40, which every platform computes alike.
template <typename T>
std::vector<T> random_scales(int count) {
  std::vector<T> scales(count);
  for (T& scale : scales) scale = std::ldexp(T{1}, random_int(-40, 40));
  return scales;
}

template <typename T>
void fill_operands(Shape shape, Values values, std::span<T> a, std::span<T> b) {
  const double low = values == Values::positive ? 0 : -1;
  fill_random(a, low, 1);
  fill_random(b, low, 1);
  if (values != Values::scaled) return;
  const std::vector<T> row_scales = random_scales<T>(shape.m);
  const std::vector<T> column_scales = random_scales<T>(shape.n);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= row_scales[i / shape.k];
  for (std::size_t i = 0; i < b.size(); ++i) b[i] *= column_scales[i % shape.n];
}

template <typename T>
WrongOutput wrong_output(const Product<T>& product, Matrix<T> result, const Mismatch& mismatch) {
  const auto index = [](Matrix<T> matrix, int row, int column) {
    return static_cast<std::size_t>(&matrix.at(row, column) - matrix.values);
  };
  const auto [row, column, relative_error] = mismatch.cell;
  WrongOutput output{
      .array = "c", .index = index(result, row, column), .relative_error = relative_error};
  // An answer may skip a product that is multiplied by 0, or not.
  if (product.alpha == 0) return output;
  const auto k = static_cast<std::size_t>(product.k());
  output.should_use = {
      {"a", index(product.a, row, 0), k, static_cast<std::size_t>(product.a.column_step)},
      {"b", index(product.b, 0, column), k, static_cast<std::size_t>(product.b.row_step)}};
  if (product.beta != 0) output.should_use.push_back({"c", output.index});
  return output;
}

template <typename T>
void show_product(const Product<T>& product) {
  std::vector<double> cells;
  for (int row = 0; row < product.m(); ++row) {
    for (int column = 0; column < product.n(); ++column) {
      double& sum = cells.emplace_back(product.addend(row, column));
      for (int i = 0; i < product.k(); ++i) sum += product.term(row, column, i);
    }
  }
  show_expected("c", cells, product.n());
}

}  // namespace

Problem product_problem(Shape shape, std::vector<Quantity> other_sizes) {
  other_sizes.insert(other_sizes.begin(), {{"m", shape.m}, {"n", shape.n}, {"k", shape.k}});
  Problem problem(std::move(other_sizes), 1.0 * shape.m * shape.n * shape.k, shape.k);
  problem.define({"outputs", cell_count(shape.m, shape.n)});
  return problem;
}

template <typename T>
bool expect_product(const Product<T>& product, Matrix<T> result, const Tolerance& tolerance) {
  const int seed = random_int(1, std::numeric_limits<int>::max() - 1);
  std::optional<Mismatch> mismatch = compare_product(product, result, tolerance, seed);
  if (!mismatch) return true;
  if (has_own_sizes()) show_product(product);
  if (mismatch->picture.cells.empty()) {
    fail(mismatch->message);
  } else {
    fail(mismatch->message, std::move(mismatch->picture));
  }
  trace_back(wrong_output(product, result, *mismatch));
  return false;
}

template <typename T>
bool check_product(const Problem& problem, Shape shape, const ProductOptions& options,
                   const ProductCall<T>& call) {
  const auto [m, n, k] = shape;
  const Buffer<T> a = problem.blank_input<T>("a", cell_count(m, k)).in_rows_of(k);
  const Buffer<T> b = problem.blank_input<T>("b", cell_count(k, n)).in_rows_of(n);
  const Buffer<T> c = problem.output<T>("c", cell_count(m, n)).in_rows_of(n);
  const Product<T> product{.a = {a.values().data(), m, k}, .b = {b.values().data(), k, n}};
  for (int i = 0; i < options.calls; ++i) {
    fill_operands(shape, options.values, a.values(), b.values());
    if (!call(a, b, c)) return false;
    if (!expect_product<T>(product, {c.values().data(), m, n}, options.tolerance)) return false;
  }
  return true;
}

bool check_matmul(Shape shape, const ProductOptions& options) {
  const Problem problem = product_problem(shape);
  return check_product<float>(problem, shape, options, [&](auto& a, auto& b, auto& c) {
    return problem.call("matmul", a, b, c, shape.m, shape.n, shape.k);
  });
}

void check_matmuls(const std::vector<Shape>& shapes, const ProductOptions& options) {
  check_each(shapes, [&](Shape shape) { return check_matmul(shape, options); });
}

template bool expect_product(const Product<float>&, Matrix<float>, const Tolerance&);
template bool expect_product(const Product<double>&, Matrix<double>, const Tolerance&);
template bool check_product(const Problem&, Shape, const ProductOptions&,
                            const ProductCall<float>&);
template bool check_product(const Problem&, Shape, const ProductOptions&,
                            const ProductCall<double>&);

}  // namespace gpulab::suite
