// What `cuTensorMapEncodeTiled` puts in a CUtensorMap. NVIDIA's layout is secret, so this is ours.
#pragma once

#include <array>
#include <cstdint>

#include "chip/geometry.h"

namespace gpulab::sim {

struct TensorMap {
  static constexpr std::size_t kBytes = 128;
  static constexpr std::size_t kAlignment = 64;
  static constexpr unsigned kMostRank = 5;
  static constexpr unsigned kLongestBox = 256;
  static constexpr std::uint64_t kMark = 0x70616d726f736e65;

  // In the order of CUtensorMapDataType.
  enum class Type : std::uint8_t {
    u8,
    u16,
    u32,
    s32,
    u64,
    s64,
    f16,
    f32,
    f64,
    bf16,
    f32_ftz,
    tf32,
    tf32_ftz
  };

  unsigned element_bytes() const {
    constexpr std::array kSizes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    return kSizes.at(static_cast<std::size_t>(type));
  }
  bool has_floats() const { return type >= Type::f16; }
  bool flushes_subnormals() const { return type == Type::f32_ftz || type == Type::tf32_ftz; }
  // That a copy takes. The step along the first dimension counts for nothing.
  std::size_t elements_along(unsigned dimension) const {
    return dimension == 0 ? box[0] : (box[dimension] + steps[dimension] - 1) / steps[dimension];
  }
  std::size_t bytes_of_box() const;
  // Why the driver would refuse to make it; null if it would not.
  const char* flaw() const;

  // It comes first, so that a launch takes a map among its arguments for a pointer to the tensor.
  Address address = 0;
  std::array<std::uint64_t, kMostRank> sizes{};        // in elements
  std::array<std::uint64_t, kMostRank - 1> strides{};  // in bytes, from the second dimension on
  std::array<std::uint32_t, kMostRank> box{};
  std::array<std::uint8_t, kMostRank> steps{};  // from one element that is copied to the next
  std::uint8_t rank = 0;
  Type type = Type::u8;
  std::uint8_t swizzle_bytes = 0;  // the span within which chunks trade places; 0 for none
  std::uint32_t fills_with_nan = 0;
  std::uint64_t mark = kMark;
  std::uint64_t unused = 0;
};
static_assert(sizeof(TensorMap) == TensorMap::kBytes);

// Swizzles move shared memory in chunks of this size.
constexpr unsigned kChunkBytes = 16;

// Where a swizzle puts an address. Within each `span` of 32, 64 or 128 bytes, the chunks trade
// places by the number of their line of 128 bytes, so that a column lies in different banks.
constexpr std::size_t swizzled(std::size_t address, unsigned span, unsigned first_line = 0) {
  return span == 0 ? address : address ^ ((address / 128 - first_line) * kChunkBytes & (span - 1));
}

}  // namespace gpulab::sim
