// The page's bars of where the time goes.
#pragma once

#include <string>

#include "judge/result.h"

namespace gpulab::report {

// The model's limits, each beside the reference's; for a run, kernel by kernel.
std::string time_view(const judge::Result& result);

}  // namespace gpulab::report
