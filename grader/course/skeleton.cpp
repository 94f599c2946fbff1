#include "course/skeleton.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "support/files.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

constexpr std::string_view kBegin = "BEGIN SOLUTION";
constexpr std::string_view kEnd = "END SOLUTION";
constexpr std::string_view kGiven = "// STUDENTS GET";

bool ends_sentence(std::string_view line) {
  return trim(line).ends_with('.') || trim(line).ends_with('?');
}

using Lines = std::span<const std::string_view>;

bool is_comment(std::string_view line) { return trim(line).starts_with("//"); }

class SkeletonMaker {
 public:
  SkeletonMaker(std::string_view solution, std::string file)
      : lines_(split_lines(solution)), file_(std::move(file)) {}

  std::string make() {
    bool has_region = false;
    for (auto line = lines_.begin(); line != lines_.end(); ++line) {
      if (line->contains(kEnd) || line->contains(kGiven)) {
        throw error(*line, "no `// BEGIN SOLUTION:` comes before this");
      }
      if (!line->contains(kBegin)) {
        add(*line);
        continue;
      }
      const auto end = std::find_if(line + 1, lines_.end(), [](std::string_view other) {
        return other.contains(kBegin) || other.contains(kEnd);
      });
      if (end == lines_.end() || end->contains(kBegin)) {
        throw error(*line, "this region has no `// END SOLUTION`");
      }
      replace_region({line, end});
      has_region = true;
      line = end;
    }
    if (has_region) return text_;
    throw CourseError(
        file_ + ":1: no region is marked `// BEGIN SOLUTION:`, so students would get the answer");
  }

 private:
  // `line` is one of `lines_`.
  CourseError error(const std::string_view& line, std::string_view what) const {
    return CourseError{fmt::format("{}:{}: {}", file_, &line - lines_.data() + 1, what)};
  }

  void add(std::string_view line) { text_.append(line).push_back('\n'); }

  void replace_region(Lines region) {
    const auto given =
        std::ranges::find_if(region, [](std::string_view line) { return line.contains(kGiven); });
    const bool needs_guidance =
        given == region.end() || trim(region.front()) != fmt::format("// {}", kBegin);
    if (needs_guidance) add_guidance({region.begin(), given});
    if (given != region.end()) add_uncommented({given + 1, region.end()});
  }

  void add_guidance(Lines region) {
    if (!trim(region.front()).starts_with(fmt::format("// {}: ", kBegin))) {
      throw error(region.front(),
                  "write `// BEGIN SOLUTION: a sentence of guidance.` on its own line");
    }
    add(replace_all(region.front(), kBegin, kGapMarker));
    for (std::size_t i = 1; i < region.size(); ++i) {
      if (ends_sentence(region[i - 1]) || !is_comment(region[i])) break;
      add(region[i]);
    }
  }

  void add_uncommented(Lines lines) {
    for (const std::string_view& line : lines) {
      if (!is_comment(line))
        throw error(line, "after `// STUDENTS GET`, start each line with `//`");
      const std::size_t slashes = line.find("//");
      std::string_view code = line.substr(slashes + 2);
      if (code.starts_with(' ')) code.remove_prefix(1);
      add(code.empty() ? "" : fmt::format("{}{}", line.substr(0, slashes), code));
    }
  }

  std::vector<std::string_view> lines_;
  std::string file_;
  std::string text_;
};

}  // namespace

std::string make_skeleton(std::string_view solution, const std::string& file) {
  return SkeletonMaker(solution, file).make();
}

std::string skeleton_of(const Lab& lab) {
  const std::string solution = read_file(lab.solution());
  if (lab.program && !solution.contains(kBegin) && exists(lab.skeleton())) {
    std::string own = replace_all(read_file(lab.skeleton()), "\r\n", "\n");
    if (own != replace_all(solution, "\r\n", "\n")) return own;
  }
  return make_skeleton(solution, proximate(lab.solution()).string());
}

}  // namespace gpulab::course
