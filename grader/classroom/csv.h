// Tables as spreadsheets save them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpulab::classroom {

using Row = std::vector<std::string>;
using Table = std::vector<Row>;

// Nothing in a file says which 8-bit encoding it has. So such a file is read one character to a
// byte and written back the same way, which returns its cells unchanged whatever they mean.
struct SpreadsheetText {
  std::string utf8;
  bool is_unicode = true;  // it was UTF-8, or UTF-16 with a byte-order mark
};

SpreadsheetText decode_spreadsheet_text(std::string_view bytes);
std::string encode_spreadsheet_text(const SpreadsheetText& text);

// Rows may differ in length. Throws Failure if a quote is never closed.
Table parse_csv(std::string_view text, char separator);

enum class Quotes { where_needed, always };

// With commas, and every cell as it is.
std::string write_csv(const Table& table, Quotes quotes = Quotes::where_needed);

// For text that we put in a cell: what a spreadsheet would run as a formula gets an apostrophe.
std::string as_text_cell(const std::string& text);

// What "7.5", "7,5", "1,500.00" or "1 500,00" can mean. "1,500" has two readings, and a word none.
std::vector<double> decimal_readings(std::string_view cell);

// Nothing unless there is exactly one reading.
std::optional<double> parse_decimal(std::string_view cell);

// To two decimals, with halves going up even where a double falls just short of one.
double round_mark(double mark);

// At most two decimals, which is all that Canvas compares.
std::string format_mark(double mark);

}  // namespace gpulab::classroom
