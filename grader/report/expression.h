// Which part of a source line a finding is about.
//
// nvcc's line tables point at the start of a statement, so the expression is worked out from what
// the finding names, and what the line does to that. When they leave a doubt, the whole statement
// is meant.
#pragma once

#include <cstddef>
#include <string_view>

#include "finding/finding.h"

namespace gpulab::report {

// Bytes of a line, from `begin` up to `end`.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool operator==(const Span&) const = default;
};

// `line` is the text at `at`, one of the finding's locations.
Span expression_at(std::string_view line, const Location& at, const Finding& finding);

}  // namespace gpulab::report
