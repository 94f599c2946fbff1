#include "submission/outline.h"

#include <gmock/gmock.h>

#include <random>

namespace gpulab::submission {
namespace {

std::vector<std::string> functions_in(std::string_view text) {
  std::vector<std::string> names;
  for (const Function& function : outline_of(text).functions) names.push_back(function.name);
  return names;
}

TEST(Outline, FindsDefinitionsAndNotDeclarationsOrCalls) {
  EXPECT_THAT(functions_in(R"(
void declared(int);
int table[] = {size(1), 2};
namespace n { struct S { S(int a) : a_(a) {} int a_; }; }
template <int N = (3)> __global__ void __launch_bounds__(256) kernel(float* p) { if (p) { call(); } }
extern "C" { void in_block() noexcept(true) {} }
)"),
              testing::ElementsAre("S", "kernel", "in_block"));
}

TEST(Outline, IsNotMisledByBracesInCommentsLiteralsOrMacros) {
  EXPECT_THAT(
      functions_in(
          "#define OPEN { \\\n {\nvoid a() { '{'; \"{\\\"\"; R\"x(\n{)x\"; 1'000; // {\n }\n"
          "/* { */ void b() {}"),
      testing::ElementsAre("a", "b"));
}

TEST(Outline, KnowsWhereDeviceCodeLies) {
  const Function kernel = *outline_of("\nstatic __global__\nvoid k() {\n  helper();\n}").find("k");

  EXPECT_TRUE(kernel.is_device && kernel.is_local);
  EXPECT_EQ(kernel.line, 3);
  EXPECT_EQ(kernel.last_line, 5);
  EXPECT_THAT(kernel.names_used, testing::ElementsAre("helper"));
}

TEST(Outline, AnyJumbleGivesIncludesThatLieInTheText) {
  const std::vector<std::string> pieces = {
      "#", "include", " ",   "\n", "\"", "<",  ">",  "(", ")", "{",       "}",       ";",
      ":", "f",       "R\"", "\\", "/*", "*/", "//", "'", "=", "#if 0\n", "#endif\n"};
  std::mt19937 random(5);
  for (int i = 0; i < 20'000; ++i) {
    std::string text;
    for (int piece = 0; piece < 16; ++piece) text += pieces[random() % pieces.size()];
    for (const Include& include : outline_of(text).includes) {
      ASSERT_EQ(text.substr(include.offset, include.name.size()), include.name) << text;
    }
  }
}

}  // namespace
}  // namespace gpulab::submission
