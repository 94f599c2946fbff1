// The names and texts of the error codes that the device can return, as NVIDIA's runtime has them.
#pragma once

#include <string_view>

namespace gpulab::sim {

std::string_view error_name(int code);
std::string_view error_text(int code);

}  // namespace gpulab::sim
