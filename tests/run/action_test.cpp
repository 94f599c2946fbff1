// The scripts of action.yml, run as a runner would, with a launcher that builds nothing.
#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab {
namespace {

class GitHubAction : public testing::Test {
 protected:
  GitHubAction() {
    write_file(home_ / "action/gpulab",
               "exec " + shell_quote(built_file("grader/cli/gpulab").native()) + " \"$@\"\n");
    make_folders(home_ / "work");
    EXPECT_TRUE(run_step("Build gpulab", {}).exit.ok());
  }

  Captured run_step(const std::string& name, std::map<std::string, std::string> inputs) const {
    std::map<std::string, std::string> values = {{"${{ github.action_path }}", home_ / "action"}};
    for (const auto& input : action_["inputs"]) {
      values["${{ inputs." + input.first.Scalar() + " }}"] = inputs[input.first.Scalar()];
    }
    Command command{.folder = home_ / "work",
                    .environment = {"HOME=" + home_.path().native(),
                                    "GITHUB_WORKSPACE=" + (home_ / "work").native(),
                                    "GITHUB_STEP_SUMMARY=" + (home_ / "summary").native()}};
    for (const YAML::Node& step : action_["runs"]["steps"]) {
      if (!step["name"] || step["name"].Scalar() != name) continue;
      command.arguments = {"bash", "-eo", "pipefail", "-c", step["run"].Scalar()};
      for (const auto& setting : step["env"]) {
        command.environment.push_back(setting.first.Scalar() + "=" +
                                      values.at(setting.second.Scalar()));
      }
    }
    return run_command(command);
  }

  TempFolder home_;
  const YAML::Node action_ = YAML::LoadFile(data_file("action.yml"));
};

TEST_F(GitHubAction, AnnotatesAFaultAtItsLineAndFails) {
  copy(data_file("tests/run/project/alone.cu"), home_ / "work");

  const Captured run = run_step("Run on the simulator", {{"run", "nvcc alone.cu\n./a.out overrun"},
                                                         {"options", "--junit\nreport.xml"}});

  EXPECT_EQ(run.exit.code, 1);
  EXPECT_THAT(run.err, testing::HasSubstr("\n::error file=alone.cu,line=2,title=out-of-bounds::"));
  EXPECT_THAT(read_file(home_ / "summary"), testing::HasSubstr("1 error"));
  EXPECT_THAT(read_file(home_ / "work/report.xml"), testing::HasSubstr("failures=\"1\""));
}

TEST_F(GitHubAction, LeavesItsInputsAsText) {
  const Captured run = run_step("Run on the simulator", {{"run", R"(printf %s '"$(a)` *'; exit 5)"},
                                                         {"options", "--json $(>x)*"}});

  EXPECT_EQ(run.exit.code, 5) << run.err;
  EXPECT_EQ(run.out, "\"$(a)` *");
  EXPECT_THAT(list_files(home_ / "work"), testing::ElementsAre("$(>x)*"));
  for (const YAML::Node& step : action_["runs"]["steps"]) {
    EXPECT_FALSE(step["run"] && step["run"].Scalar().contains("${{"));
  }
}

}  // namespace
}  // namespace gpulab
