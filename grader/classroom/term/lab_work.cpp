#include "classroom/term/lab_work.h"

#include <fmt/core.h>

#include <algorithm>

#include "course/lab.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

bool is_same_attempt(const GradedAttempt& a, const GradedAttempt& b) {
  return std::tie(a.files, a.time, a.is_flagged_late) ==
         std::tie(b.files, b.time, b.is_flagged_late);
}

// Returns whether their times settle the order.
bool sort_by_time(std::vector<const GradedAttempt*>& attempts) {
  const auto is_comparable = [&](const GradedAttempt* one) {
    return one->time && one->time->has_zone == attempts[0]->time->has_zone;
  };
  if (!std::ranges::all_of(attempts, is_comparable)) return false;
  std::ranges::stable_sort(attempts, {}, &GradedAttempt::time);
  return std::ranges::adjacent_find(attempts, {}, &GradedAttempt::time) == attempts.end();
}

std::vector<std::string> ids_of(const GradedStudent& student) {
  std::vector<std::string> ids = {normal_key(student.id)};
  for (const auto& [role, id] : student.ids) ids.push_back(normal_key(id));
  return ids;
}

std::vector<std::string> descriptions(const std::vector<const GradedStudent*>& records) {
  std::vector<std::string> lines;
  for (const GradedStudent* record : records) {
    for (const Adjustment& adjustment : record->adjustments) lines.push_back(adjustment.describe());
  }
  return lines;
}

}  // namespace

std::optional<LabWork> LabWork::load(const Policy& policy, std::size_t lab,
                                     const Enrolment& enrolment) {
  LabWork work(policy, lab, enrolment);
  const TermLab& rules = work.rules();
  for (const std::filesystem::path& folder : rules.marks) {
    std::optional<GradedLab> graded = load_graded_lab(folder);
    if (!graded && rules.marks.size() == 1) return std::nullopt;
    if (!graded) throw Failure(fmt::format("{}: {} has no marks", rules.where, folder.string()));
    if (course::without_number(graded->name) != rules.name) {
      throw Failure(
          fmt::format("{}: {} holds the marks for {}", rules.where, folder.string(), graded->name));
    }
    if (!work.downloads_.empty() && graded->maximum != work.graded().maximum) {
      throw Failure(rules.where +
                    ": the lab's points differ between its folders; grade both again");
    }
    Ledger ledger(folder / "store/ledger.json",
                  History(folder / "store/history.json", graded->name));
    work.downloads_.push_back(std::make_unique<Download>(std::move(*graded), std::move(ledger)));
    work.place_students(*work.downloads_.back());
  }
  return work;
}

void LabWork::place_students(Download& download) {
  for (const GradedStudent& student : download.graded.students) {
    const auto has_dropped = [&](const std::string& id) { return enrolment_->has_dropped(id); };
    const Rows rows = enrolment_->rows_of(student);
    const std::string who = printable_line(student.work.empty() ? student.id : student.work);
    const bool is_empty = student.attempts.empty() && student.adjustments.empty();
    if (rows.size() == 1) {
      const GradedStudent*& place = download.by_row[*rows.begin()];
      if (place != nullptr && is_empty) continue;
      if (place != nullptr && !(place->attempts.empty() && place->adjustments.empty())) {
        throw Failure(
            fmt::format("{}: `{}` and `{}` are one student; give its grade-class the "
                        "term's gradebook",
                        rules().where, printable_line(place->id), printable_line(student.id)));
      }
      place = &student;
      if (student.may_be_a_groups && enrolment_->group(*rows.begin(), index_).size() == 1) {
        unplaced_.push_back(
            fmt::format("`{}` seems to be a group's work; give it a [[group]], or an "
                        "[[assign]] in the lab's adjustments",
                        who));
      }
    } else if (is_empty) {
      continue;
    } else if (std::ranges::any_of(ids_of(student), has_dropped)) {
      download.departed.push_back(&student);
    } else if (student.ids.empty()) {
      unplaced_.push_back(
          fmt::format("`{}` has no id, login or email; give its grade-class a "
                      "gradebook with those, or an [[assign]] or a [[dismiss]]",
                      who));
    } else {
      unplaced_.push_back(fmt::format(
          "`{}` fits {} in the gradebook; give its grade-class this gradebook, or "
          "if they have left, list \"{}\" under `dropped`",
          who, rows.empty() ? "nobody" : "several students", printable_line(student.id)));
    }
  }
}

double LabWork::points() const {
  double points = graded().maximum;
  for (const HandItem& item : rules().by_hand) points += item.is_extra ? 0 : item.points;
  return points;
}

bool LabWork::may_lack_attempts() const {
  const auto has_several = [](const GradedStudent& one) { return one.attempts.size() > 1; };
  return downloads_.size() == 1 && std::ranges::none_of(graded().students, has_several);
}

std::string LabWork::advisory() const {
  for (const auto& download : downloads_) {
    if (!download->graded.advisory.empty()) return download->graded.advisory;
  }
  return "";
}

std::vector<const GradedStudent*> LabWork::records_of(std::size_t row) const {
  std::vector<const GradedStudent*> records;
  for (const auto& download : downloads_) {
    const auto found = download->by_row.find(row);
    if (found != download->by_row.end()) records.push_back(found->second);
  }
  return records;
}

std::vector<const GradedStudent*> LabWork::records_of_departed(const std::string& id) const {
  std::vector<const GradedStudent*> records;
  for (const auto& download : downloads_) {
    for (const GradedStudent* record : download->departed) {
      if (std::ranges::contains(ids_of(*record), normal_key(id))) records.push_back(record);
    }
  }
  return records;
}

void LabWork::pool_attempts(const Group& group, StudentWork& work) const {
  std::vector<std::vector<const GradedStudent*>> members;
  for (const std::string& id : group.departed) members.push_back(records_of_departed(id));
  for (const std::size_t row : group.rows) members.push_back(records_of(row));
  std::set<std::size_t> sources;  // the members who add something
  for (std::size_t member = 0; member < members.size(); ++member) {
    for (const GradedStudent* record : members[member]) {
      for (const GradedAttempt& attempt : record->attempts) {
        const auto is_it = [&](const GradedAttempt* one) { return is_same_attempt(*one, attempt); };
        if (std::erase_if(work.attempts, is_it) == 0) sources.insert(member);
        work.attempts.push_back(&attempt);
      }
    }
  }
  if (!sort_by_time(work.attempts) && sources.size() > 1 && !policy_->takes_best_attempt) {
    work.doubt =
        "members of their group handed in different work, and nothing says which came last; "
        "[[dismiss]] the rest in the lab's adjustments";
  }
}

StudentWork LabWork::work_of(std::size_t row) const {
  StudentWork work;
  const Group group = enrolment_->group(row, index_);
  pool_attempts(group, work);
  const std::vector<const GradedStudent*> records = records_of(row);
  std::vector<std::string> earlier;  // one decision may stand in each folder
  for (const GradedStudent* record : records) {
    for (const Adjustment& adjustment : record->adjustments) {
      if (!std::ranges::contains(earlier, adjustment.describe()))
        work.adjustments.push_back(adjustment);
    }
    earlier.append_range(descriptions({record}));
    work.staff_mark = record->staff_mark;
    work.looks = record->concerns;
  }
  const auto is_treated_alike = [&](std::size_t member) {
    return enrolment_->exception(member, index_) == enrolment_->exception(row, index_) &&
           descriptions(records_of(member)) == earlier;
  };
  if (!std::ranges::all_of(group.rows, is_treated_alike)) {
    work.looks.emplace_back("an adjustment or an extension is for only some of their group");
  }
  if (!work.attempts.empty()) return work;
  if (!unplaced_.empty()) {
    work.doubt = "they seem to have handed in nothing, but some of the lab's work has no owner";
  } else if (records.empty() && graded().lists_the_class) {
    work.doubt =
        "they were not in the class when it was graded; give them an [[excuse]], or give its "
        "grade-class a new download and export";
  }
  return work;
}

bool LabWork::has_entered(std::size_t row, CellKey cell, std::string_view entry,
                          double out_of) const {
  cell.column.emplace_back("worksheet");  // whose marks Moodle's gradebook shows
  cell.scale = out_of / graded().maximum;
  return std::ranges::any_of(downloads_, [&](const auto& download) {
    const auto found = download->by_row.find(row);
    cell.student = found == download->by_row.end() ? "" : found->second->id;
    return download->ledger.has_entry(cell, entry);
  });
}

}  // namespace gpulab::classroom
