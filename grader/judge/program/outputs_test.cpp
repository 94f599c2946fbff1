#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "judge/program/text_difference.h"
#include "judge/program/values.h"

namespace gpulab::judge {
namespace {

using course::Format;

bool says_the_same(std::string_view text, std::string_view expected,
                   const course::Expectation& how = {}) {
  return !text_difference(text, expected, how);
}

TEST(ProgramsText, MayDifferInSpacingAndRounding) {
  EXPECT_TRUE(says_the_same("sum =  3.14159,\r\nn=7", "sum = 3.14, n= 7\n"));
  EXPECT_TRUE(says_the_same("12.35 7.0 -0.0 1e3", "12.34 7 0 1000"));
  EXPECT_FALSE(says_the_same("12.36", "12.34"));
  EXPECT_FALSE(says_the_same("1000001", "1000000"));
  EXPECT_FALSE(says_the_same("9007199254740993", "9007199254740992"));
}

TEST(ProgramsText, IsWrongWithANanAtAnyTolerance) {
  for (const char* text : {"nan", "-nan", "inf", "1e999"}) {
    EXPECT_FALSE(says_the_same(text, "1.0", {.absolute = 1e30})) << text;
  }
}

TEST(ProgramsText, HasItsFirstDifferenceNamed) {
  EXPECT_EQ(text_difference("1\n2\n4", "1 2 3", {}), "has `4` on line 3, where it should have `3`");
  EXPECT_EQ(text_difference("1", "1 2 3\n4", {}), "ends where `2 3` should follow");
  EXPECT_EQ(text_difference("1 2", "1", {}), "has `2` on line 1, after all that it should have");
  EXPECT_EQ(text_difference("a\nb ", "a\nb", {.format = Format::exact}),
            "has ` ` from byte 3, on line 2, where it should have nothing more");
}

TEST(ProgramsText, KeepsItsLineNumbersWhenLinesAreLeftOut) {
  EXPECT_EQ(lines_matching("took 3 ms\nsum 5\n", "^sum", true), "\nsum 5\n");
}

TEST(ProgramsArray, IsReadAsLibwbWritesIt) {
  const Array matrix = read_array("2 2\n1 2\n-nan 4\n9", Format::libwb).value_or(Array{});
  EXPECT_EQ(matrix.shape(), "2 rows of 2 values");
  EXPECT_THAT(matrix.values, testing::ElementsAre(1, 2, testing::IsNan(), 4));

  const Array image = read_array("P5\n# 9\n2 1\n255\n\n#", Format::image).value_or(Array{});
  EXPECT_THAT(image.values, testing::ElementsAre('\n', '#'));
}

TEST(ProgramsArray, HasADecoyOfItsShape) {
  for (const auto& [format, channels] : {std::pair{Format::libwb, 1U}, {Format::image, 3U}}) {
    const Array array{.rows = 3, .columns = 5, .channels = channels};
    const Array decoy = read_array(zeros_like(array, format), format).value_or(Array{});
    EXPECT_EQ(decoy.shape(), array.shape());
    EXPECT_EQ(decoy.values, std::vector<double>(array.size()));
  }
}

TEST(ProgramsOutput, OfAnyBytesIsReadWholeAndAgreesWithItself) {
  constexpr std::array kPieces = {"P6", "P5", " ", "\n",   "#",   "-",   "+",     ".",         "e",
                                  "1",  "0",  "x", "\xff", "255", "nan", "1e999", "1073741824"};
  std::mt19937 random(15);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (unsigned i = random() % 16; i > 0; --i) text += kPieces.at(random() % kPieces.size());
    std::string joined;
    for (Words words(text); const std::optional<Word> word = words.next();) joined += word->text;
    std::string unspaced = text;
    std::erase_if(unspaced, [](char letter) { return letter == ' ' || letter == '\n'; });

    ASSERT_EQ(joined, unspaced);
    ASSERT_TRUE(says_the_same(text, text));
    ASSERT_FALSE(says_the_same(text + " 7", text));
    for (const Format format : {Format::floats, Format::image, Format::libwb}) {
      const Array array = read_array(text, format).value_or(Array{});
      ASSERT_LE(array.values.size(), std::min(array.size(), text.size()));
    }
  }
}

}  // namespace
}  // namespace gpulab::judge
