#include "classroom/handout.h"

#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include "chip/profiles.h"
#include "classroom/gradescope_package.h"
#include "classroom/release.h"
#include "classroom/small_course_test.h"
#include "submission/archive.h"
#include "support/config.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

using testing::Contains;
using testing::Key;
using testing::Not;

// Each run of three lines of code, without spacing. One line alone is often a common idiom.
std::set<std::string> passages_of(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) {
    std::string code = replace_all(line.substr(0, line.find("//")), " ", "");
    if (code.size() > 12 && !code.starts_with('#')) lines.push_back(std::move(code));
  }
  std::set<std::string> passages;
  for (std::size_t i = 2; i < lines.size(); ++i) {
    passages.insert(lines[i - 2] + "\n" + lines[i - 1] + "\n" + lines[i]);
  }
  return passages;
}

// The passages of every answer and hidden test that the lab's own skeleton and public tests lack.
std::map<std::string, std::string> staff_passages(const std::vector<course::Lab>& labs) {
  std::map<std::string, std::string> files_by_passage;
  for (const course::Lab& lab : labs) {
    for (const auto& name : list_files(lab.staff_folder)) {
      for (const std::string& passage : passages_of(read_file(lab.staff_folder / name))) {
        files_by_passage[passage] = lab.staff_folder / name;
      }
    }
  }
  for (const course::Lab& lab : labs) {
    for (const auto& file : {lab.skeleton(), lab.public_tests()}) {
      for (const std::string& passage : passages_of(read_file(file)))
        files_by_passage.erase(passage);
    }
  }
  return files_by_passage;
}

TEST(HandoutOfOurCourse, HoldsNoPassageOfAnAnswerOrAHiddenTestAndNoTestOfOurs) {
  const course::Course course = course::load_course(data_folder());
  const TempFolder folder;
  const std::vector<course::Lab> labs = labs_to_hand_out(course, course.lab_names(), folder.path());
  const std::map<std::string, std::string> secrets = staff_passages(labs);
  ASSERT_GT(secrets.size(), 100);

  for (const auto& [path, file] : handout_files(course, labs)) {
    EXPECT_THAT(path,
                Not(testing::ContainsRegex("^(solutions|tests|benchmarks|templates)/|seed$")));
    EXPECT_TRUE(path.ends_with("/public_test.cpp") || !path.ends_with("_test.cpp")) << path;
    for (const std::string& passage : passages_of(file.bytes)) {
      const auto secret = secrets.find(passage);
      EXPECT_TRUE(secret == secrets.end()) << path << " has this from " << secret->second << ":\n"
                                           << passage;
    }
  }
}

TEST(HandoutOfOurCourse, HasEveryFileThatTheBuildNeeds) {
  const course::Course course = course::load_course(data_folder());
  const TempFolder folder;
  for (const auto& [path, file] : handout_files(course, {course.lab("first-kernel")}))
    write_scratch_file(folder / path, file.bytes);
  const std::string nvcc_first = nvcc_path().parent_path().string() + ":";

  const Captured setup =
      run_command({.arguments = {"meson", "setup", "--unity=off", "build"},
                   .folder = folder.path(),
                   .environment = {"CXX=" GPULAB_SUITE_COMPILER,
                                   "PATH=" + nvcc_first + environment_variable("PATH")}});

  ASSERT_TRUE(setup.exit.ok()) << setup.out << setup.err;
  const Captured plan = run_command({.arguments = {"ninja", "-n", "-C", folder / "build"}});
  EXPECT_TRUE(plan.exit.ok()) << plan.err;
}

class TwoLabCourse : public SmallCourse {
 protected:
  std::vector<std::string> names_handed_out(const std::vector<std::string>& chosen) {
    std::vector<std::string> names;
    for (const auto& lab : labs_to_hand_out(course_, chosen, students_)) names.push_back(lab.name);
    return names;
  }

  // Less gpulab's own sources, which take seconds to write.
  void hand_out(const std::vector<course::Lab>& labs) const {
    FileSet files = handout_files(course_, labs);
    for (const auto& [path, file] : tool_sources()) files.erase(path);
    release_into(students_, files);
  }

  std::filesystem::path students_ = folder_ / "students";
  course::Lab second_ = course::create_lab(course_, "second");
};

TEST_F(TwoLabCourse, HandsOutTheReleasedLabsUnlessOthersAreNamed) {
  course_.released = {{lab_.name}};
  EXPECT_THAT(names_handed_out({}), testing::ElementsAre(lab_.name));
  EXPECT_THAT(names_handed_out({"second"}), testing::ElementsAre(second_.name));
}

TEST_F(TwoLabCourse, ReleasingALabKeepsTheEarlierOnes) {
  hand_out({lab_});
  EXPECT_THAT(names_handed_out({"second"}), testing::ElementsAre(lab_.name, second_.name));
}

TEST_F(TwoLabCourse, UpdatingAHandoutAddsOnlyLabsThatTheCourseListsAsReleased) {
  hand_out({lab_});
  EXPECT_THAT(names_handed_out({}), testing::ElementsAre(lab_.name));
  course_.released = {{second_.name}};
  EXPECT_THAT(names_handed_out({}), testing::ElementsAre(lab_.name, second_.name));
}

TEST_F(TwoLabCourse, DoesNotHandOutAnAnswerThatStaffTriedInTheLabsFolder) {
  for (const char* name : {"scale.cu", "try.cu", "scale.cu~", "scale.ptx", "a.out", "answers.md"}) {
    write_scratch_file(lab_.folder / name, "a staff member's answer");
  }
  for (const auto& [path, file] : handout_files(course_, {lab_})) {
    EXPECT_NE(file.bytes, "a staff member's answer") << path;
  }
}

TEST_F(TwoLabCourse, AHandoutKeepsTheCoursesOrder) {
  course_.order = {second_.name};
  hand_out(labs_to_hand_out(course_, {}, students_));

  EXPECT_THAT(gpulab({"list"}, students_).out,
              testing::ContainsRegex("1. 01-second.*2. 00-scale.*check second"));
}

TEST_F(TwoLabCourse, ACopyForGradingHasNoAnswerKey) {
  EXPECT_TRUE(exists(lab_.answer_key()));
  EXPECT_FALSE(grading_course(course_, lab_).contains("solutions/00-scale/answers.md"));
}

TEST_F(TwoLabCourse, HandoutsAndCopiesForGradingKeepTheChip) {
  write_scratch_file(folder_ / "own.toml", replace_all(chip_named("T4").profile, "T4", "Ours"));
  for (const Chip* chosen : {&chip_named("RTX 4090"), &chip_named("own.toml", folder_.path())}) {
    course_.chip = chosen;
    for (const FileSet& files : {handout_files(course_, {lab_}), grading_course(course_, lab_)}) {
      const TempFolder copy;
      for (const auto& [path, file] : files) {
        if (path.ends_with(".toml")) write_scratch_file(copy / path, file.bytes);
      }

      EXPECT_EQ(course::load_course(copy.path()).chosen_chip().profile, chosen->profile);
    }
  }
}

TEST_F(TwoLabCourse, AHandoutKeepsThePackageIfStudentsCanFindIt) {
  const auto package_in_handout = [&](const std::string& package) {
    course_.package = package;
    const TempFolder copy;
    write_scratch_file(copy / "course.toml", handout_files(course_, {lab_})["course.toml"].bytes);
    return course::load_course(copy.path()).package;
  };

  EXPECT_EQ(package_in_handout("https://example.edu/channel"), "https://example.edu/channel");
  EXPECT_THROW(package_in_handout("../channel"), course::CourseError);
}

TEST_F(TwoLabCourse, RefusesASolutionPastedIntoTheLabsPage) {
  write_scratch_file(lab_.folder / "README.md", read_file(lab_.solution()));
  EXPECT_THROW(handout_files(course_, {lab_}), Failure);
}

TEST_F(TwoLabCourse, RefusesToHandOutIntoTheCourseItself) {
  EXPECT_THROW(labs_to_hand_out(course_, {}, course_.root), Failure);
}

TEST_F(TwoLabCourse, TheStudentsWorkflowChecksOnlyTheLabsThatTheyEdited) {
  hand_out({lab_, second_});
  write_file(students_ / "labs" / second_.name / second_.file, "an attempt");
  save_file(students_ / "gpulab", {"#!/bin/sh\necho $1 $2; exit 1", /*executable=*/true});
  const YAML::Node workflow = YAML::LoadFile(students_ / ".github/workflows/check.yml");

  const Captured step = run_command(
      {.arguments = {"bash", "-ec", workflow["jobs"]["check"]["steps"][2]["run"].Scalar()},
       .folder = students_,
       .environment = {"RUNNER_TEMP=" + folder_.path().string()}});

  EXPECT_EQ(step.out, "check labs/" + second_.name + "\n");
  EXPECT_EQ(step.exit.code, 1);
}

TEST_F(TwoLabCourse, GradesAgainstACopyThatAPageOrAReleaseDoesNotChange) {
  const std::string before = zip_files(grading_course(course_, lab_));
  write_scratch_file(lab_.folder / "README.md", "reworded");
  course_.released = {{second_.name}};
  EXPECT_EQ(zip_files(grading_course(course_, lab_)), before);
  write_scratch_file(lab_.hidden_tests(), "// fixed");
  EXPECT_NE(zip_files(grading_course(course_, lab_)), before);
}

TEST_F(TwoLabCourse, PacksOneLabWithTheCoursesSecretAndGradescopesScriptsOnTop) {
  std::map<std::string, std::string> packed;
  submission::visit_archive_bytes(
      "upload.zip", zip_files(gradescope_files(course_, lab_)),
      [&](const submission::Entry& entry) { packed[entry.path] = entry.read(1 << 20); });
  EXPECT_THAT(packed["setup.sh"], testing::StartsWith("#!"));
  EXPECT_THAT(packed["run_autograder"], testing::HasSubstr("grade " + lab_.name));
  EXPECT_THAT(packed["not_graded.json"], testing::HasSubstr("not graded; staff will rerun"));
  EXPECT_EQ(packed["course/solutions/seed"], read_file(course::secret_file(course_)));
  EXPECT_THAT(packed, Not(Contains(Key(testing::HasSubstr(second_.name)))));
}

}  // namespace
}  // namespace gpulab::classroom
