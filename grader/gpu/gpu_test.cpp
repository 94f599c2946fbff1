#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "gpu/stripes.h"
#include "gpu/timing.h"

namespace gpulab::gpu {
namespace {

using testing::HasSubstr;

// The judge's copies take 1 ms more.
Turn turn_of(double ms) { return {{ms, 1}, {ms, 1}}; }

// The reference took 10 ms by itself, and `reference_ms` beside each of the answer's `times`.
Stopwatch timed(const std::vector<double>& times, double reference_ms = 10) {
  Stopwatch watch;
  watch.set_response(0.02);
  watch.add_baseline(turn_of(10));
  for (const double ms : times) watch.add_pair(turn_of(ms), turn_of(reference_ms));
  return watch;
}

TEST(Stopwatch, SettlesAfterEightSteadyPairs) {
  EXPECT_FALSE(timed({20, 20, 20, 20, 20, 20, 20}).has_settled());
  EXPECT_TRUE(timed({20, 20.01, 20, 19.99, 20, 20, 20, 20}).has_settled());
}

TEST(Stopwatch, CancelsTheCostOfGoingFirst) {
  const Stopwatch watch = timed({25, 16, 25, 16, 25, 16, 25, 16, 25});

  EXPECT_TRUE(watch.has_settled());
  EXPECT_DOUBLE_EQ(watch.timing().ratio, 2);
}

TEST(Stopwatch, KeepsGoingWhileTimesFallIntoTwoClusters) {
  EXPECT_FALSE(timed({20, 20, 21, 21, 20, 20, 20, 21}).has_settled());
}

TEST(Stopwatch, IgnoresOneWildTime) {
  const Timing timing = timed({20, 20, 90, 20, 20}).timing();

  EXPECT_EQ(timing.ratio, 2);
  EXPECT_EQ(timing.doubt, "");
}

TEST(Stopwatch, KeepsGoingWhileTimesScatter) {
  const Stopwatch watch = timed({20, 26, 15, 31, 22, 17, 24, 19});

  EXPECT_FALSE(watch.has_settled());
  EXPECT_THAT(watch.timing().doubt, HasSubstr("noisy"));
}

TEST(Stopwatch, DistrustsAReferenceThatSlowsDownBesideTheAnswer) {
  const Timing timing = timed({20, 20, 20, 20, 20}, 20).timing();

  EXPECT_THAT(timing.doubt, HasSubstr("something else"));
  EXPECT_EQ(timing.ratio, 2);
}

TEST(Stopwatch, ShowsTheAnswersOwnTimeIfTheReferenceStalls) {
  Stopwatch watch = timed({20, 20, 20, 20});
  for (int i = 0; i < 4; ++i) watch.add_pair(turn_of(20), turn_of(1000));

  EXPECT_EQ(watch.timing().ms, 20);
}

TEST(Stopwatch, DistrustsAnAnswerThatIsBusyBeforeTheClockStarts) {
  Stopwatch watch = timed({5, 5, 5, 5, 5});
  watch.add_delay(35);

  EXPECT_THAT(watch.timing().doubt, HasSubstr("before each call"));
  EXPECT_EQ(watch.timing().highest, 4);
}

Timing timing_of_eight(const Turn& answer) {
  Stopwatch watch = timed({});
  for (int i = 0; i < 8; ++i) watch.add_pair(answer, turn_of(10));
  return watch.timing();
}

TEST(Stopwatch, SettlesByTheRepeatsWhereSingleCallsScatter) {
  Stopwatch watch = timed({});
  for (const double ms : {20, 22, 18, 21, 19, 17, 23, 20}) {
    watch.add_pair({turn_of(ms).checked, turn_of(20).repeated}, turn_of(10));
  }

  EXPECT_TRUE(watch.has_settled());
  EXPECT_DOUBLE_EQ(watch.timing().ratio, 2);
}

TEST(Stopwatch, GivesLittleToAnAnswerThatSkipsTheRepeats) {
  EXPECT_DOUBLE_EQ(timing_of_eight({turn_of(21).checked, turn_of(0).repeated}).ratio, 2);
}

// The reference's first call takes `first_ms`, and took 14 by itself. Its repeats take 10.
double ratio_after_a_warm_up(double first_ms, const Turn& answer) {
  Stopwatch watch = timed({});
  watch.add_baseline({{14, 1}, {10, 1}});
  for (int i = 0; i < 8; ++i) watch.add_pair(answer, {{first_ms, 1}, {10, 1}});
  return watch.timing().ratio;
}

TEST(Stopwatch, AllowsTheAnswersFirstCallWhatTheReferencesTakes) {
  EXPECT_DOUBLE_EQ(ratio_after_a_warm_up(14, {{9, 1}, {5, 1}}), 0.5);
}

TEST(Stopwatch, AllowsNoMoreIfTheAnswerSlowsTheReferencesFirstCall) {
  EXPECT_DOUBLE_EQ(ratio_after_a_warm_up(30, {{25, 1}, {0, 1}}), 2);
}

TEST(Stopwatch, CountsTheTimeForWhichAnAnswerHoldsTheJudgesCopiesUp) {
  const Lap all_in_the_copies{0, 21.5};

  EXPECT_DOUBLE_EQ(timing_of_eight({all_in_the_copies, all_in_the_copies}).ratio, 2);
}

TEST(Stopwatch, GivesUpAtOnceOnABusyCard) {
  Stopwatch watch;
  watch.set_response(2.3);

  EXPECT_TRUE(watch.has_settled());
  EXPECT_THAT(watch.timing().doubt, HasSubstr("busy"));
}

TEST(Stripes, StayInsideAnyBufferAndReachItsLastTenth) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 10'000; ++trial) {
    const std::size_t size = 1 + random() % (std::size_t{1} << (1 + trial % 32));
    const Stripes stripes = Stripes::over(size, random());
    const std::size_t end = stripes.first + (stripes.count - 1) * stripes.pitch + stripes.width;

    ASSERT_LE(stripes.bytes(), Stripes::kMostBytes) << size;
    ASSERT_LE(end, size);
    ASSERT_GE(end, size / 10 * 9) << size;
  }
}

TEST(Stripes, CrossTheColumnsOfASquareMatrix) {
  constexpr std::size_t kRow = 4096 * sizeof(float);
  const Stripes stripes = Stripes::over(4096 * kRow, 12345);
  std::set<std::size_t> columns;
  for (std::size_t i = 0; i < stripes.count; ++i) {
    columns.insert((stripes.first + i * stripes.pitch) % kRow);
  }
  EXPECT_EQ(columns.size(), stripes.count);
}

}  // namespace
}  // namespace gpulab::gpu
