#include "course/skeleton.h"

#include <fmt/core.h>

#include "course/lab.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

constexpr std::string_view kBegin = "BEGIN SOLUTION";
constexpr std::string_view kEnd = "END SOLUTION";

bool contains(std::string_view line, std::string_view part) {
  return line.find(part) != std::string_view::npos;
}

bool ends_sentence(std::string_view line) {
  return trim(line).ends_with('.') || trim(line).ends_with('?');
}

}  // namespace

std::string make_skeleton(std::string_view solution, const std::string& file) {
  const auto error = [&](int line, std::string_view what) {
    return CourseError(fmt::format("{}:{}: {}", file, line, what));
  };
  std::string skeleton;
  int number = 0;
  int opened_at = 0;
  bool in_guidance = false;
  for (const std::string_view line : split_lines(solution)) {
    ++number;
    if (contains(line, kBegin)) {
      if (opened_at != 0) throw error(opened_at, "this region has no `// END SOLUTION`");
      if (!trim(line).starts_with(fmt::format("// {}: ", kBegin))) {
        throw error(number, "write `// BEGIN SOLUTION: a sentence of guidance.` on its own line");
      }
      skeleton += replace_all(line, kBegin, kGapMarker) + '\n';
      opened_at = number;
      in_guidance = !ends_sentence(line);
    } else if (contains(line, kEnd)) {
      if (opened_at == 0) throw error(number, "no `// BEGIN SOLUTION:` comes before this");
      opened_at = 0;
    } else if (opened_at == 0 || (in_guidance && trim(line).starts_with("//"))) {
      skeleton.append(line).push_back('\n');
      in_guidance = !ends_sentence(line);
    } else {
      in_guidance = false;
    }
  }
  if (opened_at != 0) throw error(opened_at, "this region has no `// END SOLUTION`");
  if (!contains(skeleton, kGapMarker)) {
    throw error(1, "no region is marked `// BEGIN SOLUTION:`, so students would get the answer");
  }
  return skeleton;
}

}  // namespace gpulab::course
