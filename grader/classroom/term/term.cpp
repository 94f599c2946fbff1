#include "classroom/term/term.h"

#include <fmt/core.h>

#include <algorithm>

#include "classroom/feedback_folder.h"
#include "classroom/import_file.h"
#include "classroom/term/leaderboard.h"
#include "classroom/term/term_page.h"
#include "classroom/term/term_text.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

// A person's entry in the gradebook is final: nothing is added to it or taken off.
LabMark mark_from_staff(const std::string& entry, const TermColumn& column) {
  LabMark mark{.out_of = column.out_of, .is_staffs = true};
  const std::optional<double> value = parse_decimal(entry);
  if (value && *value >= 0) {
    mark.value = value;
    mark.sum = {{*value, "entered by staff in the gradebook"}};
  } else if (to_lower(entry) == "ex") {  // Canvas's
    mark.is_excused = true;
    mark.facts = {"excused in the gradebook"};
  } else {
    mark.questions = {"the gradebook has `" + shorten(entry, 40) +
                      "`, which is no mark; change or empty the cell"};
    return mark;
  }
  mark.looks = {"staff's entry in the gradebook is kept, and counts as it is"};
  return mark;
}

std::optional<double> total_of(const std::vector<LabMark>& marks,
                               const std::vector<TermColumn>& labs) {
  double earned = 0;
  double weights = 0;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const TermLab& lab = labs[i].lab->rules();
    if (marks[i].is_open()) return std::nullopt;
    if (marks[i].is_excused) continue;
    earned += lab.weight * marks[i].share();
    if (!lab.is_extra) weights += lab.weight;
  }
  return weights > 0 ? std::optional(round_mark(100 * earned / weights)) : std::nullopt;
}

// The steps of one run, in order.
class TermRun {
 public:
  explicit TermRun(const std::filesystem::path& file)
      : folder_(file.parent_path() / file.stem()), policy_(load_policy(file)) {}

  void read_labs() {
    for (std::size_t i = 0; i < policy_.labs.size(); ++i) {
      const TermLab& lab = policy_.labs[i];
      if (std::optional<LabWork> work = LabWork::load(policy_, i, enrolment_)) {
        labs_.push_back(std::move(*work));
      } else {
        note(fmt::format("{} does not count yet: there are no marks in {}", lab.name,
                         lab.marks[0].string()));
      }
    }
    if (labs_.empty()) {
      throw Failure("no lab is graded yet; run grade-class with --out " +
                    policy_.labs[0].marks[0].string());
    }
    for (const LabWork& lab : labs_) {
      summary_.labs.push_back(book_.column_for(lab));
      add_notes(lab, summary_.labs.back());
    }
    summary_.total = book_.total_column(policy_);
    summary_.notes.append_range(sheet_.notes);
    summary_.notes.append_range(sheets_.notes());
    if (const std::size_t left = sheet_.rows.size() - enrolment_.students().size(); left > 0) {
      note("`dropped` leaves " + count_of(left, "row") + " of the gradebook without marks");
    }
    for (const std::string& row : sheets_.unplaced_rows()) summary_.questions[row];
  }

  void mark_everyone() {
    summary_.standings.reserve(enrolment_.students().size());  // remarks point at them
    for (const Student& student : enrolment_.students()) {
      Standing& standing = summary_.standings.emplace_back(student);
      standing.is_ranked = enrolment_.is_ranked(*student.row);
      standing.slip = {policy_.late.slip_days, policy_.late.slip_days};
      for (const TermColumn& column : summary_.labs)
        standing.labs.push_back(mark(standing, column));
      standing.total = total_of(standing.labs, summary_.labs);
      enter(standing);
    }
  }

  TermOutcome write_outputs() {
    const std::string filled = write_sheet(sheet_);
    const Leaderboard leaderboard(summary_, store_.out() / "store/secret");
    FeedbackFolder feedback(store_);
    for (const Standing& standing : summary_.standings) {
      feedback.stage(standing.student.id, term_feedback(standing, summary_, leaderboard));
    }
    summary_.notes.append_range(set_aside_edited_import(store_.out(), policy_.gradebook, ledger_));
    ledger_.add_file(filled);
    ledger_.save();
    const std::vector<Move> moved = record_moves();
    write_import_file(store_.out(), is_advisory_, filled);
    feedback.publish();
    for (const std::filesystem::path& file : sheets_.add_sheets())
      note("a new sheet to fill in: " + file.string());
    write_file(store_.out() / "leaderboard.html", leaderboard.page());
    write_file(store_.out() / "term.html", term_page(summary_));
    return term_outcome(summary_, moved, folder_, import_file(folder_, is_advisory_));
  }

 private:
  void note(std::string text) { summary_.notes.push_back(std::move(text)); }

  void add_notes(const LabWork& lab, const TermColumn& column) {
    const std::string& name = lab.rules().name;
    for (const std::string& work : lab.unplaced()) summary_.questions[name + ": " + work];
    if (column.names_no_maximum) {
      note(name +
           ": the gradebook names no maximum for its column; if it has another, give `out_of`");
    }
    if (policy_.takes_best_attempt && lab.may_lack_attempts()) {
      note(name +
           ": its download has only one attempt of each student; for the best of several, download "
           "all attempts, or grade each download into its own folder and list them under `marks`");
    }
    if (lab.graded().is_from_first_release()) {
      note(name + ": gpulab 0.1.0 graded it, and only the adjustments of that run count");
    }
    if (!lab.advisory().empty()) note(name + ": its marks are advisory: " + lab.advisory());
    is_advisory_ |= !lab.advisory().empty();
  }

  LabMark mark(Standing& standing, const TermColumn& column) {
    const std::size_t row = *standing.student.row;
    const LabWork& lab = *column.lab;
    const Exception* exception = enrolment_.exception(row, lab.index());
    const std::string entry = book_.staff_entry(column, row);
    const bool is_excused = exception != nullptr && exception->is_excuse();
    if (!entry.empty() && !is_excused) {
      LabMark mark = mark_from_staff(entry, column);
      if (!mark.is_excused)
        spend_slip_days_on(mark, standing.student, lab, policy_, exception, sheets_, standing.slip);
      return mark;
    }
    LabMark mark = mark_lab(standing.student, lab, policy_, exception, sheets_, standing.slip);
    const std::string earlier = lab.work_of(row).staff_mark;
    if (!is_excused && !earlier.empty() && !book_.has_entered(column, row, earlier)) {
      mark.value.reset();
      mark.questions.emplace_back(
          "the gradebook that grade-class read has a person's mark, and the term's has none; give "
          "both the same export");
    }
    return mark;
  }

  void enter(Standing& standing) {
    const std::size_t row = *standing.student.row;
    const auto remark = [&](Remarks& remarks, const std::string& about, const std::string& text) {
      if (text.empty()) return;
      auto& students = remarks[about + ": " + text];
      if (students.empty() || students.back() != &standing) students.push_back(&standing);
    };
    for (std::size_t i = 0; i < standing.labs.size(); ++i) {
      const LabMark& mark = standing.labs[i];
      const std::string& name = summary_.labs[i].lab->rules().name;
      const auto share = mark.value ? std::optional(mark.share()) : std::nullopt;
      remark(summary_.looks, name, book_.enter(summary_.labs[i], row, share));
      for (const std::string& look : mark.looks) remark(summary_.looks, name, look);
      for (const std::string& question : mark.questions) remark(summary_.questions, name, question);
    }
    standing.staff_total = book_.staff_entry(summary_.total, row);
    if (!standing.staff_total.empty())
      remark(summary_.looks, "total", "staff's entry in the gradebook is kept");
    const auto share = standing.total.transform([](double percent) { return percent / 100; });
    remark(summary_.looks, "total", book_.enter(summary_.total, row, share));
  }

  // Only labs' marks, as every total moves with a new lab. A first mark is no move.
  std::vector<Move> record_moves() {
    std::vector<Mark> marks;
    for (const Standing& standing : summary_.standings) {
      for (std::size_t i = 0; i < standing.labs.size(); ++i) {
        const std::string id = standing.student.id + " " + summary_.labs[i].lab->rules().name;
        marks.push_back({.student = {.id = id, .name = standing.student.name},
                         .value = standing.labs[i].value});
      }
    }
    const auto is_first = [](const Move& move) { return move.from.empty(); };
    std::vector<Move> moved = history_.record(marks);
    summary_.moves = history_.moves();
    std::erase_if(moved, is_first);
    std::erase_if(summary_.moves, is_first);
    return moved;
  }

  const std::filesystem::path folder_;
  const Policy policy_;
  Sheet sheet_ = read_sheet(policy_.gradebook);
  const Enrolment enrolment_{policy_, sheet_};
  const Store store_{folder_};
  History history_{store_.history(), "the term"};
  Ledger ledger_{store_.ledger(), history_};
  TermBook book_{sheet_, ledger_};
  StaffSheets sheets_{folder_ / "sheets", policy_, enrolment_};
  std::vector<LabWork> labs_;
  bool is_advisory_ = false;
  TermSummary summary_{policy_};
};

}  // namespace

TermOutcome run_term(const std::filesystem::path& policy_file) {
  TermRun run(policy_file);
  run.read_labs();
  run.mark_everyone();
  return run.write_outputs();
}

}  // namespace gpulab::classroom
