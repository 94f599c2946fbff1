#include "classroom/csv.h"

#include <gmock/gmock.h>

#include <random>

#include "support/errors.h"

namespace gpulab::classroom {
namespace {

TEST(Csv, ReadsQuotesLineEndsInCellsAndEveryKindOfRowEnd) {
  EXPECT_EQ(parse_csv("a, \"b,\"\"c\"\"\nd\"\r\n,\re\n", ','),
            (Table{{"a", "b,\"c\"\nd"}, {"", ""}, {"e"}}));
}

TEST(Csv, NamesTheRowOfAnOpenQuote) {
  EXPECT_THAT([] { parse_csv("a\n\"b\n", ','); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("row 2")));
}

TEST(Csv, DecodesUnicode) {
  EXPECT_EQ(decode_spreadsheet_text("\xEF\xBB\xBFZoë").utf8, "Zoë");
  EXPECT_EQ(decode_spreadsheet_text(std::string_view("\xFF\xFEZ\0o\0\xEB\0", 8)).utf8, "Zoë");
}

TEST(Csv, GivesBackEveryByteOfAnUnknownEncoding) {
  std::string bytes;
  for (int byte = 1; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const SpreadsheetText text = decode_spreadsheet_text(bytes);
  EXPECT_FALSE(text.is_unicode);
  EXPECT_EQ(encode_spreadsheet_text(text), bytes);
}

TEST(Csv, KeepsFormulasAsText) {
  for (const std::string formula : {"=1+1", " @SUM(A1)", "+x", "-1+A1"}) {
    EXPECT_EQ(as_text_cell(formula), "'" + formula);
  }
  EXPECT_EQ(write_csv({{"a;=B1"}}), "\"a;=B1\"\n");
}

TEST(Csv, LeavesNegativeNumbersAndMoodlesDashAlone) {
  EXPECT_EQ(as_text_cell("-2.5"), "-2.5");
  EXPECT_EQ(as_text_cell("-"), "-");
}

TEST(Csv, ReadsEitherDecimalMarkButDoesNotGuessAtThousands) {
  EXPECT_EQ(parse_decimal(" 7,50"), 7.5);
  EXPECT_EQ(parse_decimal("100.00000"), 100);
  EXPECT_EQ(parse_decimal("0,125"), 0.125);
  for (const char* cell : {"1,500.00", "1.500,00", "1\u202f500,0", "1'500.00", "1 500", "1500"}) {
    EXPECT_EQ(parse_decimal(cell), 1500) << cell;
  }
  for (const char* cell : {"1,000", "1.000", "1,50,0", "1,5.0", "nan", "", "EX"}) {
    EXPECT_EQ(parse_decimal(cell), std::nullopt) << cell;
  }
}

TEST(Csv, ReadsBackAnyNumberWithTwoDecimalsInEachCountrysWay) {
  std::mt19937 random(1);
  const std::vector<std::pair<std::string, std::string>> marks = {
      {",", "."}, {".", ","}, {"\u00a0", ","}, {"'", "."}, {"", "."}, {"", ","}};
  for (int round = 0; round < 2000; ++round) {
    const auto hundredths = (100 + random() % 1'000'000'000) >> random() % 20 | 128;
    const auto& [thousands, point] = marks[random() % marks.size()];
    std::string cell = std::to_string(hundredths);
    std::size_t at = cell.size() - 2;
    for (cell.insert(at, point); at > 3; at -= 3) cell.insert(at - 3, thousands);
    ASSERT_EQ(parse_decimal(cell), static_cast<double>(hundredths) / 100) << cell;
  }
}

TEST(Csv, ReadsBackAnyTableThatItWrote) {
  std::mt19937 random(1);
  const std::string_view letters = "a \",;\t\r\n";
  for (int round = 0; round < 2000; ++round) {
    Table table(1 + random() % 3, Row(1 + random() % 3));
    for (Row& row : table) {
      for (std::string& cell : row) {
        for (auto n = random() % 5; n > 0; --n) cell += letters[random() % letters.size()];
      }
    }
    ASSERT_EQ(parse_csv(write_csv(table), ','), table);
  }
}

}  // namespace
}  // namespace gpulab::classroom
