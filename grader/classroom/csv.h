// Tables as spreadsheets save them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpulab::classroom {

using Row = std::vector<std::string>;
using Table = std::vector<Row>;

// UTF-8 from what spreadsheets write: UTF-8, UTF-16 with a byte-order mark, or Windows-1252.
std::string decode_spreadsheet_text(std::string_view bytes);

// Rows may differ in length. Throws Failure if a quote is never closed.
Table parse_csv(std::string_view text, char separator);

// With commas. A cell that a spreadsheet would run as a formula gets an apostrophe in front.
std::string write_csv(const Table& table);

// "7.5" or "7,5". Nothing for other text, or where the mark could separate thousands ("1,000").
std::optional<double> parse_decimal(std::string_view cell);

// At most two decimals, which is all that Canvas compares.
std::string format_mark(double mark);

}  // namespace gpulab::classroom
