#include "classroom/grade_class.h"

#include <algorithm>
#include <ctime>
#include <set>

#include "classroom/download.h"
#include "classroom/feedback_folder.h"
#include "classroom/file_set.h"
#include "classroom/grade_column.h"
#include "classroom/gradebook.h"
#include "classroom/graded_lab.h"
#include "classroom/import_file.h"
#include "classroom/matching.h"
#include "classroom/student_files.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

// Any download that is no LMS's passes for folders. Only the gradebook can show that it is not.
void refuse_unknown_layout(Platform platform, const std::vector<Student>& students) {
  std::vector<std::string> works;
  for (const Student& student : students) {
    if (student.work.empty()) continue;
    if (student.row) return;
    if (student.doubt == kUnknownId) works.push_back(printable_line(student.work));
  }
  if (platform != Platform::folders || works.size() < 2) return;
  throw Failure("the download's layout is unknown, and all its work is unmatched: `" + works[0] +
                "`, `" + works[1] +
                "` and any others are named neither as an LMS or Gradescope "
                "names them, nor by a login, email or id of the gradebook");
}

// The steps of one run, in order. Whatever the teacher may have got wrong is checked first.
class ClassRun {
 public:
  ClassRun(const course::Lab& lab, const ClassOptions& options, const Grader& grader,
           const Store& store)
      : lab_(lab), options_(options), store_(store), raw_grader_(grader), void_grader_(grader) {}

  void read_adjustments() {
    fs::path file = options_.adjustments;
    if (file.empty()) {
      file = store_.out() / "adjustments.toml";
      if (!fs::exists(file)) save_file(file, from_template("adjustments.toml"));
    }
    outcome_.adjustments = file;
    adjustments_ = load_adjustments(file, lab_.total_points);
    graded_.adjustments_file = options_.adjustments.empty() ? file.filename() : fs::absolute(file);
    graded_.adjustments_hash = hash_hex(read_file(file));
    std::set<std::string> tests;
    for (const Void& voided : adjustments_.voids) tests.insert(voided.test);
    void_grader_.voided_tests.assign(tests.begin(), tests.end());
  }

  void read_gradebook() {
    if (has_gradebook()) {
      sheet_ = read_sheet(options_.gradebook);
      outcome_.summary.notes.append_range(sheet_.notes);
      const std::size_t columns = sheet_.header.size();
      choose_grade_column(sheet_, options_.column, {lab_.title, lab_.name, lab_.short_name()});
      graded_.is_new_column = sheet_.header.size() > columns;  // and so has our scale
      if (graded_.is_new_column)
        graded_.column = options_.column.empty() ? lab_.title : options_.column;
      if (!graded_.is_new_column && !maximum_grade(sheet_, options_.out_of)) {
        note("the gradebook names no maximum for that column; if it has another, give --out-of");
      }
    }
    graded_.out_of = maximum_grade(sheet_, options_.out_of);
    outcome_.out_of = graded_.out_of.value_or(lab_.total_points);
    state_maximum_grade(sheet_, outcome_.out_of);
    if (sheet_.is_unicode) return;
    note(
        "the gradebook's encoding is not UTF-8, and the file to import has the same bytes. Choose "
        "that encoding in Moodle's import; for Canvas, or to read the names here, save the export "
        "as \"CSV UTF-8\" and run this again");
  }

  void read_class() {
    Download download = read_download(options_.input, lab_, Roster(sheet_), store_);
    const Platform platform = download.platform;
    const std::vector<Student> owners =
        follow_assignments(std::move(download.students), adjustments_.assignments);
    if (!has_gradebook()) {
      const std::string& title = options_.column.empty() ? lab_.title : options_.column;
      sheet_ = blank_sheet(platform, owners, title, outcome_.out_of);
      if (platform == Platform::moodle) {
        note("if these are groups, do not import this: give the grading worksheet as --gradebook");
      }
    }
    const Roster roster(sheet_);
    students_ = match_rows(platform, owners, roster);
    if (adjustments_.assignments.empty()) refuse_unknown_layout(platform, students_);
    assign_ids(students_);
    adjustments_of_ = adjustments_by_student(adjustments_.marks, students_, roster);
    outcome_.summary.strays = std::move(download.strays);
    if (options_.due) mark_late(*options_.due, platform);
    has_late_flags_ = platform == Platform::canvas ||
                      (sheet_.kind == SheetKind::moodle_worksheet && sheet_.column(Role::status));
    outcome_.knows_lateness = options_.due || has_late_flags_;
  }

  void grade(Runner& runner, const OnGraded& on_graded) {
    std::vector<std::string> submissions;
    for (const Student& student : students_) {
      if (!student.files.empty()) submissions.push_back(student.files);
      for (const EarlierAttempt& attempt : student.earlier) {
        if (!attempt.files.empty()) submissions.push_back(attempt.files);
      }
    }
    outcome_.newly_graded = bring_up_to_date(raw_grader_, submissions, store_, runner, on_graded);
    if (adjustments_.voids.empty()) return;
    outcome_.newly_graded +=
        bring_up_to_date(void_grader_, affected_by_voids(submissions), store_, runner, on_graded);
  }

  // Nothing that a person reads is touched until all of it has been worked out.
  ClassOutcome write_outputs() {
    ClassSummary& summary = outcome_.summary;
    summary.title = lab_.name + ": " + lab_.title;
    summary.maximum = lab_.total_points;
    summary.voids = adjustments_.voids;
    summary.assignments = adjustments_.assignments;
    if (feedback_.adopt_old_files()) {
      note("the feedback that gpulab 0.1.0 wrote, with any edits, is kept in " +
           std::string(kOldFeedbackFolder));
    }
    Gradebook gradebook(sheet_, ledger_, outcome_.out_of / lab_.total_points);
    for (std::size_t i = 0; i < students_.size(); ++i) {
      summary.marks.push_back(settle(students_[i], adjustments_of_[i], gradebook));
    }
    write_scratch_file(store_.scratch() / "jplag/base" / lab_.file, read_file(lab_.skeleton()));
    const std::string filled = write_sheet(sheet_);

    summary.notes.append_range(set_aside_edited_import(store_.out(), options_.gradebook, ledger_));
    ledger_.add_file(filled);
    ledger_.save();
    outcome_.moves = history_.record(summary.marks);
    summary.moves = history_.moves();
    const bool is_advisory = !summary.advisory().empty();
    outcome_.gradebook = import_file(store_.out(), is_advisory);
    outcome_.column = sheet_.header.at(sheet_.column(Role::grade).value_or(0));
    write_import_file(store_.out(), is_advisory, filled);
    save_for_the_term();
    feedback_.publish();
    for (const char* folder : {"records", "jplag"}) store_.publish(folder);
    write_file(store_.out() / "scores.csv", score_table(summary));
    write_file(store_.out() / "class.html", class_page(summary));
    return std::move(outcome_);
  }

 private:
  bool has_gradebook() const { return !options_.gradebook.empty(); }

  void note(std::string text) { outcome_.summary.notes.push_back(std::move(text)); }

  void mark_late(std::int64_t due, Platform platform) {
    if (platform != Platform::gradescope) {
      throw Failure(
          "--due needs a Gradescope export; for any other, give the deadline to `gpulab term`");
    }
    for (Student& student : students_)
      student.late = student.submitted && student.submitted->seconds > due;
  }

  std::vector<std::string> affected_by_voids(const std::vector<std::string>& submissions) const {
    std::vector<std::string> affected;
    std::set<std::string> tests;
    for (const std::string& files : submissions) {
      const judge::Result raw = raw_grader_.result(store_, files);
      for (const judge::TestResult& test : raw.tests) tests.insert(test.name);
      if (could_gain_from_a_void(raw)) affected.push_back(files);
    }
    for (const Void& voided : adjustments_.voids) {
      if (tests.empty() || tests.contains(voided.test)) continue;
      throw Failure(voided.where + ": there is no test `" + voided.test + "`" +
                    did_you_mean(voided.test, {tests.begin(), tests.end()}));
    }
    return affected;
  }

  judge::Result raw_result(const Student& student) const {
    if (!student.files.empty()) return raw_grader_.result(store_, student.files);
    if (student.refusal.empty()) return {.message = student.failure};
    return {.outcome = judge::Outcome::refused, .message = student.refusal};
  }

  struct Judged {
    Mark mark;  // before any adjustment
    judge::Result counted;
    const Grader& grader;  // that gave `counted`
  };

  Judged judged(const Student& student) const {
    const judge::Result raw = raw_result(student);
    const bool has_void =
        !student.files.empty() && !adjustments_.voids.empty() && could_gain_from_a_void(raw);
    const Grader& grader = has_void ? void_grader_ : raw_grader_;
    judge::Result counted = has_void ? grader.result(store_, student.files) : raw;
    Mark mark = student.handed_in ? mark_from_results(student, raw, counted) : Mark{student};
    if (is_bare_skeleton(counted, lab_)) {
      mark.student.concerns.emplace_back("handed in the skeleton unchanged");
    }
    for (const Void& voided : adjustments_.voids) {
      if (mark.value == mark.raw) break;
      mark.adjustments.push_back(voided.test + " is voided: " + voided.reason);
    }
    return {std::move(mark), std::move(counted), grader};
  }

  // Writes the student's own files. Their results are in memory only during this call.
  Mark settle(const Student& student, const std::vector<Adjustment>& adjustments,
              Gradebook& gradebook) {
    auto [mark, counted, grader] = judged(student);
    graded_.students.push_back(graded_student(mark, adjustments));
    apply_adjustments(adjustments, lab_.total_points, mark);
    if (mark.is_open()) carry_over(mark);
    gradebook.enter_mark(mark);
    if (mark.is_carried_over) {
      const std::string feedback = feedback_.leave(student.id);
      if (!feedback.empty())
        gradebook.enter_feedback(mark, feedback, feedback_.versions(student.id));
      return mark;
    }

    const std::string feedback = feedback_for(mark, counted, lab_.total_points, outcome_.out_of);
    if (mark.value) gradebook.enter_feedback(mark, feedback, feedback_.versions(student.id));
    if (student.handed_in || mark.value)
      mark.has_staff_text |= feedback_.stage(student.id, feedback);
    if (student.files.empty()) return mark;
    write_record(store_.scratch() / "records", mark, counted, grader, store_);
    if (compared_works_.insert(student.work).second) {  // a group must not match itself
      write_own_sources(store_.scratch() / "jplag/submissions" / student.id, counted, lab_);
    }
    return mark;
  }

  // Our own trouble changes no mark: the last one stands, with its feedback and its record.
  void carry_over(Mark& mark) const {
    const std::string& id = mark.student.id;
    if (fs::exists(import_file(store_.out(), true))) return;  // that one did not count
    mark.value = history_.last_mark(id);
    mark.is_carried_over = mark.value.has_value();
    if (!mark.is_carried_over) return;
    mark.student.concerns.emplace_back("the mark is the last run's");
    for (const std::string& path :
         {"records/" + id + ".json", "records/" + id + ".sh", "jplag/submissions/" + id}) {
      store_.carry_over(path);
    }
  }

  // For the term. `last` is the student's mark before any adjustment.
  GradedStudent graded_student(const Mark& last, const std::vector<Adjustment>& adjustments) const {
    const Student& student = last.student;
    GradedStudent graded{.id = student.id,
                         .name = student.name,
                         .work = student.work,
                         .adjustments = adjustments,
                         .may_be_a_groups = student.may_be_a_groups};
    if (student.row) graded.ids = lasting_ids(sheet_, *student.row);
    for (const EarlierAttempt& attempt : student.earlier) {
      const Student then{.submitted = attempt.submitted,
                         .handed_in = true,
                         .files = attempt.files,
                         .refusal = attempt.is_refused ? "it was not copied" : ""};
      graded.attempts.push_back(graded_attempt(judged(then).mark));
    }
    if (!student.handed_in) return graded;
    graded.attempts.push_back(graded_attempt(last));
    if (student.is_from_the_lms && has_late_flags_)
      graded.attempts.back().is_flagged_late = student.late;
    return graded;
  }

  void save_for_the_term() {
    graded_.name = lab_.name;
    graded_.title = lab_.title;
    graded_.maximum = lab_.total_points;
    graded_.advisory = outcome_.summary.advisory();
    graded_.lists_the_class = has_gradebook();
    graded_.graded_at = std::time(nullptr);
    if (has_gradebook() && !graded_.is_new_column && sheet_.kind != SheetKind::moodle_worksheet)
      graded_.column = outcome_.column;
    for (std::size_t i = 0; i < graded_.students.size(); ++i) {
      const Mark& mark = outcome_.summary.marks[i];
      graded_.students[i].staff_mark = mark.staff_mark;
      if (mark.needs_a_look()) graded_.students[i].concerns = mark.student.concerns;
    }
    save_graded_lab(store_.out(), graded_);
  }

  const course::Lab& lab_;
  const ClassOptions& options_;
  const Store& store_;
  const Grader& raw_grader_;
  Grader void_grader_;
  History history_{store_.history(), lab_.name};
  Ledger ledger_{store_.ledger(), history_};
  FeedbackFolder feedback_{store_};
  Adjustments adjustments_;
  Sheet sheet_;
  std::vector<Student> students_;
  std::vector<std::vector<Adjustment>> adjustments_of_;  // each of students_
  std::set<std::string> compared_works_;
  bool has_late_flags_ = false;
  GradedLab graded_;
  ClassOutcome outcome_;
};

}  // namespace

ClassOutcome grade_class(const course::Lab& lab, const ClassOptions& options, const Grader& grader,
                         const Store& store, Runner& runner, const OnGraded& on_graded) {
  ClassRun run(lab, options, grader, store);
  runner.wait_for_earlier_run();
  run.read_adjustments();
  run.read_gradebook();
  run.read_class();
  run.grade(runner, on_graded);
  return run.write_outputs();
}

}  // namespace gpulab::classroom
