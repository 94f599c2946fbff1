#include "sim/engine/vector_unit.h"

#include <algorithm>

namespace gpulab::sim {
namespace {

VectorUnit& chosen_unit() {
  static VectorUnit unit = widest_vector_unit();
  return unit;
}

}  // namespace

VectorUnit widest_vector_unit() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    return kWithAvx512 && has_avx512 ? VectorUnit::avx512 : VectorUnit::avx2;
  }
#endif
  return VectorUnit::portable;
}

VectorUnit vector_unit() { return chosen_unit(); }

void use_vector_unit(VectorUnit unit) { chosen_unit() = std::min(unit, widest_vector_unit()); }

}  // namespace gpulab::sim
