#include "classroom/matching.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "classroom/brightspace.h"
#include "classroom/canvas.h"
#include "classroom/moodle.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

Failure not_one_student(const std::string& where, const std::string& id, std::size_t count) {
  return Failure{fmt::format(
      "{}: {} the id `{}`; {}", where, count == 0 ? "nobody has" : "several students have", id,
      count == 0 ? "scores.csv lists the ids" : "give one that is theirs alone")};
}

void require_matching_kind(Platform platform, const Sheet& sheet) {
  if (platform == Platform::canvas && sheet.kind != SheetKind::canvas) {
    throw Failure("a Canvas download matches only Canvas's export, with columns Student and ID");
  }
  if (platform == Platform::moodle && sheet.kind != SheetKind::moodle_worksheet) {
    throw Failure(
        "the numbers in a Moodle download match only the assignment's grading worksheet; turn on "
        "\"Offline grading worksheet\" in the assignment's settings and download that. " +
        std::string(kWorksheetLanguages));
  }
  if (platform == Platform::brightspace && (!sheet.column(Role::name) || sheet.rows.empty())) {
    throw Failure(
        "a Brightspace download names students by name; export the grades with Last Name and First "
        "Name, and give that as --gradebook");
  }
}

Student student_in_row(const Roster& roster, std::size_t row, Student student) {
  student.row = row;
  student.name = roster.name(row);
  student.key = roster.first_id(row);
  return student;
}

// Finds the owners of one submission at a time.
class Matcher {
 public:
  Matcher(Platform platform, const Roster& roster) : platform_(platform), roster_(roster) {
    for (std::size_t row = 0; row < roster.sheet().rows.size(); ++row) {
      const std::string_view group = roster.sheet().cell(row, Role::group);
      if (!group.empty()) groups_[moodle_group_key(group)][group].insert(row);
      if (roster.has_readable_name(row)) by_name_[letters_of(roster.name(row))].insert(row);
    }
  }

  std::vector<Student> owners_of(Student student) const {
    if (!student.assigned_at.empty()) return {as_assigned(std::move(student))};
    if (!student.doubt.empty()) return {std::move(student)};
    const auto groups = groups_.find(moodle_group_key(student.name));
    if (platform_ != Platform::moodle || groups == groups_.end()) {
      find_row(student);
    } else if (groups->second.size() > 1) {
      student.doubt = "several groups of the worksheet have this name in a download";
    } else {
      std::vector<Student> members;
      for (const std::size_t row : groups->second.begin()->second) {
        members.push_back(student_in_row(roster_, row, student));
      }
      return members;
    }
    return {std::move(student)};
  }

 private:
  Student as_assigned(Student student) const {
    const Rows rows = roster_.find(student.key);
    if (rows.size() != 1) throw not_one_student(student.assigned_at, student.key, rows.size());
    return student_in_row(roster_, *rows.begin(), std::move(student));
  }

  Rows rows_for(const Student& student) const {
    if (platform_ == Platform::canvas) return roster_.find(student.key, Role::canvas_id);
    if (platform_ == Platform::moodle) return roster_.find(student.key, Role::participant);
    if (platform_ == Platform::blackboard) return roster_.find(student.key, Role::login);
    if (platform_ == Platform::brightspace) return brightspace_names_.find(student.name);
    if (platform_ == Platform::folders) return roster_.find_by_file_name(student.key);
    Rows rows = roster_.find(student.key, {{Role::student_number, Role::login, Role::email}});
    rows.merge(rows_with_email(student));
    return rows;
  }

  Rows rows_with_email(const Student& student) const {
    return roster_.find(student.email, {{Role::login, Role::email}});
  }

  void find_row(Student& student) const {
    const Rows rows = rows_for(student);
    if (rows.size() != 1) {
      student.doubt = rows.empty() ? kUnknownId : "several rows of the gradebook have its id";
      if (platform_ == Platform::brightspace)
        student.doubt = replace_all(student.doubt, "its id", "its name");
      return;
    }
    const std::size_t row = *rows.begin();
    const std::string listed = roster_.name(row);
    if (platform_ == Platform::moodle && !is_moodle_name_of(student.name, row, roster_)) {
      student.doubt = fmt::format("the worksheet has no such group, and participant {} is {}",
                                  student.key, listed);
      return;
    }
    if (has_a_classmates_name(student, row)) {
      student.doubt = "it has one student's name and another's id";
      return;
    }
    if (platform_ == Platform::canvas && !is_canvas_name_of(student.name, row, roster_)) {
      student.concerns.push_back(
          fmt::format("`{}` seems to be a group's work. Canvas names only this member, so the "
                      "others are listed as missing until [[assign]] names them all",
                      student.work));
      student.may_be_a_groups = true;
    }
    student.row = row;
    if (platform_ == Platform::brightspace) student.key = roster_.first_id(row);
    // Their id must outlast a resubmission, since adjustments and staff's feedback go by it.
    if (platform_ == Platform::folders && roster_.find(student.key).empty()) {
      student.key.resize(without_date(student.key).size());
    }
    if (roster_.has_readable_name(row) && platform_ != Platform::gradescope) student.name = listed;
  }

  bool has_a_classmates_name(const Student& student, std::size_t own) const {
    const auto found = by_name_.find(letters_of(student.name));
    Rows named = found == by_name_.end() ? Rows() : found->second;
    if (platform_ == Platform::gradescope) {
      // Students type their own id there, and a slip makes it a classmate's.
      return !named.empty() && !named.contains(own) && rows_with_email(student).empty();
    }
    if (platform_ != Platform::canvas || is_canvas_name_of(student.name, own, roster_))
      return false;
    std::erase_if(named,
                  [&](std::size_t row) { return !writes_as(student.name, roster_.name(row)); });
    named.merge(roster_.find(student.name, Role::login));
    return !named.empty() && !named.contains(own);
  }

  // Letter for letter, since in a large class some name is an anagram of a group's.
  static bool writes_as(const std::string& name, std::string listed) {
    std::erase_if(listed, [](char letter) { return std::string_view(" ,.'-").contains(letter); });
    return !name.empty() && to_lower(listed) == name;
  }

  Platform platform_;
  const Roster& roster_;
  BrightspaceNames brightspace_names_{roster_};
  // By their key, then by their own names.
  std::map<std::string, std::map<std::string_view, Rows>> groups_;
  std::map<std::u32string, Rows> by_name_;  // by its letters
};

void read_worksheet_row(const Sheet& sheet, std::size_t row, Student& student) {
  const MoodleStatus status = read_moodle_status(sheet.cell(row, Role::status));
  student.late |= status.late;
  if (student.is_from_the_lms)
    student.submitted = parse_worded_moment(sheet.cell(row, Role::handed_in));
  if (status.draft) student.concerns.emplace_back("Moodle has this as a draft, never submitted");
  if (is_among(to_lower(sheet.cell(row, Role::changeable)), {"no", "nein"})) {
    student.concerns.emplace_back(
        "the grade is locked or overridden, so Moodle will not import it");
  }
}

}  // namespace

std::vector<Student> follow_assignments(std::vector<Student> students,
                                        const std::vector<Assignment>& assignments) {
  for (const Assignment& assignment : assignments) {
    // A name is copied from where it was shown, with its controls spelled out.
    const auto is_it = [&](const Student& student) {
      return student.work == assignment.work || printable_line(student.work) == assignment.work;
    };
    const auto found = std::ranges::find_if(students, is_it);
    if (found == students.end()) {
      std::vector<std::string> works;
      for (const Student& student : students) works.push_back(student.work);
      throw Failure(assignment.where + ": the download has no work called `" + assignment.work +
                    "`" + did_you_mean(assignment.work, works));
    }
    Student owner = *found;
    owner.name = owner.email = owner.doubt = "";
    owner.assigned_at = assignment.where;
    std::erase_if(students, is_it);
    for (const std::string& id : assignment.students) students.emplace_back(owner).key = id;
  }
  return students;
}

Sheet blank_sheet(Platform platform, const std::vector<Student>& students, const std::string& title,
                  double maximum) {
  Sheet sheet{.kind = SheetKind::canvas,
              .header = {"Student", "ID", "SIS User ID", "SIS Login ID", "Section", title},
              .roles = {Role::name, Role::canvas_id, Role::student_number, Role::login, Role::other,
                        Role::grade}};
  // The other files leave this row out, so that Moodle can import them too.
  if (platform == Platform::canvas) {
    sheet.preamble = {{"Points Possible", "", "", "", "", format_mark(maximum)}};
  }
  if (platform == Platform::moodle) {
    sheet = {.kind = SheetKind::moodle_worksheet,
             .header = {"Identifier", "Full name", "Grade", "Last modified (grade)",
                        "Feedback comments"},
             .roles = {Role::participant, Role::name, Role::grade, Role::other, Role::feedback}};
    // Only the default group has no number. Then no number is a participant's.
    const auto is_default_group = [](const Student& one) {
      return one.key.empty() && one.doubt.empty();
    };
    if (std::ranges::any_of(students, is_default_group)) {
      throw Failure("this is the work of Moodle groups; give the grading worksheet as --gradebook");
    }
  }
  std::set<std::string> listed;
  for (const Student& student : students) {
    const bool is_plain = platform == Platform::folders || platform == Platform::blackboard;
    const std::string key = as_text_cell(
        platform == Platform::folders ? std::string(without_date(student.key)) : student.key);
    const std::string name = is_plain ? key : as_text_cell(student.name);
    const std::string email = as_text_cell(student.email);
    const std::string id = normal_key(key.empty() ? email : key);
    if (id.empty() || platform == Platform::brightspace || !listed.insert(id).second) continue;
    if (platform == Platform::moodle) {
      sheet.rows.push_back({"Participant " + key, name, "", "-", ""});
    } else if (platform == Platform::canvas) {
      sheet.rows.push_back({name, key, "", "", "", ""});
    } else {
      sheet.rows.push_back({name, "", key, is_plain ? key : email, "", ""});
    }
  }
  return sheet;
}

std::vector<Student> match_rows(Platform platform, const std::vector<Student>& students,
                                const Roster& roster) {
  const Sheet& sheet = roster.sheet();
  require_matching_kind(platform, sheet);
  const Matcher matcher(platform, roster);
  std::vector<Student> matched;
  std::vector<std::set<std::string>> claims(sheet.rows.size());
  for (const Student& student : students) {
    for (Student& owner : matcher.owners_of(student)) {
      if (!owner.row || claims[*owner.row].insert(owner.work).second)
        matched.push_back(std::move(owner));
    }
  }
  for (Student& student : matched) {
    if (!student.row) continue;
    const std::size_t row = *student.row;
    if (claims[row].size() > 1) {
      student.doubt = fmt::format("student {} has other work too", roster.first_id(row));
      student.row.reset();
    } else if (sheet.kind == SheetKind::moodle_worksheet && student.handed_in) {
      read_worksheet_row(sheet, row, student);
    }
  }
  for (std::size_t row = 0; row < claims.size(); ++row) {
    if (claims[row].size() == 1) continue;
    Student& student = matched.emplace_back(student_in_row(roster, row, {}));
    if (claims[row].empty()) continue;
    student.concerns.push_back("has several submissions: " +
                               join({claims[row].begin(), claims[row].end()}, ", "));
  }
  return matched;
}

std::vector<std::vector<Adjustment>> adjustments_by_student(
    const std::vector<Adjustment>& adjustments, const std::vector<Student>& students,
    const Roster& roster) {
  std::map<std::string, std::size_t> by_id;
  std::map<std::string, std::set<std::size_t>> by_any_id;
  for (std::size_t i = 0; i < students.size(); ++i) {
    const Student& student = students[i];
    by_id[student.id] = i;
    for (const std::string& id : {student.key, student.email}) by_any_id[normal_key(id)].insert(i);
    if (!student.row) continue;
    for (const Role role : kIdRoles)
      by_any_id[normal_key(roster.sheet().cell(*student.row, role))].insert(i);
  }
  by_any_id.erase("");
  std::vector<std::vector<Adjustment>> theirs(students.size());
  for (const Adjustment& adjustment : adjustments) {
    // The id in scores.csv wins. Any other serves too, since that one follows the download.
    const auto exact = by_id.find(adjustment.student);
    const std::set<std::size_t> named =
        exact != by_id.end() ? std::set{exact->second} : by_any_id[normal_key(adjustment.student)];
    if (named.size() != 1)
      throw not_one_student(adjustment.where, adjustment.student, named.size());
    theirs[*named.begin()].push_back(adjustment);
  }
  return theirs;
}

}  // namespace gpulab::classroom
