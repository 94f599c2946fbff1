#include "sim/ptx/lexer.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace gpulab::sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

template <class T, class... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Operand> parse_number(std::string_view text) {
  const auto number = [](Operand::Kind kind, auto bits) -> std::optional<Operand> {
    if (!bits) return std::nullopt;
    return Operand{.kind = kind, .value = std::bit_cast<std::int64_t>(*bits)};
  };
  const auto digits = [](std::string_view rest, int base) {
    return parse_whole<std::uint64_t>(rest, base);
  };
  if (text.ends_with('U')) text.remove_suffix(1);
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  if (prefix == 'f') return number(Operand::float32, digits(text.substr(2), 16));
  if (prefix == 'd') return number(Operand::float64, digits(text.substr(2), 16));
  if (prefix == 'x') return number(Operand::integer, digits(text.substr(2), 16));
  if (prefix == 'b') return number(Operand::integer, digits(text.substr(2), 2));
  if (text.find_first_of(".eE") != std::string_view::npos) {
    return number(Operand::float64, parse_whole<double>(text));
  }
  return number(Operand::integer, digits(text, text[0] == '0' ? 8 : 10));
}

}  // namespace

Token Lexer::take() {
  if (next_.kind == Token::end) fail("the text ends too soon");
  const Token taken = next_;
  advance();
  return taken;
}

bool Lexer::take_if(std::string_view text) {
  if (next_.text != text) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!take_if(text)) fail("expected `" + std::string(text) + "`");
}

std::string_view Lexer::take_word() {
  if (next_.kind != Token::word) fail("expected a name");
  return take().text;
}

std::string Lexer::take_string() {
  if (next_.kind != Token::string) fail("expected a string");
  const std::string_view quoted = take().text;
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] != '\\') {
      text += quoted[i];
    } else if (const auto octal = parse_whole<unsigned>(quoted.substr(++i, 3), 8)) {
      text += static_cast<char>(*octal);
      i += 2;
    } else {
      text += quoted[i];
    }
  }
  return text;
}

Operand Lexer::take_number() {
  const bool negative = take_if("-");
  auto number = next_.kind == Token::number ? parse_number(next_.text) : std::nullopt;
  if (!number) fail("expected a number");
  advance();
  if (negative) {
    const auto bits = static_cast<std::uint64_t>(number->value);
    const std::uint64_t sign = std::uint64_t{1} << (number->kind == Operand::float32 ? 31 : 63);
    number->value =
        static_cast<std::int64_t>(number->kind == Operand::integer ? -bits : bits ^ sign);
  }
  return *number;
}

std::uint64_t Lexer::take_count(std::uint64_t limit) {
  const Operand number = take_number();
  if (number.kind != Operand::integer || static_cast<std::uint64_t>(number.value) > limit) {
    fail("expected a whole number of at most " + std::to_string(limit));
  }
  return number.value;
}

void Lexer::skip_past(std::string_view text) {
  while (take().text != text) {
  }
}

void Lexer::fail(const std::string& problem) const {
  throw Unsupported("cannot read line " + std::to_string(line_) + " of the PTX: " + problem);
}

void Lexer::advance() {
  const char* const previous_end = text_.data() + position_;
  skip_blanks();
  line_ += std::count(previous_end, text_.data() + position_, '\n');
  const std::size_t start = position_;
  Token::Kind kind = Token::punctuation;
  if (position_ == text_.size()) {
    kind = Token::end;
  } else if (const char first = text_[position_++]; is_digit(first)) {
    kind = Token::number;
    skip_number();
  } else if (first == '"') {
    kind = Token::string;
    skip_string();
  } else if (is_name_character(first) || first == '%' || first == '.') {
    kind = first == '.' ? Token::directive : Token::word;
    skip_name();
  }
  next_ = {kind, text_.substr(start, position_ - start)};
}

void Lexer::skip_blanks() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == '/' && at(position_ + 1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && at(position_ + 1) == '*') {
      position_ = std::min(text_.find("*/", position_ + 2), text_.size() - 2) + 2;
    } else if (static_cast<unsigned char>(c) <= ' ') {
      ++position_;
    } else {
      return;
    }
  }
}

void Lexer::skip_name() {
  for (;;) {
    while (is_name_character(at(position_))) ++position_;
    if (at(position_) != ':' || at(position_ + 1) != ':') return;
    position_ += 2;
  }
}

void Lexer::skip_number() {
  skip_name();
  if (at(position_) != '.') return;
  ++position_;
  skip_name();
  const bool in_exponent = (text_[position_ - 1] | ' ') == 'e';
  if (in_exponent && (at(position_) == '-' || at(position_) == '+')) {
    ++position_;
    skip_name();
  }
}

void Lexer::skip_string() {
  while (position_ < text_.size() && text_[position_] != '"') {
    position_ += text_[position_] == '\\' ? 2 : 1;
  }
  if (position_ >= text_.size()) fail("a string is not closed");
  ++position_;
}

}  // namespace gpulab::sim::ptx
