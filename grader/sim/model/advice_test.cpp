#include "sim/model/advice.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/model/rates.h"
#include "sim/model/testing/bench.h"

namespace gpulab::sim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Enough blocks to keep the chip busy.
Trial on_the_whole_chip(const std::string& kernel, int n, unsigned threads = 256) {
  return {kernel, {4096}, {threads}, n, 1 << 20, Coverage::estimate};
}

Finding first_note(const Trial& trial) {
  const std::vector<Finding> notes = speed_notes(profile(trial));
  if (!notes.empty()) return notes.front();
  return {.message = "no note", .locations = std::vector<Location>(1)};
}

TEST(Advice, NamesEachCauseAtItsLineAndIsSilentOnItsCorrectedTwin) {
  struct Case {
    Kind cause;
    std::string line;
    Trial slow;
    Trial twin;
  };
  const auto both = [](Kind cause, const char* line, const char* kernel, int slow, int twin) {
    return Case{cause, line, on_the_whole_chip(kernel, slow), on_the_whole_chip(kernel, twin)};
  };
  const std::vector<Case> cases = {
      {Kind::uncoalesced,
       "strided load",
       {"take_every_nth", {1024}, {256}, 8, 1 << 21},
       {"take_every_nth", {1024}, {256}, 1, 1 << 21}},
      both(Kind::bank_conflict, "strided shared load", "read_shared_every_nth", 32, 1),
      both(Kind::scattered_constant, "constant load", "look_up_every_nth", 1, 0),
      both(Kind::divergence, "fork", "take_turns_by_n", 1, 32),
      both(Kind::contended_atomic, "atomic", "add_to_n_totals", 1, 1 << 20),
      {Kind::double_precision, "double constant", on_the_whole_chip("halve_by_a_double", 50),
       on_the_whole_chip("sum_in_a_double", 50)},
      {Kind::local_memory, "local array", on_the_whole_chip("index_an_array_of_its_own", 64),
       on_the_whole_chip("iterate_floats", 64)},
  };
  for (const Case& one : cases) {
    SCOPED_TRACE(one.slow.kernel);
    const Finding note = first_note(one.slow);
    EXPECT_EQ(name_of(note.kind), name_of(one.cause)) << note.message;
    EXPECT_EQ(note.locations.at(0).line, line_marked(one.line));
    EXPECT_EQ(first_note(one.twin).message, "no note");
  }
}

TEST(Advice, PutsSpillsOnALineOfTheKernel) {
  const Finding note = first_note({"sums_spilled", {264}, {32}, 100});

  EXPECT_EQ(note.kind, Kind::spills);
  EXPECT_THAT(note.locations.at(0).file, HasSubstr("kernels.cu"));
}

TEST(Advice, TellsACallsSavedRegistersFromSpills) {
  const Trial trial{"recurse", {1056}, {256}, 2};
  const Finding note = first_note(trial);

  EXPECT_EQ(note.kind, Kind::local_memory);
  EXPECT_THAT(note.message, HasSubstr("calls save registers"));
}

TEST(Advice, BlamesTheLaunchForItsShape) {
  EXPECT_EQ(first_note({"iterate_floats", {2}, {256}, 20'000}).kind, Kind::small_grid);
  EXPECT_EQ(first_note(on_the_whole_chip("iterate_floats", 2000, 4)).kind, Kind::idle_lanes);
  EXPECT_THAT(first_note(on_the_whole_chip("chase_beside_a_large_tile", 100, 32)).message,
              HasSubstr("48000 bytes of shared memory a block let only 4 warps"));
}

TEST(Advice, OnAtomicsIsTheNextStepFromWhereTheKernelStands) {
  EXPECT_THAT(first_note(on_the_whole_chip("add_to_n_totals", 1)).help,
              HasSubstr("within each block first"));

  const Finding privatised = first_note(on_the_whole_chip("count_in_shared_bins", 256));
  EXPECT_EQ(privatised.locations.at(0).line, line_marked("flush"));
  EXPECT_THAT(privatised.help, HasSubstr("launch a few blocks"));

  EXPECT_EQ(first_note(on_the_whole_chip("count_in_shared_bins", 1)).locations.at(0).line,
            line_marked("shared atomic"));
}

TEST(Advice, IsSilentOnAGoodKernelAndOnOneTooShortToMatter) {
  EXPECT_THAT(speed_notes(profile_product("tiled", 1024, Coverage::estimate)), IsEmpty());
  EXPECT_THAT(speed_notes(profile({"take_every_nth", {1}, {32}, 64})), IsEmpty());
}

TEST(Attribution, GivesTheLoopNearlyAllOfAProductsTimeOverAnyNumberOfLaunches) {
  KernelReport sum = profile_product("naive", 1024, Coverage::estimate);
  sum.add(KernelReport(sum));

  double all_lines_ms = 0;
  for (const LineReport& line : sum.lines) all_lines_ms += line.ms;
  const LineReport& longest = *std::ranges::max_element(sum.lines, {}, &LineReport::ms);
  EXPECT_NEAR(all_lines_ms, sum.time.working_ms(), 1e-9);
  EXPECT_EQ(longest.location.line, line_marked("naive sum"));
  EXPECT_GT(longest.ms, 0.95 * all_lines_ms);
}

TEST(Attribution, GivesALibrarysFunctionToTheLineThatCallsIt) {
  const KernelReport report = profile(on_the_whole_chip("raise_to_a_double", 1));

  const LineReport& longest = *std::ranges::max_element(report.lines, {}, &LineReport::ms);
  EXPECT_EQ(longest.location.line, line_marked("double power"));
  EXPECT_GT(loss_ms(longest.losses, Kind::double_precision), 0.25 * longest.ms);
}

TEST(Rates, OfALargeCopyComeNearToDramsPeak) {
  const Rates rates =
      rates_of(profile({"take_every_nth", {16384}, {1024}, 1, 1 << 24, Coverage::estimate}));

  EXPECT_THAT(rates.bytes / memory_peaks().front().rate,
              ::testing::AllOf(::testing::Gt(0.5), ::testing::Lt(1.05)));
  EXPECT_EQ(rates.float_operations, 0);
}

}  // namespace
}  // namespace gpulab::sim::testing
