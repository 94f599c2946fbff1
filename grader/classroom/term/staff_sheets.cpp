#include "classroom/term/staff_sheets.h"

#include <fmt/core.h>

#include <algorithm>

#include "classroom/summary_row.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAttemptTitle = "Attempt";

std::string plain_cell(std::string_view cell) {
  return std::string(trim(replace_all(cell, "\u00a0", " ")));
}

// Case, spaces, dashes and underscores make no other title.
std::string title_key(std::string_view title) {
  std::string key = to_lower(plain_cell(title));
  std::erase_if(key, [](char letter) { return std::string_view(" -_\r\n").contains(letter); });
  return key;
}

// A spreadsheet keeps a lock beside the file that it has open, and an editor a backup.
bool is_editors_file(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with('.') || name.starts_with("~$") || name.ends_with('~');
}

Row student_cells(const Student& student) {
  return {as_text_cell(student.key), as_text_cell(printable_line(student.name))};
}

}  // namespace

std::string points_title(const TermLab& lab, const HandItem& item) {
  return fmt::format("{}: {} (of {})", lab.name, item.name, format_mark(item.points));
}

std::string comment_title(const TermLab& lab) { return lab.name + ": comment"; }

std::string time_title(const TermLab& lab) { return lab.name + ": handed in"; }

std::string attempt_label(const GradedAttempt& attempt) {
  Hasher label;
  label.add(attempt.files).add(attempt.time ? std::to_string(attempt.time->seconds) : "");
  label.add(attempt.is_flagged_late.value_or(false) ? "late" : "");
  return "work-" + label.hex().substr(0, 8);  // no spreadsheet takes this for a number
}

StaffSheets::StaffSheets(fs::path folder, const Policy& policy, const Enrolment& enrolment)
    : folder_(std::move(folder)), policy_(policy), enrolment_(enrolment) {
  for (const TermLab& lab : policy.labs) {
    for (const HandItem& item : lab.by_hand) titles_[title_key(points_title(lab, item))] = false;
    titles_[title_key(comment_title(lab))] = false;
    titles_[title_key(time_title(lab))] = true;
  }
  for (const Student& student : enrolment.students()) {
    if (!student.name.empty()) by_name_[letters_of(student.name)].insert(*student.row);
  }
  if (!fs::exists(folder_)) return;
  for (const fs::path& name : list_files(folder_)) {
    try {
      if (!is_editors_file(name)) read(name);
    } catch (const Failure& failure) {
      throw Failure(fmt::format("cannot use {}: {}", printable_line((folder_ / name).string()),
                                failure.what()));
    }
  }
}

void StaffSheets::read(const fs::path& name) {
  const std::string file = printable_line(name.string());
  Table table = read_grid(folder_ / name).rows;
  const Row& header = table[0];
  Header columns;
  auto& [keys, roles] = columns;
  for (const std::string& title : header) {
    keys.push_back(title_key(title));
    roles.push_back(role_of(title));
  }
  const std::size_t attempt = std::ranges::find(keys, title_key(kAttemptTitle)) - keys.begin();
  std::set<std::size_t> unread;
  const bool is_workbook = to_lower(name.extension().string()) == ".xlsx";
  for (std::size_t i = 1; i < table.size(); ++i) {
    Row& row = table[i];
    if (row == header) continue;
    if (row.size() > header.size() && !is_workbook) {
      throw Failure(
          fmt::format("the row of `{}` has more cells than the header; a comma in a cell "
                      "needs quotes around it",
                      printable_line(row[0])));
    }
    row.resize(std::max(row.size(), header.size()));
    std::ranges::transform(row, row.begin(), plain_cell);
    const std::optional<std::size_t> student = student_of(columns, row, file);
    for (std::size_t at = 0; student && at < header.size(); ++at) {
      const auto title = titles_.find(keys[at]);
      if (title == titles_.end()) {
        if (!row[at].empty() && at != attempt && roles[at] == Role::other) unread.insert(at);
        continue;
      }
      const std::string label =
          title->second && attempt < header.size() ? to_lower(row[attempt]) : "";
      std::vector<SheetEntry>& entries = cells_[{*student, keys[at], label}];
      if (!row[at].empty()) entries.push_back({row[at], file});
    }
  }
  for (const std::size_t at : unread) refuse_or_note(header[at], file);
}

std::optional<std::size_t> StaffSheets::student_of(const Header& header, const Row& row,
                                                   const std::string& file) {
  Rows rows;
  Rows named;
  std::string who;
  bool has_name = false;
  bool has_entries = false;
  for (std::size_t at = 0; at < header.roles.size(); ++at) {
    if (row[at].empty()) continue;
    const Role role = header.roles[at];
    if (identifies(role) && enrolment_.has_dropped(row[at])) return std::nullopt;
    if (identifies(role)) rows.merge(enrolment_.roster().find(row[at]));
    const auto namesakes = role == Role::name ? by_name_.find(letters_of(row[at])) : by_name_.end();
    if (namesakes != by_name_.end()) named = namesakes->second;
    if (identifies(role) || role == Role::name)
      who += (who.empty() ? "" : " ") + printable_line(row[at]);
    has_name |= role == Role::name;
    has_entries |= titles_.contains(header.keys[at]);
  }
  // An id beside a summary's label is a sum, though it may happen to be a student's.
  if ((rows.empty() || has_name) && named.empty() &&
      !SummaryRows(header.roles).label_of(row).empty()) {
    return std::nullopt;
  }
  // A name can only rule a row out.
  if (!rows.empty() && !named.empty()) {
    std::erase_if(rows, [&](std::size_t one) { return !named.contains(one); });
    if (rows.empty()) {
      throw Failure("`" + who +
                    "` has one student's id and another's name; was one column sorted alone?");
    }
  }
  if (rows.size() == 1) return *rows.begin();
  if (has_entries && who.empty()) {
    unplaced_rows_.push_back(file + ": a row has entries and no id; give it one, or delete it");
  } else if (has_entries) {
    unplaced_rows_.push_back(
        fmt::format("{}: the row of `{}` fits {}; mend its id, or delete it", file, who,
                    rows.empty() ? "nobody in the gradebook" : "several students"));
  }
  return std::nullopt;
}

// Points under a title that the policy no longer has must not just vanish.
void StaffSheets::refuse_or_note(const std::string& title, const std::string& file) {
  for (const TermLab& lab : policy_.labs) {
    if (!title_key(title).starts_with(title_key(lab.name + ":"))) continue;
    Row titles = {time_title(lab), comment_title(lab)};
    for (const HandItem& item : lab.by_hand) titles.push_back(points_title(lab, item));
    throw Failure(fmt::format("the policy has nothing for its column `{}`; the titles are `{}`",
                              printable_line(title), printable_line(join(titles, "`, `"))));
  }
  notes_.push_back(fmt::format("{}: the column `{}` is not read", file, printable_line(title)));
}

std::vector<SheetEntry> StaffSheets::entries(std::size_t row, const std::string& title,
                                             const std::string& attempt) const {
  const auto found = cells_.find({row, title_key(title), attempt});
  return found == cells_.end() ? std::vector<SheetEntry>() : found->second;
}

bool StaffSheets::has_cell(const Student& student, const std::string& title,
                           const std::string& attempt) const {
  return cells_.contains({*student.row, title_key(title), attempt});
}

void StaffSheets::ask_for_points(const Student& student, const TermLab& lab) {
  Row titles;
  for (const HandItem& item : lab.by_hand) titles.push_back(points_title(lab, item));
  if (std::ranges::all_of(titles, [&](const auto& title) { return has_cell(student, title, ""); }))
    return;
  Table& table = wanted_[lab.name + "-points"];
  if (table.empty()) {
    table = {{"Student ID", "Name"}};
    table[0].append_range(titles);
    table[0].push_back(comment_title(lab));
  }
  table.push_back(student_cells(student));
  table.back().resize(table[0].size());
}

void StaffSheets::ask_for_time(const Student& student, const TermLab& lab,
                               const GradedAttempt& attempt) {
  if (has_cell(student, time_title(lab), attempt_label(attempt))) return;
  Table& table = wanted_[lab.name + "-late"];
  if (table.empty()) table = {{"Student ID", "Name", kAttemptTitle, "Status", time_title(lab)}};
  const std::string said = attempt.time ? "dated " + policy_.calendar.show(*attempt.time)
                           : attempt.is_flagged_late.value_or(false) ? "flagged late"
                                                                     : "not dated";
  table.push_back(student_cells(student));
  table.back().append_range(Row{attempt_label(attempt), said, ""});
}

std::vector<fs::path> StaffSheets::add_sheets() const {
  std::vector<fs::path> added;
  for (const auto& [stem, table] : wanted_) {
    fs::path file = folder_ / (stem + ".csv");
    for (int n = 2; fs::exists(fs::symlink_status(file)); ++n)
      file = folder_ / fmt::format("{}-{}.csv", stem, n);
    write_file(file, "\xEF\xBB\xBF" + write_csv(table));  // Excel needs the mark to read UTF-8
    added.push_back(file);
  }
  return added;
}

}  // namespace gpulab::classroom
