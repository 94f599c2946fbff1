#include "report/github.h"

#include <gmock/gmock.h>

#include "report/examples_test.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string annotations_here(const judge::Result& result) {
  return github_annotations(result, std::filesystem::current_path());
}

TEST(Github, PutsAFindingOnItsLineWithinTheWorkspace) {
  judge::Result result = examples::racing();
  result.sources[0].path = "/checkout/lab,1/rotate.cu";

  EXPECT_THAT(github_annotations(result, "/checkout"),
              AllOf(HasSubstr("\n::error file=lab%2C1/rotate.cu,line=5,title=race::error[race]"),
                    HasSubstr("(t + 1) %25 n"), HasSubstr("%0Ahelp: ")));
  EXPECT_THAT(github_annotations(result, "/elsewhere"), HasSubstr("\n::error title=race::"));
}

TEST(Github, SendsNoMoreErrorsThanAreKept) {
  judge::Result result = examples::racing();
  result.findings.resize(30, examples::race());

  EXPECT_EQ(split_lines(annotations_here(result)).size(), 11U);
}

TEST(Github, LetsHostileTextForgeNoCommand) {
  const std::string commands = annotations_here(examples::hostile());

  EXPECT_EQ(split_lines(commands).size(), 3U);
  EXPECT_EQ(printable(commands), commands);
  EXPECT_THAT(commands, Not(HasSubstr("##[")));
}

TEST(Github, KeepsHostileTextInTheSummarysCodeBlocks) {
  const std::string markdown = github_summary(examples::hostile());

  for (const std::string_view line : split_lines(markdown)) {
    EXPECT_THAT(std::string(line),
                AnyOf(StartsWith("    "), Not(AnyOf(HasSubstr("<script"), HasSubstr("`")))));
  }
}

TEST(Github, KeepsHiddenTestsHidden) {
  const judge::Result result = examples::failing_in_secret();

  EXPECT_THAT(annotations_here(result), AllOf(HasSubstr("line=4"), Not(HasSubstr("SECRET"))));
  EXPECT_THAT(github_summary(result), AllOf(HasSubstr("Sizes.Odd"), Not(HasSubstr("SECRET"))));
}

}  // namespace
}  // namespace gpulab::report
