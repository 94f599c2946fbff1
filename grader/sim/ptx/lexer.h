// Cuts PTX into tokens, one at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/ir/module.h"

namespace gpulab::sim::ptx {

using namespace ir;

struct Token {
  enum Kind { end, word, directive, number, string, punctuation };

  Kind kind = end;
  std::string_view text;  // a directive keeps its dot, a string its quotes
};

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  const Token& peek() const { return next_; }
  Token take();
  bool take_if(std::string_view text);
  void expect(std::string_view text);

  std::string_view take_word();
  std::string take_string();
  Operand take_number();  // with its sign
  std::uint64_t take_count(std::uint64_t limit);
  void skip_past(std::string_view text);

  std::uint32_t line() const { return line_; }  // of the next token

  [[noreturn]] void fail(const std::string& problem) const;

 private:
  void advance();
  void skip_blanks();
  void skip_name();
  void skip_number();
  void skip_string();
  char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }

  std::string_view text_;
  std::size_t position_ = 0;
  std::uint32_t line_ = 1;
  Token next_;
};

}  // namespace gpulab::sim::ptx
