// The steps of the staff's GitHub workflow, run on local repositories.
#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"

namespace gpulab::classroom {
namespace {

class StaffWorkflow : public testing::Test {
 protected:
  Captured shell(const std::string& script, const std::string& deadline = "") const {
    return run_command(
        {.arguments = {"bash", "-ec", script},
         .folder = folder_.path(),
         .environment = {"RUNNER_TEMP=" + (folder_ / "temp").string(), "DEADLINE=" + deadline}});
  }

  std::string step(const std::string& name) const {
    for (const YAML::Node& one : steps_) {
      if (one["name"] && one["name"].Scalar() == name) return one["run"].Scalar();
    }
    return "false";
  }

  TempFolder folder_;
  const YAML::Node steps_ =
      YAML::LoadFile(data_file(".github/workflows/grade-class.yml"))["jobs"]["grade"]["steps"];
};

TEST_F(StaffWorkflow, TakesTheLastCommitUpToTheInstantThatItPrints) {
  if (!find_on_path("git")) GTEST_SKIP() << "git is not installed";
  write_scratch_file(folder_ / "class/repositories.txt", "al work\n");
  const Captured setup = shell(R"(git init -q work && cd work && mkdir labs
    for time in 02T23:59:59 03T00:00:01 03T15:59:00 03T15:59:01; do
      echo "$time" >labs/a.cu && git add labs
      GIT_COMMITTER_DATE=2021-02-${time}Z git -c user.name=a -c user.email=a commit -qm "$time"
    done)");
  ASSERT_TRUE(setup.exit.ok()) << setup.err;
  const std::string stand_in =
      R"(rm -rf temp; mkdir temp; gh() { git clone -q --no-checkout "$3" "$4"; }; )";

  for (const auto& [deadline, taken] : {std::pair("2021-02-03", "02T23:59:59\n"),
                                        {"2021-02-03 23:59 SGT", "03T15:59:00\n"},
                                        {"2021-02-03T07:59-08:00", "03T15:59:00\n"}}) {
    const Captured run = shell(stand_in + step("Fetch the students' work"), deadline);
    EXPECT_EQ(read_file(folder_ / "temp/submissions/al/labs/a.cu"), taken) << run.out << run.err;
  }
  EXPECT_FALSE(shell(stand_in + step("Fetch the students' work"), "soon").exit.ok());
}

TEST_F(StaffWorkflow, UploadsOneTarWhateverTheStudentsFilesAreCalled) {
  write_scratch_file(folder_ / "marks/store/a:b.cu", "");
  const std::string artifact = steps_[steps_.size() - 1]["with"]["path"].Scalar();
  EXPECT_THAT(shell(step("Pack the marks") + "\ntar -tf " + artifact).out,
              testing::HasSubstr("marks/store/a:b.cu"));
}

}  // namespace
}  // namespace gpulab::classroom
