#include "support/text.h"

#include <gmock/gmock.h>

#include <random>

#include "support/errors.h"

namespace gpulab {
namespace {

using testing::ElementsAre;

std::string random_bytes(std::mt19937& random) {
  std::string bytes(random() % 12, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % 255 + 1);
  return bytes;
}

TEST(Text, KeepsValidUtf8) { EXPECT_EQ(to_valid_utf8("é 矩阵 🙂"), "é 矩阵 🙂"); }

TEST(Text, ReplacesLatin1OverlongFormsAndSurrogates) {
  EXPECT_EQ(to_valid_utf8("caf\xE9!"), "caf\uFFFD!");
  EXPECT_FALSE(is_valid_utf8("\xE0\x80\xAF"));
  EXPECT_FALSE(is_valid_utf8("\xED\xA0\x80"));
}

TEST(Text, SpellsOutWhatWouldSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\rb\xC2\x9B\r\n\tc"), "a\\x1b[2J\\x0db\\x9b\n\tc");
  EXPECT_EQ(printable_line("a\nb"), "a\\x0ab");
}

TEST(Text, AnyBytesBecomePrintableInOnePass) {
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    const std::string clean = printable(random_bytes(random));
    ASSERT_TRUE(is_valid_utf8(clean));
    ASSERT_EQ(printable(clean), clean);
  }
}

TEST(Text, ShortensBetweenCharacters) {
  EXPECT_EQ(shorten("aéb", 2), "a…");
  EXPECT_EQ(shorten("ab", 2), "ab");
}

TEST(Text, SplitsLinesOfEitherEnding) {
  EXPECT_THAT(split_lines("a\r\n\nb\n"), ElementsAre("a", "", "b"));
  EXPECT_THAT(split_lines(""), ElementsAre());
}

TEST(Text, DescribesSizes) {
  EXPECT_EQ(describe_bytes(1), "1 byte");
  EXPECT_EQ(describe_bytes(1536), "1.5 KB");
  EXPECT_EQ(describe_bytes(100 << 20), "100 MB");
}

TEST(Text, SplitsWordsAsAShellDoes) {
  EXPECT_THAT(split_words(R"( -Xcompiler "-a -b" -DS='"x"' '' a\ b)"),
              ElementsAre("-Xcompiler", "-a -b", "-DS=\"x\"", "", "a b"));
  EXPECT_THROW(split_words("'open"), Failure);
}

TEST(Text, AnyQuotedWordSplitsBackIntoItself) {
  std::mt19937 random(2);
  for (int i = 0; i < 5000; ++i) {
    const std::string word = random_bytes(random);
    ASSERT_THAT(split_words(shell_quote(word)), ElementsAre(word));
  }
}

TEST(Text, SuggestsANameOnlyWhenOneIsClose) {
  const std::vector<std::string> names = {"check", "grade", "grade-class", "05-tiled"};
  EXPECT_EQ(nearest_name("chekc", names), "check");
  EXPECT_EQ(nearest_name("grad", names), "grade");
  EXPECT_EQ(nearest_name("tile", names), "05-tiled");
  EXPECT_EQ(nearest_name("sweep", names), std::nullopt);
}

}  // namespace
}  // namespace gpulab
