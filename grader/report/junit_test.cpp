#include "report/junit.h"

#include <gmock/gmock.h>

#include "report/examples_test.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Junit, CountsAFailedTestAndSkipsWhatItBlocks) {
  EXPECT_THAT(junit_xml(examples::racing()),
              AllOf(HasSubstr(R"(tests="5" failures="1" errors="0" skipped="2")"),
                    HasSubstr(R"(<failure message="error[race]: )")));
}

TEST(Junit, PassesAPartialSpeedScoreUpToThePassMark) {
  judge::Result result = examples::passing();
  result.rubric[2].standing = judge::Standing::partial;
  EXPECT_THAT(junit_xml(result), HasSubstr(R"(failures="0")"));

  result.speed->ratio = 4;
  EXPECT_THAT(junit_xml(result), HasSubstr(R"(failures="1")"));
}

TEST(Junit, ShowsOurFailureAsAnErrorAndACompileErrorAsAFailure) {
  judge::Result result = examples::not_graded();
  EXPECT_THAT(junit_xml(result), HasSubstr(R"(failures="0" errors="1")"));

  result.outcome = judge::Outcome::compile_error;
  EXPECT_THAT(junit_xml(result), HasSubstr(R"(failures="1" errors="0")"));
}

TEST(Junit, KeepsHiddenTestsHidden) {
  EXPECT_THAT(junit_xml(examples::failing_in_secret()),
              AllOf(HasSubstr("Sizes.Odd"), HasSubstr("rotate.cu:4"), Not(HasSubstr("SECRET"))));
}

TEST(Junit, KeepsHostileTextAsText) {
  const std::string xml = junit_xml(examples::hostile());

  EXPECT_EQ(printable(xml), xml);
  EXPECT_THAT(xml, AllOf(Not(HasSubstr("<script")), Not(HasSubstr("]]>")), Not(HasSubstr("\"'"))));
}

}  // namespace
}  // namespace gpulab::report
