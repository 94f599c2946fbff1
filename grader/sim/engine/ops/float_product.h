// The tensor cores' product of f16, bf16 or tf32 matrices.
#pragma once

#include "sim/engine/program.h"

namespace gpulab::sim {

// For an op as `ProductShape` describes it.
Handler float_product();

}  // namespace gpulab::sim
