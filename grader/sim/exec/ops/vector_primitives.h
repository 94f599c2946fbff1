// The steps that compilers do not vectorise well from plain loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sim/exec/pattern.h"
#include "sim/exec/vector_unit.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace gpulab::sim {

template <VectorUnit>
struct Vectors {
  static LaneMask true_lanes(const std::uint32_t* predicate) {
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= predicate[lane] & kLaneBits[lane];
    return lanes;
  }

  // Whether each of `lanes` has the address `first + steps[lane]`.
  template <class T>
  static bool follows(const T* addresses, T first, const T* steps, LaneMask lanes) {
    T difference = 0;
    if (lanes == kAllLanes) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        difference |= (addresses[lane] - first) ^ steps[lane];
      }
    } else {
      for (const unsigned lane : EachLane{lanes}) {
        difference |= (addresses[lane] - first) ^ steps[lane];
      }
    }
    return difference == 0;
  }

  template <class Element, class Lane>
  static void gather(Lane* out, const std::byte* lowest, const std::uint32_t* offsets) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      Element element;
      std::memcpy(&element, lowest + offsets[lane], sizeof element);
      out[lane] = element;
    }
  }

  // Fills `words` words from a pattern's windows. No pattern has any on this unit.
  static void shuffle_windows(void* /*out*/, const std::byte* /*lowest*/,
                              const Pattern& /*pattern*/, unsigned /*words*/) {}
};

#if defined(__x86_64__)
// NOLINTBEGIN(portability-simd-intrinsics)
template <>
struct Vectors<VectorUnit::avx2> : Vectors<VectorUnit::portable> {
  [[GPULAB_AVX2]] static LaneMask true_lanes(const std::uint32_t* predicate) {
    LaneMask lanes = 0;
    for (unsigned i = 0; i < kWarpSize; i += 8) {
      const __m256 signs = _mm256_load_ps(reinterpret_cast<const float*>(predicate + i));
      lanes |= static_cast<LaneMask>(_mm256_movemask_ps(signs)) << i;
    }
    return lanes;
  }

  [[GPULAB_AVX2]] static void shuffle_windows(void* out, const std::byte* lowest,
                                              const Pattern& pattern, unsigned words) {
    const __m256i to_sign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    const auto* picks = reinterpret_cast<const __m256i*>(pattern.picks.data());
    for (unsigned i = 0; i < words / 8; ++i) {
      const __m256i needed = _mm256_sllv_epi32(_mm256_set1_epi32(pattern.window_words[i]), to_sign);
      const __m256i window = _mm256_maskload_epi32(
          reinterpret_cast<const int*>(lowest + pattern.window_offsets[i]), needed);
      static_cast<__m256i*>(out)[i] = _mm256_permutevar8x32_epi32(window, picks[i]);
    }
  }
};

template <>
struct Vectors<VectorUnit::avx512> : Vectors<VectorUnit::portable> {
  [[GPULAB_AVX512]] static LaneMask true_lanes(const std::uint32_t* predicate) {
    return _mm512_kunpackw(_mm512_movepi32_mask(_mm512_load_si512(predicate + 16)),
                           _mm512_movepi32_mask(_mm512_load_si512(predicate)));
  }

  [[GPULAB_AVX512]] static bool follows(const std::uint32_t* addresses, std::uint32_t first,
                                        const std::uint32_t* steps, LaneMask lanes) {
    const __m512i base = _mm512_set1_epi32(static_cast<int>(first));
    const __mmask16 low = _mm512_cmpneq_epi32_mask(_mm512_add_epi32(base, _mm512_load_si512(steps)),
                                                   _mm512_load_si512(addresses));
    const __mmask16 high = _mm512_cmpneq_epi32_mask(
        _mm512_add_epi32(base, _mm512_load_si512(steps + 16)), _mm512_load_si512(addresses + 16));
    return (_mm512_kunpackw(high, low) & lanes) == 0;
  }

  [[GPULAB_AVX512]] static bool follows(const std::uint64_t* addresses, std::uint64_t first,
                                        const std::uint64_t* steps, LaneMask lanes) {
    const __m512i base = _mm512_set1_epi64(static_cast<std::int64_t>(first));
    std::array<__mmask8, 4> differ{};
    for (std::size_t i = 0; i < differ.size(); ++i) {
      differ[i] = _mm512_cmpneq_epi64_mask(_mm512_add_epi64(base, _mm512_load_si512(steps + 8 * i)),
                                           _mm512_load_si512(addresses + 8 * i));
    }
    return (_mm512_kunpackw(_mm512_kunpackb(differ[3], differ[2]),
                            _mm512_kunpackb(differ[1], differ[0])) &
            lanes) == 0;
  }

  [[GPULAB_AVX512]] static void shuffle_windows(void* out, const std::byte* lowest,
                                                const Pattern& pattern, unsigned words) {
    const auto* picks = reinterpret_cast<const __m512i*>(pattern.picks.data());
    for (unsigned i = 0; i < words / 16; ++i) {
      const __m512i window =
          _mm512_maskz_loadu_epi32(pattern.window_words[i], lowest + pattern.window_offsets[i]);
      static_cast<__m512i*>(out)[i] = _mm512_maskz_permutexvar_epi32(0xffff, picks[i], window);
    }
  }
};
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace gpulab::sim
