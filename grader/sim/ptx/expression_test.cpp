#include "sim/ptx/expression.h"

#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <random>

namespace gpulab::sim::ptx {
namespace {

std::int64_t value_of(const std::string& text) {
  Lexer lexer(text);
  const Operand literal = read_expression(lexer);
  if (lexer.peek().kind != Token::end) lexer.fail("text is left over");
  return literal.value;
}

TEST(Expression, GivesWhatPtxasGives) {
  // clang-format off
  const std::vector<std::pair<std::string, std::int64_t>> cases{
      {"1 << 22", 4194304}, {"1<<65", 2}, {"-8>>65", -4}, {"-8U>>61", 7}, {"7%-4", 7},
      {"-7 % 4", 1}, {"(7 % 4 - 5) < 0", 0}, {"((7^3)-9)/2", -2}, {"~0/2", 0x7fffffffffffffff},
      {"(.s64)~0/2", 0}, {"(.u64)-2>0", 1}, {"-0x8000000000000000/2", 0x4000000000000000},
      {"(1?-2:1U)/2", -1}, {"1?2:0?3:4", 2}, {"WARP_SZ*2", 64}, {"!5", 0}, {"(1<<1U)-3<0", 1},
      {"(1U<2)-2<0", 1}, {"1--1", 2}, {"0x1e+1", 31}, {"1.5<2.0", 1}};
  // clang-format on
  for (const auto& [text, value] : cases) EXPECT_EQ(value_of(text), value) << text;
  EXPECT_EQ(std::bit_cast<double>(value_of("25e-2 + .5 * -0d4000000000000000 / 4.")), 0);
}

TEST(Expression, IsRefusedIfItHasNoValue) {
  for (const char* text : {"1/0", "1 % 0", "1.0/0.0", "1+2.0", "1.0<<2.0", "~1.5", "(1", "1?2",
                           "0f3F800000*0f3F800000", "1+name"}) {
    EXPECT_THROW(value_of(text), Unsupported) << text;
  }
}

TEST(Expression, MayBeLongButNotDeep) {
  const auto repeated = [](const std::string& part, int times) {
    std::string text;
    while (times-- > 0) text += part;
    return text;
  };

  EXPECT_EQ(value_of(repeated("1+", 10'000) + "0"), 10'000);
  EXPECT_EQ(value_of(repeated("(", 64) + "1" + repeated(")", 64)), 1);
  for (const char* opening : {"(", "-", "(.s64)", "0?0:"}) {
    EXPECT_THAT([&] { value_of(repeated(opening, 65) + "1"); },
                testing::ThrowsMessage<Unsupported>(testing::HasSubstr("too deeply")));
  }
}

// A random tree, written with only the brackets that C's precedence asks for.
struct Tree {
  std::string text;
  std::int64_t value = 0;
  int precedence = 0;

  std::string text_above(int least) const { return precedence < least ? "(" + text + ")" : text; }
};

// Its values stay far too small to overflow.
Tree random_tree(std::mt19937& random, int height) {
  if (height == 0 || random() % 8 == 0) {
    const std::int64_t value = static_cast<std::int64_t>(random() % 19) - 9;
    return {std::to_string(value), value, 11};
  }
  const Tree left = random_tree(random, height - 1);
  const Tree right = random_tree(random, height - 1);
  const std::int64_t a = left.value;
  const std::int64_t b = right.value;
  // clang-format off
  const std::vector<Tree> outcomes{
      {"||", a != 0 || b != 0, 1}, {"&&", a != 0 && b != 0, 2}, {"|", a | b, 3}, {"^", a ^ b, 4},
      {"&", a & b, 5}, {"==", a == b, 6}, {"!=", a != b, 6}, {"<", a < b, 7}, {">", a > b, 7},
      {"<=", a <= b, 7}, {">=", a >= b, 7}, {">>", a >> (b & 63), 8}, {"+", a + b, 9},
      {"-", a - b, 9}, {"*", a * b, 10}, {b != 0 ? "/" : "*", b != 0 ? a / b : 0, 10}};
  // clang-format on
  Tree tree = outcomes[random() % outcomes.size()];
  tree.text = left.text_above(tree.precedence) + tree.text + right.text_above(tree.precedence + 1);
  return tree;
}

TEST(Expression, HasThePrecedenceOfC) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const Tree tree = random_tree(random, 4);
    ASSERT_EQ(value_of(tree.text), tree.value) << tree.text;
  }
}

TEST(Expression, OfRandomTokensHasAValueOrIsRefused) {
  constexpr std::array kOperands{"0",   "-1",          "64",  "0x8000000000000000", "1.5",
                                 "(~3", "(.s64)1<<63", "1U)", "0f7fc00000",         "1e"};
  constexpr std::array kOperators{"/", " % ", "<<", ">>", "*", "-", "?", ":", "<", "&"};
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = kOperands.at(random() % kOperands.size());
    for (int left = round % 4; left > 0; --left) {
      text += kOperators.at(random() % kOperators.size());
      text += kOperands.at(random() % kOperands.size());
    }
    try {
      const std::int64_t value = value_of(text);
      ASSERT_EQ(value_of("- -(" + text + ")"), value) << text;
    } catch (const Unsupported&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(500), testing::Lt(4500)));
}

}  // namespace
}  // namespace gpulab::sim::ptx
