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

TEST(Csv, DecodesWhatSpreadsheetsSave) {
  EXPECT_EQ(decode_spreadsheet_text("\xEF\xBB\xBFZoë"), "Zoë");
  EXPECT_EQ(decode_spreadsheet_text("Zo\xEB"), "Zoë");
  EXPECT_EQ(decode_spreadsheet_text(std::string_view("\xFF\xFEZ\0o\0\xEB\0", 8)), "Zoë");
}

TEST(Csv, KeepsFormulasAsText) {
  EXPECT_EQ(write_csv({{"=1+1", " @SUM(A1)", "+x", "-1+A1", "a;=B1"}}),
            "'=1+1,' @SUM(A1),'+x,'-1+A1,\"a;=B1\"\n");
}

TEST(Csv, LeavesNegativeNumbersAndMoodlesDashAlone) {
  EXPECT_EQ(write_csv({{"-2.5", "-"}}), "-2.5,-\n");
}

TEST(Csv, ReadsEitherDecimalMarkButDoesNotGuessAtThousands) {
  EXPECT_EQ(parse_decimal(" 7,50"), 7.5);
  EXPECT_EQ(parse_decimal("100.00000"), 100);
  EXPECT_EQ(parse_decimal("1,000"), std::nullopt);
  EXPECT_EQ(parse_decimal("nan"), std::nullopt);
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
