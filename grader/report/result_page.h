// A result as one self-contained web page.
#pragma once

#include <string>

#include "judge/result.h"

namespace gpulab::report {

std::string result_page(const judge::Result& result);

}  // namespace gpulab::report
