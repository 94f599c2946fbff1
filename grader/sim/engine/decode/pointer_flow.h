// Works out which of a kernel's pointers it may write through. Memory that a launch only reads
// cannot race, and most reads are of such memory.
#pragma once

#include "sim/engine/decode/draft.h"

namespace gpulab::sim {

WrittenPointers find_written_pointers(const Draft& draft);

}  // namespace gpulab::sim
