// nvcc's command lines.
#pragma once

#include <string>
#include <vector>

#include "build/program.h"

namespace gpulab::build {

std::vector<std::string> flags_for_compiling(const Options& options);

// These go after the objects.
std::vector<std::string> flags_for_linking(const Options& options);

// Whether the user's arguments may bring files of their own into the link.
bool names_files_to_link(const Options& options);

// Whether a symbol, a header or a library is one of NVIDIA's libraries beyond the runtime.
bool names_cuda_library(std::string_view name);

}  // namespace gpulab::build
