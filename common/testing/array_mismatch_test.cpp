#include "common/testing/array_mismatch.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

namespace gpulab::suite {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

// An output as a call finds it, with `written` then stored at its start.
template <typename T>
Buffer<T> output_of(const std::vector<T>& written, std::size_t size = 0) {
  const Buffer<T> y("y", Role::output, std::vector<T>(std::max(size, written.size())));
  const std::span<std::byte> bytes = std::as_writable_bytes(y.values());
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = std::byte(kUnwritten >> 8 * (i % 4));
  std::ranges::copy(written, y.values().begin());
  return y;
}

template <typename T>
std::string exactly(const Buffer<T>& y, const std::vector<T>& expected,
                    const std::vector<Guess>& guesses = {}) {
  const auto mismatch = compare_exactly(y, std::as_bytes(std::span(expected)), guesses);
  return mismatch ? mismatch->message : "right";
}

std::string closely(const std::vector<float>& got, const std::vector<double>& expected,
                    const Closeness& closeness) {
  const auto mismatch = compare_closely(output_of(got), expected, closeness);
  return mismatch ? mismatch->message : "right";
}

std::string in_any_order(const std::vector<int>& got, const std::vector<int>& expected) {
  const auto mismatch = compare_in_any_order(output_of(got), std::as_bytes(std::span(expected)));
  return mismatch ? mismatch->message : "right";
}

TEST(ExactArrays, CountTheWrongAndTheUnwrittenAndShowTheFirst) {
  EXPECT_EQ(exactly(output_of<int>({1, 7, 3}, 5), {1, 2, 3, 4, 5}),
            "1 of the 5 elements of y is wrong, and 2 never written: 3 elements from 1 to 4, with "
            "gaps\ny[1] is 7 and should be 2");
}

TEST(ExactArrays, TakeAResultThatEqualsTheFillingAsRight) {
  EXPECT_EQ(exactly(output_of<unsigned>({1, kUnwritten}), {1, kUnwritten}), "right");
}

TEST(ExactArrays, TellAnUnwrittenByteFromOneThatOnlyLooksIt) {
  using Bytes = std::vector<unsigned char>;
  EXPECT_THAT(exactly(output_of(Bytes{1}, 3), Bytes{1, 2, 3}), HasSubstr("were never written"));
  EXPECT_THAT(exactly(output_of(Bytes{1, 0xff, 3}), Bytes{1, 2, 3}),
              EndsWith("y[1] is 255 and should be 2"));
}

TEST(ExactArrays, KeepEveryBitOfAWideInteger) {
  EXPECT_EQ(exactly(output_of<std::uint64_t>({~0ULL}), {~0ULL - 1}),
            "y[0] is 18446744073709551615 and should be 18446744073709551614");
}

TEST(ExactArrays, TakeZeroOfEitherSign) {
  EXPECT_EQ(exactly(output_of<float>({-0.0F}), {0.0F}), "right");
}

TEST(ExactArrays, NameCellsByRowAndShowAStructsBytes) {
  using Pair = std::array<char, 3>;
  EXPECT_THAT(exactly(output_of<Pair>({{}, {}, {1, 2, 3}, {}}).in_rows_of(2), {{}, {}, {}, {}}),
              EndsWith("y[1][0] is the bytes 01 02 03 and should be the bytes 00 00 00"));
}

TEST(ExactArrays, NameALikelyCause) {
  const std::vector<int> expected = {3, 4, 8, 9, 14, 23};
  const auto cause_of = [&](const std::vector<int>& got) {
    return exactly(output_of(got), expected);
  };

  EXPECT_THAT(cause_of({3, 0, 0, 0, 0, 0}), EndsWith("the wrong values are 0"));
  EXPECT_THAT(cause_of({0, 3, 4, 8, 9, 14}), EndsWith("what belongs one place before it"));
  EXPECT_THAT(cause_of({3, 4, 4, 5, 10, 19}), EndsWith("too small by 4"));
  EXPECT_THAT(cause_of({6, 8, 16, 18, 28, 46}), EndsWith("2 times what it should be"));
  EXPECT_THAT(cause_of({3, 4, 23, 9, 14, 8}), EndsWith("in a wrong order"));
  EXPECT_THAT(cause_of({3, 5, 1, 30, 2, 23}), EndsWith("y[1] is 5 and should be 4"));
}

TEST(ExactArrays, PreferALabsGuessIfEveryWrongElementFitsIt) {
  const std::vector<Guess> guesses = {{"these are indices", [](std::size_t i) { return 1.0 * i; }}};

  EXPECT_THAT(exactly(output_of<int>({0, 1}), {5, 6}, guesses), EndsWith("these are indices"));
  EXPECT_THAT(exactly(output_of<int>({0, 2}), {5, 6}, guesses), EndsWith("should be 5"));
}

TEST(CloseArrays, AllowAnErrorByTheValueOrByItsTerms) {
  const std::vector<double> terms = {1000};

  EXPECT_EQ(closely({1.01F}, {1}, {.relative = 0.02}), "right");
  EXPECT_EQ(closely({1.01F}, {1}, {.relative = 1e-4}), "y[0] is 1.01 and should be 1");
  EXPECT_EQ(closely({1.01F}, {1}, {.relative = 1e-4, .magnitudes = terms}), "right");
  EXPECT_EQ(closely({0.01F}, {0}, {.absolute = 0.02}), "right");
}

TEST(CloseArrays, PassNoNanAndNothingForAnInfinityButItself) {
  EXPECT_NE(closely({NAN}, {1}, {.absolute = 1e30}), "right");
  EXPECT_NE(closely({1}, {INFINITY}, {.relative = 0.1}), "right");
  EXPECT_EQ(closely({INFINITY}, {INFINITY}, {.relative = 0.1}), "right");
}

TEST(ArraysInAnyOrder, MustHoldEachElementAsOften) {
  EXPECT_EQ(in_any_order({3, 1, 1}, {1, 3, 1}), "right");
  EXPECT_THAT(in_any_order({3, 3, 1}, {1, 3, 1}),
              HasSubstr("y[1] is 3, which is there too often\n1 is missing"));
  EXPECT_THAT(in_any_order({3, 9}, {1, 3}), HasSubstr("y[1] is 9, which does not belong"));
  EXPECT_EQ(in_any_order({3}, {1, 3}), "the length of y is 1 and should be 2");
}

TEST(UnwrittenArrays, NameTheFirstElementThatWasStored) {
  const Buffer<short> y = output_of<short>({}, 5);
  EXPECT_FALSE(compare_with_unwritten(y));

  y[3] = -7;
  EXPECT_EQ(compare_with_unwritten(y).value_or(ArrayMismatch()).message,
            "y[3] was set to -7, and should have been left alone");
}

}  // namespace
}  // namespace gpulab::suite
