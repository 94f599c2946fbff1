#include "sim/engine/texture/taps.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "sim/engine/texture/cubemap.h"

namespace gpulab::sim {
namespace {

constexpr std::int64_t kInBorder = -1;

bool is_cubemap(const TextureObject& texture) { return texture.layout >= TexelLayout::cubemap; }

std::int64_t floor_of(double x) {
  const auto truncated = static_cast<std::int64_t>(x);
  return truncated - (static_cast<double>(truncated) > x ? 1 : 0);
}

// In 512ths of a texel, rounded down. The chip first cuts a normalised coordinate to 21 bits after
// the point, or more for a very wide texture, which decides the texel that `i / width` falls in.
std::int64_t fixed_point(float coordinate, std::int64_t size, bool is_normalized) {
  constexpr float kFar = 0x1p24F;  // a whole number of repeats, mirrored or not
  const float x = std::abs(coordinate) >= 0x1p-126F ? std::clamp(coordinate, -kFar, kFar) : 0;
  if (!is_normalized) return floor_of(512.0 * x);
  const int bits = std::max(21, std::bit_width(static_cast<std::uint64_t>(size - 1)) + 7);
  const std::int64_t cut = floor_of(static_cast<double>(1 << bits) * x);
  return static_cast<std::int64_t>(static_cast<__int128>(cut) * size >> (bits - 9));
}

std::int64_t addressed(std::int64_t index, std::int64_t size, Sampler::Addressing mode) {
  if (index >= 0 && index < size) return index;
  if (mode == Sampler::border) return kInBorder;
  if (mode == Sampler::clamp) return index < 0 ? 0 : size - 1;
  const std::int64_t phase = (index % (2 * size) + 2 * size) % (2 * size);
  if (phase < size) return phase;
  return mode == Sampler::wrap ? phase - size : 2 * size - 1 - phase;
}

// Two neighbouring texels along one axis.
struct Pair {
  std::array<std::int64_t, 2> indices{};
  int fraction = 0;  // the second one's weight
};

// Says where a point falls in one level.
class Locator {
 public:
  Locator(const TextureObject& texture, const SamplePoint& point, std::size_t level)
      : texture_(texture),
        image_(texture.levels[level]),
        point_(point),
        coordinates_(point.position) {
    const std::int64_t faces = is_cubemap(texture) ? kCubeFaces : 1;
    if (texture.layout > TexelLayout::volume) {
      slice_ = std::min<std::int64_t>(point.layer, image_.size[2] / faces - 1) * faces;
    }
    if (is_cubemap(texture)) {
      const OnFace on_face = project_on_cube(point.position);
      face_ = on_face.face;
      coordinates_ = {on_face.u, on_face.v};
    }
  }

  void add_nearest(Taps& taps, int weight, int quad) const {
    const auto nearest = [&](unsigned axis) {
      return addressed((position(axis) >> 9) + point_.offset[axis], image_.size[axis],
                       texture_.sampler.addressing[axis]);
    };
    const std::int64_t y = has_rows() ? nearest(1) : 0;
    taps.add({address_of(nearest(0), y, is_volume() ? nearest(2) : slice_ + face_), weight, quad});
  }

  // The weight is shared out along z, then x, then y, and is rounded each time.
  void add_blend(Taps& taps, int weight, int first_quad) const {
    if (texture_.sampler.is_seamless) return add_seamless_blend(taps, weight, first_quad);
    const Pair z = is_volume() ? pair_along(2) : Pair{{slice_ + face_}};
    const Pair y = has_rows() ? pair_along(1) : Pair{};
    const Pair x = pair_along(0);
    if ((x.fraction | y.fraction | z.fraction) == 0) {  // as is usual, at a texel's centre
      return taps.add({address_of(x.indices[0], y.indices[0], z.indices[0]), weight, first_quad});
    }
    const int far = share_of(weight, z.fraction);
    for (const int k : {0, 1}) {
      const int of_slice = k == 0 ? weight - far : far;
      if (of_slice == 0) continue;
      const std::array<int, 4> weights = quad_weights(of_slice, x.fraction, y.fraction);
      for (unsigned i = 0; i < weights.size(); ++i) {
        if (weights[i] == 0) continue;
        taps.add({address_of(x.indices[i % 2], y.indices[i / 2], z.indices[k]), weights[i],
                  first_quad + k});
      }
    }
  }

  void add_gathered(Taps& taps) const {
    const Pair x = pair_along(0, false);
    const Pair y = pair_along(1, false);
    for (const auto& [i, j] : {std::pair(0, 1), {1, 1}, {1, 0}, {0, 0}}) {
      taps.add({address_of(x.indices[i], y.indices[j], slice_), kWholeWeight, 0});
    }
  }

 private:
  bool is_volume() const { return texture_.layout == TexelLayout::volume; }
  // A plain 1D array has one row, which a fetch meets at y = 0, on its very edge.
  bool has_rows() const { return texture_.layout != TexelLayout::layered_line; }

  static int share_of(int weight, int fraction) {
    return (weight * fraction + kWholeWeight / 2) >> 8;
  }

  static std::array<int, 4> quad_weights(int weight, int x_fraction, int y_fraction) {
    const int right = share_of(weight, x_fraction);
    const int upper_left = share_of(weight - right, kWholeWeight - y_fraction);
    const int lower_right = share_of(right, y_fraction);
    return {upper_left, right - lower_right, weight - right - upper_left, lower_right};
  }

  std::int64_t position(unsigned axis) const {
    return fixed_point(coordinates_[axis], image_.size[axis],
                       texture_.sampler.has_normalized_coordinates);
  }

  // In 256ths of a texel, from the centre of the first.
  std::int64_t from_first_centre(unsigned axis) const {
    return ((position(axis) + 1) >> 1) - kWholeWeight / 2 +
           std::int64_t{point_.offset[axis]} * kWholeWeight;
  }

  Pair pair_along(unsigned axis, bool is_for_blend = true) const {
    const std::int64_t size = image_.size[axis];
    const Sampler::Addressing mode = texture_.sampler.addressing[axis];
    std::int64_t at = from_first_centre(axis);
    if (mode == Sampler::clamp && is_for_blend) {
      at = std::clamp<std::int64_t>(at, 0, (size - 1) * kWholeWeight);
    }
    return {{addressed(at >> 8, size, mode), addressed((at >> 8) + 1, size, mode)},
            static_cast<int>(at & 0xff)};
  }

  // Texels past a face's edge come from the next face. Past a corner there is none, and the other
  // three share its weight.
  [[gnu::noinline]] void add_seamless_blend(Taps& taps, int weight, int quad) const {
    const std::int64_t size = image_.size[0];
    const std::int64_t x = from_first_centre(0);
    const std::int64_t y = from_first_centre(1);
    std::array<int, 4> weights =
        quad_weights(weight, static_cast<int>(x & 0xff), static_cast<int>(y & 0xff));
    const auto texel = [&](unsigned i) {
      return Image::Position{(x >> 8) + i % 2, (y >> 8) + i / 2, face_};
    };
    const auto is_outside = [&](std::int64_t index) { return index < 0 || index >= size; };
    for (unsigned i = 0; i < weights.size(); ++i) {
      if (!is_outside(texel(i)[0]) || !is_outside(texel(i)[1])) continue;
      const int third = (weights[i] + 1) / 3;
      weights[i ^ 1] += third;
      weights[i ^ 2] += third;
      weights[i ^ 3] += std::exchange(weights[i], 0) - 2 * third;
    }
    for (unsigned i = 0; i < weights.size(); ++i) {
      if (weights[i] == 0) continue;
      const auto [column, row, face] = across_cube_edge(texel(i), size);
      taps.add({address_of(column, row, slice_ + face), weights[i], quad});
    }
  }

  Address address_of(std::int64_t x, std::int64_t y, std::int64_t z) const {
    if (x == kInBorder || y == kInBorder || z == kInBorder) return 0;
    return image_.row(y, z) + x * texture_.format.bytes();
  }

  const TextureObject& texture_;
  const Image& image_;
  const SamplePoint& point_;
  Vector3 coordinates_;
  std::int64_t slice_ = 0;  // the layer's first
  std::int64_t face_ = 0;
};

int in_256ths(float level) {
  constexpr float kFar = 1024;
  return std::isnan(level) ? 0 : static_cast<int>(std::clamp(level, -kFar, kFar) * kWholeWeight);
}

// The chip's stand-in for a vector's length.
float rough_length(Vector3 vector) {
  for (float& part : vector) part = std::isnan(part) ? 0 : std::abs(part);
  std::ranges::sort(vector);
  return vector[2] + vector[1] * 11 / 32 + vector[0] / 4;
}

}  // namespace

int level_of_detail(const Sampler& sampler, float level) {
  return in_256ths(level) + in_256ths(sampler.level_bias);
}

// The longest of a pixel's two sides and two diagonals decides.
int level_of_detail(const TextureObject& texture, const SamplePoint& point, Vector3 along_x,
                    Vector3 along_y) {
  constexpr float kDiagonalScale = 11.0F / 16;
  if (is_cubemap(texture)) {
    along_x = gradient_on_face(point.position, along_x);
    along_y = gradient_on_face(point.position, along_y);
  }
  Vector3 sum{};
  Vector3 difference{};
  for (unsigned axis = 0; axis < sum.size(); ++axis) {
    const auto size = static_cast<float>(texture.levels[0].size[axis]);
    along_x[axis] *= size;
    along_y[axis] *= size;
    sum[axis] = along_x[axis] + along_y[axis];
    difference[axis] = along_x[axis] - along_y[axis];
  }
  const float longest =
      std::max({rough_length(along_x), rough_length(along_y), kDiagonalScale * rough_length(sum),
                kDiagonalScale * rough_length(difference)});
  return level_of_detail(texture.sampler, std::log2(longest) + 0.25F / kWholeWeight);
}

[[gnu::flatten]] void add_sample_taps(Taps& taps, const TextureObject& texture,
                                      const SamplePoint& point, int detail) {
  const Sampler& sampler = texture.sampler;
  const auto add_level = [&](int level, int weight, int first_quad) {
    const Locator locator(texture, point, level);
    if (sampler.blends_texels) return locator.add_blend(taps, weight, first_quad);
    locator.add_nearest(taps, weight, first_quad);
  };
  if (texture.levels.size() == 1) return add_level(0, kWholeWeight, 0);

  detail =
      std::max(std::min(detail, in_256ths(sampler.most_level)), in_256ths(sampler.least_level));
  detail = std::clamp(detail, 0, static_cast<int>(texture.levels.size() - 1) * kWholeWeight);
  if (!sampler.blends_levels) detail = (detail + kWholeWeight / 2) / kWholeWeight * kWholeWeight;
  const int fraction = detail % kWholeWeight;
  add_level(detail / kWholeWeight, kWholeWeight - fraction, 0);
  if (fraction != 0) add_level(detail / kWholeWeight + 1, fraction, 2);
}

void add_gather_taps(Taps& taps, const TextureObject& texture, const SamplePoint& point) {
  Locator(texture, point, 0).add_gathered(taps);
}

}  // namespace gpulab::sim
