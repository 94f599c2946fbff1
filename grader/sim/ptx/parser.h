#pragma once

#include <string_view>

#include "sim/ir/module.h"

namespace gpulab::sim::ptx {

// Reads one PTX module. The text may be hostile: what is not understood throws Unsupported.
ir::Module parse(std::string_view text);

}  // namespace gpulab::sim::ptx
