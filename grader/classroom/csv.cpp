#include "classroom/csv.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

std::string convert_to_utf8(std::string bytes, const char* encoding) {
  std::string text(3 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread != 0) throw Failure("its encoding is unknown; save it as \"CSV UTF-8\"");
  text.resize(text.size() - room);
  return text;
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

std::string write_cell(const std::string& cell) {
  const std::string text = could_be_formula(cell) ? "'" + cell : cell;
  // Semicolons and tabs too: some spreadsheets split there, and a formula could follow.
  const bool is_plain = text.find_first_of(",;\t\"\r\n") == std::string::npos;
  return is_plain ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace

std::string decode_spreadsheet_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return convert_to_utf8(std::string(bytes), "UTF-16");
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return is_valid_utf8(bytes) ? std::string(bytes) : convert_to_utf8(std::string(bytes), "CP1252");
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

std::string write_csv(const Table& table) {
  std::string text;
  for (const Row& row : table) {
    Row cells(row.size());
    std::transform(row.begin(), row.end(), cells.begin(), write_cell);
    text += join(cells, ",") + "\n";
  }
  return text;
}

std::optional<double> parse_decimal(std::string_view cell) {
  const std::string text = replace_all(trim(cell), ",", ".");
  const std::size_t point = text.find('.');
  if (point != std::string::npos && text.size() - point == 4) return std::nullopt;
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string format_mark(double mark) { return fmt::format("{}", std::round(mark * 100) / 100); }

}  // namespace gpulab::classroom
