// Decides whether an array is right, and words how it is not. arrays.h tells the judge.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/testing/arrays.h"
#include "common/testing/picture.h"

namespace gpulab::suite {

struct ArrayMismatch {
  std::string message;
  Picture picture;                   // has no cells if the array is too large to draw
  std::optional<std::size_t> index;  // the first wrong element, or else the first unwritten one
  std::optional<double> relative_error;
};

std::optional<ArrayMismatch> compare_exactly(const ArrayView& array,
                                             std::span<const std::byte> expected,
                                             std::span<const Guess> guesses = {});
std::optional<ArrayMismatch> compare_closely(const ArrayView& array,
                                             std::span<const double> expected,
                                             const Closeness& closeness,
                                             std::span<const Guess> guesses = {});
std::optional<ArrayMismatch> compare_in_any_order(const ArrayView& array,
                                                  std::span<const std::byte> expected);
std::optional<ArrayMismatch> compare_with_unwritten(const ArrayView& part);

// Empty if the elements are not numbers.
std::vector<double> numbers_in(std::span<const std::byte> bytes, const Storage& type);

// Whole numbers in full, and others as the shortest text that tells them from their neighbours.
std::string show_scalar(long double value);

}  // namespace gpulab::suite
