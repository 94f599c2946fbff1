// A result as text.
#pragma once

#include <string>
#include <string_view>

#include "judge/result.h"
#include "report/style.h"

namespace gpulab::report {

enum class Detail {
  brief,  // the one thing to fix next, then the score: about a screen
  full,   // every finding and every test
};

// `hint_command`, if given, is offered to an answer that falls short.
std::string terminal_report(const judge::Result& result, const Style& style = {},
                            Detail detail = Detail::brief, std::string_view hint_command = {});

// The full report for a student who is not at this terminal: plain text of the student's view,
// with no paths of the grader's machine.
std::string feedback_text(const judge::Result& result);

// What a student may see, with files known by their names alone.
judge::Result view_to_return(const judge::Result& result);

}  // namespace gpulab::report
