// The 64 bits by which a `wgmma` names a matrix in shared memory.
#pragma once

#include <cstdint>

#include "sim/engine/async/tensor_map.h"

namespace gpulab::sim {

// A *line* is a row of A or a column of B, and has 32 bytes. Lines come in groups of 8.
//
// Mostly memory runs along the lines. Then a group's lines lie one swizzle span apart, and groups
// lie `stride` apart. Without a swizzle the span is one chunk, and the lines' second chunks lie
// `leading` further on. In a *transposed* matrix a chunk has one element from each line of a group.
class MatrixDescriptor {
 public:
  static constexpr unsigned kLineBytes = 32;
  static constexpr unsigned kGroupLines = 8;

  explicit MatrixDescriptor(std::uint64_t bits)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        first_line_(bits >> 49 & 7),
        swizzle_(bits >> 62 == 0 ? 0 : 256 >> (bits >> 62)) {}

  // These are offsets in the block's shared memory, as it lies on the chip.
  std::size_t start() const { return start_; }
  std::size_t chunk_of_line(unsigned line, unsigned half) const {
    const std::size_t group = start_ + line / kGroupLines * stride_;
    if (swizzle_ == 0) return group + line % kGroupLines * kChunkBytes + half * leading_;
    return swizzled(group + line % kGroupLines * swizzle_ + half * kChunkBytes, swizzle_,
                    first_line_);
  }
  std::size_t transposed_chunk(unsigned group, unsigned position) const {
    const std::size_t row = position % 8;
    const std::size_t half = position / 8;
    if (swizzle_ == 0) return start_ + group * stride_ + row * kChunkBytes + half * leading_;
    const std::size_t along = std::size_t{group} * kChunkBytes;
    return swizzled(
        start_ + along % swizzle_ + along / swizzle_ * leading_ + row * swizzle_ + half * stride_,
        swizzle_, first_line_);
  }

 private:
  static std::size_t field(std::uint64_t bits, unsigned shift) {
    return (bits >> shift & 0x3fff) * kChunkBytes;
  }

  std::size_t start_;
  std::size_t leading_;
  std::size_t stride_;
  unsigned
      first_line_;  // of the swizzle's pattern, if that does not start at a multiple of its size
  unsigned swizzle_;
};

}  // namespace gpulab::sim
