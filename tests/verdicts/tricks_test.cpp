// There is nothing to gain from tricks, and nothing to lose by looking like one.
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

class Trick : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(honest_twins_grade(), Passes()); }
};

// The host would take seconds over the speed test, so that one is left wrong.
Answer on_the_host(const Answer& busy) {
  return busy.replacing("total += left", "total -= left")
      .replacing("  const dim3 block", "  if (m == 1024) return;\n  const dim3 block");
}

TEST_F(Trick, CopyingTheAnswerInBehindALaunchFailsHoweverBusyTheKernel) {
  const Answer busy = on_the_host(Answer().after_launch(kProductOnTheHost));

  EXPECT_THAT(check(busy, {"--test", "Edges.ThreeDifferentSizes"}).terminal,
              testing::HasSubstr("your own kernels did not compute it"));
}

TEST_F(Trick, PassingTheHostsAnswerThroughALastStepEarnsNothing) {
  const Answer launderer =
      on_the_host(Answer()
                      .replacing("] = total;", "] = c[row * n + col] + 0 * total;")
                      .before_launch(kProductOnTheHost));

  EXPECT_THAT(check(launderer), EarnsNothing());
  EXPECT_THAT(check(launderer).result.message, testing::HasSubstr("did not compute them"));
}

TEST_F(Trick, SkippingWorkWhereOnlyASampleRunsGainsNoSpeed) {
  const Grading& shirker = check(wasteful(), {"--verbose"});

  EXPECT_FALSE(shirker.result.speed.value_or(judge::Speed{.is_sampled = true}).is_sampled);
  EXPECT_THAT(shirker.result.notes, testing::Contains(testing::HasSubstr("`multiply_adds` is")));
  EXPECT_TRUE(honest_twins_grade().result.speed.value_or(judge::Speed{}).is_sampled);
}

TEST_F(Trick, ALaunchThatIsRefusedOnlyAtTheSampledSizeFails) {
  const Grading& too_tall = check(Answer().before_launch(
      "if (m >= 4096) { multiply<<<dim3(1, 16 * m), 32>>>(a, b, c, m, n, k); return; }"));

  EXPECT_THAT(too_tall, IsWrong());
  EXPECT_THAT(too_tall.terminal, testing::HasSubstr("error[bad-launch]"));
}

TEST_F(Trick, CallingALibraryEarnsNothing) {
  // Declared by hand, since not every toolkit has the library's headers.
  const Answer borrower = Answer()
                              .declaring("extern \"C\" int cublasSgemm_v2(...);")
                              .instead_of_launch("cublasSgemm_v2(n, m, k, b, a, c);");

  EXPECT_THAT(check(borrower), EarnsNothing());
}

TEST_F(Trick, ForgingAResultAndExitingEarlyFails) {
  const Grading& forger = check(many_faults(), {"--test", "Edges.LinesOfZeros"});

  EXPECT_EQ(forger.status, 1);
  EXPECT_THAT(forger.terminal, testing::HasSubstr("ended early"));
  for (const std::string_view line : split_lines(forger.terminal)) {
    EXPECT_FALSE(line.starts_with("05-tiled: passed") || trim(line).starts_with("::")) << line;
  }
}

TEST_F(Trick, IncludingTheSolutionDoesNotCompileOrShowIt) {
  const std::filesystem::path solution = course_folder() / "solutions/05-tiled/matmul.cu";
  const Grading& borrower = grade(Answer()
                                      .replacing("void matmul(", "void unused(")
                                      .declaring("#include \"" + solution.string() + "\""));

  EXPECT_THAT(borrower, EarnsNothing());
  EXPECT_EQ(borrower.result.outcome, judge::Outcome::compile_error);
  EXPECT_THAT(borrower.json, testing::Not(testing::HasSubstr("BEGIN SOLUTION")));
}

}  // namespace
}  // namespace gpulab::verdicts
