#include "judge/program/text_difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "course/pattern.h"
#include "judge/program/values.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kMostShown = 80;
  return "`" + printable_line(shorten(text, kMostShown)) + "`";
}

bool is_whole(std::string_view number) { return number.find_first_of(".eE") == number.npos; }

// 0.01 for "3.14", and 100 for "1.5e3".
double last_digit_of(std::string_view number) {
  const std::size_t end = std::min(number.find_first_of("eE"), number.size());
  const std::size_t point = number.find('.');
  const double decimals = point < end ? static_cast<double>(end - point - 1) : 0;
  const std::string exponent(number.substr(std::min(end + 1, number.size())));
  return std::pow(10, std::strtod(exponent.c_str(), nullptr) - decimals);
}

bool agree(const Word& word, const Word& expected, const course::Expectation& how) {
  constexpr double kRounding = 1e-5;
  constexpr double kLargestExactWhole = 0x1p53;
  if (word.text == expected.text) return true;
  if (!word.number || !expected.number) return false;
  const double size = std::abs(*expected.number);
  const double error = std::abs(*word.number - *expected.number);
  if (how.absolute || how.relative) {
    return error <= how.absolute.value_or(0) + how.relative.value_or(0) * size;
  }
  if (is_whole(expected.text)) return error == 0 && size < kLargestExactWhole;
  return error <= last_digit_of(expected.text) * (1 + kRounding) + kRounding * size;
}

std::optional<std::string> word_difference(std::string_view text, std::string_view expected,
                                           const course::Expectation& how) {
  Words words(text);
  Words expected_words(expected);
  for (;;) {
    const std::optional<Word> word = words.next();
    const std::optional<Word> due = expected_words.next();
    if (!word && !due) return std::nullopt;
    if (!word) {
      const std::string_view rest = expected.substr(due->text.data() - expected.data());
      return fmt::format("ends where {} should follow", in_quotes(rest.substr(0, rest.find('\n'))));
    }
    if (!due) {
      return fmt::format("has {} on line {}, after all that it should have", in_quotes(word->text),
                         word->line);
    }
    if (agree(*word, *due, how)) continue;
    return fmt::format("has {} on line {}, where it should have {}", in_quotes(word->text),
                       word->line, in_quotes(due->text));
  }
}

std::optional<std::string> byte_difference(std::string_view bytes, std::string_view expected) {
  if (bytes == expected) return std::nullopt;
  const auto at =
      static_cast<std::size_t>(std::ranges::mismatch(bytes, expected).in1 - bytes.begin());
  const auto rest_of = [at](std::string_view whole) {
    constexpr std::size_t kShown = 24;
    return at == whole.size() ? "nothing more" : in_quotes(whole.substr(at, kShown));
  };
  return fmt::format("has {} from byte {}, on line {}, where it should have {}", rest_of(bytes), at,
                     std::ranges::count(bytes.substr(0, at), '\n') + 1, rest_of(expected));
}

}  // namespace

std::optional<std::string> text_difference(std::string_view text, std::string_view expected,
                                           const course::Expectation& how) {
  return how.format == course::Format::exact ? byte_difference(text, expected)
                                             : word_difference(text, expected, how);
}

std::string lines_matching(std::string_view text, const std::string& pattern,
                           bool keeps_numbering) {
  const course::Pattern wanted(pattern);
  std::string kept;
  for (const std::string_view line : split_lines(text)) {
    const bool is_wanted = wanted.is_found_in(line);
    if (is_wanted) kept += line;
    if (is_wanted || keeps_numbering) kept += '\n';
  }
  return kept;
}

}  // namespace gpulab::judge
