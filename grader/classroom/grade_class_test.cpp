#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "classroom/class_test.h"
#include "classroom/first_release.h"
#include "classroom/outcome_text.h"
#include "support/errors.h"

namespace gpulab::classroom {
namespace {

using testing::HasSubstr;
using testing::Not;

using GradeClass = ClassFixture;

TEST_F(GradeClass, WritesCanvassImportFromItsDownload) {
  download({{"al_LATE_11_901_answer.cu", scoring(62.5)}, {"bo_12_902_answer.cu", scoring(100)}});
  grade();
  EXPECT_EQ(output("gradebook.csv"),
            "Student,ID,SIS User ID,SIS Login ID,Section,Tiled\nPoints Possible,,,,,100\n"
            "al,11,,,,62.5\nbo,12,,,,100\n");
}

TEST_F(GradeClass, ScalesMarksIntoTheTeachersExportAndListsTheOddCases) {
  download({{"al_LATE_11_901_answer.cu", scoring(50)}, {"zed_99_902_answer.cu", scoring(100)}});
  give_gradebook("Student,ID,Section,Tiled (5)\nPoints Possible,,,8\nAl,11,A,\nBo,12,A,3\n");
  grade();
  EXPECT_EQ(output("gradebook.csv"),
            "Student,ID,Section,Tiled (5)\nPoints Possible,,,8\nAl,11,A,4\nBo,12,A,3\n");
  EXPECT_THAT(section("late"), HasSubstr(">Al<"));
  EXPECT_THAT(section("missing"), HasSubstr(">Bo<"));
  EXPECT_THAT(section("unmatched"), HasSubstr(">zed_99<"));
}

TEST_F(GradeClass, GivesBackTheNameThatCanvasChangedWhenAnotherFileIncludesIt) {
  download(
      {{"al_11_901_answer-2.cu", scoring(50)}, {"al_11_902_b.cu", {"#include \"answer.cu\""}}});
  EXPECT_EQ(grade().summary.marks.at(0).value, 50);
}

TEST_F(GradeClass, WritesMoodlesWorksheetFromItsDownload) {
  download({{"Al Ay_8841_assignsubmission_file/answer.cu", scoring(50)}});
  grade();
  EXPECT_THAT(output("gradebook.csv"),
              testing::StartsWith("Identifier,Full name,Grade,Last modified (grade),Feedback "
                                  "comments\nParticipant 8841,Al Ay,50,-,\"<pre>"));
}

TEST_F(GradeClass, GradesAGradescopeGroupOnceAndMarksEachMember) {
  download({{"e/submission_7/answer.cu", scoring(50)},
            {"e/submission_metadata.yml",
             {"submission_7:\n  :submitters:\n  - :sid: '01'\n  - :email: b@example.edu\n"
              "  :created_at: 1970-01-01 00:01:00 Z\n"}}});
  options_.due = 59;
  EXPECT_TRUE(grade().summary.marks.at(1).student.late);
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("\n,,01,,,50\n,,,b@example.edu,,50\n"));
  EXPECT_EQ(gradings(), 1);
  EXPECT_THAT(list_files(folder_ / "out/jplag"),
              testing::ElementsAre("base/matmul.cu", "submissions/01/answer.cu"));
}

TEST_F(GradeClass, KeepsHiddenSizesAndTheSeedInTheRecordAndOutOfTheFeedback) {
  hand_in("al/answer.cu", result_scoring(50));
  grade();
  for (const char* secret : {"31337", "the-secret-seed"}) {
    EXPECT_THAT(output("records/al.json"), HasSubstr(secret));
    EXPECT_THAT(output("feedback/al.txt"), Not(HasSubstr(secret)));
  }
  EXPECT_THAT(output("records/al.json"), HasSubstr("\n \"score\": 50.0,\n"));
  // This parses the record, and takes the causes from its result.
  EXPECT_THAT(
      read_first_release_folder(folder_ / "out").value().students.at(0).attempts.at(0).causes,
      testing::ElementsAre("fails \"any size\""));
  EXPECT_THAT(output("feedback/al.txt"), testing::StartsWith("For al\nYour mark: 50 of 100\n"));
}

TEST_F(GradeClass, NamesEachCommonMistakeAndLeadsToItsStudents) {
  judge::Result result = result_scoring(50);
  result.rubric.push_back(
      {judge::Category::technique, "coalesced loads", judge::Standing::missed, 0, 0, "2 sectors"});
  hand_in("al/answer.cu", result);
  hand_in("bo/answer.cu", result_scoring(50));
  grade();
  const std::string mistakes = section("findings");
  const std::string missed = mistakes.substr(mistakes.find("missed &quot;coalesced loads&quot;"));
  EXPECT_THAT(missed.substr(0, missed.find("</details>")),
              testing::AllOf(HasSubstr("feedback/al.txt"), HasSubstr("2 sectors"),
                             Not(HasSubstr("bo.txt"))));
}

TEST_F(GradeClass, KeepsAStudentsNameAsText) {
  hand_in("=1+<b>/answer.cu", result_scoring(50));
  hand_in("bo/answer.cu", result_scoring(50));
  grade();
  EXPECT_THAT(output("class.html"), Not(HasSubstr("+<b>")));
  EXPECT_THAT(output("scores.csv"), HasSubstr(",'=1+<b>,"));
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("\n'=1+<b>,"));
}

TEST_F(GradeClass, GivesNoMarkWhereTheGraderCrashedOrRefusedAndGradesTheRest) {
  write_scratch_file(options_.input / "al/first.sh", "kill -KILL $$");
  hand_in("bo/answer.cu", {.outcome = judge::Outcome::refused, .message = "it is a PDF"});
  hand_in("cy/answer.cu", result_scoring(70));
  grade();
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("al,,\nbo,,bo,bo,,\ncy,,cy,cy,,70\n"));
  EXPECT_THAT(section("look"), testing::AllOf(HasSubstr("signal 9"), HasSubstr("it is a PDF")));
}

TEST_F(GradeClass, AsksForALookAtASkeletonThatWasHandedInUnchanged) {
  judge::Result result = result_scoring(0);
  result.sources[0].text = read_file(lab_.skeleton());
  hand_in("al/answer.cu", result);
  grade();
  EXPECT_THAT(section("look"), HasSubstr("skeleton unchanged"));
}

TEST_F(GradeClass, StopsNobodyElseForTheNamesOfOneStudentsFiles) {
  download({{"Al_1_assignsubmission_file_../escaped.cu", scoring(50)},
            {"Bo_2_assignsubmission_file/..\\..\\escaped.cu", scoring(50)},
            {"Cy_3_assignsubmission_file/a", scoring(50)},
            {"Cy_3_assignsubmission_file/a/answer.cu", scoring(50)},
            {"Di_4_assignsubmission_file/" + std::string(600, 'x') + ".pdf", {}},
            {"Di_4_assignsubmission_file/answer.cu", scoring(50)}});
  std::vector<Status> statuses;
  for (const Mark& mark : grade().summary.marks) statuses.push_back(mark.status);
  EXPECT_THAT(statuses, testing::ElementsAre(Status::unusable, Status::unusable, Status::unusable,
                                             Status::graded));
}

TEST_F(GradeClass, GradesTheLaterOfTwoCanvasAttemptsAndAsksForALook) {
  write_scratch_file(lab_.folder / "answer.cu", "");
  download({{"al_11_999_answer.cu", scoring(10)},
            {"al_LATE_11_1000_answer-1.cu", scoring(20)},
            {"bo_12_998_answer-1.cu", scoring(30)},
            {"bo_12_1001_answer-2.cu", scoring(40)},
            {"bo_12_1002_report-1.pdf", {"%PDF"}}});
  const std::vector<Mark> marks = grade().summary.marks;
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("al,11,,,,20\nbo,12,,,,40\n"));
  EXPECT_TRUE(marks.at(0).student.late && marks.at(0).needs_a_look());
  EXPECT_TRUE(!marks.at(1).student.late && marks.at(1).needs_a_look());
}

TEST_F(GradeClass, DropsNeitherOfTwoCanvasFilesThatMayBeDifferentParts) {
  download({{"al_11_901_answer.cu", scoring(10)}, {"al_11_902_answer-2.cu", {"// more"}}});
  const Mark mark = grade().summary.marks.at(0);
  EXPECT_EQ(mark.value, 10);
  EXPECT_TRUE(mark.needs_a_look());
}

TEST_F(GradeClass, EndsOnUnmatchedWorkUntilItIsAssignedOrDismissed) {
  download({{"team_11_901_answer.cu", scoring(50)},
            {"zed_99_902_answer.cu", scoring(60)},
            {"test_98_903_answer.cu", scoring(70)}});
  give_gradebook("Student,ID,SIS Login ID,Tiled\nAl,11,al\nBo,12,bo\nCy,13,cy\n");
  const ClassOutcome outcome = grade();
  EXPECT_THAT(unfinished_business(outcome), HasSubstr("2 submissions are unmatched"));
  EXPECT_THAT(outcome_text(outcome, "out"), HasSubstr("`team_11` seems to be a group's"));
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("al,50\nBo,12,bo,\nCy,13,cy,\n"));

  adjust(R"(assign = [{work = "team_11", student = ["11", "bo"]}, {work = "zed_99", student = "13"}]
            dismiss = [{work = "test_98"}])");
  EXPECT_EQ(unfinished_business(grade()), "");
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("al,50\nBo,12,bo,50\nCy,13,cy,60\n"));

  adjust(R"(dismiss = [{work = "test_89"}])");
  EXPECT_THAT([&] { grade(); }, testing::ThrowsMessage<Failure>(HasSubstr("mean `test_98`")));
}

TEST_F(GradeClass, RefusesALayoutThatNamesNobody) {
  download({{"Ay, Al(al)/answer.cu", scoring(50)}, {"Be, Bo(bo)/answer.cu", scoring(50)}});
  give_gradebook("Username,Name\nal,Al\nbo,Bo\n");
  EXPECT_THAT([&] { grade(); }, testing::ThrowsMessage<Failure>(HasSubstr("layout is unknown")));
}

TEST_F(GradeClass, TellsWhoHandedInAPdfOneThing) {
  judge::Result result = result_scoring(0);
  result.outcome = judge::Outcome::refused;
  result.message = "a.pdf is a PDF";
  hand_in("al/answer.cu", result);
  grade();
  EXPECT_EQ(
      output("feedback/al.txt"),
      "For al\nYou have no mark yet.\n\nWhat you handed in could not be graded: a.pdf is a PDF\n");
}

// Writing a file over this size fails, as on a full disk.
class SmallDisk {
 public:
  explicit SmallDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~SmallDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int);
};

TEST_F(GradeClass, DropsNothingWhenTheDiskFillsAndGradesTheOthers) {
  hand_in("al/answer.cu", result_scoring(50));
  write_scratch_file(options_.input / "al/data.bin", std::string(2 << 20, 'x'));
  adjust(R"(adjust = [{student = "al", subtract = 10, reason = "late"}])");
  hand_in("bo/answer.cu", result_scoring(60));
  grade();
  const std::string feedback = output("feedback/al.txt");
  const std::string record = output("records/al.json");
  hand_in("bo/answer.cu", result_scoring(70));

  const SmallDisk disk(1 << 20);
  const ClassOutcome outcome = grade();

  EXPECT_THAT(unfinished_business(outcome), HasSubstr("1 student was not graded"));
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("al,,40\nbo,,bo,bo,,70\n"));
  EXPECT_THAT(outcome.moves, testing::SizeIs(1));
  EXPECT_EQ(output("feedback/al.txt"), feedback);
  EXPECT_EQ(output("records/al.json"), record);
}

TEST_F(GradeClass, KeepsTheLastMarkWhenARegradeCrashes) {
  hand_in("al/answer.cu", result_scoring(50));
  grade();
  write_scratch_file(options_.input / "al/first.sh", "kill -KILL $$");
  EXPECT_THAT(unfinished_business(grade()), HasSubstr("signal 9"));
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("al,,50\n"));
}

TEST_F(GradeClass, GivesNoMarkWhilePointsArePending) {
  judge::Result result = result_scoring(80);
  result.rubric[0].standing = judge::Standing::inconclusive;
  hand_in("al/answer.cu", result);
  EXPECT_EQ(grade().summary.marks.at(0).value, std::nullopt);
}

TEST_F(GradeClass, LabelsAdvisoryMarksByTheGradebooksName) {
  judge::Result result = result_scoring(80);
  result.advisory = "another CUDA";
  hand_in("al/answer.cu", result);
  EXPECT_EQ(grade().gradebook.filename(), "gradebook-advisory.csv");
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out/gradebook.csv"));
}

TEST_F(GradeClass, RegradesOnlyWhatChangedAndShowsWhoseMarkMoved) {
  hand_in("al/answer.cu", result_scoring(50));
  hand_in("bo/answer.cu", result_scoring(60));
  EXPECT_THAT(grade().moves, testing::IsEmpty());
  hand_in("bo/answer.cu", result_scoring(90));
  EXPECT_THAT(grade().moves, testing::ElementsAre(testing::FieldsAre(1, "bo", "bo", "60", "90")));
  EXPECT_EQ(gradings(), 3);
  grader_.course = "a fixed test";
  EXPECT_EQ(grade().newly_graded, 2);
  EXPECT_THAT(section("moved"), HasSubstr("<td>60</td><td>90</td>"));
}

TEST_F(GradeClass, TriesAgainWhereTheFailureWasOurs) {
  hand_in("al/answer.cu", {.message = "the disk is full"});
  grade();
  EXPECT_EQ(grade().newly_graded, 1);
  EXPECT_THAT(output("feedback/al.txt"), Not(HasSubstr("disk")));
}

TEST_F(GradeClass, ResumesAfterItIsKilled) {
  // Whichever is graded third ends the run.
  const std::string killer =
      "[ $(wc -l < " + (folder_ / "calls").string() + ") != 3 ] || { kill -KILL $PPID; exit; }";
  for (int i = 0; i < 4; ++i) {
    hand_in(std::to_string(i) + "/answer.cu", result_scoring(i));
    write_scratch_file(options_.input / std::to_string(i) / "first.sh", killer);
  }
  LocalRunner one_core(1);
  EXPECT_EXIT(grade_with(one_core), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(grade().newly_graded, 2);
  EXPECT_THAT(output("gradebook.csv"), HasSubstr("0,,0\n1,,1,1,,1\n2,,2,2,,2\n3,,3,3,,3\n"));
}

TEST_F(GradeClass, AddsAdjustmentsUpBeforeTheCapAndKeepsTheRawScore) {
  hand_in("al/answer.cu", result_scoring(95));
  give_gradebook("Username,Name\nal,Al\nbo,Bo\n");
  adjust(R"(adjust = [{student = "al", add = 10, reason = "neat"},
                      {student = "al", subtract = 20, reason = "late"},
                      {student = "bo", add = 9, reason = "forgotten"},
                      {student = "bo", mark = 70, reason = "by email"},
                      {student = "bo", add = 40, reason = "neat"}])");
  EXPECT_EQ(grade().summary.marks.at(0).raw, 95);
  EXPECT_EQ(output("gradebook.csv"), "Username,Name,Tiled\nal,Al,85\nbo,Bo,100\n");
  EXPECT_THAT(output("feedback/al.txt"), HasSubstr("-20 points: late"));
}

TEST_F(GradeClass, RegradesForAVoidedTestOnlyThoseWhoLostPoints) {
  hand_in("al/answer.cu", result_scoring(40));
  hand_in("al/voided.cu", result_scoring(100));
  hand_in("bo/answer.cu", result_scoring(100));
  grade();
  adjust(R"(void = [{test = "Edges.Odd", reason = "unfair"}])");
  const ClassOutcome outcome = grade();
  EXPECT_EQ(outcome.newly_graded, 1);
  EXPECT_EQ(outcome.summary.marks.at(0).raw, 40);
  EXPECT_EQ(outcome.summary.marks.at(0).value, 100);
  EXPECT_THAT(output("records/al.sh"), HasSubstr("--void=Edges.Odd"));
}

TEST_F(GradeClass, StopsAtAnAdjustmentThatNamesNobodyOrNoTest) {
  hand_in("al/answer.cu", result_scoring(40));
  adjust(R"(adjust = [{student = "el", mark = 1, reason = "r"}])");
  EXPECT_THAT([&] { grade(); }, testing::ThrowsMessage<Failure>(HasSubstr("a.toml:2: nobody")));
  adjust(R"(void = [{test = "Edges.Od", reason = "r"}])");
  EXPECT_THAT([&] { grade(); }, testing::ThrowsMessage<Failure>(HasSubstr("mean `Edges.Odd`")));
}

TEST_F(GradeClass, ReplacesNoFileOfTheTeachersAndNoOtherLabsMarks) {
  hand_in("al/answer.cu", result_scoring(40));
  write_scratch_file(folder_ / "mine/gradebook.csv", "mine");
  EXPECT_THROW(Store(folder_ / "mine"), Failure);
  grade();
  lab_.name = "06-other";
  EXPECT_THROW(grade(), Failure);
}

TEST_F(GradeClass, DoesNotTakeItsOwnOutputForAStudent) {
  hand_in("al/answer.cu", result_scoring(40));
  LocalRunner runner(1);
  EXPECT_EQ(grade_with(runner, options_.input / "marks").summary.marks.size(), 1);
}

}  // namespace
}  // namespace gpulab::classroom
