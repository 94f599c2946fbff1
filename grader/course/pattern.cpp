#include "course/pattern.h"

#include <fmt/core.h>

#include <array>

#include "support/errors.h"

namespace gpulab::course {

Pattern::Pattern(const std::string& text) {
  const int error = regcomp(&compiled_, text.c_str(), REG_EXTENDED | REG_NOSUB);
  if (error == 0) return;
  std::array<char, 100> why{};
  regerror(error, &compiled_, why.data(), why.size());
  throw Failure(fmt::format("`{}` is no regular expression: {}", text, why.data()));
}

bool Pattern::is_found_in(std::string_view line) const {
  constexpr std::size_t kLongestLine = 4 << 10;
  return regexec(&compiled_, std::string(line.substr(0, kLongestLine)).c_str(), 0, nullptr, 0) == 0;
}

}  // namespace gpulab::course
