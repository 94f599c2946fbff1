// Points for speed, and what an answer keeps that is too slow to finish.
#include <limits>

#include "judge/testing/scoring.h"

namespace gpulab::judge {
namespace {

using enum Standing;
using testing::AllOf;
using testing::Contains;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

using SpeedPoints = Scoring;
using TooSlow = Scoring;

TEST_F(SpeedPoints, AreFullUpToOneRatioAndNoneFromAnother) {
  const auto speed_row = [&](double ratio) { return scored(measured(ratio)).rubric.back(); };
  const auto is = [](Standing standing, double score) {
    return AllOf(Field(&RubricRow::standing, standing), Field(&RubricRow::score, score));
  };

  EXPECT_THAT(speed_row(0.5), is(earned, 20));
  EXPECT_THAT(speed_row(1.5), is(earned, 20));
  EXPECT_THAT(speed_row(3), is(partial, 10));
  EXPECT_THAT(speed_row(6), is(missed, 0));
  EXPECT_THAT(speed_row(60), is(missed, 0));
}

TEST_F(SpeedPoints, FallEquallyForEachDoublingFromTheModelsOwnThresholds) {
  EXPECT_EQ(total(scored(modelled(1))), 100);
  EXPECT_EQ(total(scored(modelled(2))), 95);
  EXPECT_EQ(total(scored(modelled(4))), 90);
  EXPECT_EQ(total(scored(modelled(8))), 85);
  EXPECT_EQ(total(scored(modelled(16))), 80);
}

TEST_F(SpeedPoints, AreRoundedDownToATenth) {
  EXPECT_THAT(total(scored(measured(1.501))), DoubleEq(99.9));  // 10 log2(6 / 1.501) is 19.99
  EXPECT_THAT(total(scored(measured(2.5))), DoubleEq(92.6));    // 12.63
  EXPECT_THAT(total(scored(measured(5.99))), DoubleEq(80));     // 0.02
}

TEST_F(SpeedPoints, NeedNotBeFullForAPass) {
  EXPECT_TRUE(scored(measured(3)).passed);
  EXPECT_TRUE(scored(modelled(2)).passed);
}

TEST_F(SpeedPoints, PastThePassMarkAreKeptThoughTheAnswerFails) {
  for (const SpeedEvidence& evidence : {measured(3.01), modelled(2.01)}) {
    const Result result = scored(evidence);

    EXPECT_EQ(result.rubric.back().standing, partial);
    EXPECT_THAT(result.failures, ElementsAre("speed"));
    EXPECT_FALSE(result.passed);
    EXPECT_EQ(exit_status(result), 1);
  }
}

TEST_F(SpeedPoints, SayWhetherTheyAreMeasuredOrModelled) {
  EXPECT_EQ(scored(measured(2)).rubric.back().detail, "2.00 times the reference's time, measured");
  EXPECT_EQ(scored(modelled(2)).rubric.back().detail, "2.00 times the reference's time, modelled");
}

TEST_F(SpeedPoints, ThatWaitForAGpuAreNeitherAPassNorAFailureWhateverTheModelSays) {
  for (SpeedEvidence evidence : {modelled(1), modelled(100)}) {
    evidence.pending = "needs a GPU";
    const Result result = scored(evidence);

    EXPECT_EQ(result.rubric.back().standing, pending);
    EXPECT_EQ(total(result), 80);
    EXPECT_FALSE(result.passed);
    EXPECT_TRUE(is_incomplete(result));
    EXPECT_EQ(exit_status(result), 0);
  }
}

TEST_F(SpeedPoints, ThatWaitOrAreInDoubtDoNotExcuseAMissedTechnique) {
  miss_shared_loads();

  EXPECT_EQ(exit_status(scored({.pending = "needs a GPU"})), 1);
  EXPECT_EQ(exit_status(scored(in_doubt(1.4, 1.6))), 1);
}

TEST_F(SpeedPoints, AreInconclusiveIfADoubtCouldChangeThem) {
  const Result result = scored(in_doubt(1.4, 1.6));

  EXPECT_EQ(result.rubric.back().standing, inconclusive);
  EXPECT_THAT(result.rubric.back().detail, HasSubstr("the times are noisy"));
  EXPECT_EQ(total(result), 80);
  EXPECT_FALSE(result.passed);
  EXPECT_EQ(exit_status(result), 2);
}

TEST_F(SpeedPoints, AreInconclusiveIfADoubtCouldChangeOnlyThePass) {
  lab.speed_cases[0].thresholds.pass = 2;  // both ends earn 15.8

  EXPECT_EQ(scored(in_doubt(1.999, 2.001)).rubric.back().standing, inconclusive);
}

TEST_F(SpeedPoints, AreInconclusiveOnACardTooBusyToTime) {
  const SpeedEvidence busy{.doubt = "the card is busy",
                           .highest = std::numeric_limits<double>::infinity()};

  EXPECT_EQ(scored(busy).rubric.back().standing, inconclusive);
}

TEST_F(SpeedPoints, StandIfADoubtCouldChangeNothing) {
  EXPECT_EQ(scored(in_doubt(1, 1.5)).rubric.back().standing, earned);
  EXPECT_EQ(scored(in_doubt(6, 9)).rubric.back().standing, missed);
}

TEST_F(TooSlow, OnAGpuLosesTheSpeedPointsAndNoOthers) {
  const Result result = scored({.too_slow = "it had not finished after 60 s"});

  EXPECT_THAT(standings(result), ElementsAre(earned, earned, earned, earned, missed));
  EXPECT_EQ(total(result), 80);
  EXPECT_EQ(exit_status(result), 1);
}

TEST_F(TooSlow, ForTheSpeedTestKeepsCorrectnessAndLosesWhatRestsOnThatTest) {
  lab.techniques[1].tests = {"WholeTiles.*"};
  overrun(kSpeedTest);
  const Result result = scored({});

  EXPECT_THAT(standings(result), ElementsAre(earned, earned, blocked, earned, blocked));
  EXPECT_THAT(result.rubric[2].detail, HasSubstr("finishes the large case"));
  EXPECT_THAT(result.failures, Contains("speed"));
  EXPECT_FALSE(result.passed);
}

TEST_F(TooSlow, ForTheSpeedTestIsNotMadeUpForByATechniquesOtherTests) {
  lab.techniques[1].tests = {"*"};
  overrun(kSpeedTest);

  EXPECT_EQ(scored({}).rubric[3].standing, blocked);
}

TEST_F(TooSlow, ForALargeCaseIsJudgedOnTheSmallerOnesBesideIt) {
  lab.techniques[1].tests = {"Edges.*"};
  overrun(kSpeedTest);
  overrun("Edges.Odd");

  EXPECT_THAT(standings(scored({})), ElementsAre(earned, earned, blocked, earned, blocked));
}

TEST_F(TooSlow, ForEveryCaseOfARowEarnsNothingThere) {
  lab.techniques[1].tests = {"WholeTiles.*"};
  overrun(kSpeedTest);
  overrun("WholeTiles.One");

  EXPECT_THAT(standings(scored({})), ElementsAre(blocked, earned, blocked, blocked, blocked));
}

}  // namespace
}  // namespace gpulab::judge
