#pragma once

#include <string_view>

#include "sim/ptx/syntax.h"

namespace gpulab::sim::ptx {

// Reads one PTX module. The text may be hostile: what is not understood throws Unsupported.
Module parse(std::string_view text);

}  // namespace gpulab::sim::ptx
