// Chooses, at run time, the widest vector instructions that this processor has.
#pragma once

#include <cstdint>

#include "sim/engine/program.h"
#include "sim/engine/vector_config.h"

namespace gpulab::sim {

// `portable` is whatever the compiler's baseline offers: SSE2 on x86, NEON on Arm.
enum class VectorUnit : std::uint8_t { portable, avx2, avx512 };

constexpr bool kWithAvx512 = GPULAB_WITH_AVX512 != 0;

VectorUnit widest_vector_unit();
VectorUnit vector_unit();
// For tests, before any kernel is decoded. No wider than the widest.
void use_vector_unit(VectorUnit unit);

// How many words one of the unit's shuffles covers; 0 if it has none.
constexpr unsigned shuffled_words(VectorUnit unit) {
  if (unit == VectorUnit::avx512) return 16;
  return unit == VectorUnit::avx2 ? 8 : 0;
}

// Before a short loop that should become one vector, not be unrolled into scalars first.
#define GPULAB_KEEP_LOOP _Pragma("GCC unroll 1")

// Before a loop over lanes whose output may be the same register as an input.
#if defined(__clang__)
#define GPULAB_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define GPULAB_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

// Sets some lanes of a row.
template <class T>
void blend_lanes(T* __restrict out, const T* __restrict values, LaneMask lanes) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const T keep = (lanes & kLaneBits[lane]) != 0 ? 0 : ~T{0};
    out[lane] = (out[lane] & keep) | (values[lane] & ~keep);
  }
}

#if defined(__x86_64__)
#define GPULAB_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
#define GPULAB_AVX512 gnu::target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")

// Flattening compiles the whole body for the unit, and leaks none of it into shared inline
// functions.
template <class Body, class... Arguments>
[[GPULAB_AVX2, gnu::flatten, gnu::noinline]] auto run_on_avx2(Arguments... arguments) {
  return Body::template run<VectorUnit::avx2>(arguments...);
}

template <class Body, class... Arguments>
[[GPULAB_AVX512, gnu::flatten, gnu::noinline]] auto run_on_avx512(Arguments... arguments) {
  return Body::template run<VectorUnit::avx512>(arguments...);
}
#endif

// In a build for a machine that has AVX2, this is only a fallback, and not worth optimising.
#if GPULAB_FOR_AVX2
#define GPULAB_PORTABLE gnu::cold, gnu::noinline
#else
#define GPULAB_PORTABLE gnu::noinline
#endif

template <class Body, class... Arguments>
[[GPULAB_PORTABLE]] auto run_portably(Arguments... arguments) {
  return Body::template run<VectorUnit::portable>(arguments...);
}

// Calls `Body::run<kUnit>` out of line, which keeps its caller small.
template <VectorUnit kUnit, class Body, class... Arguments>
auto pass_on(Arguments... arguments) {
#if defined(__x86_64__)
  if constexpr (kUnit == VectorUnit::avx512) {
    return run_on_avx512<Body, Arguments...>(arguments...);
  } else if constexpr (kUnit == VectorUnit::avx2) {
    return run_on_avx2<Body, Arguments...>(arguments...);
  } else
#endif
    return run_portably<Body, Arguments...>(arguments...);
}

// Likewise, with the arguments by reference.
template <VectorUnit kUnit, class Body, class... Arguments>
auto run_on(Arguments&... arguments) {
  return pass_on<kUnit, Body, Arguments&...>(arguments...);
}

// `Body::run<unit>` for the unit in use.
template <class Body, class... Arguments>
auto fastest_of() {
#if defined(__x86_64__)
  if constexpr (kWithAvx512) {
    if (vector_unit() == VectorUnit::avx512) return &run_on_avx512<Body, Arguments...>;
  }
  if (vector_unit() == VectorUnit::avx2) return &run_on_avx2<Body, Arguments...>;
#endif
  return &run_portably<Body, Arguments...>;
}

// The same as an op's handler, which takes a warp or a gang.
template <class Body, class Warps = Warp&>
auto fastest() {
  return fastest_of<Body, const Op&, Warps>();
}

}  // namespace gpulab::sim
