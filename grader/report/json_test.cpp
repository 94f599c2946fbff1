#include "report/json.h"

#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/examples_test.h"
#include "report/github.h"
#include "report/junit.h"
#include "report/result_page.h"
#include "report/terminal.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

// Both cases lose some points, and only the second misses its pass mark.
judge::Result with_two_speed_cases() {
  judge::Result result = examples::slow();
  result.rubric.push_back(result.rubric.back());
  result.rubric[2].name = "even";
  result.rubric[3].name = "skewed";
  result.speed_cases = {
      {.ms = 2, .reference_ms = 1, .ratio = 2, .pass_ratio = 3, .name = "even"},
      {.ms = 4, .reference_ms = 1, .ratio = 4, .pass_ratio = 3, .name = "skewed"}};
  result.speed = result.speed_cases[1];
  return result;
}

TEST(SpeedCases, AreEachInEveryFormat) {
  const judge::Result result = from_json(to_json(with_two_speed_cases()));
  const auto has_both = AllOf(HasSubstr("2.00 times"), HasSubstr("4.00 times"));

  EXPECT_EQ(json::parse(to_json(result))["speed"]["ratio"], 4);
  EXPECT_THAT(feedback_text(result), has_both);
  EXPECT_THAT(result_page(result), has_both);
  EXPECT_THAT(github_summary(result), has_both);
  EXPECT_THAT(junit_xml(result), HasSubstr("failures=\"1\""));
  EXPECT_EQ(json::parse(gradescope_json(result))["leaderboard"].size(), 2);
}

TEST(Json, HasTheScoreByCategoryAndEachKernelsCounters) {
  const json report = json::parse(to_json(examples::passing()));

  EXPECT_EQ(report["format"], 1);
  EXPECT_EQ(report["outcome"], "graded");
  EXPECT_EQ(report["device"], "sim");
  EXPECT_EQ(report["passed"], true);
  EXPECT_EQ(report["score"], 100);
  EXPECT_EQ(report["categories"]["technique"], json({{"score", 20}, {"max_score", 20}}));
  EXPECT_EQ(report["kernels"][0]["global_load_sectors"], 64);
  EXPECT_EQ(report["kernels"][0]["global_store_sectors"], 0);
  EXPECT_EQ(report["kernels"][0]["modelled_ms"], 0.25);
}

TEST(Json, HasNoScoreForOurFailureOrForARun) {
  judge::Result run = examples::passing();
  run.mode = judge::Mode::run;
  for (const judge::Result& result : {examples::not_graded(), run}) {
    const json report = json::parse(to_json(result));

    EXPECT_FALSE(report.contains("score") || report.contains("categories"));
    EXPECT_EQ(report["findings"], json::array());
  }
}

TEST(Json, ReadsBackAllThatAReportShows) {
  for (const judge::Result& result : {examples::passing(), examples::racing(),
                                      examples::failing_in_secret(), examples::not_graded()}) {
    const judge::Result back = from_json(to_json(result));

    EXPECT_EQ(to_json(back), to_json(result));
    EXPECT_EQ(result_page(back), result_page(result));
    EXPECT_EQ(back.findings, result.findings);
  }
}

TEST(Json, StaysValidAndInertWithHostileTextAndNaN) {
  judge::Result result = examples::hostile();
  result.kernels[0].time.ms = std::nan("");

  const std::string text = to_json(result);

  EXPECT_EQ(printable(text), text);
  EXPECT_THAT(text, Not(HasSubstr("##[")));
  EXPECT_EQ(from_json(text).tests[0].output, to_valid_utf8(examples::kHostile));
}

TEST(Json, RefusesWhatIsCutShortOrOfAnotherFormat) {
  const std::string whole = to_json(examples::passing());

  EXPECT_THROW(from_json(whole.substr(0, whole.size() / 2)), Failure);
  EXPECT_THROW(from_json("[]"), Failure);
  EXPECT_THAT([] { from_json(R"({"format": 2, "outcome": "graded"})"); },
              ThrowsMessage<Failure>(HasSubstr("format")));
  EXPECT_THAT([] { from_json(R"({"format": 1, "outcome": "great"})"); },
              ThrowsMessage<Failure>(HasSubstr("`great`")));
}

TEST(Gradescope, HasATestForEachRowAndTreatsAllTextAsText) {
  const json results = json::parse(gradescope_json(examples::passing()));

  EXPECT_EQ(results["score"], 100);
  EXPECT_EQ(results["output_format"], "text");
  EXPECT_EQ(results["stdout_visibility"], "hidden");
  ASSERT_EQ(results["tests"].size(), 3U);
  EXPECT_EQ(results["tests"][1]["number"], "2");
  EXPECT_EQ(results["tests"][1]["max_score"], 20);
  EXPECT_EQ(results["leaderboard"][0]["value"], 1.25);
}

TEST(Gradescope, KeepsHiddenTestsHidden) {
  EXPECT_THAT(gradescope_json(examples::failing_in_secret()),
              AllOf(HasSubstr("Sizes.Odd"), HasSubstr("rotate.cu:4"), Not(HasSubstr("SECRET"))));
}

TEST(Gradescope, SaysThatStaffWillRerunAfterOurFailure) {
  EXPECT_THAT(json::parse(gradescope_json(examples::not_graded()))["output"].get<std::string>(),
              testing::StartsWith("not graded; staff will rerun"));
}

}  // namespace
}  // namespace gpulab::report
