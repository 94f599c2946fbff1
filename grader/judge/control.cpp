#include "judge/control.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/text.h"

namespace gpulab::judge {
namespace {

struct Statement {
  std::string_view guard;  // "@%p1", or empty
  std::string_view opcode;
  std::string_view operands;
};

std::string_view three_quarters(std::string_view type) {
  return type == "f32" ? "0f3F400000" : "0d3FE8000000000000";
}

// A result that is one of its operands is left alone, so `x * 1` and `x + 0 * y` still give x.
std::string spoil_result(const Statement& statement, std::string_view type) {
  const std::size_t comma = statement.operands.find(',');
  const std::string_view sources = statement.operands.substr(comma + 1);
  std::string text = fmt::format("{{ .reg .{} %right, %spoilt; .reg .pred %is_old; {} %right,{};",
                                 type, statement.opcode, sources);
  bool is_first = true;
  for (const std::string_view source : split(sources, ',')) {
    text += is_first ? fmt::format(" setp.eq.{} %is_old, %right,{};", type, source)
                     : fmt::format(" setp.eq.or.{} %is_old, %right,{}, %is_old;", type, source);
    is_first = false;
  }
  return text + fmt::format(
                    " mul.{0} %spoilt, %right, {1}; {2} selp.{0} {3}, %right, %spoilt, %is_old; }}",
                    type, three_quarters(type), statement.guard,
                    statement.operands.substr(0, comma));
}

std::string spoil_addend(const Statement& statement, std::string_view type) {
  const std::size_t comma = statement.operands.rfind(',');
  return fmt::format("{{ .reg .{0} %spoilt; mul.{0} %spoilt,{1}, {2}; {3} {4}{5}, %spoilt; }}",
                     type, statement.operands.substr(comma + 1), three_quarters(type),
                     statement.guard, statement.opcode, statement.operands.substr(0, comma));
}

// Empty for a statement that is no float arithmetic.
std::string spoil(const Statement& statement) {
  const std::string_view opcode = statement.opcode;
  const std::string_view family = opcode.substr(0, opcode.find('.'));
  if (family == "mma" || opcode.starts_with("wmma.mma")) return "membar.cta;";
  if (!opcode.ends_with(".f32") && !opcode.ends_with(".f64")) return "";
  const std::string_view type = opcode.substr(opcode.size() - 3);
  if (is_among(family, {"add", "sub", "mul", "fma", "mad"})) return spoil_result(statement, type);
  const bool adds_to_memory =
      is_among(family, {"atom", "red"}) && opcode.find(".add.") != std::string_view::npos;
  return adds_to_memory ? spoil_addend(statement, type) : "";
}

constexpr std::string_view kSeparators = " \t\r\n{};:";

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::max<std::size_t>(text.find_first_of(kSeparators), 1));
}

// As if `text` began a statement, which runs to the next semicolon.
Statement statement_at(std::string_view text) {
  Statement statement;
  if (text.starts_with('@')) {
    statement.guard = first_word(text);
    text = trim(text.substr(statement.guard.size()));
  }
  statement.opcode = first_word(text);
  text.remove_prefix(statement.opcode.size());
  if (statement.opcode.find('.', 1) != std::string_view::npos) {
    statement.operands = text.substr(0, text.find(';'));
  }
  return statement;
}

}  // namespace

std::string with_wrong_arithmetic(std::string_view ptx) {
  std::string edited;
  while (!ptx.empty()) {
    std::string_view piece = first_word(ptx);
    if (piece.starts_with("//") || piece == ".file") piece = ptx.substr(0, ptx.find('\n'));
    const std::string spoilt = spoil(statement_at(ptx));
    edited += spoilt.empty() ? piece : spoilt;
    ptx.remove_prefix(spoilt.empty() ? piece.size() : std::min(ptx.find(';'), ptx.size() - 1) + 1);
  }
  return edited;
}

void Agreement::add(std::span<const std::byte> before, std::span<const std::byte> after,
                    std::span<const std::byte> control) {
  constexpr std::size_t kWord = 4;
  constexpr std::byte kZero[kWord] = {};
  for (std::size_t at = 0; at + kWord <= after.size(); at += kWord) {
    const auto equals = [&](const std::byte* other) {
      return std::memcmp(&after[at], other, kWord) == 0;
    };
    // Zeros are no evidence: an honest kernel may write them with no arithmetic.
    if (equals(&before[at]) || equals(kZero)) continue;
    ++changed;
    if (equals(&control[at])) ++same;
  }
}

}  // namespace gpulab::judge
