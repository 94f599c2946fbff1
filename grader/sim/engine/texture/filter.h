// What a fetch makes of its texels, one channel at a time. The arithmetic is the chip's, as
// measured.
#pragma once

#include <cstdint>
#include <span>

#include "sim/engine/texture/taps.h"

namespace gpulab::sim {

class ChannelFilter {
 public:
  ChannelFilter() = default;
  ChannelFilter(const TextureObject& texture, unsigned channel);

  // The border colour as a texel would hold it.
  std::uint32_t border() const;

  // Both take channels as they are stored, and give a register's bits.
  std::uint32_t convert(std::uint32_t stored) const;
  std::uint32_t blend(std::span<const Tap> taps, const std::uint32_t* stored) const;

 private:
  enum class Encoding : std::uint8_t { integer, unorm, snorm, srgb, half, single };

  std::int32_t as_integer(std::uint32_t stored) const;
  std::int32_t largest() const { return (1 << (bits_ - (is_signed_ ? 1 : 0))) - 1; }
  float blend_normalized(std::span<const Tap> taps, const std::uint32_t* stored) const;
  std::uint32_t blend_floats(std::span<const Tap> taps, const std::uint32_t* stored) const;

  Encoding encoding_ = Encoding::integer;
  bool is_signed_ = false;
  unsigned bits_ = 32;
  float border_ = 0;
};

}  // namespace gpulab::sim
