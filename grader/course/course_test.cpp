#include "course/course.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "course/answer_key.h"
#include "course/mistake.h"
#include "course/new_lab.h"
#include "course/skeleton.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

auto is_refused_with(const std::string& text) {
  return ThrowsMessage<CourseError>(HasSubstr(text));
}

class SmallCourse : public testing::Test {
 protected:
  // Loads the lab after one edit to its lab.toml.
  auto edited(const std::string& from, const std::string& to) {
    const auto file = lab_.folder / "lab.toml";
    write_scratch_file(file, replace_all(read_file(file), from, to));
    return [this] { return load_lab(lab_.folder); };
  }

  TempFolder folder_;
  Course course_ = start_course(folder_.path());
  Lab lab_ = create_lab(course_, "scale");
};

TEST_F(SmallCourse, NumbersANewLabAfterTheLast) {
  create_lab(course_, "07-scan");
  EXPECT_EQ(create_lab(course_, "sort").name, "08-sort");
}

TEST_F(SmallCourse, RefusesANewLabWhoseNameIsTakenOrIsAPath) {
  EXPECT_THAT([&] { create_lab(course_, "03-scale"); }, is_refused_with("already a lab 00-scale"));
  EXPECT_THAT([&] { create_lab(course_, "../scan"); }, is_refused_with("lowercase letters"));
}

TEST_F(SmallCourse, NamesANewLabsFilesAndFunctionAfterItIfCppAllows) {
  const Lab lab = create_lab(course_, "prefix-sum");

  EXPECT_THAT(lab.entry_points, ElementsAre("prefix_sum"));
  EXPECT_THAT(read_file(lab.folder / "prefix_sum.cu"), HasSubstr("void prefix_sum("));
  EXPECT_EQ(create_lab(course_, "double").file, "double_lab.cu");
  EXPECT_EQ(create_lab(course_, "math").header, "math_lab.h");
}

TEST_F(SmallCourse, TakesLabsInTheCoursesOrderAndThenByName) {
  create_lab(course_, "scan");
  create_lab(course_, "sort");
  const auto ordered = [&](const std::string& list) {
    write_scratch_file(folder_ / "course.toml", "format = 1\nname = \"GPUs\"\norder = " + list);
    return load_course(folder_.path()).lab_names();
  };

  EXPECT_THAT(ordered(R"(["sort"])"), ElementsAre("02-sort", "00-scale", "01-scan"));
  EXPECT_THAT([&] { ordered(R"(["sort", "2"])"); }, is_refused_with("02-sort is listed twice"));
  EXPECT_THAT([&] { ordered(R"(["sotr"])"); }, is_refused_with("course.toml:3: there is no lab"));
}

TEST_F(SmallCourse, FindsStagesByTheirNumbers) {
  const std::filesystem::path stages = lab_.staff_folder / "stages";
  for (const char* name : {"10_last.cu", "9_first.cu", "9_part.cuh"}) write_file(stages / name, "");

  EXPECT_THAT(course_.lab("scale").stages.answers,
              ElementsAre(stages / "9_first.cu", stages / "10_last.cu"));
}

TEST_F(SmallCourse, RefusesASuppliedFileThatIsNotInTheLabsFolder) {
  EXPECT_THAT(edited("points = 100", "points = 100\nsources = ['../../solutions/*/scale.cu']"),
              is_refused_with("the lab's folder has no `../"));
}

TEST_F(SmallCourse, RefusesTwoSpeedCasesWithOneTest) {
  const std::string two = R"([[speed]]
      name = "one"
      test = "Speed.Scale"
      points = 0
      full = 1
      pass = 2
      zero = 3
      [[speed]]
      name = "other")";
  EXPECT_THAT(edited("[speed]", two), is_refused_with("already another case's test"));
}

TEST_F(SmallCourse, FindsALabByNameNumberOrFolder) {
  for (const char* name : {"scale", "00-scale", "00", "0", "labs/00-scale/"}) {
    EXPECT_EQ(course_.lab(name).name, "00-scale") << name;
  }
}

TEST_F(SmallCourse, TakesItsChipFromItsOwnKeyOrElseFromTheCardThatGivesMarks) {
  const auto chip_with = [&](const std::string& lines) {
    write_scratch_file(folder_ / "course.toml", "format = 1\nname = \"GPUs\"\n" + lines);
    return load_course(folder_.path()).chosen_chip().name;
  };
  const std::string marks = "[marks]\ndevice = \"gpu\"\ngpu = ";
  write_scratch_file(folder_ / "own.toml",
                     "name = \"Ours\"\nfull_name = \"\"\nmemory_bytes = 1\n[attributes]\n");

  EXPECT_EQ(chip_with(""), "H100");
  EXPECT_EQ(chip_with(marks + "\"4090\""), "RTX 4090");
  EXPECT_EQ(chip_with(marks + "\"V100\""), "H100");
  EXPECT_EQ(chip_with("chip = \"l4\"\n" + marks + "\"T4\""), "L4");
  EXPECT_EQ(chip_with("chip = \"own.toml\""), "Ours");
  EXPECT_THAT([&] { chip_with("chip = \"V100\""); },
              is_refused_with("course.toml:3: there is no chip `V100`"));
}

TEST_F(SmallCourse, SuggestsTheNearestLab) {
  EXPECT_THAT([&] { course_.lab("scael"); }, is_refused_with("did you mean `scale`?"));
}

TEST_F(SmallCourse, NamesAMistypedKeyAtItsLine) {
  EXPECT_THAT(edited("title =", "titel ="),
              is_refused_with("lab.toml:2: unknown key `titel`; did you mean `title`?"));
}

TEST_F(SmallCourse, NamesASyntaxErrorAtItsLine) {
  EXPECT_THAT(edited("title =", "title"), is_refused_with("lab.toml:2: "));
}

TEST_F(SmallCourse, RefusesPointsThatDoNotAddUp) {
  EXPECT_THAT(edited("points = 100", "points = 90"), is_refused_with("add up to 100, not 90"));
}

TEST_F(SmallCourse, ATechniqueNeedsWhatThoseThatItBuildsOnNeed) {
  const std::string more = R"(
      [[technique]]
      name = "first"
      points = 0
      needs = ["whole blocks"]
      limits = [{ counter = "launches", at_most = 1 }]
      [[technique]]
      name = "second"
      points = 0
      needs = ["first", "any size"]
      limits = [{ counter = "launches", at_most = 1 }]
      [[technique]]
      name = "third"
      points = 0
      needs = ["second", "coalesced"]
      limits = [{ counter = "launches", at_most = 1 }]
      [speed])";
  const std::vector<Technique> techniques = edited("[speed]", more)().techniques;

  EXPECT_THAT(techniques.at(2).builds_on, ElementsAre("first"));
  EXPECT_THAT(techniques.at(2).needs, testing::Optional(ElementsAre("whole blocks", "any size")));
  EXPECT_EQ(techniques.at(3).needs, std::nullopt);  // every test, as "coalesced" does
}

TEST_F(SmallCourse, RefusesANeedThatIsNoTechnique) {
  EXPECT_THAT(edited("[\"coalesced\"]", "[\"coalesed\"]"),
              is_refused_with("no technique `coalesed`; did you mean `coalesced`?"));
}

TEST_F(SmallCourse, RefusesAPlainShareThatIsGivenInPoints) {
  EXPECT_THAT(edited("[stages]", "[stages]\nplain_share = 30"), is_refused_with("such as 0.3"));
}

TEST_F(SmallCourse, RefusesAnotherFormat) {
  EXPECT_THAT(edited("format = 1", "format = 2"), is_refused_with("format 1 only"));
}

TEST_F(SmallCourse, ReadsALabFileSavedOnWindows) {
  edited("format = 1",
         "\xEF\xBB\xBF"
         "format = 1");
  EXPECT_EQ(edited("\n", "\r\n")().title, lab_.title);
}

TEST_F(SmallCourse, KeepsOneSeedForEachLab) {
  const auto seed = secret_seed(course_, lab_);
  write_file(secret_file(course_), replace_all(read_file(secret_file(course_)), "\n", "\r\n"));

  EXPECT_EQ(secret_seed(course_, lab_), seed);
  EXPECT_NE(secret_seed(course_, create_lab(course_, "scan")), seed);
}

TEST_F(SmallCourse, ReadsWhatAMistakeLoses) {
  const Mistake mistake = read_mistake(
      "// loses: any size, speed; finding: race; says: row 3: bad\r\nint x;", "m.cu", lab_);

  EXPECT_THAT(mistake.loses, ElementsAre("any size", "speed"));
  EXPECT_EQ(mistake.finding, "race");
  EXPECT_EQ(mistake.says, "row 3: bad");
}

TEST_F(SmallCourse, RefusesAMistakeThatNamesNothingInTheRubric) {
  EXPECT_THAT([&] { read_mistake("// loses: any sise", "m.cu", lab_); },
              is_refused_with("m.cu:1: the rubric has no `any sise`; did you mean `any size`?"));
  EXPECT_THAT([&] { read_mistake("int x;", "m.cu", lab_); }, is_refused_with("first line"));
}

TEST(Hints, FollowTheFailuresAndFallBackOnTheStart) {
  const Lab lab{.hints = {{"start", {"begin"}}, {"race", {"wait"}}, {"edges", {"guard"}}}};

  EXPECT_THAT(hints_for(lab, {"race", "edges"}), ElementsAre("wait", "guard"));
  EXPECT_THAT(hints_for(lab, {"leak"}), ElementsAre("begin"));
  EXPECT_THAT(hints_for(lab, {}), ElementsAre());
}

TEST(Thresholds, LoseEqualPointsForEachDoubling) {
  const Thresholds rule{.full = 1.5, .pass = 3, .zero = 6};

  EXPECT_EQ(rule.points_at(1.5, 20), 20);
  EXPECT_LT(rule.points_at(1.501, 20), 20);
  EXPECT_EQ(rule.points_at(3, 20), 10);
  EXPECT_EQ(rule.points_at(6, 20), 0);
}

TEST(Skeleton, KeepsTheGuidanceAndDropsTheAnswerWithItsComments) {
  EXPECT_EQ(make_skeleton("a\n  // BEGIN SOLUTION: do\n  // it.\n  // How.\n  b\n"
                          "  // END SOLUTION\nc\n",
                          "s.cu"),
            "a\n  // INSERT CODE HERE: do\n  // it.\nc\n");
}

TEST(Skeleton, TakesTheTextThatARegionGivesStudentsAndLeavesNoMark) {
  const std::string region =
      "  good\n  // STUDENTS GET\n  // bad\n  //\n  //   worse\n// END SOLUTION\n";

  EXPECT_EQ(make_skeleton("// BEGIN SOLUTION\n" + region, "s.cu"), "  bad\n\n    worse\n");
  EXPECT_THAT(make_skeleton("// BEGIN SOLUTION: mend it.\n" + region, "s.cu"),
              testing::StartsWith("// INSERT CODE HERE: mend it.\n  bad\n"));
}

TEST(Skeleton, RefusesCodeAmongTheTextForStudents) {
  EXPECT_THAT(
      [] { make_skeleton("// BEGIN SOLUTION\n// STUDENTS GET\ngood\n// END SOLUTION\n", "s.cu"); },
      is_refused_with("s.cu:3: after"));
}

TEST(AnswerKey, MustAnswerEachQuestionAndNothingElse) {
  const std::string handout = "## Task\n3. Do.\n## Questions\n1. Why?\n```\n#if\n```\n2. How?\n";

  EXPECT_THAT(problems_with_key(handout, "# Key\n1. So.\n2. Thus.\n"), ElementsAre());
  EXPECT_THAT(problems_with_key(handout, "1. So.\n2. \n3. Done.\n"),
              ElementsAre("question 2 has no answer", "answer 3 has no question"));
}

TEST(Skeleton, RefusesARegionThatIsLeftOpen) {
  EXPECT_THAT([] { make_skeleton("a\n// BEGIN SOLUTION: do.\nb\n", "s.cu"); },
              is_refused_with("s.cu:2: this region has no"));
}

TEST(Skeleton, RefusesASolutionWithNoRegion) {
  EXPECT_THAT([] { make_skeleton("int x;\n", "s.cu"); }, is_refused_with("would get the answer"));
}

}  // namespace
}  // namespace gpulab::course
