#include "classroom/layout.h"

#include <gmock/gmock.h>

#include <random>

namespace gpulab::classroom {
namespace {

using testing::ElementsAre;

// "key|name|late|file file" for each upload.
std::vector<std::string> uploads_in(const std::vector<std::string>& paths,
                                    const std::set<std::string>& known_ids = {}) {
  std::vector<std::string> lines;
  for (const Upload& upload : read_layout(paths, "05-tiled", known_ids).uploads) {
    const Student& student = upload.student;
    std::string line = student.key + "|" + student.name + (student.late ? "|late|" : "||");
    for (const auto& [path, name] : upload.files) line += name + " ";
    lines.push_back(line);
  }
  return lines;
}

TEST(Layout, ReadsCanvasNames) {
  EXPECT_THAT(
      uploads_in({"w/ayzoë_LATE_4711_90210_my_file-2.cu", "w/bo_4712_90211_a.cu",
                  "w/bo_4712_90212_b.h", "w/cy_4713_text.html", "w/LATE_anon_x9Z_90213_a.cu"}),
      ElementsAre("|anon_x9Z|late|a.cu ", "4711|ayzoë|late|my_file-2.cu ", "4712|bo||a.cu b.h ",
                  "4713|cy||text.html "));
}

TEST(Layout, SettlesAnAmbiguousCanvasNameByTheGradebook) {
  EXPECT_THAT(uploads_in({"team_2027_88_90210_a.cu"}, {"88"}), ElementsAre("88|team_2027||a.cu "));
}

TEST(Layout, TakesTheLongerNumbersForIdsAndSaysSo) {
  const Layout layout =
      read_layout({"team_3_4711_90210_a.cu", "bo_4712_90211_05_tiled.cu"}, "05-tiled", {});
  EXPECT_EQ(layout.uploads[0].student.key, "4711");
  EXPECT_EQ(layout.uploads[1].student.key, "4712");
  EXPECT_THAT(layout.uploads[0].student.concerns, ElementsAre(testing::HasSubstr("id 3")));
}

TEST(Layout, ReadsEachOfMoodlesLayouts) {
  EXPECT_THAT(
      uploads_in({"Al Ay_1_assignsubmission_file/src/a.cu", "Bo_2_assignsubmission_file_/a.cu",
                  "Cy_3_assignsubmission_file_a_b.cu", "Default group_assignsubmission_file/a.cu"}),
      ElementsAre("|Default group||a.cu ", "1|Al Ay||src/a.cu ", "2|Bo||a.cu ", "3|Cy||a_b.cu "));
}

TEST(Layout, KnowsAGradescopeExportByItsMetadata) {
  const Layout layout = read_layout(
      {"assignment_1_export/submission_7/a.cu", "assignment_1_export/submission_metadata.yml"},
      "05-tiled", {});
  EXPECT_EQ(layout.platform, Platform::gradescope);
  EXPECT_EQ(layout.uploads.at(0).student.key, "submission_7");
  EXPECT_THAT(layout.strays, testing::IsEmpty());
}

TEST(Layout, TakesAFolderAFileOrAnArchiveForEachStudentAndListsTheRest) {
  const std::vector<std::string> paths = {"w/al/a.cu", "w/bo.b.cu", "w/cy.tar.gz", "w/di/x/a.cu",
                                          "w/list.csv"};
  EXPECT_THAT(uploads_in(paths), ElementsAre("al|al||a.cu ", "bo.b|bo.b||bo.b.cu ",
                                             "cy|cy||cy.tar.gz ", "di|di||x/a.cu "));
  EXPECT_THAT(read_layout(paths, "05-tiled", {}).strays, ElementsAre("list.csv"));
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
    const Layout layout = read_layout({paths.begin(), paths.end()}, "05-tiled", {});
    std::size_t placed = layout.strays.size();
    for (const Upload& upload : layout.uploads) placed += upload.files.size();
    ASSERT_EQ(placed, paths.size()) << testing::PrintToString(paths);
  }
}

}  // namespace
}  // namespace gpulab::classroom
