// Reads lab.toml. docs/writing-a-lab.md describes the format.
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "course/lab.h"
#include "course/program_file.h"
#include "course/table_reader.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

namespace fs = std::filesystem;

TestPattern read_pattern(const TableReader& table, const std::string& key) {
  return {table.text(key), table.line(key)};
}

std::string read_file_name(const TableReader& table, const std::string& key) {
  std::string name = table.text(key);
  if (name.find_first_of("/\"") != std::string::npos) {
    throw table.error(key, fmt::format("`{}` must be a file in the lab's own folder", key));
  }
  return name;
}

std::vector<std::string> read_entry_points(const TableReader& file) {
  std::vector<std::string> names = file.texts("entry_points");
  const auto is_identifier = [](const std::string& name) {
    return !name.empty() && std::all_of(name.begin(), name.end(), [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_';
    });
  };
  if (names.empty() || !std::all_of(names.begin(), names.end(), is_identifier)) {
    throw file.error("entry_points", "`entry_points` must list the plain names of functions");
  }
  return names;
}

Pointers read_pointers(const TableReader& file) {
  const bool is_host =
      file.has("pointers") && file.one_of("pointers", {"device", "host"}) == "host";
  return is_host ? Pointers::host : Pointers::device;
}

int read_compute_capability(const TableReader& file) {
  const std::string text = file.text_or("compute_capability", "0");
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(value >= 0 && value < 100)) {
    throw file.error("compute_capability", R"(`compute_capability` must look like "8.0")");
  }
  return static_cast<int>(std::lround(10 * value));
}

Gate read_gate(const TableReader& table) {
  table.allow({"kernels_must", "counter", "share"});
  Gate gate{.counter = table.text_or("counter", ""),
            .share = table.optional_number("share").value_or(0.5),
            .line = table.line("counter")};
  if (table.has("kernels_must")) {
    const std::vector<std::string> kinds = {"move", "compute", "combine"};
    const auto kind = std::ranges::find(kinds, table.one_of("kernels_must", kinds));
    gate.kernels_must = static_cast<KernelWork>(kind - kinds.begin());
  }
  return gate;
}

template <typename Row>
const Row* row_named(const std::vector<Row>& rows, const std::string& name) {
  const auto found =
      std::find_if(rows.begin(), rows.end(), [&](const Row& row) { return row.name == name; });
  return found == rows.end() ? nullptr : &*found;
}

template <typename Row>
void add_names(const std::vector<Row>& rows, std::vector<std::string>& names) {
  for (const Row& row : rows) names.push_back(row.name);
}

// Hints and mistakes refer to the rubric's rows by name, so no two may share one.
std::string read_row_name(const TableReader& table, const Lab& lab) {
  std::string name = table.text("name");
  if (std::ranges::contains(lab.row_names(), name)) {
    throw table.error("name", fmt::format("`{}` already names a part of the rubric", name));
  }
  return name;
}

TestGroup read_group(const TableReader& table, const Lab& lab) {
  table.allow({"name", "points", "tests"});
  return {read_row_name(table, lab), table.number("points"), read_pattern(table, "tests")};
}

Limit read_limit(const TableReader& table) {
  table.allow({"counter", "per", "at_least", "at_most", "says"});
  Limit limit{table.text("counter"),
              table.text_or("per", ""),
              table.optional_number("at_least"),
              table.optional_number("at_most"),
              table.line("counter"),
              table.text_or("says", "")};
  if (table.has("says") && limit.says.find("{}") == std::string::npos) {
    throw table.error("says", "`says` needs a `{}` where the figure goes");
  }
  if (!limit.at_least && !limit.at_most) {
    throw table.error("counter", "a limit needs `at_most`, `at_least` or both");
  }
  if (limit.at_least && limit.at_most && *limit.at_least > *limit.at_most) {
    throw table.error("at_least", "`at_least` is above `at_most`");
  }
  return limit;
}

// To need a technique is also to need what that one does.
void read_needs(const TableReader& table, const Lab& lab, Technique& technique) {
  std::vector<std::string> groups;
  bool needs_every_test = false;
  for (const std::string& name : table.texts("needs")) {
    if (row_named(lab.groups, name) != nullptr) {
      groups.push_back(name);
    } else if (const Technique* earlier = row_named(lab.techniques, name)) {
      technique.builds_on.push_back(name);
      needs_every_test |= !earlier->needs;
      if (earlier->needs)
        groups.insert(groups.end(), earlier->needs->begin(), earlier->needs->end());
    } else {
      std::vector<std::string> known;
      add_names(lab.groups, known);
      add_names(lab.techniques, known);
      throw table.error("needs", fmt::format("there is no group or earlier technique `{}`{}", name,
                                             did_you_mean(name, known)));
    }
  }
  if (!needs_every_test) technique.needs = std::move(groups);
}

Technique read_technique(const TableReader& table, const Lab& lab, const std::string& usual_test) {
  table.allow({"name", "points", "tests", "limits", "advice", "needs"});
  Technique technique{
      .name = read_row_name(table, lab),
      .points = table.number("points"),
      .tests = {usual_test.empty() ? table.text("tests") : table.text_or("tests", usual_test),
                table.line("tests")},
      .advice = table.text_or("advice", "")};
  for (const TableReader& limit : table.tables("limits")) {
    technique.limits.push_back(read_limit(limit));
  }
  if (technique.limits.empty()) throw table.error("limits", "a technique needs `limits`");
  if (table.has("needs")) read_needs(table, lab, technique);
  return technique;
}

Thresholds read_thresholds(const TableReader& table) {
  const Thresholds read{table.number("full"), table.number("pass"), table.number("zero")};
  if (read.full < 1) throw table.error("full", "`full` must be 1 or more, or the reference fails");
  if (read.pass < read.full || read.zero <= read.pass) {
    throw table.error("pass", "the thresholds must rise: full <= pass < zero");
  }
  return read;
}

std::vector<std::string> read_speeds_needs(const TableReader& table, const Lab& lab) {
  if (!table.has("needs")) return {};
  std::vector<std::string> known;
  add_names(lab.techniques, known);
  for (const std::string& name : table.texts("needs")) {
    if (row_named(lab.techniques, name) != nullptr) continue;
    throw table.error("needs",
                      fmt::format("there is no technique `{}`{}", name, did_you_mean(name, known)));
  }
  return table.texts("needs");
}

// One [speed], or any number of [[speed]].
std::vector<TableReader> speed_tables(const TableReader& file) {
  const bool is_lone = file.has("speed") && !file.has_list("speed");
  const auto tables = is_lone ? std::vector{file.table("speed")} : file.tables("speed");
  for (const TableReader& table : tables) {
    table.allow({"name", "points", "test", "full", "pass", "zero", "modelled", "sampled", "needs"});
  }
  return tables;
}

SpeedCase read_speed_case(const TableReader& table, const Lab& lab, bool is_lone) {
  SpeedCase speed{.name = is_lone && !table.has("name") ? "time" : read_row_name(table, lab),
                  .points = table.number("points"),
                  .test = table.text("test"),
                  .thresholds = read_thresholds(table),
                  .modelled = read_thresholds(table),
                  .may_be_sampled = table.flag_or("sampled", true) && !lab.program,
                  .builds_on = read_speeds_needs(table, lab),
                  .line = table.line("test")};
  if (lab.is_speed_test(speed.test)) {
    throw table.error("test", fmt::format("`{}` is already another case's test", speed.test));
  }
  if (table.has("modelled")) {
    table.table("modelled").allow({"full", "pass", "zero"});
    speed.modelled = read_thresholds(table.table("modelled"));
  }
  return speed;
}

// Only staff have these files.
Stages find_stages(const Lab& lab) {
  constexpr double kPlainShare = 0.4;
  Stages stages{.plain_share = kPlainShare};
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(lab.staff_folder / "stages", absent)) {
    const std::string name = file.filename();
    if (name == "plain.cu") stages.plain = file;
    if (fnmatch("[0-9]*.cu", name.c_str(), 0) == 0) stages.answers.push_back(file);
  }
  std::ranges::sort(stages.answers, {}, [](const fs::path& file) {
    return std::pair(std::strtol(file.filename().c_str(), nullptr, 10), file);
  });
  return stages;
}

void read_stages(const TableReader& table, Lab& lab) {
  table.allow({"plain", "plain_share", "answers", "skip", "skip_for_fastest"});
  Stages& stages = lab.stages;
  stages.line = table.line("plain");
  if (table.has("plain")) stages.plain = lab.staff_folder / table.text("plain");
  stages.plain_share = table.optional_number("plain_share").value_or(stages.plain_share);
  if (stages.plain_share >= 1) {
    throw table.error("plain_share", "`plain_share` is a share of the points, such as 0.3");
  }
  if (table.has("skip")) stages.skip = read_pattern(table, "skip");
  if (table.has("skip_for_fastest"))
    stages.skip_for_fastest = read_pattern(table, "skip_for_fastest");
  if (!table.has("answers")) return;
  stages.answers.clear();
  for (const std::string& name : table.texts("answers")) {
    stages.answers.push_back(lab.staff_folder / name);
  }
}

// The files of the lab's folder that the key's patterns name.
std::vector<std::string> read_supplied(const TableReader& file, const std::string& key,
                                       const Lab& lab) {
  if (!file.has(key)) return {};
  const std::vector<fs::path> present = list_files(lab.folder);
  std::vector<std::string> names;
  for (const std::string& pattern : file.texts(key)) {
    bool names_any = false;
    for (const std::string name : present) {
      if (fnmatch(pattern.c_str(), name.c_str(), FNM_PATHNAME | FNM_PERIOD) != 0) continue;
      names_any = true;
      // A wide pattern need not leave out the files that have parts of their own.
      const bool has_own_part =
          name == lab.file || name == lab.header || lab.folder / name == lab.public_tests();
      if (!has_own_part && !std::ranges::contains(names, name)) names.push_back(name);
    }
    if (!names_any) throw file.error(key, fmt::format("the lab's folder has no `{}`", pattern));
  }
  return names;
}

void read_supplies(const TableReader& file, Lab& lab) {
  // They are copied for each test, into a folder whose size is limited.
  constexpr std::uintmax_t kMostDataBytes = 32 << 20;
  lab.headers = read_supplied(file, "headers", lab);
  lab.sources = read_supplied(file, "sources", lab);
  lab.data = read_supplied(file, "data", lab);
  std::uintmax_t bytes = 0;
  for (const std::string& name : lab.data) bytes += fs::file_size(lab.folder / name);
  if (bytes > kMostDataBytes) {
    throw file.error("data", "`data` may hold at most " + describe_bytes(kMostDataBytes));
  }
}

// Functions that a header declares, or a whole program.
void read_kind_of_answer(const TableReader& file, Lab& lab) {
  if (!file.has("program")) {
    if (file.has("case")) throw file.error("case", "only a lab with a [program] has cases");
    lab.header = read_file_name(file, "header");
    lab.entry_points = read_entry_points(file);
    return;
  }
  for (const std::string key : {"header", "entry_points", "pointers"}) {
    if (file.has(key)) throw file.error(key, fmt::format("a [program] has no `{}`", key));
  }
  lab.program = read_program(file, lab);
}

void check_total(const TableReader& file, const Lab& lab) {
  double sum = 0;
  for (const SpeedCase& speed : lab.speed_cases) sum += speed.points;
  for (const TestGroup& group : lab.groups) sum += group.points;
  for (const Technique& technique : lab.techniques) sum += technique.points;
  if (std::abs(sum - lab.total_points) > 1e-6) {
    throw file.error("points",
                     fmt::format("the parts add up to {:g}, not {:g}", sum, lab.total_points));
  }
}

}  // namespace

Lab load_lab(const std::filesystem::path& folder) {
  const TableReader file = TableReader::open(folder / "lab.toml");
  file.allow({"format",  "title",       "file",      "header", "entry_points", "headers",
              "sources", "data",        "pointers",  "points", "gpu_tests",    "compute_capability",
              "gate",    "correctness", "technique", "speed",  "stages",       "hints",
              "program", "case"});
  Lab lab{.name = folder.filename().string(),
          .title = file.text("title"),
          .folder = folder,
          .staff_folder = folder.parent_path().parent_path() / "solutions" / folder.filename(),
          .file = read_file_name(file, "file"),
          .pointers = read_pointers(file),
          .compute_capability = read_compute_capability(file),
          .total_points = file.number("points")};
  read_kind_of_answer(file, lab);
  read_supplies(file, lab);
  if (file.has("gate")) lab.gate = read_gate(file.table("gate"));
  if (file.has("gpu_tests")) lab.gpu_tests = read_pattern(file, "gpu_tests");
  for (const TableReader& table : file.tables("correctness")) {
    lab.groups.push_back(read_group(table, lab));
  }
  if (lab.groups.empty()) throw file.error("correctness", "a lab needs a [[correctness]] group");
  const std::vector<TableReader> speeds = speed_tables(file);
  for (const TableReader& table : file.tables("technique")) {
    lab.techniques.push_back(
        read_technique(table, lab, speeds.empty() ? "" : speeds[0].text("test")));
  }
  for (const TableReader& table : speeds) {
    lab.speed_cases.push_back(read_speed_case(table, lab, speeds.size() == 1));
  }
  check_total(file, lab);
  lab.stages = find_stages(lab);
  if (file.has("stages")) read_stages(file.table("stages"), lab);
  if (file.has("hints")) {
    const TableReader hints = file.table("hints");
    for (const std::string& key : hints.keys()) lab.hints[key] = hints.texts(key);
  }
  return lab;
}

}  // namespace gpulab::course
