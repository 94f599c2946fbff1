// The page's listing of the source, with what happened on each line.
#pragma once

#include <string>
#include <vector>

#include "report/diagnostics.h"
#include "report/excerpt.h"
#include "sim/model/counters.h"

namespace gpulab::report {

// Each line has its findings, sectors per request and bank conflicts. Choosing a line that touches
// memory shows one warp's access beside the listing.
std::string source_view(const Sources& sources, const std::vector<Item>& items,
                        const std::vector<sim::KernelReport>& kernels);

}  // namespace gpulab::report
