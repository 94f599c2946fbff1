// Our failure is never the student's.
#include "support/files.h"
#include "support/paths.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::HasSubstr;

MATCHER_P(IsNotGraded, cause, "") {
  return arg.status == 2 && arg.result.outcome == judge::Outcome::not_graded &&
         arg.json.find("score\"") == std::string::npos &&
         arg.result.message.find(cause) != std::string::npos;
}

TEST(OurFailure, ACallThatTheSimulatorLacks) {
  const Answer answer = Answer().declaring("#include <cuda.h>").before_launch("cuInit(0);");

  EXPECT_THAT(check(answer), IsNotGraded("cuInit"));
}

TEST(OurFailure, ALostGpuThoughAWrongAnswerNeverGetsAsFarAsIt) {
  const std::vector<std::string> lost = {"LD_LIBRARY_PATH=" + built_file("tests/verdicts").native(),
                                         "FAKE_CARD_IS_LOST=1"};

  EXPECT_THAT(run_gpulab({"check", "--device", "gpu"}, Answer(), lost), IsNotGraded("off the bus"));
  EXPECT_THAT(run_gpulab({"check", "--device", "gpu"}, racy(), lost), IsWrong());
  EXPECT_THAT(
      run_gpulab({"grade", "--device", "gpu"}, racy(), {lost[0], "GPULAB_WITHHOLD=landlock"}),
      IsNotGraded("no Landlock"));
}

TEST(OurFailure, ADiskThatTakesNoMore) {
  EXPECT_THAT(run_gpulab({"check", "--device", "sim"}, Answer(), {"TMPDIR=/proc"}),
              IsNotGraded("/proc"));
}

TEST(OurFailure, HiddenTestsThatCannotBeProtectedThoughCheckStillRuns) {
  const std::vector<std::string> bare = {"GPULAB_WITHHOLD=landlock,seccomp,user"};
  const Grading checked =
      run_gpulab({"check", "--device", "sim", "--test", "Edges.OneToThree"}, Answer(), bare);

  EXPECT_THAT(run_gpulab({"grade", "--device", "sim"}, Answer(), bare), IsNotGraded("seccomp"));
  EXPECT_THAT(checked, Passes());
  EXPECT_THAT(checked.result.confinement, testing::ElementsAre("resource limits"));
}

TEST(TheirFailure, AnEndlessKernelIsStoppedByCountingInstructions) {
  const Grading& stopped = check(many_faults(), {"--size", "m=201"});

  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.terminal, HasSubstr("error[hang]: `multiply` is still running after"));
}

TEST(TheirFailure, EndlessHostCodeIsStoppedByCountingSteps) {
  const Grading& stopped = check(many_faults(), {"--size", "m=202"});

  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.terminal, HasSubstr("error[hang]: code on the CPU goes round one loop"));
  EXPECT_THAT(stopped.terminal, HasSubstr("for (volatile unsigned i"));
}

TEST(TheirFailure, AnEmptyHostLoopIsStoppedThoughItTakesNoSteps) {
  const Grading& stopped = check(many_faults(), {"--size", "m=203"});

  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.terminal, HasSubstr("in a loop that does nothing"));
}

TEST(TheirFailure, AnOverrunInTheLargestCaseAloneIsWrongAndNotSlow) {
  const Grading& stopped = check(
      Answer().before_launch("while (m == 8192)\nmultiply<<<grid, block>>>(a, b, c, m, n, k);"));

  EXPECT_THAT(stopped.terminal,
              HasSubstr("error[hang]: the host launches `multiply` far more often"));
  EXPECT_THAT(stopped.terminal, HasSubstr("in this loop"));
  EXPECT_THAT(stopped, IsWrong());
}

TEST(TheirFailure, ALoopThatIsEndlessOnlyAtTheTimedSizeIsWrongAndNotSlow) {
  const Grading& stopped =
      check(Answer().replacing("step += kSide", "step += m * n < 512 * 512 ? kSide : 0"));

  EXPECT_THAT(stopped.terminal, HasSubstr("error[hang]: a loop in `multiply` can never end"));
  EXPECT_THAT(stopped, IsWrong());
}

}  // namespace
}  // namespace gpulab::verdicts
