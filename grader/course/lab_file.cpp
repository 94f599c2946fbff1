// Reads lab.toml. docs/writing-a-lab.md describes the format.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "course/lab.h"
#include "course/table_reader.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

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
  table.allow({"counter", "share"});
  return {table.text("counter"), table.number("share"), table.line("counter")};
}

// Hints and mistakes refer to groups and techniques by name, so no two may share one.
std::string read_row_name(const TableReader& table, const Lab& lab) {
  std::string name = table.text("name");
  const auto has_name = [&](const auto& row) { return row.name == name; };
  if (std::any_of(lab.groups.begin(), lab.groups.end(), has_name) ||
      std::any_of(lab.techniques.begin(), lab.techniques.end(), has_name)) {
    throw table.error("name", fmt::format("`{}` already names a group or a technique", name));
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

std::vector<std::string> read_needs(const TableReader& table, const Lab& lab) {
  std::vector<std::string> groups;
  groups.reserve(lab.groups.size());
  for (const TestGroup& group : lab.groups) groups.push_back(group.name);
  std::vector<std::string> needs = table.texts("needs");
  for (const std::string& name : needs) {
    if (std::find(groups.begin(), groups.end(), name) == groups.end()) {
      throw table.error("needs",
                        fmt::format("there is no group `{}`{}", name, did_you_mean(name, groups)));
    }
  }
  return needs;
}

Technique read_technique(const TableReader& table, const Lab& lab) {
  table.allow({"name", "points", "tests", "limits", "advice", "needs"});
  Technique technique{.name = read_row_name(table, lab),
                      .points = table.number("points"),
                      .tests = {table.text_or("tests", lab.speed.test), table.line("tests")},
                      .advice = table.text_or("advice", "")};
  for (const TableReader& limit : table.tables("limits")) {
    technique.limits.push_back(read_limit(limit));
  }
  if (technique.limits.empty()) throw table.error("limits", "a technique needs `limits`");
  if (table.has("needs")) technique.needs = read_needs(table, lab);
  return technique;
}

SpeedRule with_thresholds(SpeedRule rule, const TableReader& table) {
  rule.full = table.number("full");
  rule.pass = table.number("pass");
  rule.zero = table.number("zero");
  if (rule.full < 1) throw table.error("full", "`full` must be 1 or more, or the reference fails");
  if (rule.pass < rule.full || rule.zero <= rule.pass) {
    throw table.error("pass", "the thresholds must rise: full <= pass < zero");
  }
  return rule;
}

void read_speed(const TableReader& table, Lab& lab) {
  table.allow({"points", "test", "full", "pass", "zero", "modelled"});
  lab.speed = lab.modelled_speed = with_thresholds(
      {.points = table.number("points"), .test = table.text("test"), .line = table.line("test")},
      table);
  if (!table.has("modelled")) return;
  const TableReader modelled = table.table("modelled");
  modelled.allow({"full", "pass", "zero"});
  lab.modelled_speed = with_thresholds(lab.speed, modelled);
}

void check_total(const TableReader& file, const Lab& lab) {
  double sum = lab.speed.points;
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
  file.allow({"format", "title", "file", "header", "entry_points", "pointers", "points",
              "gpu_tests", "compute_capability", "gate", "correctness", "technique", "speed",
              "hints"});
  Lab lab{.name = folder.filename().string(),
          .title = file.text("title"),
          .folder = folder,
          .staff_folder = folder.parent_path().parent_path() / "solutions" / folder.filename(),
          .file = read_file_name(file, "file"),
          .header = read_file_name(file, "header"),
          .entry_points = read_entry_points(file),
          .pointers = file.one_of("pointers", {"device", "host"}) == "host" ? Pointers::host
                                                                            : Pointers::device,
          .compute_capability = read_compute_capability(file),
          .total_points = file.number("points"),
          .gate = read_gate(file.table("gate"))};
  read_speed(file.table("speed"), lab);
  if (file.has("gpu_tests")) lab.gpu_tests = read_pattern(file, "gpu_tests");
  for (const TableReader& table : file.tables("correctness")) {
    lab.groups.push_back(read_group(table, lab));
  }
  if (lab.groups.empty()) throw file.error("correctness", "a lab needs a [[correctness]] group");
  for (const TableReader& table : file.tables("technique")) {
    lab.techniques.push_back(read_technique(table, lab));
  }
  check_total(file, lab);
  if (file.has("hints")) {
    const TableReader hints = file.table("hints");
    for (const std::string& key : hints.keys()) lab.hints[key] = hints.texts(key);
  }
  return lab;
}

}  // namespace gpulab::course
