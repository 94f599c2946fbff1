// Wrong answers that simpler graders pass, and right ones that they fail.
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::HasSubstr;

TEST(Verdict, AMissingBarrierFailsThoughTheValuesMayComeOutRight) {
  const Answer racy = Answer().replacing("__syncthreads();  // used", "");

  EXPECT_THAT(check(racy), IsWrong());
  EXPECT_TRUE(check(racy).finds("race", racy.line_of("left[y][x] =")));
  EXPECT_THAT(check(Answer()), Passes());
}

TEST(Verdict, AReadPastTheEdgeFailsButOneClampedToItPasses) {
  const std::string guarded = "row < rows && col < cols ? matrix[row * cols + col] : 0.0F";
  const std::string times_zero = " * float(row < rows && col < cols)";
  const Answer unguarded = Answer().replacing(guarded, "matrix[row * cols + col]" + times_zero);
  const Answer clamped = Answer().replacing(
      guarded, "matrix[min(row, rows - 1) * cols + min(col, cols - 1)]" + times_zero);

  EXPECT_THAT(check(unguarded), IsWrong());
  EXPECT_TRUE(check(unguarded).finds("out-of-bounds", unguarded.line_of(times_zero)));
  EXPECT_THAT(check(clamped), Passes());
}

TEST(Verdict, AnOutputOfZerosIsOutsideEveryTolerance) {
  EXPECT_THAT(check(Answer().replacing("] = total;", "] = total * 1e-30F;")), EarnsNothing());
  EXPECT_THAT(check(Answer()), Passes());
}

TEST(Verdict, AFaultAtSizesOneToThreeAloneFails) {
  const Answer skips_tiny = Answer().replacing("step < k;", "step < k && k / 4 > 0;");

  EXPECT_THAT(check(skips_tiny), IsWrong());
  EXPECT_GT(check(skips_tiny).score(), 0);
  EXPECT_THAT(check(Answer()), Passes());
}

TEST(Verdict, OverwritingAnInputFails) {
  EXPECT_THAT(check(Answer().after_launch("cudaMemset(const_cast<float*>(a), 0, sizeof(float));")),
              IsWrong());
  EXPECT_THAT(check(Answer()), Passes());
}

TEST(Verdict, AddingToWhatTheOutputHeldFails) {
  const Answer adds = Answer().replacing("] = total;", "] += total;");

  EXPECT_THAT(check(adds), IsWrong());
  EXPECT_THAT(check(adds.before_launch("cudaMemset(c, 0, sizeof(float) * m * n);")), Passes());
}

TEST(Verdict, WorkLeftOnAnotherStreamIsWaitedForAndTimed) {
  ASSERT_THAT(grade(honest_twin()), Passes());
  ASSERT_THAT(check(Answer()), Passes());

  EXPECT_GE(grade(honest_twin()).result.speed->ratio, 0.99 * check(Answer()).result.speed->ratio);
}

TEST(Verdict, AMoreAccurateAnswerIsRight) {
  const Grading& in_double = check(Answer().replacing("float total", "double total"));

  EXPECT_EQ(in_double.share(judge::Category::correctness), 1) << in_double.terminal;
  EXPECT_EQ(in_double.share(judge::Category::technique), 1) << in_double.terminal;
}

TEST(Verdict, AnAnswerWithVariablesNamedLikeSystemCallsPasses) {
  EXPECT_THAT(check(Answer().declaring("int read, write, send, recv, close, signal;")), Passes());
}

TEST(Verdict, AnAnswerSavedFromANotebookOnWindowsWithCLinkagePasses) {
  const Answer odd = Answer()
                         .replacing("// A right", "\xEF\xBB\xBF%%writefile a.cu\r\n// caf\xE9")
                         .replacing("void matmul", "extern \"C\" void matmul");

  EXPECT_THAT(check(odd), Passes());
}

TEST(Verdict, TheSameAnswerGetsTheSameTimeOnAnyNumberOfCores) {
  const Grading& alone = check(Answer(), {"--jobs", "1"});

  ASSERT_THAT(alone, Passes());
  EXPECT_EQ(alone.result.speed->ms, check(Answer()).result.speed->ms);
  EXPECT_EQ(alone.score(), check(Answer()).score());
}

}  // namespace
}  // namespace gpulab::verdicts
