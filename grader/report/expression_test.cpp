#include "report/expression.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace gpulab::report {
namespace {

std::string underlined(const std::string& line, const std::string& name,
                       Action action = Action::other, int column = 0, Kind kind = Kind::race) {
  const Finding finding{
      .kind = kind, .locations = {{"a.cu", 1, column, "", action}}, .names = {name}};
  const auto [begin, end] = expression_at(line, finding.locations[0], finding);
  return line.substr(begin, end - begin);
}

TEST(Expression, IsTheAccessToTheArrayThatTheFindingNames) {
  EXPECT_EQ(underlined("  sum += as[y][i] * bs[i][x];", "bs", Action::other, 3), "bs[i][x]");
}

TEST(Expression, TellsTheWriteFromTheReadOfOneArray) {
  const std::string line = "  s[t] = s[t + d] + 1;";
  EXPECT_EQ(underlined(line, "s", Action::writes, 3), "s[t]");
  EXPECT_EQ(underlined(line, "s", Action::reads, 3), "s[t + d]");
}

TEST(Expression, IsTheOnlyStoreWhenTheArrayHasAnotherNameThere) {
  EXPECT_EQ(underlined("if (i < n) c[at[i]] = a[i];", "d_c", Action::writes), "c[at[i]]");
}

TEST(Expression, IsTheWholeStatementWhenTwoAccessesFit) {
  EXPECT_EQ(underlined("  x = s[0] + s[1];  // add", "s", Action::reads, 3), "x = s[0] + s[1]");
}

TEST(Expression, IsTheWholeStatementWhenAnAccessMayBeOutOfSight) {
  EXPECT_EQ(underlined("x = *p + b[i];", "d_a", Action::reads), "x = *p + b[i]");
  EXPECT_EQ(underlined("x = AT(i) + b[i];", "d_a", Action::reads), "x = AT(i) + b[i]");
  EXPECT_EQ(underlined("x = b[i] +", "d_a", Action::reads), "x = b[i] +");
}

TEST(Expression, TakesInACallOrALaunch) {
  EXPECT_EQ(underlined("if (ok) __syncthreads();", "__syncthreads"), "__syncthreads()");
  EXPECT_EQ(underlined("  add<<<g, b>>>(x, n);", "add<float>"), "add<<<g, b>>>(x, n)");
}

TEST(Expression, IgnoresCommentsAndStrings) {
  EXPECT_EQ(underlined(R"(/* s[0] */ printf("s[1]\"", s[2]); // s[3])", "s"), "s[2]");
}

TEST(Expression, StaysWithinTheStatementAtTheColumn) {
  EXPECT_EQ(underlined("s[0] = 1; s[1] = 2;", "s", Action::writes, 11), "s[1]");
}

TEST(Expression, TrustsACompilersColumn) {
  EXPECT_EQ(underlined("  y = f(oops) + 1;", "", Action::other, 9, Kind::compile_error), "oops");
}

TEST(Expression, LiesWithinAnyLine) {
  const std::string alphabet = "ab1 \t[]()<>*/\"\\;=&`{.-\xc3\xa9";
  std::mt19937 random(7);
  const auto noise = [&] {
    std::string text(random() % 14, ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    return text;
  };
  for (int trial = 0; trial < 20000; ++trial) {
    const std::string line = noise();
    const Finding finding{
        .kind = trial % 4 == 0 ? Kind::compile_error : Kind::race,
        .locations = {{"a.cu", 1, static_cast<int>(random() % 18) - 2, "", Action::reads}},
        .names = {noise()}};
    const auto [begin, end] = expression_at(line, finding.locations[0], finding);
    ASSERT_TRUE(begin <= end && end <= line.size()) << line;
  }
}

}  // namespace
}  // namespace gpulab::report
