#include "common/testing/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <type_traits>
#include <vector>

#include "common/testing/oracle.h"
#include "common/testing/suite.h"
#include "common/testing/symptoms.h"
#include "common/testing/wrong_cells.h"

namespace gpulab::suite {
namespace {

// Against double, the oracle rounds as much as the answer does.
template <typename T>
constexpr double kRoundoff = std::is_same_v<T, float> ? 0x1p-24 : 2 * 0x1p-53;

// With fewer cells than this, a root mean square could be large by chance.
constexpr std::size_t kLeastCellsForRms = 64;

// Returns a matrix with contiguous rows, which lies in `copy` if need be.
template <typename T>
Matrix<T> with_contiguous_rows(Matrix<T> matrix, std::vector<T>& copy) {
  if (matrix.column_step == 1) return matrix;
  copy.reserve(static_cast<std::size_t>(matrix.rows) * matrix.columns);
  for (int row = 0; row < matrix.rows; ++row) {
    for (int column = 0; column < matrix.columns; ++column) copy.push_back(matrix.at(row, column));
  }
  return {copy.data(), matrix.rows, matrix.columns};
}

template <typename T>
std::vector<int> rows_to_compare(const Product<T>& product, Matrix<T> result, std::uint64_t seed) {
  const double row_work = 1.0 * product.n() * product.k();
  if (row_work * product.m() <= kComparedInFull) {
    std::vector<int> rows(product.m());
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
  std::vector<int> rows = rows_by_suspicion(product, result, seed);
  const auto affordable = static_cast<std::size_t>(std::max(8.0, kComparedInFull / 8 / row_work));
  rows.resize(std::min(rows.size(), affordable));
  std::sort(rows.begin(), rows.end());
  return rows;
}

// What a tolerance comes to for one product.
template <typename T>
class Limits {
 public:
  Limits(const Tolerance& tolerance, int k)
      : growth_(std::expm1((k + tolerance.extra_roundings) * kRoundoff<T>)),
        underflow_((k + tolerance.extra_roundings) * std::numeric_limits<T>::min()),
        per_term_(1.0 / k),
        rms_(tolerance.rms.value_or((16 + k / 4.0) * kRoundoff<T>)) {}

  // Written so that NaN is wrong.
  bool allows(const WrongValue& value) const {
    return std::abs(value.got - value.expected) <= growth_ * value.magnitude + underflow_;
  }

  // Terms can cancel, so the error is set against what such a sum usually comes to as well.
  double squared_error(const WrongValue& value) const {
    const double error = value.got - value.expected;
    const double size =
        value.expected * value.expected + value.magnitude * value.magnitude * per_term_;
    return std::abs(error) > underflow_ ? error * error / size : 0;
  }

  double rms() const { return rms_; }
  bool allows_rms(double rms, std::size_t cells) const {
    return cells < kLeastCellsForRms || rms <= rms_;
  }

 private:
  double growth_;
  double underflow_;
  double per_term_;
  double rms_;
};

// Most results are, and showing only that takes a fraction of the time of a `Comparison`.
template <typename T>
bool is_right(const Product<T>& product, Matrix<T> result, const std::vector<int>& rows,
              Limits<T> limits) {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  const int n = product.n();
  std::vector<double> squares(n);  // by column, so that the loop is a vector
  for (const int row : rows) {
    const ExactRow exact = exact_row(product, row);
    for (int column = 0; column < n; ++column) {
      const WrongValue value{row, column, result.at(row, column), exact.values[column],
                             exact.magnitudes[column]};
      const double square = limits.squared_error(value);
      squares[column] += limits.allows(value) ? square : kWrong;
    }
  }
  const std::size_t cells = rows.size() * n;
  const double sum = std::reduce(squares.begin(), squares.end());
  return sum < kWrong && limits.allows_rms(std::sqrt(sum / static_cast<double>(cells)), cells);
}

// Goes through a result row by row, and remembers what it met.
template <typename T>
class Comparison {
 public:
  Comparison(const Product<T>& product, Matrix<T> result, const Limits<T>& limits)
      : product_(product), result_(result), limits_(limits) {}

  void add_row(int row) {
    const ExactRow exact = exact_row(product_, row);
    const std::size_t wrong_before = examples_.size();
    for (int column = 0; column < product_.n(); ++column) {
      const WrongValue value{row, column, result_.at(row, column), exact.values[column],
                             exact.magnitudes[column]};
      if (limits_.allows(value)) {
        add_error(value, std::sqrt(limits_.squared_error(value)));
        cells_.push_back(Cell::right);
      } else if (is_untouched(row, column)) {
        cells_.push_back(Cell::unwritten);
        if (!first_unwritten_) first_unwritten_ = {row, column};
      } else {
        cells_.push_back(Cell::wrong);
        if (examples_.size() < wrong_before + kExamplesPerRow) examples_.push_back(value);
      }
    }
  }

  // `as_stored` is the product with its operands where the answer found them.
  std::optional<Mismatch> mismatch(const Product<T>& as_stored) && {
    const auto right = std::count(cells_.begin(), cells_.end(), Cell::right);
    const std::size_t bad = cells_.size() - right;
    if (bad == 0) return imprecision();

    Mismatch found{.cell = examples_.empty() ? first_unwritten_.value_or(WrongCell{})
                                             : cell_of(examples_.front())};
    const std::size_t rows = cells_.size() / product_.n();
    if (rows == static_cast<std::size_t>(product_.m())) {
      found.picture = {"c", rows, static_cast<std::size_t>(product_.n()), std::move(cells_)};
      found.message = describe_wrong_cells(found.picture);
    } else {
      found.message = fmt::format(
          "{} of the cells in {} sampled rows of c are wrong or were never written", bad, rows);
    }
    found.message += describe_examples(as_stored);
    return found;
  }

 private:
  static constexpr std::size_t kExamplesPerRow = 4;
  static constexpr std::size_t kExamples = 24;
  static constexpr double kLopsided = 3;

  static WrongCell cell_of(const WrongValue& value) {
    const double error = std::abs(value.got - value.expected) / value.magnitude;
    return {value.row, value.column, std::isfinite(error) ? std::optional(error) : std::nullopt};
  }

  void add_error(const WrongValue& value, double error) {
    squared_errors_ += error * error;
    (std::abs(value.got) < std::abs(value.expected) ? shortfall_ : excess_) += error;
    if (error <= largest_error_) return;
    largest_error_ = error;
    least_accurate_ = value;
  }

  bool is_untouched(int row, int column) const {
    const T& value = result_.at(row, column);
    return is_unwritten(value) || (product_.beta != 0 && value == product_.c.at(row, column));
  }

  std::optional<Mismatch> imprecision() const {
    const double rms = std::sqrt(squared_errors_ / static_cast<double>(cells_.size()));
    if (limits_.allows_rms(rms, cells_.size())) return std::nullopt;
    // Rounding to the nearest errs both ways alike.
    const char* const pattern = shortfall_ > kLopsided * excess_
                                    ? "most errors are toward zero, so they add up: something is "
                                      "cut short, and not rounded to the nearest"
                                    : "is something rounded to a shorter type on the way?";
    return Mismatch{
        .message = fmt::format("c is not accurate enough: its relative error is {:.1e} (root mean "
                               "square), and {:.1e} is allowed\n{}",
                               rms, limits_.rms(), pattern),
        .cell = cell_of(least_accurate_)};
  }

  std::string describe_examples(const Product<T>& as_stored) const {
    if (examples_.empty()) return "";
    const WrongValue& first = examples_.front();
    std::string text = fmt::format("\nc[{}][{}] is {} and should be {}", first.row, first.column,
                                   show_number(static_cast<T>(first.got)),
                                   show_number(static_cast<T>(first.expected)));
    std::vector<WrongValue> spread;
    const std::size_t step = examples_.size() / kExamples + 1;
    for (std::size_t i = 0; i < examples_.size(); i += step) spread.push_back(examples_[i]);
    const std::string symptom = describe_symptom(as_stored, spread);
    return symptom.empty() ? text : text + "\n" + symptom;
  }

  Product<T> product_;
  Matrix<T> result_;
  Limits<T> limits_;
  std::vector<Cell> cells_;
  std::vector<WrongValue> examples_;
  std::optional<WrongCell> first_unwritten_;
  // These are of the cells that are right.
  double squared_errors_ = 0;
  double shortfall_ = 0;
  double excess_ = 0;
  double largest_error_ = 0;
  WrongValue least_accurate_;
};

}  // namespace

template <typename T>
std::optional<Mismatch> compare_product(const Product<T>& product, Matrix<T> result,
                                        const Tolerance& tolerance, std::uint64_t seed) {
  std::vector<T> copy_of_b;
  Product<T> contiguous = product;
  contiguous.b = with_contiguous_rows(product.b, copy_of_b);

  const std::vector<int> rows = rows_to_compare(contiguous, result, seed);
  const Limits<T> limits(tolerance, product.k());
  if (is_right(contiguous, result, rows, limits)) return std::nullopt;
  Comparison<T> comparison(contiguous, result, limits);
  for (const int row : rows) comparison.add_row(row);
  return std::move(comparison).mismatch(product);
}

template std::optional<Mismatch> compare_product(const Product<float>&, Matrix<float>,
                                                 const Tolerance&, std::uint64_t);
template std::optional<Mismatch> compare_product(const Product<double>&, Matrix<double>,
                                                 const Tolerance&, std::uint64_t);

}  // namespace gpulab::suite
