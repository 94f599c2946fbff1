// The rubric as a whole, its groups of tests, and the work gate's part in it.
#include "judge/testing/scoring.h"

namespace gpulab::judge {
namespace {

using enum Standing;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using Correctness = Scoring;
using WorkGate = Scoring;

TEST_F(Scoring, AFaultlessAnswerEarnsEveryRowAndPasses) {
  const Result result = scored();

  EXPECT_THAT(standings(result), ElementsAre(earned, earned, earned, earned, earned));
  EXPECT_EQ(points(result, Category::correctness).score, 30);
  EXPECT_EQ(points(result, Category::technique).score, 50);
  EXPECT_EQ(points(result, Category::speed).score, 20);
  EXPECT_THAT(result.failures, IsEmpty());
  EXPECT_TRUE(result.passed);
  EXPECT_EQ(exit_status(result), 0);
}

TEST_F(Scoring, AnAnswerThatCannotRunHasEveryRowAndNoPoints) {
  const Result result{.rubric = empty_rubric(lab, "needs an answer that compiles")};

  EXPECT_THAT(standings(result), ElementsAre(blocked, blocked, blocked, blocked, blocked));
  EXPECT_EQ(total(result), 0);
  EXPECT_EQ(points(result).max_score, 100);
  EXPECT_EQ(result.rubric.back().detail, "needs an answer that compiles");
}

TEST_F(Scoring, AReplayHasVerdictsAndNoRubric) {
  Result clean;
  list_verdicts(records, clean);
  fail("Edges.Odd");
  Result wrong;
  list_verdicts(records, wrong);

  EXPECT_TRUE(clean.passed);
  EXPECT_FALSE(wrong.passed);
  EXPECT_EQ(wrong.tests.size(), records.size());
  EXPECT_THAT(wrong.rubric, IsEmpty());
}

TEST_F(Scoring, ATestThatSkipsItselfIsNotListed) {
  record("Edges.Odd").skipped = true;

  EXPECT_THAT(scored().tests, Not(Contains(Field(&TestResult::name, "Edges.Odd"))));
}

TEST_F(Scoring, AFaultThatTwoTestsFindIsListedOnceAndBeforeTheirGroup) {
  const Finding race{.kind = Kind::race, .locations = {{.file = "a.cu", .line = 7}}};
  fail("Edges.Odd").result.findings = {race};
  fail("Edges.Tiny").result.findings = {race};
  const Result result = scored();

  EXPECT_THAT(result.findings, ElementsAre(race));
  EXPECT_THAT(result.failures, ElementsAre("race", "any size"));
}

TEST_F(Scoring, AWarningIsShownAndCostsNothing) {
  const Finding leak{.kind = Kind::leak, .severity = Severity::warning};
  record("Edges.Odd").result.findings = {leak};
  const Result result = scored();

  EXPECT_THAT(result.findings, ElementsAre(leak));
  EXPECT_EQ(total(result), 100);
  EXPECT_TRUE(result.passed);
}

TEST_F(Scoring, EachSpeedCaseEarnsItsOwnPointsAndMustMeetItsOwnPassMark) {
  lab.speed_cases.push_back({"skewed", 10, "Speed.Skewed", {.full = 1, .pass = 1.5, .zero = 4}});
  add("Speed.Skewed");
  Result result;
  score(lab, records, {measured(1.5), measured(2)}, result);

  EXPECT_EQ(points(result, Category::speed).score, 20 + 5);
  EXPECT_FALSE(result.passed);
}

TEST_F(Scoring, ALabMayHaveNoGateAndNoSpeed) {
  lab = {.groups = lab.groups};
  for (Record& each : records) each.calls = {good_call(/*work=*/0)};
  fail("Edges.Odd");
  Result result;
  score(lab, records, {}, result);

  EXPECT_THAT(standings(result), ElementsAre(earned, missed));
}

TEST_F(Scoring, OnlyAnAnswerThatStoresNothingGetsTheStartingHint) {
  for (Record& each : records) fail(each.result.name);
  EXPECT_THAT(scored().failures, Not(Contains("start")));

  for (Record& each : records) counters(each.result.name) = {};
  EXPECT_EQ(scored().failures.at(0), "start");
}

TEST_F(Correctness, OneFailureLosesItsWholeGroupAndAllTechniqueAndSpeed) {
  fail("Edges.Odd");
  const Result result = scored();

  EXPECT_THAT(standings(result), ElementsAre(earned, missed, blocked, blocked, blocked));
  EXPECT_EQ(total(result), 10);
  EXPECT_EQ(result.rubric[1].detail, "1 of 2 tests failed");
  EXPECT_FALSE(result.speed);
  EXPECT_FALSE(result.passed);
  EXPECT_EQ(exit_status(result), 1);
}

TEST_F(Correctness, ALaterGroupDoesNotNeedAnEarlierOne) {
  fail("WholeTiles.One");

  EXPECT_EQ(total(scored()), 20);
}

TEST_F(Correctness, ATestThatWasNotRunNeitherPassesNorFails) {
  fail("Edges.Odd");
  leave_unrun("Edges.Tiny", Verdict::not_run);

  EXPECT_EQ(scored().rubric[1].detail, "1 of 1 test failed");
}

TEST_F(Correctness, ATestOutsideTheGroupsThatAloneFailsCostsTheLastGroup) {
  fail(kSpeedTest);
  const Result result = scored({});

  EXPECT_THAT(standings(result), ElementsAre(earned, missed, blocked, blocked, blocked));
  EXPECT_THAT(result.failures, Contains("any size"));
}

TEST_F(Correctness, ATestOutsideTheGroupsCostsNoMoreOnceAGroupHasFailed) {
  fail("WholeTiles.One");
  fail(kSpeedTest);

  EXPECT_THAT(standings(scored({})), ElementsAre(missed, earned, blocked, blocked, blocked));
}

TEST_F(WorkGate, TakesEveryPointIfTheHostDidMostOfTheWorkInHoweverFewTests) {
  compute_on_the_host("Edges.Odd", 4 * kWork);  // against 3 in the other tests
  const Result result = scored();

  EXPECT_EQ(total(result), 0);
  EXPECT_EQ(result.failures.at(0), "gate");
  EXPECT_THAT(result.message, HasSubstr("your own kernels did not compute them"));
  EXPECT_EQ(exit_status(result), 1);
}

TEST_F(WorkGate, FailsOnlyThoseTestsIfTheHostDidLessOfTheWork) {
  compute_on_the_host("Edges.Odd", 2 * kWork);
  const Result result = scored();

  EXPECT_EQ(total(result), 10);
  EXPECT_THAT(result.failures, ElementsAre("gate", "any size"));
  EXPECT_THAT(result.message, IsEmpty());
}

TEST_F(WorkGate, ACallTooLargeToCheckCountsNeitherWay) {
  record(kSpeedTest).calls = {good_call(100 * kWork)};
  record(kSpeedTest).calls[0].proof = Proof::untested;
  EXPECT_EQ(total(scored()), 100);

  compute_on_the_host("Edges.Odd", kWork);  // against 2
  EXPECT_EQ(total(scored()), 10);

  compute_on_the_host("Edges.Odd", 3 * kWork);
  EXPECT_EQ(total(scored()), 0);
}

TEST_F(WorkGate, DoubtCostsNothingUnlessItIsOfMostOfTheWork) {
  record("Edges.Odd").calls[0].proof = Proof::doubtful;
  EXPECT_TRUE(scored().passed);

  record("Edges.Odd").calls[0].work = 4 * kWork;
  const Result result = scored();

  EXPECT_EQ(total(result), 0);
  EXPECT_THAT(result.failures, ElementsAre("gate"));
  EXPECT_EQ(exit_status(result), 1);
}

TEST_F(WorkGate, WorkThatGaveAWrongOutputDoesNotOutweighTheHosts) {
  fail(kSpeedTest).calls = {good_call(100 * kWork)};
  compute_on_the_host("Edges.Odd", 3 * kWork);

  EXPECT_EQ(total(scored({})), 0);
}

TEST_F(WorkGate, BeingRightOnlyWhereThereIsNoWorkEarnsNothing) {
  record("WholeTiles.One").calls = {good_call(0)};
  for (const char* name : {"Edges.Odd", "Edges.Tiny", kSpeedTest}) fail(name);
  const Result result = scored({});

  EXPECT_EQ(total(result), 0);
  EXPECT_THAT(result.failures, Not(Contains("gate")));
  EXPECT_THAT(result.message, IsEmpty());
}

}  // namespace
}  // namespace gpulab::judge
