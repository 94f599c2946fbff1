// Headers of NVIDIA's libraries, where gpulab's own toolkit lacks them. They are copied into the
// cache from another toolkit on this machine, or else fetched from conda-forge. Grading uses none.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpulab::build {

// For nvcc or a host compiler. None until a header has been supplied.
std::vector<std::string> library_header_flags();

// Whether a compiler's `log` misses such a header, which is now there. Throws Failure if the
// library's headers cannot be had.
bool supply_missing_header(std::string_view log);

}  // namespace gpulab::build
