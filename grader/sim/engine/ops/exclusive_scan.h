// CUB takes a warp's exclusive sum of integers as the inclusive one less the lane's own term. That
// is right even if the term is garbage, as it is past the end of a tile. So such a difference is
// only as suspect as the sum of the lane before, which it equals.
#pragma once

#include "sim/engine/decode/emitter.h"

namespace gpulab::sim {

// After the op of a `sub`: if it ends such a scan, makes it pass shadows on in that way.
void note_exclusive_scan(Emitter& e);

}  // namespace gpulab::sim
