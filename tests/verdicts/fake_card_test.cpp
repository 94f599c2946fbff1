// Whole gradings with `--device gpu`, on the card of fake_driver.cpp. Its times are made up by the
// answers, so none of these depends on the machine's speed.
#include "report/json.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::HasSubstr;

std::string card_answer() { return read_file(data_file("tests/verdicts/fake_card_answer.cu")); }

// The lab that `new-lab` makes: 20 points for "whole blocks", 20 for "any size", 40 for technique,
// and 20 for speed, which fall from a ratio of 1.5 to one of 6. The reference takes 1 ms.
TempFolder make_card_course() {
  TempFolder course;
  run_command(gpulab_command({"new-lab", "scale", "--course", course.path()}));
  const std::filesystem::path lab = course / "labs/00-scale";
  write_file(lab / "lab.toml", "gpu_tests = \"Edges.Tiny\"\n" + read_file(lab / "lab.toml"));
  // Quick, and still so large that the judge samples each buffer in stripes.
  write_file(lab / "public_test.cpp",
             replace_all(read_file(lab / "public_test.cpp"), "1 << 22", "1 << 18"));
  write_file(course / "solutions/00-scale/hidden_test.cpp", "");  // seconds less to compile
  for (const std::string header : {"fake_card.h", "fake_runtime.h"}) {
    std::filesystem::copy(data_file("tests/verdicts/" + header), lab / header);
  }
  write_file(course / "solutions/00-scale/scale.cu", card_answer());
  return course;
}

// Right on the simulator. Both tests that the card runs make more than two calls.
std::string idle_after_two_calls() {
  return replace_all(card_answer(), "for (", "static int calls; if (++calls <= 2) for (");
}

Grading grade_on_card(const std::string& answer, const std::vector<std::string>& options = {}) {
  static const TempFolder kCourse = make_card_course();
  const TempFolder work;
  write_file(work / "scale.cu", answer);
  Command command = gpulab_command(
      {"grade", "scale", work / "scale.cu", "--device", "gpu", "--json", work / "report.json"},
      kCourse.path());
  command.arguments.append_range(options);
  command.environment.push_back("LD_LIBRARY_PATH=" + built_file("tests/verdicts").native());
  command.environment.emplace_back("LD_PRELOAD=libcuda.so.1");
  const Captured run = run_command(command);
  if (!exists(work / "report.json")) throw std::runtime_error(run.err);
  const std::string json = read_file(work / "report.json");
  return {run.exit.code, run.out + run.err, json, report::from_json(json)};
}

MATCHER_P2(HasVerdict, name, verdict, "") { return arg.name == name && arg.verdict == verdict; }

TEST(OnAFakeCard, ARightAnswerEarnsFullMarksAndItsTimeIsMeasured) {
  const Grading graded = grade_on_card(card_answer());

  ASSERT_THAT(graded, Passes());
  EXPECT_EQ(graded.score(), 100);
  EXPECT_EQ(graded.result.device, judge::Device::gpu);
  EXPECT_EQ(graded.result.device_name, "fake card");
  EXPECT_THAT(graded.result.tests,
              testing::Contains(HasVerdict("Edges.Tiny", judge::Verdict::passed)));
  EXPECT_THAT(graded.terminal, HasSubstr("1 ms measured, 1.00 times the reference"));
}

TEST(OnAFakeCard, SpeedPointsFollowTheMeasuredTimeAndNotTheModel) {
  const Grading graded =
      grade_on_card(replace_all(card_answer(), "milliseconds(1)", "milliseconds(2)"));

  ASSERT_THAT(graded, Passes());
  ASSERT_TRUE(graded.result.speed);
  EXPECT_DOUBLE_EQ(graded.result.speed->ms, 2);
  EXPECT_DOUBLE_EQ(graded.result.speed->reference_ms, 1);
  EXPECT_EQ(graded.result.speed->repeats, 8);   // the fewest, as the times do not vary
  EXPECT_DOUBLE_EQ(graded.score(), 80 + 15.8);  // 10 points for each doubling from 2 to 6
}

TEST(OnAFakeCard, ATestThatOnlyTheCardRunsCostsItsGroup) {
  const Grading graded = grade_on_card(idle_after_two_calls());

  ASSERT_THAT(graded, IsWrong());
  EXPECT_EQ(graded.score(), 20);
  EXPECT_THAT(graded.result.tests,
              testing::Contains(HasVerdict("Edges.Tiny", judge::Verdict::failed)));
  EXPECT_THAT(graded.terminal, HasSubstr("nothing was written to y"));
}

TEST(OnAFakeCard, TheOutputIsCheckedInLaterRoundsOfTheTimingToo) {
  const Grading graded = grade_on_card(idle_after_two_calls(), {"--void", "Edges.Tiny"});

  ASSERT_THAT(graded, IsWrong());
  EXPECT_EQ(graded.score(), 20);
  EXPECT_THAT(graded.result.tests,
              testing::Contains(HasVerdict("Speed.Scale", judge::Verdict::failed)));
  EXPECT_THAT(graded.terminal, HasSubstr("nothing was written to y"));
}

}  // namespace
}  // namespace gpulab::verdicts
