// Which texels a fetch reads, and with what weights. The arithmetic is the chip's, as measured.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/memory/texture_objects.h"

namespace gpulab::sim {

// Weights, and fractions of a texel or a level, have 8 bits.
constexpr int kWholeWeight = 256;

struct Tap {
  Address address;  // 0 for the border colour
  int weight;
  int quad;  // the chip blends four neighbours at a time, from one slice of one level
};

class Taps {
 public:
  static constexpr unsigned kMost = 16;  // two slices in each of two levels

  void add(Tap tap) { taps_[count_++] = tap; }
  std::span<const Tap> all() const { return {taps_.data(), count_}; }

 private:
  std::size_t count_ = 0;
  std::array<Tap, kMost> taps_;
};

using Vector3 = std::array<float, 3>;

struct SamplePoint {
  Vector3 position{};  // for a cubemap, a direction
  std::uint32_t layer = 0;
  std::array<std::int32_t, 3> offset{};  // in texels
};

// Levels of detail, in 256ths and with the sampler's bias.
int level_of_detail(const Sampler& sampler, float level);
int level_of_detail(const TextureObject& texture, const SamplePoint& point, Vector3 along_x,
                    Vector3 along_y);

// The weights add up to a whole one, and none is 0.
void add_sample_taps(Taps& taps, const TextureObject& texture, const SamplePoint& point,
                     int detail);
// The four texels that a blend would take, in the order that `tld4` gives them.
void add_gather_taps(Taps& taps, const TextureObject& texture, const SamplePoint& point);

}  // namespace gpulab::sim
