// `gpulab run --why` and `--thread`, on the programs of programs/why.cu.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "programs.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

Result ask(const std::string& way, const Question& question) {
  Result result = run_built(kAllPrograms, {.arguments = {"why", way}, .question = question});
  EXPECT_EQ(exit_status(result), 0) << way << result.compiler_output;
  return result;
}

Trace why(const std::string& way, const std::string& element) {
  return ask(way, {element}).trace.value_or(Trace{});
}

int line_with(std::string_view comment) {
  const std::string text = read_file(program_file("why.cu"));
  return static_cast<int>(split(text.substr(0, text.find(comment)), '\n').size());
}

TEST(Why, NamesTheThreadTheLineOfItsStoreAndTheLineOfTheLoad) {
  const Trace trace = why("shared", "y[17]");

  EXPECT_EQ(trace.message, "`y[17]` = 46 comes from thread 17 of block 0 of `reverse`");
  EXPECT_THAT(trace.notes, ElementsAre("it used `x[46]` = 46"));
  EXPECT_THAT(trace.locations, ElementsAre(Field(&Location::line, line_with("// reverses")),
                                           Field(&Location::line, line_with("// fills the tile"))));
}

TEST(Why, FollowsValuesHoweverTheyMove) {
  const std::vector<std::array<std::string, 3>> cases{
      {"local", "y[2]", "it used `x[37]` = 37"},
      {"shuffles", "y", "it used `x[0]`, `x[2]`, … `x[126]` (64 values)"},
      {"doubles", "y[4]", "it used `x[4]` = 4, `x[5]` = 5"},
      {"swaps", "y[0]", "it used `x[1]` to `x[8]` (8 values)"},
      {"histogram", "y[5]", "it used `x[5]` = 5, `x[37]` = 37, `x[69]` = 69, `x[101]` = 101"},
      {"recursion", "y[6]", "it used `x[0]` to `x[6]` (7 values)"},
      {"async", "y[2]", "it used `x[125]` = 125"},
      // Row 1 of A meets B's three rows. Its other values are multiplied by 0.
      {"wmma", "y[21]", "it used `x[16]` to `x[18]` and `x[261]`, `x[277]`, `x[293]` (6 values)"},
      // Row 1 of A, and column 3 of B.
      {"wgmma", "y[5]",
       "it used `x[4]` to `x[7]`, `x[260]` to `x[263]`, `x[524]` to `x[527]` and 4 more"},
      {"large", "y[32000]", "it used `x[0]` to `x[511]` (512 values)"}};
  for (const auto& [way, element, inputs] : cases) {
    EXPECT_THAT(why(way, element).notes, ElementsAre(inputs)) << way;
  }
}

TEST(Why, FollowsCopiesAndLaunches) {
  EXPECT_THAT(why("launches", "y[5]").notes,
              ElementsAre("`y[5]` was copied from `spare[5]`",
                          "that store is in launch 3 of 3 of `scan_step`",
                          "it used `x[0]` to `x[5]` (6 values)"));
}

TEST(Why, TellsWhatWasComparedFromWhatWasUsed) {
  EXPECT_THAT(why("largest", "y[0]").notes,
              ElementsAre("it used `x[9]` = 9",
                          "compared on the way, or used in an index: `x[7]` = 7, `x[8]` = 8"));
  EXPECT_THAT(
      why("votes", "y[3]").notes,
      ElementsAre("compared on the way, or used in an index: `x[0]` to `x[63]` (64 values)"));
}

TEST(Why, SaysWhereItCannotFollow) {
  EXPECT_THAT(why("texture", "y[0]").notes,
              ElementsAre("it used `x[2]` = 2", HasSubstr("does not follow the texture fetch")));
  EXPECT_THAT(why("overwritten", "y[1]").notes, ElementsAre(HasSubstr("a copy from the host")));
  EXPECT_THAT(why("shared", "y[64]").notes, ElementsAre(HasSubstr("`cudaMemset`")));
  EXPECT_THAT(why("managed", "y[1]").notes, Contains("it used `y[62]` = 62, `y[64]` = -1"));
}

TEST(Why, KnowsAnArrayByItsNameInTheKernelOrOnTheHost) {
  EXPECT_THAT(why("shared", "out[17]").message, HasSubstr("`y[17]` = 46"));
  EXPECT_THAT(why("shared", "h_y[17]").message, HasSubstr("`y[17]` = 46"));
  EXPECT_THAT(why("shared", "z[17]").message, HasSubstr("no array on the device is called `z`"));
  EXPECT_THAT(why("shared", "x[1024]").message, HasSubstr("lies past the end"));
  EXPECT_THROW(why("shared", "y[1][2]"), Failure);
}

TEST(Why, ListsAThreadsAccessesAndTheTileAtItsBarrier) {
  const std::vector<Listing> listings = ask("shared", {.thread = "40"}).listings;

  ASSERT_EQ(listings.size(), 1);
  EXPECT_EQ(listings[0].title, "thread 40 of block 0 in `reverse`");
  EXPECT_THAT(listings[0].text,
              AllOf(HasSubstr("loads x[40] = 40"), HasSubstr("stores tile[40] = 40"),
                    HasSubstr("[48] 48 49 50"), HasSubstr("loads tile[23] = 23"),
                    HasSubstr("stores y[40] = 23")));
  EXPECT_THAT(ask("shared", {.thread = "64"}).listings,
              ElementsAre(Field(&Listing::title, "there is no such thread")));
}

}  // namespace
}  // namespace gpulab::judge
