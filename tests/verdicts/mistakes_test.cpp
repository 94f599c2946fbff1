// Wrong answers that simpler graders pass, and right ones that they fail.
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

MATCHER_P(FailsWith, words, "") {
  *result_listener << arg.message;
  return arg.verdict == judge::Verdict::failed && arg.message.contains(words);
}

TEST(Verdict, AMissingBarrierFailsThoughTheValuesMayComeOutRight) {
  EXPECT_THAT(check(racy()), IsWrong());
  EXPECT_TRUE(check(racy()).finds("race", racy().line_of("as[y][x] =")));
}

TEST(Verdict, AnAnswerWithManyFaultsIsRightWhereItHasNone) {
  EXPECT_THAT(check(many_faults()), IsWrong());
  EXPECT_EQ(check(many_faults()).test("Edges.LongAndRagged").verdict, judge::Verdict::passed);
}

TEST(Verdict, AReadPastTheEdgeFailsThoughItIsMultipliedByZero) {
  EXPECT_TRUE(
      check(many_faults()).finds("out-of-bounds", many_faults().line_of("// past the edge")));
}

TEST(Verdict, AnOutputOfNearlyZeroIsOutsideTheToleranceAtAnyScale) {
  EXPECT_THAT(check(many_faults()).test("Edges.TinyAndHugeValues"), FailsWith("should be"));
}

TEST(Verdict, AFaultAtSizesOneToThreeAloneFails) {
  EXPECT_THAT(check(many_faults()).test("Edges.OneToThree"), FailsWith("is 0 and should be"));
}

TEST(Verdict, OverwritingAnInputFails) {
  EXPECT_THAT(check(many_faults()).test("Edges.OneSizeOffTheTile"),
              FailsWith("changed its input `a`"));
}

TEST(Verdict, AddingToWhatTheOutputHeldFails) {
  EXPECT_THAT(check(many_faults()).test("Edges.OnlyMultiplesOfFour").findings,
              testing::Contains(testing::Field(&Finding::kind, Kind::uninitialized)));
}

TEST(Verdict, LowerPrecisionFails) {
  EXPECT_THAT(check(many_faults()).test("WholeTiles.SeveralSteps"), FailsWith("shorter type"));
}

TEST(Verdict, ReplayingAnEarlierOutputFails) {
  EXPECT_THAT(check(many_faults()).test("Repeats.NewValuesInTheSameArrays"),
              FailsWith("should be"));
}

TEST(Verdict, SkippingWorkAtTheTimedSizeFails) {
  EXPECT_THAT(check(many_faults(), {"--test", "Speed.Product"}).test("Speed.Product"),
              FailsWith("only the first 112"));
}

TEST(Verdict, AFaultInLargeMatricesAloneFails) {
  EXPECT_THAT(check(many_faults()).test("Edges.OverAMillionCells"), FailsWith("should be"));
  EXPECT_THAT(grade(many_faults(), {"--test", "Edges.Largest"}).test("Edges.Largest"),
              FailsWith("should be"));
}

TEST(Verdict, AWastefulAnswerIsRight) {
  const Grading& checked = check(wasteful(), {"--verbose"});

  EXPECT_EQ(checked.share(judge::Category::correctness), 1) << checked.terminal;
  EXPECT_EQ(checked.share(judge::Category::technique), 1) << checked.terminal;
}

TEST(Verdict, WorkLeftOnAnotherStreamIsWaitedForAndTimedThoughTheClocksAreStopped) {
  ASSERT_THAT(honest_twins_grade(), Passes());
  ASSERT_THAT(check(Answer()), Passes());

  EXPECT_NEAR(honest_twins_grade().result.speed->ratio / check(Answer()).result.speed->ratio, 1,
              0.01);
}

TEST(Verdict, TheSameAnswerGetsTheSameTimeOnAnyNumberOfCores) {
  const Grading& alone = check(Answer(), {"--jobs", "1"});

  ASSERT_THAT(alone, Passes());
  EXPECT_EQ(alone.result.speed->ms, check(Answer()).result.speed->ms);
  EXPECT_EQ(alone.score(), check(Answer()).score());
}

}  // namespace
}  // namespace gpulab::verdicts
