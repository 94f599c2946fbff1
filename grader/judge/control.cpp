#include "judge/control.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/text.h"

namespace gpulab::judge {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// `statement` runs from its opcode to just before its semicolon.
std::string spoil(std::string_view statement) {
  const std::string_view opcode = statement.substr(0, statement.find_first_of(" \t\n"));
  const std::string_view operands = statement.substr(opcode.size());
  const std::string_view family = opcode.substr(0, opcode.find('.'));
  const std::string lines(std::count(statement.begin(), statement.end(), '\n'), '\n');
  if (family == "mma" || opcode.starts_with("wmma.mma")) return "membar.cta" + lines;
  if (!opcode.ends_with(".f32") && !opcode.ends_with(".f64")) return std::string(statement);

  const std::string_view type = opcode.substr(opcode.size() - 3);
  const std::string_view nonsense = type == "f32" ? "0f4640E6B7" : "0d40C81CD6E631F8A1";
  if (is_among(family, {"add", "sub", "mul", "fma", "mad"})) {
    return fmt::format("mov.{} {}, {}{}", type, trim(operands.substr(0, operands.find(','))),
                       nonsense, lines);
  }
  if (is_among(family, {"atom", "red"}) && opcode.find(".add.") != std::string_view::npos) {
    return fmt::format("{}, {}", statement.substr(0, statement.rfind(',')), nonsense);
  }
  return std::string(statement);
}

}  // namespace

std::string without_arithmetic(std::string_view ptx) {
  constexpr std::string_view kSeparators = " \t\r\n{};:";
  std::string edited;
  while (!ptx.empty()) {
    const std::size_t length = std::max<std::size_t>(ptx.find_first_of(kSeparators), 1);
    std::string_view piece = ptx.substr(0, length);
    const bool is_opcode =
        piece.find('.') != std::string_view::npos &&
        is_among(piece.substr(0, piece.find('.')),
                 {"add", "sub", "mul", "fma", "mad", "atom", "red", "mma", "wmma"});
    if (piece.starts_with("//") || piece == ".file") piece = ptx.substr(0, ptx.find('\n'));
    if (is_opcode) piece = ptx.substr(0, ptx.find(';'));
    edited += is_opcode ? spoil(piece) : std::string(piece);
    ptx.remove_prefix(piece.size());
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
