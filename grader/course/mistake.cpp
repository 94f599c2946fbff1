#include "course/mistake.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace gpulab::course {
namespace {

// Splits at commas, except where a name itself holds one.
std::vector<std::string> read_losses(std::string_view list, const Lab& lab) {
  std::vector<std::string> known = {"correctness", "technique", "speed", "gate"};
  known.append_range(lab.row_names());
  std::vector<std::string> losses;
  std::string pending;
  for (const std::string_view piece : split(list, ',')) {
    pending += pending.empty() ? std::string(trim(piece)) : ", " + std::string(trim(piece));
    if (std::find(known.begin(), known.end(), pending) != known.end()) {
      losses.push_back(std::exchange(pending, {}));
    }
  }
  if (!pending.empty()) {
    throw CourseError(
        fmt::format("the rubric has no `{}`{}", pending, did_you_mean(pending, known)));
  }
  return losses;
}

Mistake read_clauses(std::string_view line, const Lab& lab) {
  Mistake mistake;
  for (const std::string_view clause : split(line, ';')) {
    const std::size_t colon = clause.find(':');
    const std::string_view key = trim(clause.substr(0, colon));
    const std::string_view value = trim(clause.substr(colon + 1));
    if (key == "// loses") {
      mistake.loses = read_losses(value, lab);
    } else if (key == "finding") {
      mistake.finding = value;
    } else if (key == "says") {
      mistake.says = value;
    } else {
      mistake.loses.clear();
      break;
    }
  }
  if (mistake.loses.empty()) {
    throw CourseError("the first line must read `// loses: NAME[; finding: KIND][; says: TEXT]`");
  }
  return mistake;
}

}  // namespace

Mistake read_mistake(std::string_view source, const std::string& file, const Lab& lab) {
  const std::string_view line = source.substr(0, source.find('\n'));
  try {
    // Past any byte-order mark.
    return read_clauses(line.substr(std::min(line.find("//"), line.size())), lab);
  } catch (const CourseError& error) {
    throw CourseError(fmt::format("{}:1: {}", file, error.what()));
  }
}

}  // namespace gpulab::course
