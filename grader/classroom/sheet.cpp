#include "classroom/sheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "classroom/student.h"
#include "classroom/summary_row.h"
#include "classroom/workbook.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::size_t kLargestSheet = 64 << 20;
constexpr std::size_t kWidestSheet = 5000;
constexpr std::size_t kMostTitleRows = 20;
constexpr std::string_view kPointsPossible = "Points Possible";

// Canvas refuses a file unless these come first, in this order.
constexpr std::array<std::string_view, 9> kCanvasOrder = {
    "Student",      "LastName",       "FirstName",    "ID",     "SIS User ID",
    "SIS Login ID", "Integration ID", "Root Account", "Section"};

bool is_of_worksheets(Role role) { return role >= Role::grade; }

// The number in "Participant 8841", whatever the word is; empty if the cell is not like that.
std::string_view participant_number(std::string_view cell) {
  const std::size_t digits = cell.find_first_of("0123456789");
  const bool fits =
      digits != 0 && digits != std::string_view::npos && is_number(cell.substr(digits));
  return fits ? cell.substr(digits) : "";
}

bool is_header(const Row& row) {
  return row.size() > 1 && std::ranges::any_of(row, [](const std::string& title) {
           return identifies(role_of(title));
         });
}

// Drops the rows above the header. Returns whether there is one.
bool skip_to_header(Table& table) {
  const auto last = table.begin() + static_cast<long>(std::min(table.size(), kMostTitleRows));
  const auto header = std::find_if(table.begin(), last, is_header);
  if (header == last) return false;
  table.erase(table.begin(), header);
  return true;
}

Failure no_header() {
  return Failure{
      "no column is titled ID, Student ID, SIS User ID, OrgDefinedId, Identifier, ID number, "
      "Username or Email address; give the file with its header row. " +
      std::string(kWorksheetLanguages)};
}

Grid workbook_grid(std::string_view bytes) {
  std::vector<Worksheet> lists;
  for (Worksheet& sheet : read_workbook(bytes)) {
    if (skip_to_header(sheet.rows)) lists.push_back(std::move(sheet));
  }
  if (lists.empty()) throw no_header();
  if (lists.size() > 1) {
    throw Failure(fmt::format("its sheets `{}` and `{}` both list students; hide or delete one",
                              printable_line(lists[0].name), printable_line(lists[1].name)));
  }
  return {std::move(lists[0].rows)};
}

Grid parse_grid(std::string_view bytes) {
  if (bytes.size() > kLargestSheet) throw Failure("it is over " + describe_bytes(kLargestSheet));
  if (bytes.starts_with("PK\3\4")) return workbook_grid(bytes);
  if (bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw Failure(
        "this workbook is in Excel's old format, or has a password; save it as .xlsx or CSV");
  }
  const SpreadsheetText text = decode_spreadsheet_text(bytes);
  // The right separator is the one that reveals a header.
  for (const char separator : {',', ';', '\t'}) {
    Table table = parse_csv(text.utf8, separator);
    if (skip_to_header(table)) return {std::move(table), text.is_unicode};
  }
  throw no_header();
}

std::size_t canvas_rank(const std::string& title) {
  const std::string words = spaced_words(title);
  const auto is_it = [&](std::string_view known) { return spaced_words(known) == words; };
  return std::ranges::find_if(kCanvasOrder, is_it) - kCanvasOrder.begin();
}

SheetKind kind_of_header(const Row& header) {
  const auto has = [&](std::string_view title) {
    return std::ranges::any_of(
        header, [&](const std::string& cell) { return spaced_words(cell) == spaced_words(title); });
  };
  const auto has_column_number = [](const std::string& title) {
    return replace_all(title, " ", "").contains("]|");
  };
  if (has("ID") && (has("Student") || has("LastName"))) return SheetKind::canvas;
  if (has(kBrightspaceLastColumn)) return SheetKind::brightspace;
  if (std::ranges::any_of(header, has_column_number) ||
      (has("Last Access") && has("Availability"))) {
    return SheetKind::blackboard;
  }
  return SheetKind::class_list;
}

// The places of the columns that have a title, in the order that the import needs.
std::vector<std::size_t> columns_to_keep(const Row& header, SheetKind kind) {
  if (header.size() > kWidestSheet) throw Failure(fmt::format("over {} columns", kWidestSheet));
  const auto rank = [&](const std::string& title) -> std::size_t {
    if (kind == SheetKind::canvas) return canvas_rank(title);
    return spaced_words(title) == spaced_words(kBrightspaceLastColumn) ? 1 : 0;
  };
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (!trim(header[i]).empty()) ranked.emplace_back(rank(header[i]), i);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::size_t> kept;
  kept.reserve(ranked.size());
  for (const auto& [rank, place] : ranked) kept.push_back(place);
  return kept;
}

Row pick_cells(const Row& row, const std::vector<std::size_t>& columns) {
  Row picked;
  picked.reserve(columns.size());
  for (const std::size_t at : columns) picked.push_back(at < row.size() ? row[at] : "");
  return picked;
}

void read_header(Sheet& sheet, const Row& titles) {
  for (const std::string& title : titles) {
    const std::size_t rank = canvas_rank(title);
    const bool is_fixed = sheet.kind == SheetKind::canvas && rank < kCanvasOrder.size();
    sheet.header.emplace_back(is_fixed ? kCanvasOrder[rank] : trim(title));
    // In Canvas every other column is an assignment, whatever it is called.
    const Role role = sheet.kind == SheetKind::canvas && !is_fixed ? Role::other : role_of(title);
    sheet.roles.push_back(sheet.column(role) ? Role::other : role);
  }
  const auto id = sheet.column(Role::canvas_id);
  if (id && sheet.kind != SheetKind::canvas) {  // "ID" is German for "Identifier"
    const bool is_worksheet = sheet.column(Role::maximum) || sheet.column(Role::scale);
    sheet.roles[*id] = is_worksheet ? Role::participant : Role::student_number;
  }
  if (sheet.column(Role::participant)) {
    sheet.kind = SheetKind::moodle_worksheet;
    return;
  }
  // Elsewhere a column called "Grade" or "Note" is the teacher's own, for who knows what.
  for (Role& role : sheet.roles) {
    if (is_of_worksheets(role)) role = Role::other;
  }
}

// An id has a letter or a digit, which a rule of dashes lacks.
bool names_a_student(const Sheet& sheet, const Row& row) {
  if (const auto at = sheet.column(Role::participant)) {
    return !participant_number(trim(row[*at])).empty();
  }
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (identifies(sheet.roles[i]) && !letters_of(row[i]).empty()) return true;
  }
  return false;
}

// Sorting may move Canvas's, and an edit or a translation may lose its title, but seldom both.
bool is_points_row(const Sheet& sheet, const Row& row, const std::string& label) {
  if (spaced_words(label) == spaced_words(kPointsPossible))
    return sheet.kind == SheetKind::canvas || sheet.kind == SheetKind::class_list;
  const auto is_points = [](const std::string& cell) { return parse_decimal(cell).has_value(); };
  return sheet.kind == SheetKind::canvas && sheet.rows.empty() && sheet.preamble.empty() &&
         std::ranges::any_of(row, is_points);
}

// Canvas matches by this cell, so it must be the plain number again.
void restore_canvas_id(const Sheet& sheet, Row& row) {
  std::string& id = row[sheet.column(Role::canvas_id).value_or(0)];
  const std::string plain = normal_key(id);
  if (!plain.empty() && !is_number(plain)) {
    throw Failure(
        fmt::format("the ID of `{}` is `{}`, which is not a whole number; a spreadsheet may have "
                    "rounded it, so export the gradebook again",
                    printable_line(row[0]), printable_line(id)));
  }
  id = plain;
}

// A row that is no student's, such as an average, would stop Moodle's import.
void add_row(Sheet& sheet, Row row, const std::string& label) {
  const bool is_canvas = sheet.kind == SheetKind::canvas;
  if (label.empty() && names_a_student(sheet, row)) {
    if (is_canvas) restore_canvas_id(sheet, row);
    sheet.rows.push_back(std::move(row));
  } else if (is_points_row(sheet, row, label)) {
    for (std::size_t at = 0; is_canvas && at < row.size(); ++at) {
      if (sheet.roles[at] != Role::other) row[at].clear();
    }
    if (is_canvas) row[0] = kPointsPossible;
    sheet.preamble = {std::move(row)};
  } else if (names_a_student(sheet, row)) {
    sheet.notes.push_back(fmt::format(
        "the gradebook's row `{}` is taken for a summary, and left out", printable_line(label)));
  }
}

}  // namespace

std::optional<std::size_t> Sheet::column(Role role) const {
  const auto found = std::find(roles.begin(), roles.end(), role);
  if (found == roles.end()) return std::nullopt;
  return found - roles.begin();
}

std::string_view Sheet::cell(std::size_t row, Role role) const {
  const auto at = column(role);
  const std::string_view text = at ? trim(rows[row][*at]) : "";
  // Brightspace puts this before an id, so that a spreadsheet leaves it alone.
  if (kind == SheetKind::brightspace && identifies(role) && text.starts_with('#'))
    return text.substr(1);
  return role == Role::participant ? participant_number(text) : text;
}

std::string spaced_words(std::string_view title) {
  std::string words = " ";
  for (const char letter : to_lower(replace_all(title, "\u00a0", " "))) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0x80 || std::isalnum(byte) != 0) {
      words += letter;
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  return words.back() == ' ' ? words : words + ' ';
}

// Moodle titles its columns in the teacher's language.
Role role_of(std::string_view title) {
  static const std::map<Role, std::string_view> titles_by_role = {
      {Role::name,
       "student|lastname|name|full name|last name|surname|vollständiger name|nachname|nom complet|"
       "nombre completo|nome completo|nome"},
      {Role::first_name, "firstname|first name|vorname"},
      {Role::participant, "identifier|identifiant|identificador|identificativo"},
      {Role::canvas_id, "id"},
      {Role::student_number,
       "sis user id|id number|sid|student id|orgdefinedid|org defined id|"
       "id nummer|matrikelnummer"},
      {Role::login, "sis login id|username|login"},
      {Role::email,
       "email|e mail|email address|e mail adresse|adresse de courriel|dirección de correo|"
       "indirizzo email"},
      {Role::group, "group|gruppe|groupe|grupo|gruppo"},
      {Role::status, "status|statut|estado|estatus|stato"},
      {Role::grade, "grade|bewertung|note|calificación|valutazione|avaliação"},
      {Role::maximum,
       "maximum grade|bestwertung|note maximale|calificación máxima|valutazione massima|"
       "nota máxima"},
      {Role::scale, "scale|skala|barème|escala|scala"},
      {Role::changeable, "grade can be changed|bewertung kann geändert werden"},
      {Role::feedback,
       "feedback comments|feedback als kommentar|feedback par commentaires|commenti|"
       "comentarios de retroalimentación|comentários de feedback"},
      {Role::handed_in, "last modified submission"},
  };
  const std::string wanted = fmt::format("|{}|", trim(spaced_words(title)));
  for (const auto& [role, titles] : titles_by_role) {
    if (fmt::format("|{}|", titles).contains(wanted)) return role;
  }
  return Role::other;
}

bool identifies(Role role) { return role >= Role::canvas_id && role <= Role::email; }

Grid read_grid(const std::filesystem::path& file) {
  return parse_grid(read_file(file, kLargestSheet + 1));
}

Sheet parse_sheet(std::string_view bytes) {
  const auto [table, is_unicode] = parse_grid(bytes);
  Sheet sheet{.kind = kind_of_header(table[0]), .is_unicode = is_unicode};
  const std::vector<std::size_t> columns = columns_to_keep(table[0], sheet.kind);
  const Row titles = pick_cells(table[0], columns);
  read_header(sheet, titles);
  Table rows;
  for (const Row& whole : table) {
    if (Row row = pick_cells(whole, columns); row != titles) rows.push_back(std::move(row));
  }
  const SummaryRows summaries(sheet.roles, rows);
  for (const Row& row : rows) add_row(sheet, row, summaries.label_of(row));
  if (sheet.rows.empty()) throw Failure("it lists no students");
  return sheet;
}

Sheet read_sheet(const std::filesystem::path& file) {
  const std::string bytes = read_file(file, kLargestSheet + 1);
  try {
    return parse_sheet(bytes);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("cannot use {} as a gradebook: {}", file.string(), failure.what()));
  }
}

bool is_lms_column(const Sheet& sheet, const std::string& title) {
  if (canvas_rank(title) < kCanvasOrder.size()) return true;
  const std::string words = spaced_words(title);
  if (sheet.kind == SheetKind::brightspace)
    return !words.contains(" points grade ") || words.contains(" subtotal ");
  if (sheet.kind == SheetKind::blackboard) {  // a calculated column has "up to" its points
    return to_lower(title).contains(": up to ") ||
           is_among(trim(words), {"last access", "availability", "child course id"});
  }
  if (sheet.kind != SheetKind::canvas) {  // Moodle's other views of a grade
    return is_among(title.substr(std::min(title.rfind(" ("), title.size())),
                    {" (Feedback)", " (Percentage)", " (Letter)"});
  }
  // Canvas's import passes over every title that has one of these in it.
  const auto totals = split(
      " current score | final score | current points | final points | current grade | final grade |"
      " override score | override grade ",
      '|');
  return std::ranges::any_of(totals, [&](std::string_view total) { return words.contains(total); });
}

std::string write_sheet(const Sheet& sheet) {
  const Quotes quotes = sheet.kind == SheetKind::blackboard ? Quotes::always : Quotes::where_needed;
  // Students choose their own names, and imports go by id.
  Table rows = sheet.rows;
  for (const Role role : {Role::name, Role::first_name}) {
    const auto at = sheet.column(role);
    if (!at) continue;
    for (Row& row : rows) row[*at] = as_text_cell(row[*at]);
  }
  return encode_spreadsheet_text(
      {write_csv({sheet.header}, quotes) + write_csv(sheet.preamble) + write_csv(rows, quotes),
       sheet.is_unicode});
}

}  // namespace gpulab::classroom
