// The rules of docs/grading.md and docs/writing-a-lab.md, on a lab and records made by hand.
#include "judge/score.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include "judge/technique.h"

namespace gpulab::judge {
namespace {

using enum Standing;
using testing::AllOf;
using testing::Contains;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr double kWork = 1000;
constexpr const char* kSpeedTest = "Speed.Product";

// Two groups of 10 and 20 points, two techniques of 35 and 15, and 20 points for speed. Measured,
// each doubling from 1.5 costs 10 of those; modelled, each doubling from 1 costs 5.
course::Lab make_lab() {
  return {
      .name = "05-tiled",
      .total_points = 100,
      .gpu_tests = {"Large.*"},
      .gate = course::Gate{},
      .groups = {{"whole tiles", 10, {"WholeTiles.*"}}, {"any size", 20, {"Edges.*:Large.*"}}},
      .techniques = {{.name = "shared loads",
                      .points = 35,
                      .tests = {kSpeedTest},
                      .limits = {{.counter = "global_load_bytes", .per = "work", .at_most = 2}}},
                     {.name = "few barriers",
                      .points = 15,
                      .tests = {kSpeedTest},
                      .limits = {{.counter = "barriers", .at_most = 10}}}},
      .speed_cases = {{.name = "time",
                       .points = 20,
                       .test = kSpeedTest,
                       .thresholds = {.full = 1.5, .pass = 3, .zero = 6},
                       .modelled = {.full = 1, .pass = 2, .zero = 16}}}};
}

// It keeps every limit of that lab.
Usage good_call(double work = kWork) {
  return {.sizes = "n = 10",
          .work = work,
          .totals = {.barriers = 10, .global_load_bytes = 1000, .global_store_bytes = 400}};
}

SpeedEvidence measured(double ratio) { return {.speed = Speed{.measured = true, .ratio = ratio}}; }
SpeedEvidence modelled(double ratio) { return {.speed = Speed{.ratio = ratio}}; }

SpeedEvidence in_doubt(double lowest, double highest) {
  SpeedEvidence evidence = measured(lowest);
  evidence.doubt = "the times are noisy";
  evidence.lowest = lowest;
  evidence.highest = highest;
  return evidence;
}

std::vector<Standing> standings(const Result& result) {
  std::vector<Standing> all;
  for (const RubricRow& row : result.rubric) all.push_back(row.standing);
  return all;
}

double total(const Result& result) { return points(result).score; }

// Starts from an answer that earns everything. Each test spoils it in its own way.
class Scoring : public testing::Test {
 protected:
  Scoring() {
    for (const char* name : {"WholeTiles.One", "Edges.Odd", "Edges.Tiny", kSpeedTest}) add(name);
  }

  Record& add(const std::string& name) {
    const course::TestGroup* group = lab.group_of(name);
    return records.emplace_back(Record{.result = {.name = name,
                                                  .group = group != nullptr ? group->name : "",
                                                  .verdict = Verdict::passed},
                                       .is_right = true,
                                       .calls = {good_call()}});
  }

  Record& record(const std::string& name) {
    const auto found = std::ranges::find(records, name, [](auto& one) { return one.result.name; });
    return records.at(found - records.begin());
  }

  sim::Counters& counters(const std::string& name) { return record(name).calls.at(0).totals; }

  Record& fail(const std::string& name) {
    record(name).result.verdict = Verdict::failed;
    record(name).is_right = false;
    return record(name);
  }

  void leave_unrun(const std::string& name, Verdict verdict) {
    Record& unrun = record(name);
    unrun = {.result = {.name = name, .group = unrun.result.group, .verdict = verdict}};
  }

  void overrun(const std::string& name) {
    fail(name).is_too_slow = true;
    record(name).calls.clear();
  }

  void compute_on_the_host(const std::string& name, double work = kWork) {
    record(name).result.verdict = Verdict::failed;
    record(name).calls = {good_call(work)};
    record(name).calls[0].proof = Proof::evaded;
  }

  void miss_shared_loads() { counters(kSpeedTest).global_load_bytes = 8000; }

  Result scored(const SpeedEvidence& evidence = measured(1)) const {
    Result result{.outcome = Outcome::graded};
    score(lab, records, {evidence}, result);
    return result;
  }

  course::Lab lab = make_lab();
  std::vector<Record> records;
};

using Correctness = Scoring;
using Techniques = Scoring;
using StagedLab = Scoring;
using SpeedPoints = Scoring;
using TooSlow = Scoring;
using WorkGate = Scoring;
using VoidedTest = Scoring;
using HiddenTest = Scoring;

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

TEST_F(Techniques, AMissLosesThatTechniqueAloneAndThePass) {
  miss_shared_loads();
  const Result result = scored();

  EXPECT_THAT(standings(result), ElementsAre(earned, earned, missed, earned, earned));
  EXPECT_EQ(total(result), 65);
  EXPECT_THAT(result.failures, ElementsAre("shared loads"));
  EXPECT_THAT(result.findings, ElementsAre(Field(&Finding::kind, Kind::technique)));
  EXPECT_FALSE(result.passed);
  EXPECT_EQ(exit_status(result), 1);
}

TEST_F(Techniques, CountOnlyTheTestsThatTheyName) {
  counters("Edges.Odd").barriers = 11;
  EXPECT_EQ(total(scored()), 100);

  lab.techniques[1].tests = {"Edges.*"};
  EXPECT_EQ(total(scored()), 85);
}

TEST_F(Techniques, AreNotCountedOnTestsThatOnlyAGpuRuns) {
  lab.techniques[1].tests = {"*"};
  add("Large.Square").calls[0].totals.barriers = 11;

  EXPECT_EQ(total(scored()), 100);
}

TEST_F(Techniques, ALesserOneAndSpeedWaitForTheMainOne) {
  lab.techniques[1].builds_on = lab.speed_cases[0].builds_on = {"shared loads"};
  EXPECT_EQ(total(scored()), 100);

  miss_shared_loads();
  const Result result = scored();

  EXPECT_THAT(standings(result), ElementsAre(earned, earned, missed, blocked, blocked));
  EXPECT_EQ(total(result), 30);
  EXPECT_EQ(result.rubric.back().detail, "needs \"shared loads\" first");
  EXPECT_TRUE(result.speed);  // still worth showing
}

TEST_F(Techniques, WaitingPassesDownAChain) {
  lab.techniques[1].builds_on = {"shared loads"};
  lab.speed_cases[0].builds_on = {"few barriers"};
  miss_shared_loads();

  EXPECT_THAT(standings(scored()), ElementsAre(earned, earned, missed, blocked, blocked));
}

TEST_F(Techniques, SpeedDoesNotWaitForOneThatItDoesNotName) {
  lab.speed_cases[0].builds_on = {"shared loads"};
  counters(kSpeedTest).barriers = 11;

  EXPECT_THAT(standings(scored()), ElementsAre(earned, earned, earned, missed, earned));
}

TEST_F(StagedLab, ATechniqueIsEarnedOnceTheGroupsThatItNeedsPass) {
  lab.techniques[0].needs = {{"whole tiles"}};
  fail("Edges.Odd");
  const Result result = scored();

  EXPECT_THAT(standings(result), ElementsAre(earned, missed, earned, blocked, blocked));
  EXPECT_EQ(total(result), 45);
  EXPECT_FALSE(result.passed);
}

TEST_F(StagedLab, ATechniqueWaitsForAGroupThatItNeeds) {
  lab.techniques[0].needs = {{"whole tiles"}};
  fail("WholeTiles.One");

  EXPECT_EQ(scored().rubric[2].standing, blocked);
}

TEST_F(StagedLab, ATechniqueWaitsForItsOwnTestsToPass) {
  lab.techniques[0].needs = {{"whole tiles"}};
  fail(kSpeedTest);

  EXPECT_EQ(scored({}).rubric[2].standing, blocked);
}

TEST_F(StagedLab, ATechniqueWaitsForItsOwnTestsToBeRun) {
  lab.techniques[0].needs = {{"whole tiles"}};
  fail("Edges.Odd");
  leave_unrun(kSpeedTest, Verdict::not_run);

  EXPECT_EQ(scored({}).rubric[2].standing, blocked);
}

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

TEST_F(VoidedTest, CountsAgainstNobodyEvenAsAGroupsOnlyTest) {
  leave_unrun("WholeTiles.One", Verdict::voided);
  const Result result = scored();

  EXPECT_EQ(total(result), 100);
  EXPECT_TRUE(result.passed);
}

TEST_F(VoidedTest, DoesNotExcuseTheRestOfItsGroup) {
  leave_unrun("Edges.Odd", Verdict::voided);
  fail("Edges.Tiny");

  EXPECT_EQ(total(scored()), 10);
}

TEST_F(VoidedTest, DoesNotExcuseTheRestOfItsTechnique) {
  lab.techniques[1].tests = {"Edges.*"};
  leave_unrun("Edges.Odd", Verdict::voided);
  counters("Edges.Tiny").barriers = 11;

  EXPECT_EQ(total(scored()), 85);
}

TEST_F(VoidedTest, GivesWhatRestsOnTheSpeedTestToARightAnswerOnly) {
  leave_unrun(kSpeedTest, Verdict::voided);
  EXPECT_EQ(total(scored({})), 100);
  EXPECT_TRUE(scored({}).passed);

  fail("Edges.Odd");
  EXPECT_EQ(total(scored({})), 10);
}

TEST_F(HiddenTest, CostsWhatAPublicOneDoes) {
  add("Edges.Secret").result.hidden = true;
  fail("Edges.Secret");

  EXPECT_THAT(standings(scored()), ElementsAre(earned, missed, blocked, blocked, blocked));
}

TEST_F(HiddenTest, IsNotCountedForATechnique) {
  lab.techniques[1].tests = {"Edges.*"};
  add("Edges.Secret").result.hidden = true;
  counters("Edges.Secret").barriers = 11;

  EXPECT_EQ(total(scored()), 100);
}

TEST_F(HiddenTest, LeavesAGroupWithNoPublicTestPendingInACheck) {
  std::erase_if(records, [](const Record& each) { return each.result.group == "any size"; });
  const Result result = scored();

  EXPECT_THAT(standings(result), ElementsAre(earned, pending, earned, earned, earned));
  EXPECT_EQ(total(result), 80);
  EXPECT_EQ(exit_status(result), 0);
}

TEST_F(HiddenTest, ShowsAStudentOnlyItsNameItsVerdictAndOneFindingsKindAndLine) {
  add("Edges.Secret").result.hidden = true;
  TestResult& secret = fail("Edges.Secret").result;
  secret.sizes = secret.message = secret.output = secret.replay = "n = 777";
  secret.findings = {
      {.kind = Kind::race, .message = "n = 777", .locations = {{.file = "a.cu", .line = 2}}},
      {.kind = Kind::out_of_bounds, .message = "n = 777"}};
  Result result = scored();
  result.sources = {{.name = "a.cu", .text = "one\ntwo\n"}};
  const Result view = student_view(result);
  const TestResult& shown = view.tests.back();

  EXPECT_EQ(shown.name, "Edges.Secret");
  EXPECT_EQ(shown.verdict, Verdict::failed);
  EXPECT_THAT(shown.sizes + shown.message + shown.output + shown.replay, IsEmpty());
  ASSERT_EQ(shown.findings.size(), 1U);
  EXPECT_EQ(shown.findings[0].kind, Kind::race);
  EXPECT_EQ(shown.findings[0].locations.at(0).line, 2);
  EXPECT_THAT(shown.findings[0].message, Not(HasSubstr("777")));
  EXPECT_EQ(view.findings, shown.findings);
}

TechniqueVerdict judge_limits(const std::vector<course::Limit>& limits,
                              const std::vector<Usage>& calls) {
  std::vector<const Usage*> pointers;
  for (const Usage& call : calls) pointers.push_back(&call);
  return judge_technique(make_lab(), {.name = "tidy", .limits = limits, .advice = "use tiles"},
                         pointers);
}

bool is_kept(const course::Limit& limit, const Usage& call) {
  return !judge_limits({limit}, {call}).miss;
}

Usage with_barriers(std::uint64_t barriers) { return {.totals = {.barriers = barriers}}; }

TEST(TechniqueLimit, IncludesBothOfItsBounds) {
  const course::Limit limit{.counter = "barriers", .at_least = 4, .at_most = 6};

  EXPECT_FALSE(is_kept(limit, with_barriers(3)));
  EXPECT_TRUE(is_kept(limit, with_barriers(4)));
  EXPECT_TRUE(is_kept(limit, with_barriers(6)));
  EXPECT_FALSE(is_kept(limit, with_barriers(7)));
}

TEST(TechniqueLimit, DividesByTheWorkAQuantityOrAnotherCounter) {
  const Usage call{
      .work = 30, .quantities = {{"outputs", 20}}, .totals = {.blocks = 10, .barriers = 60}};
  const auto exactly = [](double value, const std::string& per) {
    return course::Limit{.counter = "barriers", .per = per, .at_least = value, .at_most = value};
  };

  EXPECT_TRUE(is_kept(exactly(2, "work"), call));
  EXPECT_TRUE(is_kept(exactly(3, "outputs"), call));
  EXPECT_TRUE(is_kept(exactly(6, "blocks"), call));
}

TEST(TechniqueLimit, TakesAMetricAsItsCounter) {
  const course::Limit limit{.counter = "global_bytes", .at_most = 9};

  EXPECT_TRUE(is_kept(limit, {.totals = {.global_load_bytes = 5, .global_store_bytes = 4}}));
  EXPECT_FALSE(is_kept(limit, {.totals = {.global_load_bytes = 5, .global_store_bytes = 5}}));
}

TEST(TechniqueLimit, IsNotEscapedByADivisorOfZero) {
  EXPECT_FALSE(is_kept({.counter = "barriers", .per = "blocks", .at_most = 9}, with_barriers(1)));
  EXPECT_FALSE(is_kept({.counter = "barriers", .per = "blocks", .at_least = 1}, with_barriers(0)));
}

TEST(TechniqueLimit, HoldsForEachCallAndNotForTheirMean) {
  const course::Limit limit{.counter = "barriers", .at_most = 5};

  EXPECT_TRUE(judge_limits({limit}, {with_barriers(0), with_barriers(6), with_barriers(0)}).miss);
}

TEST(TechniqueLimit, MustBeKeptAlongWithEveryOther) {
  const course::Limit kept{.counter = "barriers", .at_most = 5};
  const course::Limit broken{.counter = "shuffles", .at_least = 1};

  EXPECT_EQ(judge_limits({kept, broken}, {with_barriers(5)}).detail,
            "shuffles is 0; the lab asks for at least 1");
}

TEST(TechniqueLimit, ExplainsAMissInTheLabsWordsWithItsAdvice) {
  const course::Limit limit{.counter = "global_load_bytes",
                            .per = "work",
                            .at_most = 1.1,
                            .says = "a multiply-add loads {} bytes"};
  const TechniqueVerdict verdict = judge_limits({limit}, {good_call(125)});

  EXPECT_EQ(verdict.detail, "a multiply-add loads 8 bytes; the lab asks for at most 1.1");
  ASSERT_TRUE(verdict.miss);
  EXPECT_EQ(verdict.miss->severity, Severity::note);
  EXPECT_EQ(verdict.miss->help, "use tiles");
  EXPECT_THAT(verdict.miss->notes, Contains("counted with n = 10"));
}

TEST(TechniqueLimit, ThatCannotBeMeasuredIsTheLabsMistakeAndNotTheStudents) {
  const course::Limit limit{.counter = "barriers", .per = "rows", .at_most = 1, .line = 12};

  EXPECT_THAT([&] { judge_limits({limit}, {good_call()}); },
              testing::ThrowsMessage<course::CourseError>(HasSubstr("lab.toml:12: `rows`")));
  EXPECT_THROW(judge_limits({limit}, {}), course::CourseError);
}

}  // namespace
}  // namespace gpulab::judge
