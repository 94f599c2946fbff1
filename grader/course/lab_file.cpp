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

// Hints and mistakes refer to groups and techniques by name, so no two may share one.
std::string read_row_name(const TableReader& table, const Lab& lab) {
  std::string name = table.text("name");
  if (row_named(lab.groups, name) != nullptr || row_named(lab.techniques, name) != nullptr) {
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
  if (table.has("needs")) read_needs(table, lab, technique);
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
  table.allow({"points", "test", "full", "pass", "zero", "modelled", "needs"});
  lab.speed = lab.modelled_speed = with_thresholds(
      {.points = table.number("points"), .test = table.text("test"), .line = table.line("test")},
      table);
  if (!table.has("modelled")) return;
  const TableReader modelled = table.table("modelled");
  modelled.allow({"full", "pass", "zero"});
  lab.modelled_speed = with_thresholds(lab.speed, modelled);
}

void read_speeds_needs(const TableReader& table, Lab& lab) {
  if (!table.has("needs")) return;
  std::vector<std::string> known;
  add_names(lab.techniques, known);
  for (const std::string& name : table.texts("needs")) {
    if (row_named(lab.techniques, name) != nullptr) continue;
    throw table.error("needs",
                      fmt::format("there is no technique `{}`{}", name, did_you_mean(name, known)));
  }
  lab.speed.builds_on = lab.modelled_speed.builds_on = table.texts("needs");
}

Stages read_stages(const TableReader& table, const Lab& lab) {
  constexpr double kPlainShare = 0.4;
  table.allow({"plain", "plain_share", "answers"});
  Stages stages{.plain = lab.staff_folder / table.text("plain"),
                .plain_share = table.optional_number("plain_share").value_or(kPlainShare),
                .line = table.line("plain")};
  if (stages.plain_share >= 1) {
    throw table.error("plain_share", "`plain_share` is a share of the points, such as 0.3");
  }
  if (!table.has("answers")) return stages;
  for (const std::string& name : table.texts("answers")) {
    stages.answers.push_back(lab.staff_folder / name);
  }
  return stages;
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
              "stages", "hints"});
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
  read_speeds_needs(file.table("speed"), lab);
  check_total(file, lab);
  if (file.has("stages")) lab.stages = read_stages(file.table("stages"), lab);
  if (file.has("hints")) {
    const TableReader hints = file.table("hints");
    for (const std::string& key : hints.keys()) lab.hints[key] = hints.texts(key);
  }
  return lab;
}

}  // namespace gpulab::course
