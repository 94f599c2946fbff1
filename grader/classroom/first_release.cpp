#include "classroom/first_release.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "classroom/history.h"
#include "classroom/import_file.h"
#include "classroom/roster.h"
#include "report/json.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// The places of the cells in a row of scores.csv.
namespace score_cell {
constexpr std::size_t kId = 0, kName = 1, kStatus = 2, kLate = 3, kEntered = 4, kMark = 6,
                      kOutOf = 7, kAdvisory = 12, kRemarks = 13;
}

GradedAttempt first_release_attempt(const fs::path& out, const Row& row, GradedLab& lab) {
  GradedAttempt attempt;
  // With no record there were no files, and so no remark but an adjustment's is about the mark.
  if (row[score_cell::kStatus] == status_name(Status::missing))
    attempt.notes = {row[score_cell::kRemarks]};
  const fs::path file = out / "records" / (row[score_cell::kId] + ".json");
  if (fs::exists(file)) {
    const auto record = nlohmann::json::parse(read_file(file));
    const judge::Result result = report::from_json(record.at("result").dump());
    attempt = graded_attempt(mark_from_results({}, result, result));
    record.at("submission").get_to(attempt.files);
    record.at("adjustments").get_to(attempt.notes);
    if (!result.title.empty()) lab.title = result.title;
  }
  std::erase(attempt.notes, "");
  attempt.has_adjustments = !attempt.notes.empty();
  attempt.score = parse_decimal(row[score_cell::kMark]);
  attempt.status = attempt.score                                               ? Status::graded
                   : row[score_cell::kStatus] == status_name(Status::unusable) ? Status::unusable
                                                                               : Status::not_graded;
  // Its "no" also stands for "not known".
  if (row[score_cell::kLate] == "yes") attempt.is_flagged_late = true;
  return attempt;
}

}  // namespace

std::optional<GradedLab> read_first_release_folder(const fs::path& out) {
  const fs::path history_file = out / "store/history.json";
  if (!fs::exists(history_file)) return std::nullopt;
  GradedLab lab{.name =
                    nlohmann::json::parse(read_file(history_file)).at("lab").get<std::string>()};
  lab.title = lab.name;
  lab.graded_at = std::chrono::system_clock::to_time_t(
      std::chrono::file_clock::to_sys(fs::last_write_time(history_file)));
  const History history(history_file, lab.name);
  const bool is_advisory = fs::exists(import_file(out, true));
  const Sheet sheet = read_sheet(import_file(out, is_advisory));
  const Roster roster(sheet);
  const Table scores = parse_csv(read_file(out / "scores.csv"), ',');
  const auto edited = [&] {
    return Failure{(out / "scores.csv").string() +
                   " is not as gpulab wrote it; restore it, or run grade-class again"};
  };
  if (scores.size() != history.size() + 1) throw edited();
  for (std::size_t i = 1; i < scores.size(); ++i) {
    const Row& row = scores[i];
    if (row.size() <= score_cell::kRemarks) throw edited();
    const std::string& id = row[score_cell::kId];
    const std::optional<double> mark = parse_decimal(row[score_cell::kMark]);
    lab.maximum = parse_decimal(row[score_cell::kOutOf]).value_or(0);
    if (mark != history.last_mark(id) || lab.maximum <= 0) throw edited();
    if (is_advisory && lab.advisory.empty()) lab.advisory = row[score_cell::kAdvisory];

    GradedStudent student{.id = id, .name = row[score_cell::kName], .work = id};
    Rows rows = roster.find(id, {{Role::canvas_id, Role::participant}});
    if (rows.empty()) rows = roster.find(id);
    const bool is_unentered = mark && row[score_cell::kEntered] != "yes";
    if (rows.size() == 1 && !is_unentered) student.ids = lasting_ids(sheet, *rows.begin());
    if (mark || row[score_cell::kStatus] != status_name(Status::missing)) {
      student.attempts = {first_release_attempt(out, row, lab)};
    }
    lab.students.push_back(std::move(student));
  }
  return lab;
}

}  // namespace gpulab::classroom
