// When a technique earns its points, and how its limits are measured.
#include "judge/technique.h"
#include "judge/testing/scoring.h"

namespace gpulab::judge {
namespace {

using enum Standing;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

using Techniques = Scoring;
using StagedLab = Scoring;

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
