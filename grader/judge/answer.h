// From the files that somebody handed in to a program that the judge can call.
#pragma once

#include <filesystem>
#include <vector>

#include "build/program.h"
#include "course/lab.h"

namespace gpulab::judge {

// Throws Refusal if the files are no usable answer.
submission::Submission load_answer(const course::Lab& lab,
                                   const std::vector<std::filesystem::path>& paths,
                                   bool is_own_work);

// An answer with no code of its own, for `Options::libraries` to supply the entry points.
submission::Submission empty_answer(const course::Lab& lab);

// With the harness, unless the lab's answers are whole programs.
build::Program build_for_lab(const course::Lab& lab, const submission::Submission& answer,
                             build::Options options);

}  // namespace gpulab::judge
