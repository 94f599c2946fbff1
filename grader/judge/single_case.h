// A closer look at one case, with no score: `--test`, `--size` and `--thread`.
#pragma once

#include "judge/grading.h"

namespace gpulab::judge {

// Sets the answer up itself, once it has read the options.
void run_single_case(Grading& grading);

}  // namespace gpulab::judge
