#include "course/program_file.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "course/pattern.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostCases = 1000;
constexpr std::size_t kMostOutputFiles = 16;
// libwb's files have as few as two decimals, or six digits. Its own tolerance of 0.2, which is 52
// levels of a pixel, would pass a wrong blur.
constexpr double kLibwbAbsolute = 0.02;
constexpr double kLibwbRelative = 1e-5;
// Pixels are rounded on the way too: exact arithmetic misses a real course's equalised images by 6.
constexpr double kLibwbPixelLevels = 12;

// The paths that `pattern` matches, with "2" before "10".
std::vector<fs::path> matching(const std::set<fs::path>& paths, const std::string& pattern) {
  std::vector<fs::path> found;
  for (const fs::path& path : paths) {
    if (fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD) != 0) continue;
    found.push_back(path);
  }
  std::ranges::sort(found, [](auto& a, auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return found;
}

// Reads what one [[case]] says of one folder.
class CaseReader {
 public:
  CaseReader(const TableReader& table, Case start) : table_(table), case_(std::move(start)) {
    present_.insert_range(list_files(case_.folder));
  }

  Case read() {
    case_.work = table_.optional_number("work");
    if (table_.has("libwb")) {
      read_libwb();
    } else {
      read_run();
    }
    for (const Expectation& expectation : case_.expectations) keep_from_the_program(expectation);
    return std::move(case_);
  }

 private:
  std::vector<fs::path> files(const TableReader& table, const std::string& key,
                              const std::string& pattern) {
    std::vector<fs::path> found = matching(present_, pattern);
    if (found.empty()) {
      throw table.error(
          key, fmt::format("{} has no `{}`", fs::proximate(case_.folder).string(), pattern));
    }
    for (const fs::path& file : found) case_.files.push_back(case_.folder / file);
    return found;
  }

  fs::path one_file(const TableReader& table, const std::string& key, const std::string& pattern) {
    const std::vector<fs::path> found = files(table, key, pattern);
    if (found.size() == 1) return case_.folder / found.front();
    throw table.error(
        key, fmt::format("`{}` matches both {} and {}", pattern,
                         fs::proximate(case_.folder / found[0]).string(), found[1].string()));
  }

  Contents contents(const TableReader& table, const std::string& in_place,
                    const std::string& in_file) {
    if (!table.has(in_file)) return {.text = table.text_or(in_place, "")};
    if (table.has(in_place)) {
      throw table.error(in_file, fmt::format("give `{}` or `{}`, and not both", in_place, in_file));
    }
    return {.file = one_file(table, in_file, table.text(in_file))};
  }

  void read_inputs(const std::vector<std::string>& patterns) {
    for (const std::string& pattern : patterns) {
      case_.inputs.append_range(files(table_, "inputs", pattern));
    }
  }

  void read_run() {
    table_.allow({"name", "folders", "work", "arguments", "arguments_file", "stdin", "stdin_file",
                  "inputs", "status", "expect"});
    try {
      case_.arguments = split_words(contents(table_, "arguments", "arguments_file").read());
    } catch (const Failure& open_quote) {
      throw table_.error("arguments", open_quote.what());
    }
    case_.input = contents(table_, "stdin", "stdin_file");
    if (table_.has("inputs")) read_inputs(table_.texts("inputs"));
    const double status = table_.optional_number("status").value_or(0);
    if (status > 255 || status != std::floor(status)) {
      throw table_.error("status", "an exit status is a whole number from 0 to 255");
    }
    case_.status = static_cast<int>(status);
    for (const TableReader& table : table_.tables("expect")) {
      case_.expectations.push_back(read_expectation(table));
    }
    if (case_.expectations.size() > kMostOutputFiles) {
      throw table_.error("expect", fmt::format("a case may expect {} things", kMostOutputFiles));
    }
    if (case_.expectations.empty() && !table_.has("status")) {
      throw table_.error("name", "a case needs `expect`, `status` or both");
    }
  }

  static std::string read_regex(const TableReader& table, const std::string& key) {
    std::string text = table.text_or(key, "");
    try {
      const Pattern well_formed(text);
      return text;
    } catch (const Failure& mistake) {
      throw table.error(key, mistake.what());
    }
  }

  Expectation read_expectation(const TableReader& table) {
    Expectation expectation{.output = table.text_or("output", kStandardOutput)};
    if (expectation.output.find_first_of("/\n") != std::string::npos) {
      throw table.error("output", "`output` must be a file in the program's own folder");
    }
    if (table.has("pattern")) {
      table.allow({"output", "pattern"});
      expectation.pattern = read_regex(table, "pattern");
      return expectation;
    }
    table.allow({"output", "pattern", "text", "file", "as", "lines", "absolute", "relative"});
    if (!table.has("text") && !table.has("file")) {
      throw table.error("output", "say what is expected, with `text`, `file` or `pattern`");
    }
    expectation.expected = contents(table, "text", "file");
    const std::vector<std::string> formats = {"words", "exact", "floats", "image", "libwb"};
    if (table.has("as")) {
      expectation.format = static_cast<Format>(
          std::ranges::find(formats, table.one_of("as", formats)) - formats.begin());
    }
    expectation.lines = read_regex(table, "lines");
    expectation.absolute = table.optional_number("absolute");
    expectation.relative = table.optional_number("relative");
    if (expectation.format == Format::exact && (expectation.absolute || expectation.relative)) {
      throw table.error("as", "an exact comparison has no tolerance");
    }
    return expectation;
  }

  // wbSolution saves the answer in the file that -o names, whatever it makes of the one after -e.
  void read_libwb() {
    table_.allow(
        {"name", "folders", "work", "libwb", "inputs", "expected", "absolute", "relative"});
    const std::string type =
        table_.one_of("libwb", {"vector", "matrix", "integral_vector", "image"});
    const bool is_image = type == "image";
    read_inputs(table_.has("inputs") ? table_.texts("inputs") : std::vector<std::string>{"input*"});
    const std::string ending = is_image ? ".ppm" : ".raw";
    Expectation expectation{
        .output = "result" + ending,
        .expected = {.file = one_file(table_, "expected", table_.text_or("expected", "output.*"))},
        .format = is_image ? Format::image : Format::libwb,
        .absolute = table_.optional_number("absolute"),
        .relative = table_.optional_number("relative")};
    if (!expectation.absolute && !expectation.relative) {
      expectation.absolute = is_image ? kLibwbPixelLevels : kLibwbAbsolute;
      expectation.relative = kLibwbRelative;
    }
    case_.decoy = "zeros" + ending;
    case_.arguments = {
        "-e", case_.decoy,        "-i", join({case_.inputs.begin(), case_.inputs.end()}, ","),
        "-o", expectation.output, "-t", type};
    case_.expectations = {std::move(expectation)};
  }

  void keep_from_the_program(const Expectation& expectation) const {
    for (const fs::path& input : case_.inputs) {
      if (case_.folder / input == expectation.expected.file) {
        throw table_.error("inputs", fmt::format("`inputs` would hand the program `{}`, which is "
                                                 "what it must produce",
                                                 input.string()));
      }
      if (input == expectation.output) {
        throw table_.error("inputs",
                           fmt::format("`{}` is both an input and an output", input.string()));
      }
    }
  }

  const TableReader& table_;
  Case case_;
  std::set<fs::path> present_;
};

std::vector<fs::path> data_sets_in(const fs::path& root, const std::string& pattern) {
  std::set<fs::path> folders;
  std::error_code closed;
  if (!fs::is_directory(root, closed)) return {};
  for (const fs::path& file : list_files(root)) {
    for (fs::path up = file.parent_path(); !up.empty(); up = up.parent_path()) folders.insert(up);
  }
  return matching(folders, pattern);
}

void add_cases(const TableReader& table, const Lab& lab, bool is_staffs_file,
               std::vector<Case>& cases) {
  const std::string name = table.text("name");
  const auto add = [&](Case start) {
    if (std::ranges::contains(cases, start.name, &Case::name)) {
      throw table.error("name", fmt::format("two cases are called `{}`", start.name));
    }
    if (cases.size() == kMostCases) {
      throw table.error("name", fmt::format("a lab may have {} cases", kMostCases));
    }
    cases.push_back(CaseReader(table, std::move(start)).read());
  };
  if (!table.has("folders")) {
    add({name, is_staffs_file, is_staffs_file ? lab.staff_folder : lab.folder});
    return;
  }
  const std::size_t before = cases.size();
  for (const bool hidden : {false, true}) {
    if (is_staffs_file && !hidden) continue;
    const fs::path& root = hidden ? lab.staff_folder : lab.folder;
    for (const fs::path& folder : data_sets_in(root, table.text("folders"))) {
      add({fmt::format("{}.{}{}", name, hidden ? "hidden-" : "", folder.filename().string()),
           hidden, root / folder, folder});
    }
  }
  // A handout lacks the hidden ones.
  std::error_code closed;
  if (cases.size() == before && fs::exists(lab.solution(), closed)) {
    throw table.error("folders", fmt::format("no folder matches `{}`", table.text("folders")));
  }
}

void read_build(const TableReader& table, const Lab& lab, Program& program) {
  if (!table.has("build")) {
    table.allow({"flags", "build"});
    if (table.has("flags")) program.flags = split_words(join(table.texts("flags"), " "));
    return;
  }
  table.allow({"build", "executable", "files"});
  program.build = table.text("build");
  program.executable = table.text("executable");
  if (!is_within((lab.folder / program.executable).lexically_normal(), lab.folder)) {
    throw table.error("executable", "`executable` must lie in the folder of the build");
  }
  if (!table.has("files")) return;
  std::set<fs::path> present(std::from_range, list_files(lab.folder));
  present.erase(lab.file);
  for (const std::string& pattern : table.texts("files")) {
    const std::vector<fs::path> found = matching(present, pattern);
    if (found.empty()) throw table.error("files", fmt::format("the lab has no `{}`", pattern));
    program.files.append_range(found);
  }
}

}  // namespace

std::string Contents::read() const { return file.empty() ? text : read_file(file); }

Program read_program(const TableReader& file, const Lab& lab) {
  Program program;
  read_build(file.table("program"), lab, program);
  for (const TableReader& table : file.tables("case")) add_cases(table, lab, false, program.cases);
  std::error_code closed;
  if (const fs::path path = lab.staff_folder / "cases.toml"; fs::exists(path, closed)) {
    const TableReader staffs = TableReader::open(path);
    staffs.allow({"format", "case"});
    for (const TableReader& table : staffs.tables("case")) {
      add_cases(table, lab, true, program.cases);
    }
  }
  std::ranges::stable_sort(program.cases, {}, &Case::hidden);
  return program;
}

}  // namespace gpulab::course
