// Tests that staff have hidden, or have voided.
#include "judge/testing/scoring.h"

namespace gpulab::judge {
namespace {

using enum Standing;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using VoidedTest = Scoring;
using HiddenTest = Scoring;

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

}  // namespace
}  // namespace gpulab::judge
