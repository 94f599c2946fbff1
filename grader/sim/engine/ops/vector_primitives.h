// The steps that compilers do not vectorise well from plain loops.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sim/engine/pattern.h"
#include "sim/engine/vector_unit.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace gpulab::sim {

template <class Element>
[[gnu::always_inline]] inline Element read_unaligned(const std::byte* place) {
  Element element;
  std::memcpy(&element, place, sizeof element);
  return element;
}

template <VectorUnit>
struct Vectors {
  static LaneMask true_lanes(const std::uint32_t* predicate) {
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= predicate[lane] & kLaneBits[lane];
    return lanes;
  }

  static bool has_nan(const std::uint32_t* floats) {
    std::uint32_t found = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      found |= std::isnan(std::bit_cast<float>(floats[lane])) ? 1 : 0;
    return found != 0;
  }

  // Neither row need be aligned as a register is.
  template <class T>
  static void blend(T* out, const T* values, LaneMask lanes) {
    blend_lanes(out, values, lanes);
  }

  // `out` is not `values`.
  static void permute(std::uint32_t* out, const std::uint32_t* values,
                      const std::uint32_t* sources) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) out[lane] = values[sources[lane] % kWarpSize];
  }

  // Whether each of `lanes` has the address `lowest + offsets[lane]`.
  template <class T>
  static bool follows(const T* addresses, T lowest, const T* offsets, LaneMask lanes) {
    T difference = 0;
    if (lanes == kAllLanes) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        difference |= (addresses[lane] - lowest) ^ offsets[lane];
      }
    } else {
      for (const unsigned lane : EachLane{lanes}) {
        difference |= (addresses[lane] - lowest) ^ offsets[lane];
      }
    }
    return difference == 0;
  }

  template <class Element, class Lane>
  static void gather(Lane* out, const std::byte* lowest, const std::uint32_t* offsets) {
    // Four lanes at a time, as there is only one store a cycle.
    using Quad [[gnu::vector_size(4 * sizeof(Lane)), gnu::may_alias]] = Lane;
    const auto at = [&](unsigned lane) {
      return Lane{read_unaligned<Element>(lowest + offsets[lane])};
    };
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < kWarpSize; lane += 4) {
      reinterpret_cast<Quad*>(out)[lane / 4] =
          Quad{at(lane), at(lane + 1), at(lane + 2), at(lane + 3)};
    }
  }

  // Sets outs[i][n] to word i of quad_at(n), for an octet of n. Nothing need be aligned.
  template <class QuadAt>
  static void transpose_quads(std::array<std::uint32_t*, 4> outs, QuadAt quad_at) {
    using Quad [[gnu::vector_size(16)]] = std::uint32_t;
    for (std::size_t first = 0; first < kOctet; first += 4) {
      Quad in[4];
      for (std::size_t n = 0; n < 4; ++n) std::memcpy(&in[n], quad_at(first + n), sizeof(Quad));
      for (std::size_t i = 0; i < 4; ++i) {
        const Quad out{in[0][i], in[1][i], in[2][i], in[3][i]};
        std::memcpy(outs[i] + first, &out, sizeof out);
      }
    }
  }

  // The reverse: sets word i of quad n to ins[i][n].
  static void gather_quads(std::uint32_t* quads, std::array<const float*, 4> ins) {
    for (std::size_t at = 0; at < 4 * kOctet; ++at) {
      quads[at] = std::bit_cast<std::uint32_t>(ins[at % 4][at / 4]);
    }
  }

  // No pattern has quads on this unit.
  static void shuffle_quads(std::uint32_t* /*out*/, const std::byte* /*lowest*/,
                            const Pattern& /*pattern*/) {}

  // For a pattern of words with one window for each vector. Made once for many requests.
  struct OneWindow {
    explicit OneWindow(const Pattern& /*pattern*/) {}
    void operator()(void* /*out*/, const std::byte* /*lowest*/) const {}
  };

  // Fills `words` words from `count` of a pattern's windows each. No pattern has any on this unit.
  static void shuffle_windows(void* /*out*/, const std::byte* /*lowest*/,
                              const Pattern& /*pattern*/, unsigned /*words*/, unsigned /*count*/) {}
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

  [[GPULAB_AVX2]] static bool has_nan(const std::uint32_t* floats) {
    const auto* const v = reinterpret_cast<const __m256*>(floats);
    return _mm256_movemask_ps(_mm256_or_ps(_mm256_cmp_ps(v[0], v[1], _CMP_UNORD_Q),
                                           _mm256_cmp_ps(v[2], v[3], _CMP_UNORD_Q))) != 0;
  }

  template <class T>
  [[GPULAB_AVX2]] static void blend(T* out, const T* values, LaneMask lanes) {
    const __m256i all = _mm256_set1_epi32(static_cast<int>(lanes));
    __m256i to_sign = sizeof(T) == 4 ? _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24)
                                     : _mm256_setr_epi32(31, 31, 30, 30, 29, 29, 28, 28);
    auto* const old = reinterpret_cast<float*>(out);
    const auto* const fresh = reinterpret_cast<const float*>(values);
    for (std::size_t i = 0; i < 8 * sizeof(T); i += 8) {
      const __m256 picks = _mm256_castsi256_ps(_mm256_sllv_epi32(all, to_sign));
      _mm256_storeu_ps(
          old + i, _mm256_blendv_ps(_mm256_loadu_ps(old + i), _mm256_loadu_ps(fresh + i), picks));
      to_sign = _mm256_sub_epi32(to_sign, _mm256_set1_epi32(kWarpSize / sizeof(T)));
    }
  }

  [[GPULAB_AVX2]] static void permute(std::uint32_t* out, const std::uint32_t* values,
                                      const std::uint32_t* sources) {
    for (unsigned i = 0; i < kWarpSize; i += 8) {
      const __m256i picks = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sources + i));
      const auto from = [&] [[GPULAB_AVX2]] (unsigned octet) {
        return _mm256_permutevar8x32_ps(
            _mm256_loadu_ps(reinterpret_cast<const float*>(values) + std::size_t{8} * octet),
            picks);
      };
      const __m256 is_odd = _mm256_castsi256_ps(_mm256_slli_epi32(picks, 28));
      const __m256 is_upper = _mm256_castsi256_ps(_mm256_slli_epi32(picks, 27));
      _mm256_storeu_ps(reinterpret_cast<float*>(out + i),
                       _mm256_blendv_ps(_mm256_blendv_ps(from(0), from(1), is_odd),
                                        _mm256_blendv_ps(from(2), from(3), is_odd), is_upper));
    }
  }

  template <class T>
  [[GPULAB_AVX2]] static bool follows(const T* addresses, T lowest, const T* offsets,
                                      LaneMask lanes) {
    using Vector [[gnu::vector_size(32), gnu::may_alias]] = T;
    constexpr unsigned kLanes = sizeof(Vector) / sizeof(T);
    const auto* const have = reinterpret_cast<const Vector*>(addresses);
    const auto* const want = reinterpret_cast<const Vector*>(offsets);
    if (lanes == kAllLanes) {
      Vector difference{};
      for (unsigned i = 0; i < kWarpSize / kLanes; ++i) difference |= (want[i] + lowest) ^ have[i];
      return _mm256_testz_si256(__m256i(difference), __m256i(difference)) != 0;
    }
    LaneMask agreeing = 0;
    for (unsigned i = 0; i < kWarpSize / kLanes; ++i) {
      const auto same = want[i] + lowest == have[i];
      const LaneMask bits =
          sizeof(T) == 4 ? _mm256_movemask_ps(__m256(same)) : _mm256_movemask_pd(__m256d(same));
      agreeing |= bits << i * kLanes;
    }
    return (lanes & ~agreeing) == 0;
  }

  template <class QuadAt>
  [[GPULAB_AVX2]] static void transpose_quads(std::array<std::uint32_t*, 4> outs, QuadAt quad_at) {
    __m256 in[4];
    for (std::size_t n = 0; n < 4; ++n) {
      in[n] = _mm256_loadu2_m128(reinterpret_cast<const float*>(quad_at(n + 4)),
                                 reinterpret_cast<const float*>(quad_at(n)));
    }
    const __m256 pairs[] = {_mm256_unpacklo_ps(in[0], in[1]), _mm256_unpacklo_ps(in[2], in[3]),
                            _mm256_unpackhi_ps(in[0], in[1]), _mm256_unpackhi_ps(in[2], in[3])};
    for (std::size_t i = 0; i < 4; i += 2) {
      _mm256_storeu_ps(reinterpret_cast<float*>(outs[i]),
                       _mm256_shuffle_ps(pairs[i], pairs[i + 1], _MM_SHUFFLE(1, 0, 1, 0)));
      _mm256_storeu_ps(reinterpret_cast<float*>(outs[i + 1]),
                       _mm256_shuffle_ps(pairs[i], pairs[i + 1], _MM_SHUFFLE(3, 2, 3, 2)));
    }
  }

  [[GPULAB_AVX2]] static void gather_quads(std::uint32_t* quads, std::array<const float*, 4> ins) {
    const __m256 rows[] = {_mm256_loadu_ps(ins[0]), _mm256_loadu_ps(ins[1]),
                           _mm256_loadu_ps(ins[2]), _mm256_loadu_ps(ins[3])};
    const __m256 pairs[] = {
        _mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3]),
        _mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3])};
    auto* const out = reinterpret_cast<float*>(quads);
    for (std::size_t n = 0; n < 4; n += 2) {
      _mm256_storeu2_m128(out + 4 * (n + 4), out + 4 * n,
                          _mm256_shuffle_ps(pairs[n], pairs[n + 1], _MM_SHUFFLE(1, 0, 1, 0)));
      _mm256_storeu2_m128(out + 4 * (n + 5), out + 4 * (n + 1),
                          _mm256_shuffle_ps(pairs[n], pairs[n + 1], _MM_SHUFFLE(3, 2, 3, 2)));
    }
  }

  [[GPULAB_AVX2]] static void shuffle_quads(std::uint32_t* out, const std::byte* lowest,
                                            const Pattern& pattern) {
    const auto quad = [&](unsigned i) {
      return reinterpret_cast<const __m128i*>(lowest + pattern.quad_offsets[i]);
    };
    for (unsigned i = 0; i < kWarpSize / 8; ++i) {
      reinterpret_cast<__m256i*>(out)[i] =
          _mm256_shuffle_epi8(_mm256_loadu2_m128i(quad(2 * i + 1), quad(2 * i)),
                              reinterpret_cast<const __m256i*>(pattern.picks.data())[i]);
    }
  }

  struct OneWindow {
    [[GPULAB_AVX2]] explicit OneWindow(const Pattern& pattern) {
      const __m256i to_sign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
      for (unsigned i = 0; i < 4; ++i) {
        offsets[i] = pattern.windows[0][i].offset;
        needed[i] = _mm256_sllv_epi32(_mm256_set1_epi32(pattern.windows[0][i].needed), to_sign);
        picks[i] = reinterpret_cast<const __m256i*>(pattern.picks.data())[i];
      }
    }
    [[GPULAB_AVX2]] void operator()(void* out, const std::byte* lowest) const {
      for (unsigned i = 0; i < 4; ++i) {
        const auto* const window = reinterpret_cast<const float*>(lowest + offsets[i]);
        static_cast<__m256*>(out)[i] =
            _mm256_permutevar8x32_ps(_mm256_maskload_ps(window, needed[i]), picks[i]);
      }
    }

    std::array<std::size_t, 4> offsets;
    __m256i needed[4];
    __m256i picks[4];
  };

  [[GPULAB_AVX2]] static void shuffle_windows(void* out, const std::byte* lowest,
                                              const Pattern& pattern, unsigned words,
                                              unsigned count) {
    const __m256i to_sign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    const auto* picks = reinterpret_cast<const __m256i*>(pattern.picks.data());
    for (unsigned i = 0; i < words / 8; ++i) {
      __m256 result = _mm256_setzero_ps();
      for (unsigned w = 0; w < count; ++w) {
        const Pattern::Window& window = pattern.windows[w][i];
        const __m256i needed = _mm256_sllv_epi32(_mm256_set1_epi32(window.needed), to_sign);
        const __m256i serves = _mm256_sllv_epi32(_mm256_set1_epi32(window.serves), to_sign);
        const __m256 picked = _mm256_permutevar8x32_ps(
            _mm256_maskload_ps(reinterpret_cast<const float*>(lowest + window.offset), needed),
            picks[i]);
        result = w == 0 ? picked : _mm256_blendv_ps(result, picked, _mm256_castsi256_ps(serves));
      }
      static_cast<__m256*>(out)[i] = result;
    }
  }
};

template <>
struct Vectors<VectorUnit::avx512> : Vectors<VectorUnit::avx2> {
  template <class T>
  [[GPULAB_AVX512]] static void blend(T* out, const T* values, LaneMask lanes) {
    constexpr unsigned kLanes = 64 / sizeof(T);
    for (unsigned i = 0; i < kWarpSize; i += kLanes) {
      const __m512i old = _mm512_loadu_si512(out + i);
      _mm512_storeu_si512(out + i, sizeof(T) == 4
                                       ? _mm512_mask_loadu_epi32(old, lanes >> i, values + i)
                                       : _mm512_mask_loadu_epi64(old, lanes >> i, values + i));
    }
  }

  [[GPULAB_AVX512]] static LaneMask true_lanes(const std::uint32_t* predicate) {
    return _mm512_kunpackw(_mm512_movepi32_mask(_mm512_load_si512(predicate + 16)),
                           _mm512_movepi32_mask(_mm512_load_si512(predicate)));
  }

  [[GPULAB_AVX512]] static bool has_nan(const std::uint32_t* floats) {
    return _mm512_cmpunord_ps_mask(_mm512_load_ps(floats), _mm512_load_ps(floats + 16)) != 0;
  }

  [[GPULAB_AVX512]] static void permute(std::uint32_t* out, const std::uint32_t* values,
                                        const std::uint32_t* sources) {
    for (unsigned i = 0; i < kWarpSize; i += 16) {
      _mm512_storeu_si512(out + i, _mm512_permutex2var_epi32(_mm512_loadu_si512(values),
                                                             _mm512_loadu_si512(sources + i),
                                                             _mm512_loadu_si512(values + 16)));
    }
  }

  [[GPULAB_AVX512]] static bool follows(const std::uint32_t* addresses, std::uint32_t lowest,
                                        const std::uint32_t* offsets, LaneMask lanes) {
    const __m512i base = _mm512_set1_epi32(static_cast<int>(lowest));
    const __mmask16 low = _mm512_cmpneq_epi32_mask(
        _mm512_add_epi32(base, _mm512_load_si512(offsets)), _mm512_load_si512(addresses));
    const __mmask16 high = _mm512_cmpneq_epi32_mask(
        _mm512_add_epi32(base, _mm512_load_si512(offsets + 16)), _mm512_load_si512(addresses + 16));
    return (_mm512_kunpackw(high, low) & lanes) == 0;
  }

  [[GPULAB_AVX512]] static bool follows(const std::uint64_t* addresses, std::uint64_t lowest,
                                        const std::uint64_t* offsets, LaneMask lanes) {
    const __m512i base = _mm512_set1_epi64(static_cast<std::int64_t>(lowest));
    std::array<__mmask8, 4> differ{};
    for (std::size_t i = 0; i < differ.size(); ++i) {
      differ[i] =
          _mm512_cmpneq_epi64_mask(_mm512_add_epi64(base, _mm512_load_si512(offsets + 8 * i)),
                                   _mm512_load_si512(addresses + 8 * i));
    }
    return (_mm512_kunpackw(_mm512_kunpackb(differ[3], differ[2]),
                            _mm512_kunpackb(differ[1], differ[0])) &
            lanes) == 0;
  }

  [[GPULAB_AVX512]] static void shuffle_windows(void* out, const std::byte* lowest,
                                                const Pattern& pattern, unsigned words,
                                                unsigned count) {
    const auto* picks = reinterpret_cast<const __m512i*>(pattern.picks.data());
    for (unsigned i = 0; i < words / 16; ++i) {
      __m512i result = _mm512_setzero_si512();
      for (unsigned w = 0; w < count; ++w) {
        const Pattern::Window& window = pattern.windows[w][i];
        result = _mm512_mask_permutexvar_epi32(
            result, w == 0 ? 0xffff : window.serves, picks[i],
            _mm512_maskz_loadu_epi32(window.needed, lowest + window.offset));
      }
      static_cast<__m512i*>(out)[i] = result;
    }
  }
};
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace gpulab::sim
