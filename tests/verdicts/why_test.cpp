// A wrong value is traced to its cause, in public tests and at a student's own sizes only.
#include "support/files.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// In bounds, and right only if B has one column.
Answer first_column_only() { return Answer().replacing("step + y, col)", "step + y, 0)"); }

TEST(Why, TheSmallestFailureLeadsWithTheInputsThatItUsedInEveryReport) {
  const TempFolder out;
  const Grading& seen =
      check(first_column_only(), {"--github", "--html", out / "page.html", "--junit",
                                  out / "junit.xml", "--gradescope", out / "results.json"});

  EXPECT_THAT(seen.terminal,
              AllOf(StartsWith("error[test]: `c[0][1]` used `b[0][0]`, and never `b[0][1]`"),
                    HasSubstr("thread (1, 0) of block 0 stores `c[0][1]`"),
                    HasSubstr("m = 1, n = 2, k = 3"), HasSubstr("::error ")));
  for (const std::string& report :
       {seen.json, read_file(out / "page.html"), read_file(out / "junit.xml"),
        read_file(out / "results.json")}) {
    EXPECT_THAT(report, AllOf(HasSubstr(", and never "), HasSubstr("b[0][1]")));
  }
}

TEST(Why, OwnSizesPrintEachArrayAndFollowAThread) {
  const TempFolder out;
  const Grading& seen = check(first_column_only(), {"--size", "m=1,n=2,k=1", "--thread", "1,0",
                                                    "--html", out / "page.html"});

  std::vector<std::string> titles;
  for (const judge::Listing& listing : seen.result.listings) titles.push_back(listing.title);
  EXPECT_THAT(titles, testing::ElementsAre("`a`", "`b`", "`c` after the call", "`c` should be",
                                           "thread (1, 0) of block 0 in `multiply`"));
  EXPECT_THAT(seen.result.listings.at(1).text, testing::MatchesRegex(" [1-9] [1-9]\n"));
  EXPECT_THAT(seen.terminal, AllOf(HasSubstr("loads b[0][0] = "), HasSubstr("`right` holds"),
                                   HasSubstr("`left` is unchanged"), HasSubstr("never `b[0][1]`")));
  EXPECT_THAT(read_file(out / "page.html"), HasSubstr("loads b[0][0] = "));
  EXPECT_EQ(seen.status, 1);
}

TEST(Why, AnAnswerThatIsRightOnlyInTheOrderOfItsLanesIsToldSo) {
  const Answer answer = Answer()
                            .declaring(R"(__global__ void take_turns(float* c) {
  __shared__ unsigned next;
  if (threadIdx.x == 0) next = 0;
  __syncwarp();
  if (atomicAdd(&next, 1) != threadIdx.x) atomicAdd(c, 100);
})")
                            .after_launch("take_turns<<<1, 32>>>(c);");

  const Grading& seen = check(answer, {"--size", "m=1,n=2,k=1"});

  EXPECT_EQ(seen.status, 1);
  EXPECT_THAT(seen.terminal, HasSubstr("atomics serve threads in any order"));
}

TEST(Why, ASizeThatTheLabLacksIsNoVerdict) {
  const Grading& seen = check(first_column_only(), {"--size", "q=2"});

  EXPECT_EQ(seen.status, 2);
  EXPECT_THAT(seen.terminal, HasSubstr("no size `q`; it has m, n, k"));
}

}  // namespace
}  // namespace gpulab::verdicts
