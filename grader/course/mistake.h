// What the first line of a file in mistakes/ says that the answer must lose.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "course/lab.h"

namespace gpulab::course {

struct Mistake {
  std::vector<std::string> loses;  // rows of the rubric, categories, or "gate"
  std::string finding;             // a kind; may be empty
  std::string says;                // part of a failure's text; may be empty
};

// Reads `// loses: A, B; finding: KIND; says: TEXT`. Throws CourseError, naming `file`.
Mistake read_mistake(std::string_view source, const std::string& file, const Lab& lab);

}  // namespace gpulab::course
