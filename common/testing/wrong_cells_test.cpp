#include "common/testing/wrong_cells.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

namespace gpulab::suite {
namespace {

using testing::EndsWith;

std::string describe(int rows, int columns, Cell kind,
                     const std::function<bool(int, int)>& is_bad) {
  Picture picture{"c", static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
  for (int i = 0; i < rows * columns; ++i) {
    picture.cells.push_back(is_bad(i / columns, i % columns) ? kind : Cell::right);
  }
  return describe_wrong_cells(picture);
}

std::string describe_wrong(const std::function<bool(int, int)>& is_bad) {
  return describe(35, 50, Cell::wrong, is_bad);
}

TEST(WrongCells, SaysWhenNothingWasWritten) {
  EXPECT_EQ(describe(2, 3, Cell::unwritten, [](int, int) { return true; }),
            "nothing was written to c");
}

TEST(WrongCells, NamesTheLastRows) {
  EXPECT_EQ(describe(40, 32, Cell::unwritten, [](int row, int) { return row >= 37; }),
            "96 of the 1280 cells of c were never written: the last 3 rows (37 to 39)");
}

TEST(WrongCells, NamesTheEdgeTiles) {
  EXPECT_THAT(
      describe_wrong([](int row, int column) { return row >= 32 || column >= 48; }),
      EndsWith("the edge tiles, the last 3 rows (32 to 34) and the last 2 columns (48 to 49)"));
}

TEST(WrongCells, SaysWhenOnlyTheFirstBlockIsRight) {
  EXPECT_THAT(describe_wrong([](int row, int column) { return row >= 16 || column >= 8; }),
              EndsWith("all but the top left 16 x 8"));
}

TEST(WrongCells, NamesARectangle) {
  EXPECT_THAT(describe_wrong([](int row, int column) { return row == 34 && column < 5; }),
              EndsWith("the last row (34), in columns 0 to 4"));
}

TEST(WrongCells, NamesWhereAFlatGridRanOut) {
  EXPECT_THAT(describe_wrong([](int row, int column) { return row * 50 + column >= 256; }),
              EndsWith("everything from c[5][6] on"));
}

TEST(WrongCells, ClaimsNoPatternForScatteredCells) {
  EXPECT_THAT(describe_wrong([](int row, int column) { return row == column && row < 9; }),
              EndsWith("some in rows 0 to 8; some in columns 0 to 8"));
}

TEST(WrongCells, DescribesOneRowAsAVector) {
  EXPECT_EQ(describe(1, 300, Cell::unwritten, [](int, int i) { return i >= 256; }),
            "44 of the 300 elements of c were never written: the last 44 elements (256 to 299)");
}

}  // namespace
}  // namespace gpulab::suite
