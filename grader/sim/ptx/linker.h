// Joins separately compiled device code, as nvcc's `-rdc` leaves it.
#pragma once

#include <span>
#include <string>

#include "sim/ir/module.h"

namespace gpulab::sim::ptx {

// One module from the PTX of several files. A name that no file defines stays `extern`.
ir::Module link(std::span<const std::string> texts);

}  // namespace gpulab::sim::ptx
