#include "classroom/layout.h"

#include <gmock/gmock.h>

#include <random>

#include "classroom/canvas.h"
#include "support/errors.h"

namespace gpulab::classroom {
namespace {

using testing::ElementsAre;

Layout layout_of(const std::vector<std::string>& paths, const std::string& gradebook = "") {
  const Sheet sheet = gradebook.empty() ? Sheet() : parse_sheet(gradebook);
  return read_layout(paths, {.name = "05-tiled", .file = "a.cu"}, Roster(sheet));
}

// "key|name|late|file file" for each upload; "?" for one in doubt.
std::vector<std::string> uploads_in(const std::vector<std::string>& paths,
                                    const std::string& gradebook = "") {
  std::vector<std::string> lines;
  for (const Upload& upload : layout_of(paths, gradebook).uploads) {
    const Student& student = upload.student;
    std::string line = student.key + "|" + student.name + (student.late ? "|late|" : "||");
    for (const auto& [path, name] : upload.files) line += name + " ";
    lines.push_back(student.doubt.empty() ? line : "?");
  }
  return lines;
}

TEST(Layout, ReadsCanvasNames) {
  EXPECT_THAT(
      uploads_in({"w/ayzoë_LATE_4711_90210_my_file-2.cu", "w/bo_4712_90211_a.cu",
                  "w/bo_4712_90212_b.h", "w/cy_4713_text.html", "w/team_3_LATE_4714_90213_a.cu"}),
      ElementsAre("4711|ayzoë|late|my_file-2.cu ", "4712|bo||a.cu b.h ", "4713|cy||text.html ",
                  "4714|team_3|late|a.cu "));
}

TEST(Layout, FindsNoIdAndNoLatenessInACanvasFilesOwnName) {
  EXPECT_THAT(uploads_in({"al_11_901_x_LATE_12_2_a.cu", "bo_12_902_05_a.cu",
                          "cy_13_903_x_assignsubmission_file_a.cu"}),
              ElementsAre("11|al||x_LATE_12_2_a.cu ", "12|bo||05_a.cu ",
                          "13|cy||x_assignsubmission_file_a.cu "));
}

TEST(Layout, SettlesACanvasNameWithThreeNumbersOnlyByEvidence) {
  const std::string both = "Student,ID\nAl,11\nBo,12\n";
  EXPECT_THAT(uploads_in({"team_3_11_901_a.cu"}, both), ElementsAre("11|team_3||a.cu "));
  EXPECT_THAT(uploads_in({"al_11_12_2_a.cu"}, both), ElementsAre("11|al||2_a.cu "));
  EXPECT_THAT(uploads_in({"al_11_901_2_a.cu", "al_11_902_a.h"}), ElementsAre("11|al||2_a.cu a.h "));
  EXPECT_THAT(uploads_in({"team_3_11_901_a.cu"}), ElementsAre("?"));
  EXPECT_THAT(uploads_in({"team_12_11_901_a.cu"}, both), ElementsAre("?"));
  EXPECT_THAT(uploads_in({"al_11_901_a.cu", "gone_99_12_2_a.cu"}, both),
              ElementsAre("11|al||a.cu ", "?"));
}

TEST(Layout, TakesALowerCaseLateOnlyAfterTheStudentsOwnName) {
  EXPECT_THAT(
      uploads_in({"al_late_11_901_a.cu", "never_late_12_902_a.cu"}, "Student,ID\nAl,11\nBo,12\n"),
      ElementsAre("11|al|late|a.cu ", "12|never_late||a.cu "));
}

TEST(Layout, TakesNoAnonymousCodeForAnId) {
  EXPECT_THAT(uploads_in({"LATE_anon_x9Zq2_901_a.cu", "anon_12345_902_a.cu"}),
              ElementsAre("?", "?"));
  EXPECT_THAT(uploads_in({"anon_11_901_a.cu", "bo_12_902_a.cu"}),
              ElementsAre("11|anon||a.cu ", "12|bo||a.cu "));
}

TEST(Layout, TakesNeitherADateNorANumberThatStudentsShareForACanvasId) {
  EXPECT_EQ(layout_of({"al_2026_12_30.cu", "bo_2027_11_14.cu"}).platform, Platform::folders);
  EXPECT_EQ(layout_of({"al_5_2_a.cu", "bo_5_1_a.cu"}).platform, Platform::folders);
}

TEST(Layout, LeavesCodeThatDoesNotFitTheRestForAPerson) {
  const std::vector<std::string> paths = {"al_11_901_a.cu", "bo_12_902_a.cu", "emailed.cu",
                                          "notes.txt"};
  EXPECT_THAT(uploads_in(paths), ElementsAre("11|al||a.cu ", "12|bo||a.cu ", "?"));
  EXPECT_THAT(layout_of(paths).strays, ElementsAre("notes.txt"));
}

TEST(Layout, RefusesWhatItRecognisesAndCannotReadByName) {
  for (const auto& [system, path] : {std::pair("Brightspace", "123-456 - N0123 - Ay- Al - a.cu"),
                                     {"Gradescope", "export/submission_31337/a.cu"}}) {
    const std::vector<std::string> paths = {path, "index.html"};
    EXPECT_THAT([&] { layout_of(paths); },
                testing::ThrowsMessage<Failure>(testing::HasSubstr(system)));
  }
}

TEST(Layout, ReadsBlackboardsAndBrightspacesNames) {
  EXPECT_THAT(uploads_in({"w/lab_5_4711_attempt_2027-02-03-10-15-00.txt",
                          "w/lab_5_al_b_poging_2027-02-03-10-15-00_my_a.cu"}),
              ElementsAre("4711|4711||receipt.txt ", "al_b|al_b||my_a.cu "));
  EXPECT_THAT(uploads_in({"w/123-456 - Al Ay - Feb 3, 2027 1015 PM/src/a.cu",
                          "w/124-456 - Bo - 3 February, 2027 2215 - my - a.cu"}),
              ElementsAre("|Al Ay||src/a.cu ", "|Bo||my - a.cu "));
}

TEST(Layout, LosesNoAnswerOfAnAttemptWhateverItIsCalled) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces = {
      "a", "_", " - ", "7", "_attempt_2027-02-03-10-15-00_", " - Feb 3, 2027 905 PM - "};
  for (int round = 0; round < 1000; ++round) {
    std::string name;
    for (auto n = random() % 6; n > 0; --n) name += pieces[random() % pieces.size()];
    name += "a.cu";
    ASSERT_THAT(uploads_in({"L_al_attempt_2027-01-01-00-00-00_" + name}),
                ElementsAre("al|al||" + name + " "));
    ASSERT_THAT(uploads_in({"1-2 - Al - Jan 1, 2027 100 AM/" + name}),
                ElementsAre("|Al||" + name + " "));
  }
}

TEST(Layout, SeesThroughAFolderAroundOneFileForEachStudent) {
  EXPECT_THAT(uploads_in({"w/al.cu", "w/bo.cu"}), ElementsAre("al|al||al.cu ", "bo|bo||bo.cu "));
  const std::string list = "Username,Name\nal,Al\nbo,Bo\n";
  EXPECT_THAT(uploads_in({"w/al.cu", "w/bo.pdf"}, list),
              ElementsAre("al|al||al.cu ", "bo|bo||bo.pdf "));
  EXPECT_THAT(uploads_in({"w/al/x.cu", "w/al/y.cu"}, list), ElementsAre("al|al||x.cu y.cu "));
  EXPECT_THAT(uploads_in({"al/bo.cu"}, list), ElementsAre("al|al||bo.cu "));
}

TEST(Layout, ReadsEachOfMoodlesLayouts) {
  EXPECT_THAT(
      uploads_in({"Al Ay_1_assignsubmission_file/src/a.cu", "Bo_2_assignsubmission_file_/a.cu",
                  "Cy_3_assignsubmission_file_a_b.cu", "Default group_assignsubmission_file/a.cu"}),
      ElementsAre("1|Al Ay||src/a.cu ", "2|Bo||a.cu ", "3|Cy||a_b.cu ", "|Default group||a.cu "));
}

TEST(Layout, KnowsAGradescopeExportByItsMetadata) {
  const Layout layout = layout_of(
      {"assignment_1_export/submission_7/a.cu", "assignment_1_export/submission_metadata.yml"});
  EXPECT_EQ(layout.platform, Platform::gradescope);
  EXPECT_EQ(layout.uploads.at(0).student.key, "submission_7");
  EXPECT_THAT(layout.strays, testing::IsEmpty());
}

TEST(Layout, TakesAFolderAFileOrAnArchiveForEachStudentAndListsTheRest) {
  const std::vector<std::string> paths = {"w/al/a.cu", "w/bo.b.cu", "w/cy.tar.gz", "w/di/x/a.cu",
                                          "w/list.csv"};
  EXPECT_THAT(uploads_in(paths), ElementsAre("al|al||a.cu ", "bo.b|bo.b||bo.b.cu ",
                                             "cy|cy||cy.tar.gz ", "di|di||x/a.cu "));
  EXPECT_THAT(layout_of(paths).strays, ElementsAre("list.csv"));
}

TEST(Layout, TakesCodeThatNotepadSavedAsText) {
  EXPECT_THAT(uploads_in({"al.cu", "bo.CU.txt"}),
              ElementsAre("al|al||al.cu ", "bo|bo||bo.CU.txt "));
}

TEST(Layout, DoesNotTakeAClassOfOneForAWrappingFolder) {
  EXPECT_THAT(uploads_in({"al/a.cu"}), ElementsAre("al|al||a.cu "));
  EXPECT_THAT(uploads_in({"w/al/a.cu", "w/al/a.h"}), ElementsAre("al|al||a.cu a.h "));
  EXPECT_THAT(uploads_in({"al/labs/05-tiled/a.cu"}), ElementsAre("al|al||a.cu "));
  EXPECT_THAT(uploads_in({"al/common/c.h", "al/labs/05-tiled/a.cu"}), ElementsAre("al|al||a.cu "));
}

TEST(Layout, TakesOnlyThisLabFromARepository) {
  EXPECT_THAT(uploads_in({"al/labs/04-x/lab.toml", "al/labs/04-x/a.cu", "al/labs/05-tiled/b.cu",
                          "bo/labs/04-x/lab.toml", "bo/labs/04-x/a.cu"}),
              ElementsAre("al|al||b.cu ", "bo|bo||"));
}

TEST(Layout, UndoesCanvassRenaming) {
  EXPECT_EQ(without_canvas_suffix("my-scan-12.cu"), "my-scan.cu");
  EXPECT_EQ(without_canvas_suffix("lab-1.tar.gz"), "lab.tar.gz");
  EXPECT_EQ(without_canvas_suffix("a-0f8fad5b-d9cb-469f-a165-70867728950e.h"), "a.h");
  EXPECT_EQ(without_canvas_suffix("my-scan.cu"), "my-scan.cu");
}

TEST(Layout, GivesEveryFileOneOwnerOrListsIt) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces = {
      "a", "_", "_", "/", "7", "LATE", ".cu", "text.html", "anon", "_assignsubmission_"};
  for (int round = 0; round < 3000; ++round) {
    std::set<std::string> paths;
    for (int file = 0; file < 3; ++file) {
      std::string path = pieces[random() % 2];
      for (auto n = random() % 9; n > 0; --n) path += pieces[random() % pieces.size()];
      paths.insert(path);
    }
    const Layout layout = layout_of({paths.begin(), paths.end()});
    std::size_t placed = layout.strays.size();
    // A file that is left out as an earlier attempt has a concern of its own.
    for (const Upload& upload : layout.uploads)
      placed += upload.files.size() + upload.student.concerns.size();
    ASSERT_EQ(placed, paths.size()) << testing::PrintToString(paths);
  }
}

}  // namespace
}  // namespace gpulab::classroom
