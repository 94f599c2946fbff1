#include "classroom/matching.h"

#include <gmock/gmock.h>

#include "classroom/moodle.h"
#include "support/errors.h"

namespace gpulab::classroom {
namespace {

constexpr std::string_view kWorksheet =
    "Identifier,Full name,Status,Group,Grade,Feedback comments\n"
    "Participant 17,Al,Submitted for grading - 2 hours late,,,See me\n"
    "Participant 18,Bo,Submitted for grading,Team_Red,,\n"
    "Participant 19,Cy,Submitted for grading,Team_Red,,\n";

std::vector<Student> matched(Platform platform, std::vector<Student> students,
                             std::string_view text) {
  for (Student& student : students) {
    student.work = student.name + "_" + student.key + student.email;
    student.handed_in = true;
  }
  const Sheet sheet = parse_sheet(text);
  return match_rows(platform, students, Roster(sheet));
}

// For each student, "key@row", or "key@-" without a row.
std::vector<std::string> rows_matched(Platform platform, const std::vector<Student>& students,
                                      std::string_view sheet) {
  std::vector<std::string> rows;
  for (const Student& student : matched(platform, students, sheet)) {
    rows.push_back(student.key + "@" + (student.row ? std::to_string(*student.row) : "-"));
  }
  return rows;
}

TEST(Matching, MatchesCanvasByItsIdAloneAndAddsWhoIsMissing) {
  EXPECT_THAT(rows_matched(Platform::canvas, {{.name = "Al", .key = "2"}, {.key = "9"}},
                           "Student,ID,SIS User ID\nAl,1,2\nAl,2,9\n"),
              testing::ElementsAre("2@1", "9@-", "1@0"));
}

TEST(Matching, MatchesAStudentNumberThatLostItsZerosAndAnEmailInAnyCase) {
  EXPECT_THAT(rows_matched(Platform::gradescope, {{.key = "0042"}, {.email = "Bo@Example.edu"}},
                           "ID number,Email address\n42,\n,bo@example.edu\n"),
              testing::ElementsAre("0042@0", "@1"));
}

TEST(Matching, LeavesAFilesDateOutOfTheStudentsId) {
  EXPECT_THAT(rows_matched(Platform::folders, {{.key = "al_2027_01_04"}, {.key = "b_2027_01_04"}},
                           "Username,Name\nal,Al\nb_2027_01_04,Bo\n"),
              testing::ElementsAre("al@0", "b_2027_01_04@1"));
}

TEST(Matching, GivesARowToNeitherOfTwoSubmissionsThatClaimIt) {
  EXPECT_THAT(rows_matched(Platform::folders, {{.key = "al"}, {.key = "42"}},
                           "Username,ID number\nal,42\n"),
              testing::ElementsAre("al@-", "42@-", "42@0"));
}

TEST(Matching, MatchesNoCanvasFileThatHasAClassmatesName) {
  EXPECT_THAT(rows_matched(Platform::canvas, {{.name = "ayal", .key = "2"}},
                           "Student,ID\n\"Ay, Al\",1\nBo,2\n"),
              testing::ElementsAre("2@-", "1@0", "2@1"));
}

TEST(Matching, MatchesNoGradescopeIdThatIsAClassmatesUnlessTheEmailAgrees) {
  const std::string_view sheet = "Name,ID number,Email\n\"Ay, Al\",1,a@x\n\"By, Bo\",2,b@x\n";
  EXPECT_THAT(rows_matched(Platform::gradescope, {{.name = "Al Ay", .key = "2"}}, sheet),
              testing::ElementsAre("2@-", "1@0", "2@1"));
  EXPECT_THAT(
      rows_matched(Platform::gradescope, {{.name = "Al Ay", .key = "2", .email = "b@x"}}, sheet),
      testing::ElementsAre("2@1", "1@0"));
}

TEST(Matching, KnowsANameThatAMacHasUnzipped) {
  EXPECT_THAT(
      matched(Platform::canvas, {{.name = "ayzoe\u0308", .key = "1"}}, "Student,ID\nZoë Ay,1\n")[0]
          .concerns,
      testing::IsEmpty());
  EXPECT_EQ(matched(Platform::moodle, {{.name = "Zoe\u0308 Ay", .key = "1"}},
                    "Identifier,Name\nP 1,Zoë Ay\n")[0]
                .row,
            0);
}

TEST(Matching, SeesACanvasGroupInAnyAlphabet) {
  const auto students = matched(
      Platform::canvas, {{.name = "ивановиван", .key = "1"}, {.name = "команда", .key = "2"}},
      "Student,ID\n\"Иванов, Иван\",1\n\"Петров, Пётр\",2\n");
  EXPECT_THAT(students[0].concerns, testing::IsEmpty());
  EXPECT_THAT(students[1].concerns, testing::ElementsAre(testing::HasSubstr("group")));
}

TEST(Matching, GivesAMoodleGroupsWorkToItsMembersAndNotToTheParticipantWithItsNumber) {
  EXPECT_THAT(rows_matched(Platform::moodle, {{.name = "Team Red", .key = "17"}}, kWorksheet),
              testing::ElementsAre("18@1", "19@2", "17@0"));
}

TEST(Matching, GivesAnUnknownMoodleGroupNeitherAParticipantsRowNorTheirId) {
  std::vector<Student> students =
      matched(Platform::moodle, {{.name = "Blue", .key = "17"}}, kWorksheet);
  assign_ids(students);
  EXPECT_EQ(students[0].row, std::nullopt);
  EXPECT_EQ(students[0].id, "Blue_17");
  EXPECT_EQ(students[1].id, "17");
}

TEST(Matching, ChoosesNeitherOfTwoGroupsThatMoodleCleansToOneName) {
  EXPECT_THAT(rows_matched(Platform::moodle, {{.name = "As", .key = "1"}},
                           "Identifier,Name,Group\nP 1,Al,A's\nP 2,Bo,As\n"),
              testing::ElementsAre("1@-", "1@0", "2@1"));
}

TEST(Matching, MatchesAnAnonymousParticipant) {
  EXPECT_EQ(matched(Platform::moodle, {{.name = "Participant", .key = "17"}}, kWorksheet)[0].row,
            0);
}

TEST(Matching, TakesLatenessFromMoodlesWorksheet) {
  const auto students = matched(
      Platform::moodle, {{.name = "Al", .key = "17"}, {.name = "Bo", .key = "18"}}, kWorksheet);
  EXPECT_TRUE(students[0].late);
  EXPECT_FALSE(students[1].late);
}

TEST(Matching, ReadsMoodlesStatusInAnyLanguage) {
  EXPECT_TRUE(read_moodle_status("Submitted for grading – 2 hours late").late);
  EXPECT_TRUE(read_moodle_status("Zur Bewertung abgegeben - 2 Stunden später - Bewertet").late);
  EXPECT_FALSE(read_moodle_status("Submitted - Extension granted until: 5 May 2027, 9:00").late);
  EXPECT_TRUE(read_moodle_status("Brouillon (non remis) - En retard de 1 jour").draft);
  EXPECT_FALSE(read_moodle_status("Remis pour évaluation").draft);
}

TEST(Matching, AsksForALookAtADraftAndAtALockedGrade) {
  const auto students =
      matched(Platform::moodle, {{.name = "Al", .key = "1"}},
              "Identifier,Name,Status,Grade can be changed\nP 1,Al,Draft (not submitted),No\n");
  EXPECT_THAT(students[0].concerns,
              testing::ElementsAre(testing::HasSubstr("draft"), testing::HasSubstr("locked")));
}

TEST(Matching, RefusesToMatchMoodlesParticipantNumbersWithOtherIds) {
  EXPECT_THROW(rows_matched(Platform::moodle, {{.key = "17"}}, "ID number,Name\n17,Al\n"), Failure);
}

TEST(StudentIds, AreSafeAndDistinctWhateverTheKeys) {
  std::vector<Student> students = {{.key = "al"}, {.key = "AL"}, {.key = "../é"}, {.key = "../è"}};
  for (Student& student : students) student.row = 0;
  assign_ids(students);
  EXPECT_EQ(students[0].id, "al");
  EXPECT_EQ(students[1].id, "AL+2");
  EXPECT_THAT(students[2].id, testing::MatchesRegex("_[._]+-[0-9a-f]{6}"));
  EXPECT_NE(students[2].id, students[3].id);
}

}  // namespace
}  // namespace gpulab::classroom
