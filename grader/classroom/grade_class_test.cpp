#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "classroom/class_test.h"
#include "classroom/gradescope_package.h"
#include "support/errors.h"

namespace gpulab::classroom {
namespace {

using testing::HasSubstr;
using testing::Not;

class GradeClass : public ClassFixture {
 protected:
  void download(const FileSet& files) {
    options_.input = folder_ / "download.zip";
    write_scratch_file(options_.input, zip_files(files));
  }
  void give_gradebook(const std::string& text) {
    options_.gradebook = folder_ / "export.csv";
    write_scratch_file(options_.gradebook, text);
  }
  void adjust(const std::string& entries) {
    options_.adjustments = folder_ / "a.toml";
    write_scratch_file(options_.adjustments, "format = 1\n" + entries);
  }
  static File scoring(double score) { return {report::to_json(result_scoring(score))}; }

  // One card of the class page.
  std::string section(const std::string& id) {
    const std::string page = output("class.html");
    const std::size_t start = page.find("<section id=\"" + id + "\">");
    if (start == std::string::npos) return "";
    return page.substr(start, page.find("</section>", start) - start);
  }
};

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
  EXPECT_THAT(section("unmatched"), HasSubstr(">zed<"));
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
  EXPECT_EQ(nlohmann::json::parse(output("records/al.json"))["result"]["score"], 50);
  EXPECT_THAT(output("feedback/al.txt"), testing::StartsWith("Your mark: 50 of 100"));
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

TEST_F(GradeClass, CopiesNoFileOutOfItsStudentsFolder) {
  download({{"Al_1_assignsubmission_file_../escaped.cu", scoring(50)}});
  EXPECT_EQ(grade().summary.marks.at(0).status, Status::unusable);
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

TEST_F(GradeClass, AppliesAdjustmentsInOrderAndKeepsTheRawScore) {
  hand_in("al/answer.cu", result_scoring(95));
  give_gradebook("Username,Name\nal,Al\nbo,Bo\n");
  adjust(R"(adjust = [{student = "al", add = 10, reason = "neat"},
                      {student = "al", subtract = 20, reason = "late"},
                      {student = "bo", mark = 70, reason = "by email"}])");
  EXPECT_EQ(grade().summary.marks.at(0).raw, 95);
  EXPECT_EQ(output("gradebook.csv"), "Username,Name,Tiled\nal,Al,80\nbo,Bo,70\n");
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
