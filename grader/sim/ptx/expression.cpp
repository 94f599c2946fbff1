#include "sim/ptx/expression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>

#include "support/text.h"

namespace gpulab::sim::ptx {
namespace {

constexpr int kDeepestExpression = 64;

struct BinaryOperator {
  std::string_view text;
  int precedence = 0;
};

// clang-format off
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4}, {"&", 5}, {"==", 6}, {"!=", 6},
    {"<", 7}, {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8},
    {"+", 9}, {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10},
});
// clang-format on

Constant truth(bool holds) { return {Constant::s64, holds ? 1U : 0U}; }
Constant of_double(double value) { return {Constant::f64, std::bit_cast<std::uint64_t>(value)}; }
std::int64_t as_signed(Constant one) { return static_cast<std::int64_t>(one.bits); }

// Nothing unless `op` is a comparison.
std::optional<Constant> comparison(std::string_view op, std::partial_ordering order) {
  if (op == "==") return truth(std::is_eq(order));
  if (op == "!=") return truth(std::is_neq(order));
  if (op == "<") return truth(std::is_lt(order));
  if (op == ">") return truth(std::is_gt(order));
  if (op == "<=") return truth(std::is_lteq(order));
  if (op == ">=") return truth(std::is_gteq(order));
  return std::nullopt;
}

// Where ptxas and the ISA's text differ, this follows ptxas, whose values a GPU gets.
class ExpressionReader {
 public:
  explicit ExpressionReader(Lexer& lexer) : lexer_(lexer) {}

  // The result has the type of the arm that is chosen.
  Constant read_conditional(int depth) {
    const Constant test = read_binary(1, depth);
    if (!lexer_.take_if("?")) return test;
    const Constant if_true = read_conditional(depth + 1);
    lexer_.expect(":");
    const Constant if_false = read_conditional(depth + 1);
    return integer_bits(test) != 0 ? if_true : if_false;
  }

 private:
  Constant read_binary(int least_precedence, int depth) {
    Constant left = read_unary(depth);
    for (;;) {
      const auto* const op =
          std::ranges::find(kBinaryOperators, lexer_.peek().text, &BinaryOperator::text);
      if (op == kBinaryOperators.end() || op->precedence < least_precedence) return left;
      lexer_.take();
      const Constant right = read_binary(op->precedence + 1, depth);
      left = left.type == Constant::f64 && right.type == Constant::f64
                 ? combine_doubles(op->text, std::bit_cast<double>(left.bits),
                                   std::bit_cast<double>(right.bits))
                 : combine_integers(op->text, left, right);
    }
  }

  Constant read_unary(int depth) {
    if (depth > kDeepestExpression) lexer_.fail("an expression is nested too deeply");
    if (lexer_.take_if("+")) return read_unary(depth + 1);
    if (lexer_.take_if("-")) return negated(read_unary(depth + 1));
    if (lexer_.take_if("!")) return truth(integer_bits(read_unary(depth + 1)) == 0);
    if (lexer_.take_if("~")) return {Constant::u64, ~integer_bits(read_unary(depth + 1))};
    if (!lexer_.take_if("(")) return lexer_.take_number();
    if (is_among(lexer_.peek().text, {".s64", ".u64"})) {
      const Constant::Type type = lexer_.take().text == ".s64" ? Constant::s64 : Constant::u64;
      lexer_.expect(")");
      return {type, integer_bits(read_unary(depth + 1))};
    }
    const Constant inner = read_conditional(depth + 1);
    lexer_.expect(")");
    return inner;
  }

  static Constant negated(Constant one) {
    if (one.is_integer()) return {one.type, -one.bits};
    return {one.type, one.bits ^ std::uint64_t{1} << (one.type == Constant::f32 ? 31 : 63)};
  }

  Constant combine_doubles(std::string_view op, double a, double b) const {
    if (const auto outcome = comparison(op, a <=> b)) return *outcome;
    if (op == "+") return of_double(a + b);
    if (op == "-") return of_double(a - b);
    if (op == "*") return of_double(a * b);
    if (op != "/") lexer_.fail("expected a whole number");
    if (b == 0) lexer_.fail("an expression divides by zero");
    return of_double(a / b);
  }

  Constant combine_integers(std::string_view op, Constant left, Constant right) const {
    const std::uint64_t a = integer_bits(left);
    const std::uint64_t b = integer_bits(right);
    const Constant::Type type = left.type == right.type ? left.type : Constant::u64;
    const bool is_signed = type == Constant::s64;
    const auto order = is_signed ? as_signed(left) <=> as_signed(right) : a <=> b;
    if (const auto outcome = comparison(op, order)) return *outcome;
    if (op == "||") return truth(a != 0 || b != 0);
    if (op == "&&") return truth(a != 0 && b != 0);
    if (op == "|") return {type, a | b};
    if (op == "^") return {type, a ^ b};
    if (op == "&") return {type, a & b};
    if (op == "+") return {type, a + b};
    if (op == "-") return {type, a - b};
    if (op == "*") return {type, a * b};
    if (op == "<<") return {left.type, a << b % 64};
    if (op == ">>") {
      const auto with_sign = static_cast<std::uint64_t>(as_signed(left) >> b % 64);
      return {left.type, left.type == Constant::s64 ? with_sign : a >> b % 64};
    }
    if (b == 0) lexer_.fail("an expression divides by zero");
    if (op == "%") return {Constant::u64, a % b};
    if (!is_signed) return {type, a / b};
    if (as_signed(right) == -1) return negated(left);  // the least integer would trap
    return {type, static_cast<std::uint64_t>(as_signed(left) / as_signed(right))};
  }

  std::uint64_t integer_bits(Constant one) const {
    if (!one.is_integer()) lexer_.fail("expected a whole number");
    return one.bits;
  }

  Lexer& lexer_;
};

}  // namespace

Operand read_expression(Lexer& lexer) {
  constexpr std::array kKinds{Operand::integer, Operand::integer, Operand::float32,
                              Operand::float64};
  const Constant value = ExpressionReader(lexer).read_conditional(0);
  return {.kind = kKinds.at(value.type), .value = as_signed(value)};
}

}  // namespace gpulab::sim::ptx
