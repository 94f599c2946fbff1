#include "common/testing/arrays.h"

#include <cmath>
#include <optional>

#include "common/testing/array_mismatch.h"

namespace gpulab::suite {
namespace {

bool holds_unless(std::optional<ArrayMismatch> mismatch, const ArrayView& array,
                  const Explanation& explanation) {
  if (!mismatch) return true;
  if (mismatch->picture.cells.empty()) {
    fail(mismatch->message);
  } else {
    fail(mismatch->message, std::move(mismatch->picture));
  }
  if (const std::optional<std::size_t> index = mismatch->index) {
    trace_back(
        {.array = array.storage.name,
         .index = *index,
         .should_use = explanation.made_of ? explanation.made_of(*index) : std::vector<Elements>(),
         .may_only_compare = explanation.may_only_compare,
         .relative_error = mismatch->relative_error});
  }
  return false;
}

void show_if_asked(const ArrayView& array, std::span<const std::byte> expected) {
  if (!has_own_sizes()) return;
  const std::vector<double> numbers = numbers_in(expected, array.storage);
  if (!numbers.empty()) show_expected(array.storage.name, numbers, array.storage.row_length);
}

}  // namespace

bool expect_equal_bytes(const ArrayView& array, std::span<const std::byte> expected,
                        const Explanation& explanation) {
  show_if_asked(array, expected);
  return holds_unless(compare_exactly(array, expected, explanation.guesses), array, explanation);
}

bool expect_close(const ArrayView& array, std::span<const double> expected,
                  const Closeness& closeness, const Explanation& explanation) {
  if (has_own_sizes()) {
    show_expected(array.storage.name, {expected.begin(), expected.end()}, array.storage.row_length);
  }
  return holds_unless(compare_closely(array, expected, closeness, explanation.guesses), array,
                      explanation);
}

bool expect_bytes_in_any_order(const ArrayView& array, std::span<const std::byte> expected) {
  show_if_asked(array, expected);
  return holds_unless(compare_in_any_order(array, expected), array, {});
}

bool expect_unwritten(const ArrayView& part) {
  return holds_unless(compare_with_unwritten(part), part, {});
}

bool expect_returned(const std::string& what, long double value, long double expected,
                     double allowed_error) {
  if (value == expected || std::abs(value - expected) <= allowed_error) return true;
  fail(what + " is " + show_scalar(value) + " and should be " + show_scalar(expected));
  return false;
}

}  // namespace gpulab::suite
