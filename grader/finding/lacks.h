// What the simulator lacks, in the words of those who use it.
#pragma once

#include <string_view>

#include "finding/finding.h"

namespace gpulab {

// "the simulator does not support the driver API (`cuLaunchKernel`)"
Unsupported lacking_call(std::string_view function, Location where = {});

}  // namespace gpulab
