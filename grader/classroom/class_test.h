// A class to grade, with a stand-in for `gpulab grade` that needs no compiler.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "classroom/grade_class.h"
#include "classroom/gradescope_package.h"
#include "report/json.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {

// Each submission holds the result that it is to get, and may hold a script to run first.
inline constexpr std::string_view kStandInGrader = R"(#!/bin/sh
files=$3 answer=answer.cu
for word; do
  case $word in
    --json=*) result=${word#--json=} ;;
    --void=*) answer=voided.cu ;;
  esac
done
echo "$files" >> "$(dirname "$0")/calls"
[ ! -e "$files/first.sh" ] || . "$files/first.sh"
cp "$files/$answer" "$result.part" && mv "$result.part" "$result"
)";

inline judge::Result result_scoring(double score) {
  const auto verdict = score == 100 ? judge::Verdict::passed : judge::Verdict::failed;
  return {.outcome = judge::Outcome::graded,
          .lab = "05-tiled",
          .seed = "the-secret-seed",
          .rubric = {{.name = "any size", .score = score, .max_score = 100}},
          .tests = {{.name = "Edges.Odd",
                     .group = "any size",
                     .hidden = true,
                     .verdict = verdict,
                     .sizes = "n = 31337"}},
          .sources = {{.name = "answer.cu", .text = "// mine"}, {.name = "matmul.h"}}};
}

class ClassFixture : public testing::Test {
 protected:
  void SetUp() override {
    write_file(grader_.program, kStandInGrader, std::filesystem::perms::owner_all);
    write_scratch_file(lab_.skeleton(), "// skeleton");
    write_scratch_file(lab_.folder / "matmul.h", "");
  }

  void hand_in(const std::string& path, const judge::Result& result) {
    write_scratch_file(options_.input / path, report::to_json(result));
  }

  ClassOutcome grade_with(Runner& runner, const std::string& out = "out") {
    return grade_class(lab_, options_, grader_, Store(folder_ / out), runner,
                       [](std::size_t, std::size_t) {});
  }

  ClassOutcome grade() {
    LocalRunner runner(2);
    return grade_with(runner);
  }

  std::string output(const std::string& name) { return read_file(folder_ / "out" / name); }
  std::size_t gradings() { return split_lines(read_file(folder_ / "calls")).size(); }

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

  TempFolder folder_;
  course::Lab lab_{.name = "05-tiled",
                   .title = "Tiled",
                   .folder = folder_ / "05-tiled",
                   .file = "matmul.cu",
                   .total_points = 100};
  ClassOptions options_{.input = folder_ / "the class's files"};
  Grader grader_{.program = folder_ / "grader", .course = "c", .lab = "05-tiled", .device = "sim"};
};

}  // namespace gpulab::classroom
