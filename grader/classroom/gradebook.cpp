#include "classroom/gradebook.h"

#include <map>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

// Marks where our part of a comment starts, so that the next regrade replaces only that.
constexpr std::string_view kCommentStart = "<pre>Feedback from gpulab\n";

using RowSet = std::set<std::size_t>;

// Moodle turns underscores into spaces in the names of its download.
std::string lookup_form(std::string_view text, Role role) {
  return normal_key(role == Role::group ? replace_all(text, "_", " ") : std::string(text));
}

class RowIndex {
 public:
  explicit RowIndex(const Sheet& sheet) {
    for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
      for (const Role role : {Role::canvas_id, Role::participant, Role::student_number, Role::login,
                              Role::email, Role::group}) {
        const std::string key = lookup_form(sheet.cell(row, role), role);
        if (!key.empty()) rows_[{role, key}].insert(row);
      }
    }
  }

  RowSet find(std::string_view key, std::initializer_list<Role> roles) const {
    RowSet found;
    for (const Role role : roles) {
      const auto at = rows_.find({role, lookup_form(key, role)});
      if (at != rows_.end()) found.insert(at->second.begin(), at->second.end());
    }
    return found;
  }

 private:
  std::map<std::pair<Role, std::string>, RowSet> rows_;
};

RowSet rows_for(Platform platform, const Student& student, const RowIndex& index) {
  if (platform == Platform::canvas) return index.find(student.key, {Role::canvas_id});
  if (platform == Platform::moodle) return index.find(student.key, {Role::participant});
  RowSet rows = index.find(student.key, {Role::student_number, Role::login, Role::email});
  rows.merge(index.find(student.email, {Role::login, Role::email}));
  if (platform == Platform::folders) {
    rows.merge(index.find(student.key, {Role::canvas_id, Role::participant}));
  }
  return rows;
}

std::string name_in_row(const Sheet& sheet, std::size_t row) {
  const std::string first(sheet.cell(row, Role::first_name));
  return std::string(trim(first + " " + std::string(sheet.cell(row, Role::name))));
}

Student student_in_row(const Sheet& sheet, std::size_t row, Student student) {
  student.row = row;
  student.name = name_in_row(sheet, row);
  student.key.clear();
  for (const Role role :
       {Role::canvas_id, Role::participant, Role::student_number, Role::login, Role::email}) {
    if (student.key.empty()) student.key = sheet.cell(row, role);
  }
  return student;
}

void require_matching_kind(Platform platform, const Sheet& sheet) {
  if (platform == Platform::canvas && sheet.kind != SheetKind::canvas) {
    throw Failure("a Canvas download matches only Canvas's export, with columns Student and ID");
  }
  if (platform == Platform::moodle && sheet.kind != SheetKind::moodle_worksheet) {
    throw Failure(
        "the numbers in a Moodle download match only the assignment's grading worksheet; turn on "
        "\"Offline grading worksheet\" in the assignment's settings and download that");
  }
}

// Two submissions for one row: a person must choose.
void release_contested_rows(std::vector<Student>& students, const std::vector<int>& claims) {
  for (Student& student : students) {
    if (!student.row || claims[*student.row] == 1) continue;
    student.concerns.emplace_back("another submission matches the same row of the gradebook");
    student.row.reset();
  }
}

// Moodle's English status ends like "- 2 hours 5 mins late".
bool status_says_late(std::string_view status) {
  return status.ends_with(" late") || status.find(" late -") != std::string_view::npos;
}

}  // namespace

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
  }
  for (const Student& student : students) {
    const std::string& key = student.key;
    if (key.empty() && student.email.empty()) continue;
    if (platform == Platform::moodle) {
      sheet.rows.push_back({"Participant " + key, student.name, "", "-", ""});
    } else if (platform == Platform::canvas) {
      sheet.rows.push_back({student.name, key, "", "", "", ""});
    } else {
      const std::string& login = platform == Platform::folders ? key : student.email;
      sheet.rows.push_back({student.name, "", key, login, "", ""});
    }
  }
  return sheet;
}

std::set<std::string> canvas_ids(const Sheet& sheet) {
  std::set<std::string> ids;
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    ids.emplace(sheet.cell(row, Role::canvas_id));
  }
  return ids;
}

std::vector<Student> match_rows(Platform platform, const std::vector<Student>& students,
                                const Sheet& sheet) {
  require_matching_kind(platform, sheet);
  const RowIndex index(sheet);
  std::vector<Student> matched;
  for (Student student : students) {
    // A group's number is not a participant's, though the two may happen to be equal.
    const RowSet members =
        platform == Platform::moodle ? index.find(student.name, {Role::group}) : RowSet();
    for (const std::size_t row : members) matched.push_back(student_in_row(sheet, row, student));
    if (!members.empty()) continue;
    const RowSet rows = rows_for(platform, student, index);
    if (rows.size() == 1) student.row = *rows.begin();
    if (rows.size() > 1) student.concerns.emplace_back("several rows of the gradebook match");
    matched.push_back(std::move(student));
  }
  std::vector<int> claims(sheet.rows.size());
  for (Student& student : matched) {
    if (!student.row) continue;
    ++claims[*student.row];
    student.late |= status_says_late(sheet.cell(*student.row, Role::status));
    const std::string name = name_in_row(sheet, *student.row);
    if (!name.empty() && platform != Platform::gradescope) student.name = name;
  }
  release_contested_rows(matched, claims);
  for (std::size_t row = 0; row < claims.size(); ++row) {
    if (claims[row] == 0) matched.push_back(student_in_row(sheet, row, {}));
  }
  return matched;
}

void fill_row(Sheet& sheet, std::size_t row, double mark, const std::string& feedback_html) {
  const auto grade = sheet.column(Role::grade);
  if (!grade || to_lower(sheet.cell(row, Role::grade)) == "ex") return;
  sheet.rows[row][*grade] = format_mark(mark);
  if (const auto feedback = sheet.column(Role::feedback)) {
    std::string& comment = sheet.rows[row][*feedback];
    comment = comment.substr(0, comment.find(trim(kCommentStart)));
    comment.append(kCommentStart).append(feedback_html).append("</pre>");
  }
}

}  // namespace gpulab::classroom
