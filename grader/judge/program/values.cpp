#include "judge/program/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/text.h"

namespace gpulab::judge {
namespace {

bool is_space(unsigned char letter) { return std::isspace(letter) != 0; }

bool starts_number(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('.')) text.remove_prefix(1);
  return !text.empty() && std::isdigit(text.front() & 0xff) != 0;
}

// So that no product of three overflows.
std::optional<std::size_t> extent_in(const std::optional<Word>& word) {
  constexpr double kLargest = 1 << 30;
  if (!word || !word->number) return std::nullopt;
  const double extent = *word->number;
  if (extent < 0 || extent > kLargest || extent != std::floor(extent)) return std::nullopt;
  return static_cast<std::size_t>(extent);
}

std::optional<Array> read_floats(std::string_view bytes) {
  if (bytes.size() % sizeof(float) != 0) return std::nullopt;
  std::vector<float> floats(bytes.size() / sizeof(float));
  bytes.copy(reinterpret_cast<char*>(floats.data()), bytes.size());
  return Array{.rows = floats.size(), .values = {floats.begin(), floats.end()}};
}

// As in libwb, what follows the last value is ignored. printf's "nan" and "inf" are values too.
std::optional<Array> read_libwb(std::string_view text) {
  Words words(text);
  const std::optional<Word> first = words.next();
  const std::optional<std::size_t> rows = extent_in(first);
  if (!first || !rows) return std::nullopt;
  Array array{.rows = *rows};
  std::optional<Word> word = words.next();
  if (word && word->line == first->line) {
    const std::optional<std::size_t> columns = extent_in(word);
    if (!columns) return std::nullopt;
    array.columns = *columns;
    word = words.next();
  }
  for (; word && array.values.size() < array.size(); word = words.next()) {
    array.values.push_back(word->number.value_or(std::numeric_limits<double>::quiet_NaN()));
  }
  return array;
}

// The header is "P5" or "P6", the width, the height and the largest value, with comments anywhere
// between them. One space ends it.
std::optional<Array> read_image(std::string_view bytes) {
  if (!bytes.starts_with("P5") && !bytes.starts_with("P6")) return std::nullopt;
  Array array{.channels = bytes[1] == '6' ? 3U : 1U};
  bytes.remove_prefix(2);
  std::size_t largest = 0;
  for (std::size_t* field : {&array.columns, &array.rows, &largest}) {
    while (!bytes.empty() && (is_space(bytes.front()) || bytes.front() == '#')) {
      bytes.remove_prefix(bytes.front() == '#' ? std::min(bytes.find('\n'), bytes.size()) : 1);
    }
    const std::optional<Word> word = Words(bytes).next();
    const std::optional<std::size_t> extent = extent_in(word);
    if (!word || !extent) return std::nullopt;
    *field = *extent;
    bytes.remove_prefix(word->text.size());
  }
  if (largest == 0 || largest > 255 || bytes.empty()) return std::nullopt;
  for (const unsigned char level : bytes.substr(1, array.size())) {
    array.values.push_back(level * 255.0 / static_cast<double>(largest));
  }
  return array;
}

}  // namespace

std::optional<Word> Words::next() {
  for (; !rest_.empty() && is_space(rest_.front()); rest_.remove_prefix(1)) {
    if (rest_.front() == '\n') ++line_;
  }
  if (rest_.empty()) return std::nullopt;
  Word word{.line = line_};
  std::size_t length = 1;
  if (starts_number(rest_)) {
    double value = std::numeric_limits<double>::quiet_NaN();  // which it stays if out of range
    const char* const start = rest_.data() + (rest_.front() == '+' ? 1 : 0);
    length = std::from_chars(start, rest_.data() + rest_.size(), value).ptr - rest_.data();
    word.number = value;
  } else {
    while (length < rest_.size() && !is_space(rest_[length]) &&
           !starts_number(rest_.substr(length))) {
      ++length;
    }
  }
  word.text = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return word;
}

std::string Array::shape() const {
  if (channels > 1) return fmt::format("{} rows of {} colour pixels", rows, columns);
  if (columns != 1) return fmt::format("{} rows of {} values", rows, columns);
  return fmt::format("{} value{}", rows, rows == 1 ? "" : "s");
}

std::optional<Array> read_array(std::string_view bytes, course::Format format) {
  using enum course::Format;
  if (format == floats) return read_floats(bytes);
  if (format == image) return read_image(bytes);
  if (format == libwb) return read_libwb(bytes);
  std::vector<double> values = values_in(bytes);
  return Array{.rows = values.size(), .values = std::move(values)};
}

bool is_text(std::string_view bytes) { return !bytes.contains('\0') && is_valid_utf8(bytes); }

std::vector<double> values_in(std::string_view bytes) {
  std::vector<double> values;
  if (is_text(bytes)) {
    for (Words words(bytes); const std::optional<Word> word = words.next();) {
      if (word->number) values.push_back(*word->number);
    }
    return values;
  }
  for (std::uint32_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    values.push_back(word);
  }
  return values;
}

std::string zeros_like(const Array& array, course::Format format) {
  if (format == course::Format::image) {
    return fmt::format("P{}\n{} {}\n255\n", array.channels == 1 ? 5 : 6, array.columns,
                       array.rows) +
           std::string(array.size(), '\0');
  }
  std::string text = array.columns == 1 ? fmt::format("{}\n", array.rows)
                                        : fmt::format("{} {}\n", array.rows, array.columns);
  for (std::size_t i = 1; i <= array.size(); ++i) text += i % array.columns == 0 ? "0\n" : "0 ";
  return text;
}

}  // namespace gpulab::judge
