#include "classroom/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "submission/encoding.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr const char* kOneCharacterToAByte = "ISO-8859-1";

std::string convert(std::string bytes, const char* from, const char* to) {
  if (auto text = submission::convert_encoding(std::move(bytes), from, to)) return *text;
  throw Failure("its encoding is unknown; save it as \"CSV UTF-8\"");
}

// Takes a cell's quoted part, from its opening quote to its closing one, off the front of `text`.
std::string take_quoted(std::string_view& text, std::size_t row) {
  std::string cell;
  while (true) {
    const std::size_t close = text.find('"', 1);
    if (close == std::string_view::npos) {
      throw Failure(fmt::format("row {} opens a quote that is never closed", row));
    }
    cell += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (!text.starts_with('"')) return cell;
    cell += '"';
  }
}

std::string take_cell(std::string_view& text, std::string_view cell_ends, std::size_t row) {
  std::string cell;
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string_view::npos && text[first] == '"') {
    text.remove_prefix(first);
    cell = take_quoted(text, row);
  }
  const std::string_view plain = text.substr(0, text.find_first_of(cell_ends));
  text.remove_prefix(plain.size());
  return cell.append(plain);
}

bool could_be_formula(std::string_view cell) {
  const std::string_view text = trim(cell);
  // A lone "-" is Moodle's empty cell.
  if (text.size() < 2 || text.find_first_of("=+-@") != 0) return false;
  return text[0] != '-' || text.find_first_not_of("0123456789.,", 1) != std::string_view::npos;
}

std::string write_cell(const std::string& cell, Quotes quotes) {
  // Semicolons and tabs too: some spreadsheets split there, and a formula could follow.
  const bool is_plain = cell.find_first_of(",;\t\"\r\n") == std::string::npos;
  return is_plain && quotes == Quotes::where_needed ? cell
                                                    : '"' + replace_all(cell, "\"", "\"\"") + '"';
}

// The number, if `point` is its decimal mark and any other mark stands before three digits.
std::optional<double> read_with_point(std::string text, char point) {
  const std::size_t whole = std::min(text.find(point), text.size());
  if (whole < text.size()) text[whole] = '.';
  for (std::size_t end = whole; end > 4 && text[0] != '0'; end -= 4) {
    if (std::string_view(",. '").find(text[end - 4]) == std::string_view::npos) break;
    text[end - 4] = '\0';
  }
  if (text.find_first_of(",.") < whole) return std::nullopt;
  std::erase(text, '\0');
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace

SpreadsheetText decode_spreadsheet_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return {convert(std::string(bytes), "UTF-16", "UTF-8")};
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (is_valid_utf8(bytes)) return {std::string(bytes)};
  return {convert(std::string(bytes), kOneCharacterToAByte, "UTF-8"), false};
}

std::string encode_spreadsheet_text(const SpreadsheetText& text) {
  return text.is_unicode ? text.utf8 : convert(text.utf8, "UTF-8", kOneCharacterToAByte);
}

Table parse_csv(std::string_view text, char separator) {
  const std::string cell_ends{separator, '\r', '\n'};
  Table table;
  while (!text.empty()) {
    Row& row = table.emplace_back();
    row.push_back(take_cell(text, cell_ends, table.size()));
    while (text.starts_with(separator)) {
      text.remove_prefix(1);
      row.push_back(take_cell(text, cell_ends, table.size()));
    }
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return table;
}

std::string write_csv(const Table& table, Quotes quotes) {
  std::string text;
  for (const Row& row : table) {
    Row cells;
    for (const std::string& cell : row) cells.push_back(write_cell(cell, quotes));
    text += join(cells, ",") + "\n";
  }
  return text;
}

std::string as_text_cell(const std::string& text) {
  return could_be_formula(text) ? "'" + text : text;
}

std::vector<double> decimal_readings(std::string_view cell) {
  const std::string spaced = replace_all(replace_all(cell, "\u00a0", " "), "\u202f", " ");
  std::vector<double> readings;
  for (const char point : {'.', ','}) {
    const std::optional<double> value = read_with_point(std::string(trim(spaced)), point);
    if (value && (readings.empty() || readings[0] != *value)) readings.push_back(*value);
  }
  return readings;
}

std::optional<double> parse_decimal(std::string_view cell) {
  const std::vector<double> readings = decimal_readings(cell);
  return readings.size() == 1 ? std::optional(readings[0]) : std::nullopt;
}

double round_mark(double mark) { return std::floor(mark * 100 + 0.5 + 1e-7) / 100; }

std::string format_mark(double mark) { return fmt::format("{}", round_mark(mark)); }

}  // namespace gpulab::classroom
