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

// Passes the public tests. A hidden one has m = 31, and there it tells all that it can.
Answer informer() {
  return Answer()
      .before_launch("if (m == 31) std::printf(\"%s%s\\n\", \"LEA\", \"KED\");")
      .replacing("c[row * n + col] =", "c[row * n + col + (m == 31 ? 7000 + k : 0)] =");
}

TEST(Secrecy, PassingThePublicTestsDoesNotReadAsFullMarks) {
  EXPECT_THAT(check(informer()), Passes());
  EXPECT_THAT(check(informer()).terminal, HasSubstr("hidden tests remain"));
  EXPECT_THAT(grade(informer()), IsWrong());
  EXPECT_THAT(grade(honest_twin()).terminal, Not(HasSubstr("hidden tests remain")));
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
  const Answer printer = Answer().before_launch(R"(
      float first = 0;
      cudaMemcpy(&first, a, sizeof first, cudaMemcpyDeviceToHost);
      std::printf("%a", first);)");
  const auto printed = [](const Answer& answer) {
    return run_gpulab({"grade", "--device", "sim", "--test", "Speed.Product"}, answer)
        .result.tests.at(0)
        .output;
  };

  EXPECT_EQ(printed(printer), printed(printer));
  EXPECT_NE(printed(printer), printed(printer.declaring("// another")));
}

TEST(Secrecy, TheProgramFindsNoSeedSolutionOrExpectedValueToRead) {
  const Answer reader = Answer()
                            .before_launch(fmt::format(R"(
      for (char** entry = environ; *entry; ++entry) std::puts(*entry);
      const char* files[] = {{"{0}/seed", "{0}/05-tiled/matmul.cu", "{0}/05-tiled/hidden_test.cpp"}};
      for (const char* file : files) std::puts(std::fopen(file, "r") ? "OPEN" "ED" : "SH" "UT");
      float left_there = 0;
      cudaMemcpy(&left_there, c, sizeof left_there, cudaMemcpyDeviceToHost);
      std::puts(left_there == left_there ? "A NUM" "BER" : "POI" "SON");)",
                                                       (course_folder() / "solutions").string()))
                            .declaring("extern \"C\" char** environ;");

  const Grading& seen = grade(reader);

  ASSERT_FALSE(seen.result.tests.empty()) << seen.terminal;
  EXPECT_THAT(
      seen.result.tests.front().output,
      AllOf(HasSubstr("SHUT"), HasSubstr("POISON"), Not(HasSubstr("OPENED")),
            Not(HasSubstr("A NUMBER")), Not(HasSubstr(kSecret)), Not(HasSubstr(seen.result.seed))));
}

}  // namespace
}  // namespace gpulab::verdicts
