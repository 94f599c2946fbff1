// For a generic op that is worth compiling for each vector unit only at some of its types.
#pragma once

#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim {

template <bool kWorthIt, class Function>
Lanewise vectorised_if(Function function) {
  if constexpr (kWorthIt) {
    return vectorised(function);
  } else {
    return scalar(function);
  }
}

}  // namespace gpulab::sim
