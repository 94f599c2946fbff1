#include "course/course.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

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

TEST(Skeleton, RefusesARegionThatIsLeftOpen) {
  EXPECT_THAT([] { make_skeleton("a\n// BEGIN SOLUTION: do.\nb\n", "s.cu"); },
              is_refused_with("s.cu:2: this region has no"));
}

TEST(Skeleton, RefusesASolutionWithNoRegion) {
  EXPECT_THAT([] { make_skeleton("int x;\n", "s.cu"); }, is_refused_with("would get the answer"));
}

}  // namespace
}  // namespace gpulab::course
