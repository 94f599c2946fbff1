// A POSIX extended regular expression, for the lines of a program's output. std::regex would
// overflow the stack on a long one.
#pragma once

#include <regex.h>

#include <string>
#include <string_view>

namespace gpulab::course {

class Pattern {
 public:
  explicit Pattern(const std::string& text);  // throws Failure if it is malformed
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  // Anywhere in the line's first 4 KB.
  bool is_found_in(std::string_view line) const;

 private:
  regex_t compiled_{};
};

}  // namespace gpulab::course
