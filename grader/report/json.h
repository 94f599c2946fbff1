// A result as JSON, and back.
#pragma once

#include <string>
#include <string_view>

#include "judge/result.h"

namespace gpulab::report {

// All of the result, in ASCII. Bytes that are not UTF-8 are replaced; nothing else is lost.
std::string to_json(const judge::Result& result);

// Reads what to_json wrote, ignoring other fields. Throws Failure, naming the cause.
judge::Result from_json(std::string_view text);

// Gradescope's results.json, from the student's view.
std::string gradescope_json(const judge::Result& result);

}  // namespace gpulab::report
