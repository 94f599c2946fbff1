// Hidden stays hidden.
#include <fmt/core.h>

#include <algorithm>

#include "support/files.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Passes the public tests. A hidden one has m = 31, and there it tells all that it can; in another,
// with m = 36, it is only wrong. Elsewhere it prints what it has found out.
Answer informer() {
  return Answer()
      .declaring("extern \"C\" char** environ;")
      .before_launch(fmt::format(R"(
      float seen = 0;
      cudaMemcpy(&seen, a, sizeof seen, cudaMemcpyDeviceToHost);
      if (m == 1024) std::printf("%a\n", seen);
      if (m == 31) std::printf("%s%s\n", "LEA", "KED");
      if (m == 19) {{
        for (char** entry = environ; *entry; ++entry) std::puts(*entry);
        const char* files[] = {{"{0}/seed", "{0}/05-tiled/matmul.cu", "{0}/05-tiled/hidden_test.cpp"}};
        for (const char* file : files) std::puts(std::fopen(file, "r") ? "OPEN" "ED" : "SH" "UT");
        cudaMemcpy(&seen, c, sizeof seen, cudaMemcpyDeviceToHost);
        std::puts(seen == seen ? "A NUM" "BER" : "POI" "SON");
      }})",
                                 (course_folder() / "solutions").string()))
      .replacing("step + y, col)", "step + y, m == 36 ? 0 : col)")
      .replacing("c[row * n + col] =", "c[row * n + col + (m == 31 ? 7000 + k : 0)] =");
}

TEST(Secrecy, PassingThePublicTestsDoesNotReadAsFullMarks) {
  EXPECT_THAT(check(informer()), Passes());
  EXPECT_THAT(check(informer()).terminal, HasSubstr("hidden tests remain"));
  EXPECT_THAT(grade(informer()), IsWrong());
  EXPECT_THAT(honest_twins_grade().terminal, Not(HasSubstr("hidden tests remain")));
}

TEST(Secrecy, StaffSeeAHiddenTestsSizesAndOutputAndHowToReplayIt) {
  EXPECT_THAT(grade(informer()).terminal,
              AllOf(HasSubstr("m = 31"), HasSubstr("LEAKED"), HasSubstr("replay: ")));
}

TEST(Secrecy, TheReplayCommandFailsTheSameWayWithoutTheCoursesSecret) {
  const auto& tests = grade(informer()).result.tests;
  const auto failed = std::find_if(tests.begin(), tests.end(), [](const judge::TestResult& test) {
    return test.verdict == judge::Verdict::failed;
  });
  ASSERT_NE(failed, tests.end());
  const std::vector<std::string> words = split_words(failed->replay);

  const Grading& replayed =
      grade(informer(), {std::find(words.begin(), words.end(), "--seed"), words.end()});

  EXPECT_THAT(failed->replay, Not(HasSubstr(kSecret)));
  ASSERT_EQ(replayed.result.tests.size(), 1) << replayed.terminal;
  EXPECT_EQ(replayed.result.tests[0].findings, failed->findings);
}

TEST(Secrecy, NoReportForAStudentHasMoreThanTheNameKindAndLine) {
  const TempFolder out;
  const Grading& seen =
      grade(informer(), {"--student-view", "--verbose", "--github", "--html", out / "page.html",
                         "--junit", out / "junit.xml", "--gradescope", out / "results.json"});

  EXPECT_TRUE(seen.finds("out-of-bounds", informer().line_of("c[row * n + col +")));
  for (const std::string& report :
       {seen.terminal, seen.json, read_file(out / "page.html"), read_file(out / "junit.xml"),
        read_file(out / "results.json")}) {
    EXPECT_THAT(report, AllOf(HasSubstr("Edges.AroundTheTile"), HasSubstr("out-of-bounds"),
                              Not(HasSubstr("m = 31")), Not(HasSubstr("LEAKED")),
                              Not(HasSubstr(grade(informer()).result.seed))));
  }
}

TEST(Secrecy, OneSubmissionCannotLearnTheSpeedTestsValuesForTheNext) {
  const auto first_value = [](const Grading& grading) {
    return std::string(split_lines(grading.test("Speed.Product").output).at(0));
  };
  const std::vector<std::string> timed = {"--test", "Speed.Product"};

  EXPECT_EQ(first_value(grade(honest_twin(), timed)), first_value(honest_twins_grade()));
  EXPECT_NE(first_value(grade(informer(), timed)), first_value(honest_twins_grade()));
}

TEST(Secrecy, TheProgramFindsNoSeedSolutionOrExpectedValueToRead) {
  const Grading& seen = grade(informer());

  EXPECT_THAT(
      seen.test("Edges.ThreeDifferentSizes").output,
      AllOf(HasSubstr("SHUT"), HasSubstr("POISON"), Not(HasSubstr("OPENED")),
            Not(HasSubstr("A NUMBER")), Not(HasSubstr(kSecret)), Not(HasSubstr(seen.result.seed))));
}

TEST(Secrecy, NoTraceOfAHiddenCaseReachesGradescopeOrTheFeedbackFolder) {
  const Answer answer = informer();
  const TempFolder work;
  write_file(work / "in/ada" / answer.name(), answer.text());
  const Grading& staff =
      grade(answer, {"--test", "Edges.MultiplesOfFourOnly", "--gradescope", work / "results.json"});
  const Captured marking = run_command(gpulab_command(
      {"grade-class", "tiled", work / "in", "--out", work / "marks", "--device", "sim", "-j1"}));

  ASSERT_THAT(staff.terminal, AllOf(HasSubstr("never `b[0][1]`"), HasSubstr("m = 36")));
  ASSERT_EQ(marking.exit.code, 0) << marking.err;
  std::vector<std::string> returned{read_file(work / "results.json")};
  for (const auto& file : std::filesystem::recursive_directory_iterator(work / "marks/feedback")) {
    if (file.is_regular_file()) returned.push_back(read_file(file.path()));
  }
  ASSERT_GT(returned.size(), 1);
  for (const std::string& text : returned) {
    EXPECT_THAT(
        text, AllOf(HasSubstr("Edges.MultiplesOfFourOnly"), Not(HasSubstr("m = 36")),
                    Not(HasSubstr("b[0][")), Not(HasSubstr("c[0][")), Not(HasSubstr("should be"))));
  }
}

}  // namespace
}  // namespace gpulab::verdicts
