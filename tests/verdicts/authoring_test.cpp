// A course in a folder of its own, from `new-lab` on.
#include "support/files.h"
#include "support/text.h"
#include "tests/verdicts/grading.h"

namespace gpulab::verdicts {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

// One course serves every test, so that its suites are compiled once. Edits are undone.
class Authoring : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    run_command(gpulab_command({"new-lab", "scale", "--course", folder()}));
  }

  void TearDown() override {
    for (const auto& [file, text] : originals_) write_file(file, text);
  }

  static const std::filesystem::path& folder() {
    static const TempFolder kFolder;
    return kFolder.path();
  }

  static Captured run(const std::vector<std::string>& arguments) {
    return run_command(gpulab_command(arguments, folder()));
  }

  static std::string solution() { return folder() / "solutions/00-scale/scale.cu"; }

  void edit(const std::string& name, std::string_view from, std::string_view to) {
    const std::string text = read_file(folder() / name);
    originals_.try_emplace(folder() / name, text);
    write_file(folder() / name, replace_all(text, from, to));
  }

 private:
  std::map<std::filesystem::path, std::string> originals_;
};

TEST_F(Authoring, ANewLabVerifiesAndFixMendsItsSkeleton) {
  const std::string as_made = read_file(folder() / "labs/00-scale/scale.cu");
  edit("labs/00-scale/scale.cu", "INSERT CODE HERE", "INSERT IT HERE");

  const Captured verified = run({"verify", "--fix"});

  EXPECT_EQ(verified.exit.code, 0) << verified.out << verified.err;
  EXPECT_EQ(read_file(folder() / "labs/00-scale/scale.cu"), as_made);
}

TEST_F(Authoring, VerifyNoticesEachClaimThatDoesNotHold) {
  edit("labs/00-scale/scale.cu", "INSERT CODE HERE", "INSERT IT HERE");
  edit("solutions/00-scale/mistakes/no_guard.cu", "out-of-bounds", "race");
  edit("labs/00-scale/lab.toml", "needs = [\"coalesced\"]", "");

  EXPECT_THAT(run({"verify"}).out,
              AllOf(ContainsRegex("FAIL .*scale.cu matches the solution"),
                    HasSubstr("there is no finding of kind `race`"),
                    ContainsRegex("FAIL .*plain.cu"), HasSubstr("could earn 60")));
}

TEST_F(Authoring, VerifyNoticesAFaultInTheSolution) {
  edit("solutions/00-scale/scale.cu", "i < n", "i <= n");
  const Captured verified = run({"verify"});

  EXPECT_EQ(verified.exit.code, 1);
  EXPECT_THAT(verified.out, HasSubstr("out-of-bounds"));
}

TEST_F(Authoring, VerifyNoticesStagesThatAddNoPoints) {
  edit("labs/00-scale/lab.toml", "[stages]", R"([stages]
      answers = ["mistakes/no_guard.cu", "stages/plain.cu", "stages/plain.cu", "scale.cu"])");

  EXPECT_THAT(
      run({"verify"}).out,
      AllOf(ContainsRegex("ok +[^ ]*plain.cu earns more than the stage before: 40 against 20"),
            HasSubstr("40 against 40\n      this stage adds no points"),
            HasSubstr("leaves the next stage none")));
}

TEST_F(Authoring, VerifyNamesAStageThatIsMissing) {
  edit("labs/00-scale/lab.toml", "stages/plain.cu", "stages/plane.cu");

  EXPECT_THAT(run({"verify"}).out, ContainsRegex("lab.toml:[0-9]+: .*plane.cu is missing"));
}

TEST_F(Authoring, ACourseThatNeedsMeasuredTimesLeavesSpeedPendingAndTheResultAdvisory) {
  edit("course.toml", "Programming\"", "Programming\"\n[marks]\ndevice = \"gpu\"\ncuda = \"11\"");
  const Captured graded = run({"grade", "scale", solution(), "--device", "sim"});

  EXPECT_EQ(graded.exit.code, 0);
  EXPECT_THAT(graded.out, AllOf(HasSubstr("80/100"), HasSubstr("pending"), HasSubstr("advisory"),
                                HasSubstr("CUDA 11")));
}

TEST_F(Authoring, TuneRanksEachCombinationAndNamesTheOneThatFails) {
  const std::string answer = folder() / "tunable.cu";
  write_file(answer, replace_all(read_file(solution()), "kBlock = 256", "kBlock = T"));
  const Captured tuned = run({"tune", "scale", answer, "-D", "T=2048,32,256", "--device", "sim"});

  EXPECT_THAT(tuned.out, ContainsRegex("1 +256 .*2 +32 .*- +2048 .*bad-launch")) << tuned.err;
}

TEST_F(Authoring, TuneNamesTheLineThatFixesAValue) {
  EXPECT_THAT(run({"tune", "scale", solution(), "-D", "kBlock=32", "--device", "sim"}).err,
              HasSubstr("scale.cu:4 sets `kBlock` itself"));
}

TEST_F(Authoring, OnlyTheStaffsOwnAnswerIsGradedWithAHeaderThatLiesBesideIt) {
  const auto grade_in = [&](const std::filesystem::path& place) {
    make_folders(place);
    write_file(place / "tool.cuh", "#error the header was read\n");
    write_file(place / "scale.cu", "#include \"tool.cuh\"\n" + read_file(solution()));
    const std::string report = run({"grade", "scale", place / "scale.cu", "--device", "sim"}).out;
    std::filesystem::remove_all(place);
    return report;
  };

  EXPECT_THAT(grade_in(folder() / "solutions/00-scale/drafts"), HasSubstr("the header was read"));
  EXPECT_THAT(grade_in(folder() / "downloads"), HasSubstr("and hand them in with it"));
}

TEST_F(Authoring, TheStaffsOwnSolutionIsGradedWhereAStudentsAnswerWouldBeRefused) {
  Command command = gpulab_command({"grade", "scale", solution(), "--device", "sim"}, folder());
  command.environment.emplace_back("GPULAB_WITHHOLD=seccomp");

  EXPECT_EQ(run_command(command).exit.code, 0);
}

}  // namespace
}  // namespace gpulab::verdicts
