#include "sim/ptx/lexer.h"

#include <algorithm>
#include <bit>

#include "support/text.h"

namespace gpulab::sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

// The letter of "0x1f" or "0F3f800000", in lower case.
char prefix_of(std::string_view number) {
  const bool has_one = number.size() > 2 && number[0] == '0';
  return has_one && std::string_view("fdxb").contains(number[1] | ' ')
             ? static_cast<char>(number[1] | ' ')
             : '\0';
}

std::optional<Constant> parse_number(std::string_view text) {
  if (text == "WARP_SZ") return Constant{.bits = kWarpSize};
  const char prefix = prefix_of(text);
  if (prefix == '\0' && text.find_first_of(".eE") != std::string_view::npos) {
    return parse_whole<double>(text).transform(
        [](double value) { return Constant{Constant::f64, std::bit_cast<std::uint64_t>(value)}; });
  }
  const bool says_unsigned = text.ends_with('U');
  if (says_unsigned) text.remove_suffix(1);
  const int base = prefix == 'b' ? 2 : prefix != '\0' ? 16 : text[0] == '0' ? 8 : 10;
  const auto bits = parse_whole<std::uint64_t>(text.substr(prefix != '\0' ? 2 : 0), base);
  if (!bits) return std::nullopt;
  if (prefix == 'f') return Constant{Constant::f32, *bits};
  if (prefix == 'd') return Constant{Constant::f64, *bits};
  return Constant{says_unsigned || *bits >> 63 != 0 ? Constant::u64 : Constant::s64, *bits};
}

// What follows the dot of ".5", as against that of the modifier ".2d".
bool starts_fraction(std::string_view rest) {
  const auto digits = std::ranges::find_if_not(rest, is_digit) - rest.begin();
  return digits > 0 && !rest.substr(digits).starts_with('d');
}

bool is_two_character_operator(std::string_view text) {
  return is_among(text, {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"});
}

}  // namespace

Token Lexer::peek_further() const {
  Lexer ahead = *this;
  ahead.advance();
  return ahead.next_;
}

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

Constant Lexer::take_number() {
  const auto number = next_.kind == Token::number ? parse_number(next_.text) : std::nullopt;
  if (!number) fail("expected a number");
  advance();
  return *number;
}

std::uint64_t Lexer::take_count(std::uint64_t limit) {
  const Constant number = take_number();
  if (!number.is_integer() || number.bits > limit) {
    fail("expected a whole number of at most " + std::to_string(limit));
  }
  return number.bits;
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
  } else if (const char first = text_[position_++];
             is_digit(first) || (first == '.' && starts_fraction(text_.substr(position_)))) {
    kind = Token::number;
    skip_number(start);
  } else if (first == '"') {
    kind = Token::string;
    skip_string();
  } else if (is_name_character(first) || first == '%' || first == '.') {
    kind = first == '.' ? Token::directive : Token::word;
    skip_name();
  } else if (is_two_character_operator(text_.substr(start, 2))) {
    ++position_;
  }
  next_ = {kind, text_.substr(start, position_ - start)};
  if (next_.text == "WARP_SZ") next_.kind = Token::number;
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

void Lexer::skip_number(std::size_t start) {
  while (is_name_character(at(position_)) || at(position_) == '.') ++position_;
  const std::string_view so_far = text_.substr(start, position_ - start);
  const bool in_exponent = (so_far.back() | ' ') == 'e' && prefix_of(so_far) == '\0';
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
