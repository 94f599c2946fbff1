#include "course/answer_key.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "support/text.h"

namespace gpulab::course {
namespace {

// The numbers of the items that say something, under headings that start with `section`.
std::set<int> items_in(std::string_view markdown, std::string_view section) {
  std::set<int> numbers;
  bool is_in_section = section.empty();
  bool is_in_code = false;
  for (const std::string_view line : split_lines(markdown)) {
    is_in_code ^= trim(line).starts_with("```");
    if (is_in_code) continue;
    if (const std::size_t title = line.find_first_not_of("# ");
        line.starts_with('#') && title != std::string_view::npos) {
      is_in_section = line.substr(title).starts_with(section);
    }
    int number = 0;
    const auto [end, error] = std::from_chars(line.begin(), line.end(), number);
    const std::string_view rest(end, line.end());
    if (is_in_section && error == std::errc() && trim(rest).starts_with(". "))
      numbers.insert(number);
  }
  return numbers;
}

}  // namespace

std::vector<std::string> problems_with_key(std::string_view handout, std::string_view key) {
  const std::set<int> questions = items_in(handout, "Questions");
  const std::set<int> answers = items_in(key, "");
  if (questions.empty()) return {"the handout has no numbered list under a heading `Questions`"};
  std::vector<std::string> problems;
  for (const int number : questions) {
    if (!answers.contains(number))
      problems.push_back(fmt::format("question {} has no answer", number));
  }
  for (const int number : answers) {
    if (!questions.contains(number))
      problems.push_back(fmt::format("answer {} has no question", number));
  }
  return problems;
}

}  // namespace gpulab::course
