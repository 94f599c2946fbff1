#include "classroom/grade_class.h"

#include <algorithm>
#include <set>

#include "classroom/download.h"
#include "classroom/file_set.h"
#include "classroom/gradebook.h"
#include "classroom/student_files.h"
#include "report/html.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestComment = 8000;

bool is_about(const Adjustment& adjustment, const Student& student) {
  const std::string named = normal_key(adjustment.student);
  return adjustment.student == student.id || named == normal_key(student.key) ||
         named == normal_key(student.email);
}

// The steps of one run, in order. Whatever the teacher may have got wrong is checked first.
class ClassRun {
 public:
  ClassRun(const course::Lab& lab, const ClassOptions& options, const Grader& grader,
           const Store& store)
      : lab_(lab), options_(options), store_(store), raw_grader_(grader), void_grader_(grader) {}

  void read_class() {
    const bool has_sheet = !options_.gradebook.empty();
    if (has_sheet) {
      sheet_ = read_sheet(options_.gradebook);
      const std::size_t columns = sheet_.header.size();
      choose_grade_column(sheet_, options_.column, {lab_.title, lab_.name, lab_.short_name()});
      outcome_.is_scale_assumed = sheet_.header.size() == columns;  // a new column has our scale
    }
    Download download = read_download(options_.input, lab_.folder, canvas_ids(sheet_), store_);
    const auto stated = options_.out_of > 0 ? options_.out_of : maximum_grade(sheet_);
    outcome_.out_of = stated.value_or(lab_.total_points);
    if (stated) outcome_.is_scale_assumed = false;
    state_maximum_grade(sheet_, outcome_.out_of);
    if (!has_sheet) {
      const std::string& title = options_.column.empty() ? lab_.title : options_.column;
      sheet_ = blank_sheet(download.platform, download.students, title, outcome_.out_of);
    }
    students_ = match_rows(download.platform, download.students, sheet_);
    assign_ids(students_);
    outcome_.summary.strays = std::move(download.strays);
    if (options_.due) mark_late(*options_.due, download.platform);
  }

  void read_adjustments() {
    fs::path file = options_.adjustments;
    if (file.empty()) {
      file = store_.out() / "adjustments.toml";
      if (!fs::exists(file)) save_file(file, from_template("adjustments.toml"));
    }
    adjustments_ = load_adjustments(file, lab_.total_points);
    for (const Adjustment& adjustment : adjustments_.marks) check_names_one_student(adjustment);
    std::set<std::string> tests;
    for (const Void& voided : adjustments_.voids) tests.insert(voided.test);
    void_grader_.voided_tests.assign(tests.begin(), tests.end());
  }

  void grade(Runner& runner, const OnGraded& on_graded) {
    std::vector<std::string> submissions;
    for (const Student& student : students_) {
      if (!student.files.empty()) submissions.push_back(student.files);
    }
    outcome_.newly_graded = bring_up_to_date(raw_grader_, submissions, store_, runner, on_graded);
    if (adjustments_.voids.empty()) return;
    outcome_.newly_graded +=
        bring_up_to_date(void_grader_, affected_by_voids(submissions), store_, runner, on_graded);
  }

  ClassOutcome write_outputs(History& history) {
    ClassSummary& summary = outcome_.summary;
    summary.title = lab_.name + ": " + lab_.title;
    summary.maximum = lab_.total_points;
    summary.voids = adjustments_.voids;
    for (const Student& student : students_) summary.marks.push_back(settle(student));
    outcome_.moves = history.record(summary.marks);
    summary.moves = history.moves();

    write_scratch_file(store_.scratch() / "jplag/base" / lab_.file, read_file(lab_.skeleton()));
    for (const char* folder : {"feedback", "records", "jplag"}) store_.publish(folder);
    write_file(store_.out() / "scores.csv", score_table(summary));
    write_file(store_.out() / "class.html", class_page(summary));
    write_gradebook();
    return std::move(outcome_);
  }

 private:
  void mark_late(std::int64_t due, Platform platform) {
    if (platform != Platform::gradescope) {
      throw Failure(
          "--due needs a Gradescope export; Canvas and Moodle say themselves who is late");
    }
    for (Student& student : students_) student.late = student.submitted.value_or(due) > due;
  }

  void check_names_one_student(const Adjustment& adjustment) const {
    const auto count = std::count_if(students_.begin(), students_.end(), [&](const auto& student) {
      return is_about(adjustment, student);
    });
    if (count == 1) return;
    throw Failure(adjustment.where + ": " + (count == 0 ? "nobody has" : "several students have") +
                  " the id `" + adjustment.student + "`; scores.csv lists the ids");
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

  void adjust(Mark& mark) const {
    for (const Adjustment& adjustment : adjustments_.marks) {
      if (is_about(adjustment, mark.student)) apply_adjustment(adjustment, lab_.total_points, mark);
    }
  }

  void enter_mark(const Mark& mark, const std::string& feedback) {
    if (!mark.student.row || !mark.value) return;
    fill_row(sheet_, *mark.student.row, *mark.value * outcome_.out_of / lab_.total_points,
             report::escape_html(shorten(feedback, kLongestComment)));
  }

  // Writes the student's own files. Their results are in memory only during this call.
  Mark settle(const Student& student) {
    if (student.files.empty()) {
      Mark mark = mark_without_result(student);
      adjust(mark);
      enter_mark(mark, join(mark.adjustments, "\n"));
      return mark;
    }
    const judge::Result raw = raw_grader_.result(store_, student.files);
    const bool has_void = !adjustments_.voids.empty() && could_gain_from_a_void(raw);
    const Grader& grader = has_void ? void_grader_ : raw_grader_;
    const judge::Result counted = has_void ? grader.result(store_, student.files) : raw;
    Mark mark = mark_from_results(student, raw, counted);
    if (is_bare_skeleton(counted, lab_)) {
      mark.student.concerns.emplace_back("handed in the skeleton unchanged");
    }
    for (const Void& voided : adjustments_.voids) {
      if (mark.value == mark.raw) break;
      mark.adjustments.push_back(voided.test + " is voided: " + voided.reason);
    }
    adjust(mark);

    const std::string feedback = feedback_for(mark, counted, lab_.total_points);
    enter_mark(mark, feedback);
    write_scratch_file(store_.scratch() / "feedback" / (student.id + ".txt"), feedback);
    write_record(store_.scratch() / "records", mark, counted, grader, store_);
    if (compared_uploads_.insert(student.upload).second) {  // a group must not match itself
      write_own_sources(store_.scratch() / "jplag/submissions" / student.id, counted, lab_);
    }
    return mark;
  }

  // The name tells marks that do not count from those that do.
  void write_gradebook() {
    fs::path other = store_.out() / "gradebook-advisory.csv";
    outcome_.gradebook = store_.out() / "gradebook.csv";
    if (!outcome_.summary.advisory().empty()) std::swap(outcome_.gradebook, other);
    outcome_.column = sheet_.header.at(sheet_.column(Role::grade).value_or(0));
    write_file(outcome_.gradebook, write_sheet(sheet_));
    fs::remove(other);
  }

  const course::Lab& lab_;
  const ClassOptions& options_;
  const Store& store_;
  const Grader& raw_grader_;
  Grader void_grader_;
  Sheet sheet_;
  std::vector<Student> students_;
  Adjustments adjustments_;
  std::set<std::size_t> compared_uploads_;
  ClassOutcome outcome_;
};

}  // namespace

ClassOutcome grade_class(const course::Lab& lab, const ClassOptions& options, const Grader& grader,
                         const Store& store, Runner& runner, const OnGraded& on_graded) {
  History history(store.history(), lab.name);
  runner.wait_for_earlier_run();
  ClassRun run(lab, options, grader, store);
  run.read_class();
  run.read_adjustments();
  run.grade(runner, on_graded);
  return run.write_outputs(history);
}

}  // namespace gpulab::classroom
