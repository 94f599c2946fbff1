// Cuts PTX into tokens, one at a time.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/ir/module.h"

namespace gpulab::sim::ptx {

using namespace ir;

// Nothing unless all of the text is one number.
template <class T, class... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

struct Token {
  enum Kind { end, word, directive, number, string, punctuation };

  Kind kind = end;
  std::string_view text;  // a directive keeps its dot, a string its quotes
};

struct Constant {
  enum Type : std::uint8_t { s64, u64, f32, f64 };

  Type type = s64;
  std::uint64_t bits = 0;

  bool is_integer() const { return type == s64 || type == u64; }
};

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  const Token& peek() const { return next_; }
  Token peek_further() const;
  Token take();
  bool take_if(std::string_view text);
  void expect(std::string_view text);

  std::string_view take_word();
  std::string take_string();
  Constant take_number();
  std::uint64_t take_count(std::uint64_t limit);
  void skip_past(std::string_view text);

  std::uint32_t line() const { return line_; }  // of the next token

  [[noreturn]] void fail(const std::string& problem) const;

 private:
  void advance();
  void skip_blanks();
  void skip_name();
  void skip_number(std::size_t start);
  void skip_string();
  char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }

  std::string_view text_;
  std::size_t position_ = 0;
  std::uint32_t line_ = 1;
  Token next_;
};

}  // namespace gpulab::sim::ptx
