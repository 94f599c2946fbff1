// Builds an answer that has a `main` of its own, as its lab says.
#pragma once

#include "build/program.h"
#include "course/lab.h"

namespace gpulab::judge {

// Throws Failure if the lab's solution does not build either.
build::Program build_whole_program(const course::Lab& lab, const course::Program& how,
                                   const submission::Submission& answer,
                                   const build::Options& options);

}  // namespace gpulab::judge
