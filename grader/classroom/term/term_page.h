// The term on one page, for staff.
#pragma once

#include <string>

#include "classroom/term/summary.h"

namespace gpulab::classroom {

std::string term_page(const TermSummary& summary);

}  // namespace gpulab::classroom
