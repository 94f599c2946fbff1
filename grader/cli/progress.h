// How far the user has come in each lab, remembered from `check` for `list`.
#pragma once

#include <string>

#include "course/lab.h"
#include "judge/result.h"

namespace gpulab::cli {

// `checked_text` is what the lab's own file held when the check began.
void remember_progress(const course::Lab& lab, const std::string& checked_text,
                       const judge::Result& result);

struct Progress {
  std::string words;  // "not started", "60/100, edited since"
  bool passed = false;
};

Progress progress_in(const course::Lab& lab);

}  // namespace gpulab::cli
