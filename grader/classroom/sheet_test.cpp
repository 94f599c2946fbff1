#include "classroom/sheet.h"

#include <gmock/gmock.h>

#include "classroom/grade_column.h"
#include "support/errors.h"

namespace gpulab::classroom {
namespace {

constexpr std::string_view kCleanExport =
    "Student,ID,SIS User ID,Section,Quiz (7),Tiled lab (8),Tiled Current Score\n"
    "Points Possible,,,,5,20,(read only)\n"
    "\"Ay, Zoë\",4711,42,A,4,,80\n";

auto fails_saying(const std::string& words) {
  return testing::ThrowsMessage<Failure>(testing::HasSubstr(words));
}

std::string grade_title(std::string_view text, const std::string& chosen, const std::string& lab) {
  Sheet sheet = parse_sheet(text);
  choose_grade_column(sheet, chosen, {lab});
  return sheet.header.at(sheet.column(Role::grade).value_or(0));
}

TEST(Sheet, WritesACleanExportBackUnchanged) {
  EXPECT_EQ(write_sheet(parse_sheet(kCleanExport)), kCleanExport);
}

TEST(Sheet, WritesANameThatIsAFormulaAsText) {
  EXPECT_EQ(write_sheet(parse_sheet("Username,Name,Sum\nal,=A1,=B2\n")),
            "Username,Name,Sum\nal,'=A1,=B2\n");
}

TEST(Sheet, RestoresAnExportThatASpreadsheetHasBeenThrough) {
  const std::string resaved =
      "sep=;\r\nMy class;;\r\n\r\n"
      "id ;STUDENT;SIS User ID;Section;Quiz (7);Tiled lab (8);Tiled Current Score;;\r\n"
      "4.711,00;Ay, Zoë;42;A;4;;80;;\r\n"
      ";Points Possible;;;5;20;(read only)\r\n"
      ";Average;;;4\r\n;;;\r\n";
  EXPECT_EQ(write_sheet(parse_sheet(resaved)), kCleanExport);
}

TEST(Sheet, KnowsThePointsPossibleByTheirPlaceWhenTheTitleIsLost) {
  Sheet sheet = parse_sheet("Student,ID,Tiled (8)\n,,Manual Posting\nPuntos,,20\nAy,1,\n");
  choose_grade_column(sheet, "", {"tiled"});
  EXPECT_EQ(maximum_grade(sheet), 20);
}

TEST(Sheet, TakesNoSummaryForAStudent) {
  const auto students = [](const std::string& text) { return parse_sheet(text).rows.size(); };
  for (const char* row : {"Total,,,9", "Class average:,,,9", ",65,SUM,9", "Mean,#DIV/0!,#DIV/0!,9",
                          ",Gemiddelde,,9", "---,---,---,---"}) {
    EXPECT_EQ(students("Username,Student ID,Name,Lab\nal,1,Al,\n" + std::string(row)), 1) << row;
  }
  for (const char* row : {"max,,,", "bo,,,", ",2,,", "sum,2,Sum Lee,", ",2,\"Mean, Dara\","}) {
    EXPECT_EQ(students("Username,Student ID,Name,Lab\nal,1,Al,\n" + std::string(row)), 2) << row;
  }
  EXPECT_THAT(parse_sheet("Student,ID\nAl,1\n,Total\n").notes,
              testing::ElementsAre(testing::HasSubstr("`Total`")));
}

TEST(Sheet, TellsAStudentWhoIsNamedLikeASummaryByTheNumbers) {
  const auto students = [](const std::string& text) { return parse_sheet(text).rows.size(); };
  const std::string by_number = "Student,ID,Lab\nAl,1001,4\nBo,1004,7\n";
  EXPECT_EQ(students(by_number + "Soma,1009,\nMedia,1010,7\n"), 4);
  EXPECT_EQ(students(by_number + "Soma,2005,11\nMedia,\"1002,5\",6\nTotal,,3\n"), 2);
  const std::string by_login = "Username,Lab\nal,4\nbo,7\n";
  EXPECT_EQ(students(by_login + "suma,\nsoma,9\n"), 4);
  EXPECT_EQ(students(by_login + "Suma,11\n"), 2);
}

std::optional<double> maximum_in(const std::string& text) {
  Sheet sheet = parse_sheet(text);
  choose_grade_column(sheet, "", {"lab 5"});
  return maximum_grade(sheet);
}

TEST(Sheet, ReadsAMaximumHoweverItIsSpacedOrSaysThatItCannot) {
  const auto brightspace = [](const std::string& title) {
    return maximum_in("Username," + title + ",End-of-Line Indicator\n#al,,#\n");
  };
  const auto blackboard = [](const std::string& title) {
    return maximum_in("Username," + title + "\nal,\n");
  };
  EXPECT_EQ(brightspace("Lab 5 Points Grade <Numeric Max Points: 20 Weight:10>"), 20);
  EXPECT_EQ(brightspace("Lab_5_Points_Grade_<Numeric_MaxPoints:20>"), 20);
  EXPECT_EQ(brightspace("Lab 5 Points Grade"), std::nullopt);
  EXPECT_EQ(blackboard("Lab 5[Total Pts:20 Score]|7"), 20);
  EXPECT_EQ(maximum_in("Username,Lab 5\nal,\nPoints possible,20\n"), 20);
  for (const char* rest : {"<Numeric MaxPoints:2", "<Numeric Max:20>"})
    EXPECT_THROW(brightspace("Lab 5 Points Grade " + std::string(rest)), Failure) << rest;
  EXPECT_THROW(blackboard("Lab 5 [Total Pts 20 Score] |7"), Failure);
}

TEST(Sheet, GivesANewAssignmentItsPointsPossible) {
  Sheet sheet = parse_sheet("Student,ID,Quiz (7)\nPoints Possible,,5\nAy,1,\n");
  choose_grade_column(sheet, "Lab 5", {"tiled"});
  state_maximum_grade(sheet, 100);
  EXPECT_THAT(write_sheet(sheet), testing::HasSubstr("\nPoints Possible,,5,100\n"));
}

TEST(Sheet, RefusesIdsThatASpreadsheetRounded) {
  EXPECT_THAT([] { parse_sheet("Student,ID\nAy,1.23457E+15\n"); }, fails_saying("1.23457E+15"));
}

TEST(Sheet, SaysWhatIsWrongWithOtherFiles) {
  EXPECT_THAT([] { parse_sheet("PK\3\4..."); }, fails_saying("damaged"));
  EXPECT_THAT([] { parse_sheet("\xD0\xCF\x11\xE0"); }, fails_saying("save it as .xlsx or CSV"));
  EXPECT_THAT([] { parse_sheet("Ay,4711\n"); }, fails_saying("header row"));
  EXPECT_THAT([] { parse_sheet("Identificatie,Cijfer\nDeelnemer 1,\n"); }, fails_saying("English"));
  EXPECT_THAT([] { parse_sheet("Student,ID\n"); }, fails_saying("no students"));
}

TEST(Sheet, FindsTheLabsColumnAndItsMaximum) {
  Sheet sheet = parse_sheet(kCleanExport);
  choose_grade_column(sheet, "", {"tiled lab"});
  EXPECT_EQ(sheet.column(Role::grade), 5);
  EXPECT_EQ(maximum_grade(sheet), 20);
}

TEST(Sheet, TakesNoColumnForAPartOfItsTitle) {
  EXPECT_THAT([] { grade_title(kCleanExport, "", "tiled"); }, fails_saying("--column"));
  EXPECT_EQ(grade_title(kCleanExport, "Tiled", "x"), "Tiled");
  EXPECT_EQ(grade_title("Student,ID,Lab 1.1 (3),Lab 1+ (4)\nAy,1\n", "Lab 1", "x"), "Lab 1");
}

TEST(Sheet, TellsTwoAssignmentsOfOneTitleApartOnlyByTheirNumbers) {
  constexpr std::string_view kTwice = "Student,ID,Tiled (3),Tiled (4)\nAy,1\n";
  EXPECT_THAT([&] { grade_title(kTwice, "Tiled", "x"); }, fails_saying("\n  Tiled (4)"));
  EXPECT_EQ(grade_title(kTwice, "Tiled (4)", "x"), "Tiled (4)");
}

TEST(Sheet, FindsTheAssignmentInMoodlesGradebookAndNotTheQuiz) {
  EXPECT_EQ(grade_title("Username,Quiz: Tiled (Real),Assignment: Tiled (Real)\nal\n", "", "Tiled"),
            "Assignment: Tiled (Real)");
}

TEST(Sheet, WritesNoColumnThatTheLmsOrTheTeacherHasAnotherUseFor) {
  for (const char* title : {"Section", "ID", "Tiled Current Score", "Lab Final Score"}) {
    EXPECT_THAT([&] { grade_title(kCleanExport, title, "x"); }, fails_saying("--column")) << title;
  }
  EXPECT_THAT([] { grade_title("Username,Note\nal,ill\n", "", "x"); }, fails_saying("--column"));
}

TEST(Sheet, RefusesMarksThatMoodleWouldDrop) {
  for (const char* scale : {"Identifier,Grade,Scale\n", "ID,Bewertung,Skala\n"}) {
    const Sheet sheet = parse_sheet(std::string(scale) + "P 1,,\"Fail\nPass\"\n");
    EXPECT_THAT([&] { maximum_grade(sheet, 20); }, fails_saying("on a scale"));
  }
  const Sheet sheet = parse_sheet("Identifier,Grade,Maximum Grade\nP 1,,10.00\n");
  EXPECT_THAT([&] { maximum_grade(sheet, 20); }, fails_saying("maximum grade, 10"));
}

TEST(Sheet, AsksRatherThanGuessAColumn) {
  EXPECT_THAT([] { grade_title(kCleanExport, "", "sgemm"); }, fails_saying("\n  Quiz (7)"));
  EXPECT_THAT([] { grade_title("Student,ID,Tiled 1,Tiled 2\nAy,1\n", "", "tiled"); },
              fails_saying("--column"));
}

TEST(Sheet, PrefersTheColumnWithExactlyTheChosenTitle) {
  EXPECT_EQ(grade_title("Student,ID,Lab 1 bonus (3),Lab 1 (4),Lab 10 (5)\nAy,1\n", "lab 1", "x"),
            "Lab 1 (4)");
}

TEST(Sheet, AddsAColumnToAPlainClassList) {
  EXPECT_EQ(grade_title("First name,Last name,Email address\nZoë,Ay,z@example.edu\n", "", "Tiled"),
            "Tiled");
}

TEST(Sheet, ReadsAWorksheetInGerman) {
  Sheet sheet =
      parse_sheet("ID;Vollständiger Name;Bewertung;Bestwertung\nTeilnehmer/in8841;Zoë Ay;;10,00\n");
  choose_grade_column(sheet, "", {"tiled"});
  EXPECT_EQ(sheet.kind, SheetKind::moodle_worksheet);
  EXPECT_EQ(sheet.cell(0, Role::participant), "8841");
  EXPECT_EQ(sheet.column(Role::grade), 2);
  EXPECT_EQ(maximum_grade(sheet), 10);
}

}  // namespace
}  // namespace gpulab::classroom
