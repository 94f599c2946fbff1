// Through the real program and the real compiler, on the lab that `new-lab` makes.
#include <gmock/gmock.h>

#include "classroom/csv.h"
#include "classroom/small_course_test.h"
#include "report/json.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

using testing::HasSubstr;
using testing::Not;

using Commands = SmallCourse;

TEST_F(Commands, AHandoutJudgesSpeedWithoutTheSolutionsSourceOrPtx) {
  const std::filesystem::path students = folder_ / "students";
  ASSERT_EQ(gpulab({"handout", students}).err.find("error"), std::string::npos);
  const std::filesystem::path lab = students / "labs" / lab_.name;
  EXPECT_TRUE(std::filesystem::exists(lab / "reference.o"));
  for (const std::filesystem::path& file : list_files(lab)) {
    for (const char* sign : {"BEGIN SOLUTION", ".entry", "ld.global", ".debug_line", ".nv_debug"}) {
      EXPECT_EQ(read_file(lab / file).find(sign), std::string::npos) << sign << " in " << file;
    }
  }

  write_file(lab / lab_.file, read_file(lab_.solution()));
  // In the place of the staff's copy, its public tests need not be compiled again.
  remove_tree(course_.root);
  std::filesystem::rename(students, course_.root);
  gpulab({"check", "scale", "--device=sim", "--json=result.json"});

  const judge::Result result = report::from_json(read_file(course_.root / "result.json"));
  EXPECT_TRUE(result.passed) << result.message;
  EXPECT_DOUBLE_EQ(result.speed.value_or(judge::Speed()).ratio, 1);
}

TEST_F(Commands, GradeAClassThenFindUnmatchedWorkThenReplayAGradeWithoutTheCourse) {
  hand_in_a_class();

  const Captured run = gpulab({"grade-class", "scale", "../class", "--out=../marks"});

  ASSERT_TRUE(run.exit.ok()) << run.err;
  const std::string gradebook = read_file(folder_ / "marks/gradebook.csv");
  EXPECT_THAT(gradebook,
              HasSubstr("\npdf,,pdf,pdf,,\nright,,right,right,,100\ntypo,,typo,typo,,0\n"));
  EXPECT_THAT(read_file(folder_ / "marks/feedback/wrong.txt"),
              testing::AllOf(HasSubstr("out-of-bounds"), Not(HasSubstr(folder_.path().string()))));

  write_scratch_file(folder_ / "list.csv", "Username,Name\nright,R\ntypo,T\nwrong,W\n");
  const Captured again =
      gpulab({"grade-class", "scale", "../class", "--gradebook=../list.csv", "--out=../marks"});
  EXPECT_EQ(again.exit.code, 2);
  EXPECT_THAT(std::string(split_lines(again.err).back()), HasSubstr("1 submission is unmatched"));
  EXPECT_THAT(read_file(folder_ / "marks/gradebook.csv"), HasSubstr("right,R,100\n"));

  remove_tree(course_.root);
  run_command({.arguments = {"sh", "marks/records/wrong.sh", "--json=replay.json"},
               .folder = folder_.path()});
  const judge::Result result = report::from_json(read_file(folder_ / "replay.json"));
  EXPECT_THAT(gradebook, HasSubstr("wrong,," + format_mark(judge::points(result).score) + "\n"));
  EXPECT_THAT(read_file(folder_ / "marks/records/wrong.json"), HasSubstr(result.seed));
}

}  // namespace
}  // namespace gpulab::classroom
