// Checks of what a call has left in an array.
//
// Each returns whether it held. If not, it fails the test with how many elements are wrong and
// where, the first of them and a likely cause, and has that element traced.
//
//   expect_equal(y, expected, {.made_of = [](std::size_t i) -> std::vector<Elements> {
//     return {{"x", 0, i + 1}};
//   }});
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "common/testing/suite.h"

namespace gpulab::suite {

// An element may be off by absolute + relative * its magnitude.
struct Closeness {
  double relative = 0;
  double absolute = 0;
  // For sums, whose terms may cancel, each one's sum of |term|. By default, |expected|.
  std::span<const double> magnitudes;
};

// What a known mistake would leave in the array. It is named if the wrong elements all hold that.
struct Guess {
  std::string cause;
  std::function<double(std::size_t)> value_at;
};

struct Explanation {
  std::function<std::vector<Elements>(std::size_t)> made_of;  // see WrongOutput::should_use
  bool may_only_compare = false;
  std::vector<Guess> guesses;
};

// A buffer without its type, so that a suite need not compile the checks.
struct ArrayView {
  template <typename T>
  ArrayView(const Buffer<T>& buffer)  // NOLINT(google-explicit-constructor)
      : storage(buffer.storage()), bytes(std::as_bytes(buffer.values())) {}

  const Storage& storage;
  std::span<const std::byte> bytes;
};

bool expect_equal_bytes(const ArrayView& array, std::span<const std::byte> expected,
                        const Explanation& explanation);
bool expect_bytes_in_any_order(const ArrayView& array, std::span<const std::byte> expected);

// Bit for bit, except that 0.0 equals -0.0. A struct must have no padding.
template <typename T>
bool expect_equal(const Buffer<T>& array, std::span<const std::type_identity_t<T>> expected,
                  const Explanation& explanation = {}) {
  return expect_equal_bytes(array, std::as_bytes(expected), explanation);
}

// For float and double. NaN is always wrong.
bool expect_close(const ArrayView& array, std::span<const double> expected,
                  const Closeness& closeness, const Explanation& explanation = {});

// The same elements, bit for bit, and each as often.
template <typename T>
bool expect_any_order(const Buffer<T>& array, std::span<const std::type_identity_t<T>> expected) {
  return expect_bytes_in_any_order(array, std::as_bytes(expected));
}

// For a part of an output that must be left alone.
bool expect_unwritten(const ArrayView& part);

// For one number: "the count is 16 and should be 17".
bool expect_returned(const std::string& what, long double value, long double expected,
                     double allowed_error = 0);

}  // namespace gpulab::suite
