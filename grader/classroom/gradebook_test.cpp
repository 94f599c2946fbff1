#include "classroom/gradebook.h"

#include <gmock/gmock.h>

#include "support/errors.h"

namespace gpulab::classroom {
namespace {

constexpr std::string_view kWorksheet =
    "Identifier,Full name,Status,Group,Grade,Feedback comments\n"
    "Participant 17,Al,Submitted for grading - 2 hours late,,,See me\n"
    "Participant 18,Bo,Submitted for grading,Team_Red,,\n"
    "Participant 19,Cy,Submitted for grading,Team_Red,,\n";

// For each student, "key@row", or "key@-" without a row.
std::vector<std::string> rows_matched(Platform platform, const std::vector<Student>& students,
                                      std::string_view sheet) {
  std::vector<std::string> rows;
  for (const Student& student : match_rows(platform, students, parse_sheet(sheet))) {
    rows.push_back(student.key + "@" + (student.row ? std::to_string(*student.row) : "-"));
  }
  return rows;
}

TEST(Gradebook, MatchesCanvasByItsIdAloneAndAddsWhoIsMissing) {
  EXPECT_THAT(rows_matched(Platform::canvas, {{.name = "Al", .key = "2"}, {.key = "9"}},
                           "Student,ID,SIS User ID\nAl,1,2\nAl,2,9\n"),
              testing::ElementsAre("2@1", "9@-", "1@0"));
}

TEST(Gradebook, MatchesAStudentNumberThatLostItsZerosAndAnEmailInAnyCase) {
  EXPECT_THAT(rows_matched(Platform::gradescope, {{.key = "0042"}, {.email = "Bo@Example.edu"}},
                           "ID number,Email address\n42,\n,bo@example.edu\n"),
              testing::ElementsAre("0042@0", "@1"));
}

TEST(Gradebook, GivesARowToNeitherOfTwoSubmissionsThatClaimIt) {
  EXPECT_THAT(rows_matched(Platform::folders, {{.key = "al"}, {.key = "42"}},
                           "Username,ID number\nal,42\n"),
              testing::ElementsAre("al@-", "42@-"));
}

TEST(Gradebook, GivesAMoodleGroupsWorkToItsMembersAndNotToTheParticipantWithItsNumber) {
  const auto students =
      match_rows(Platform::moodle, {{.name = "Team Red", .key = "17", .files = "work"}},
                 parse_sheet(kWorksheet));
  std::vector<std::string> work;
  for (const Student& student : students) work.push_back(student.name + ":" + student.files);
  EXPECT_THAT(work, testing::ElementsAre("Bo:work", "Cy:work", "Al:"));
}

TEST(Gradebook, TakesLatenessFromMoodlesWorksheet) {
  const auto students =
      match_rows(Platform::moodle, {{.key = "17"}, {.key = "18"}}, parse_sheet(kWorksheet));
  EXPECT_TRUE(students[0].late);
  EXPECT_FALSE(students[1].late);
}

TEST(Gradebook, RefusesToMatchMoodlesParticipantNumbersWithOtherIds) {
  EXPECT_THROW(rows_matched(Platform::moodle, {{.key = "17"}}, "ID number,Name\n17,Al\n"), Failure);
}

TEST(Gradebook, ReplacesItsOwnCommentAndKeepsTheTeachers) {
  Sheet sheet = parse_sheet(kWorksheet);
  fill_row(sheet, 0, 1, "first");
  fill_row(sheet, 0, 7.504, "second");
  EXPECT_EQ(sheet.cell(0, Role::grade), "7.5");
  EXPECT_EQ(sheet.cell(0, Role::feedback), "See me<pre>Feedback from gpulab\nsecond</pre>");
}

TEST(Gradebook, LeavesAnExcusedStudentExcused) {
  Sheet sheet = parse_sheet("Student,ID,Tiled\nAl,1,EX\n");
  choose_grade_column(sheet, "", {"tiled"});
  fill_row(sheet, 0, 50, "");
  EXPECT_EQ(sheet.cell(0, Role::grade), "EX");
}

TEST(StudentIds, AreSafeAndDistinctWhateverTheKeys) {
  std::vector<Student> students = {{.key = "al"}, {.key = "AL"}, {.key = "../é"}, {.key = "../è"}};
  assign_ids(students);
  EXPECT_EQ(students[0].id, "al");
  EXPECT_EQ(students[1].id, "AL+2");
  EXPECT_THAT(students[2].id, testing::MatchesRegex("_[._]+-[0-9a-f]{6}"));
  EXPECT_NE(students[2].id, students[3].id);
}

}  // namespace
}  // namespace gpulab::classroom
