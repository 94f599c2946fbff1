#include "course/lab.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace gpulab::course {

bool TestPattern::matches(const std::string& test) const {
  const std::vector<std::string_view> alternatives = split(text, ':');
  return std::any_of(alternatives.begin(), alternatives.end(), [&](std::string_view alternative) {
    return fnmatch(std::string(trim(alternative)).c_str(), test.c_str(), 0) == 0;
  });
}

double Thresholds::points_at(double ratio, double points) const {
  if (ratio <= full) return points;
  if (!(ratio < zero)) return 0;
  // Rounded down to a tenth, so that only `full` earns all of the points.
  return std::floor(10 * points * std::log(zero / ratio) / std::log(zero / full) + 1e-9) / 10;
}

std::string without_number(const std::string& lab_name) {
  const std::size_t dash = lab_name.find_first_not_of("0123456789");
  const bool is_numbered = dash > 0 && dash != std::string::npos && lab_name[dash] == '-';
  return is_numbered ? lab_name.substr(dash + 1) : lab_name;
}

std::string Lab::short_name() const { return without_number(name); }

CourseError Lab::error_at(int line, const std::string& what) const {
  return CourseError{fmt::format("{}:{}: {}", (folder / "lab.toml").string(), line, what)};
}

const TestGroup* Lab::group_of(const std::string& test) const {
  const auto group = std::find_if(groups.begin(), groups.end(),
                                  [&](const TestGroup& one) { return one.tests.matches(test); });
  return group == groups.end() ? nullptr : &*group;
}

const SpeedCase* Lab::speed_case_of(const std::string& test) const {
  const auto found = std::ranges::find(speed_cases, test, &SpeedCase::test);
  return found == speed_cases.end() ? nullptr : &*found;
}

std::vector<std::string> Lab::row_names() const {
  std::vector<std::string> names;
  names.reserve(groups.size() + techniques.size() + speed_cases.size());
  for (const TestGroup& group : groups) names.push_back(group.name);
  for (const Technique& technique : techniques) names.push_back(technique.name);
  for (const SpeedCase& speed_case : speed_cases) names.push_back(speed_case.name);
  return names;
}

std::vector<std::string> hints_for(const Lab& lab, const std::vector<std::string>& failures) {
  std::vector<std::string> hints;
  for (const std::string& failure : failures) {
    const auto found = lab.hints.find(failure);
    if (found == lab.hints.end()) continue;
    for (const std::string& hint : found->second) {
      if (std::find(hints.begin(), hints.end(), hint) == hints.end()) hints.push_back(hint);
    }
  }
  const auto start = lab.hints.find("start");
  return hints.empty() && !failures.empty() && start != lab.hints.end() ? start->second : hints;
}

}  // namespace gpulab::course
