#include "sim/engine/texture/cubemap.h"

#include <algorithm>
#include <cmath>

namespace gpulab::sim {
namespace {

struct SignedAxis {
  float of(const Vector3& vector) const { return sign * vector[axis]; }

  unsigned axis;
  float sign;
};

struct FaceAxes {
  SignedAxis outward, u, v;
};

constexpr std::array<FaceAxes, kCubeFaces> kFaceAxes{{{{0, 1}, {2, -1}, {1, -1}},
                                                      {{0, -1}, {2, 1}, {1, -1}},
                                                      {{1, 1}, {0, 1}, {2, 1}},
                                                      {{1, -1}, {0, 1}, {2, -1}},
                                                      {{2, 1}, {0, 1}, {1, -1}},
                                                      {{2, -1}, {0, -1}, {1, -1}}}};

// On a tie, z goes before y, and y before x.
int face_towards(const Vector3& direction) {
  int axis = 2;
  for (const int other : {1, 0}) {
    if (std::abs(direction[other]) > std::abs(direction[axis])) axis = other;
  }
  return 2 * axis + (direction[axis] < 0 ? 1 : 0);
}

}  // namespace

OnFace project_on_cube(const Vector3& direction) {
  const int face = face_towards(direction);
  const FaceAxes& axes = kFaceAxes[face];
  const auto along = [&](SignedAxis axis) {
    const float ratio = axis.of(direction) / axes.outward.of(direction);
    return std::isnan(ratio) ? 0.5F : std::clamp(ratio, -1.0F, 1.0F) / 2 + 0.5F;
  };
  return {face, along(axes.u), along(axes.v)};
}

Vector3 gradient_on_face(const Vector3& direction, const Vector3& change) {
  const FaceAxes& axes = kFaceAxes[face_towards(direction)];
  const float distance = axes.outward.of(direction);
  const auto along = [&](SignedAxis axis) {
    return (axis.of(change) - axis.of(direction) / distance * axes.outward.of(change)) /
           (2 * distance);
  };
  return {along(axes.u), along(axes.v), 0};
}

// In half texels from the cube's centre, a face is `size` away, and a texel past its edge one more.
Image::Position across_cube_edge(const Image::Position& texel, std::int64_t size) {
  const FaceAxes& from = kFaceAxes[texel[2]];
  Vector3 centre{};
  centre[from.outward.axis] = from.outward.sign * static_cast<float>(size);
  centre[from.u.axis] = from.u.sign * static_cast<float>(2 * texel[0] + 1 - size);
  centre[from.v.axis] = from.v.sign * static_cast<float>(2 * texel[1] + 1 - size);
  const int face = face_towards(centre);
  const auto index = [&](SignedAxis axis) {
    return std::min((static_cast<std::int64_t>(axis.of(centre)) + size) / 2, size - 1);
  };
  return {index(kFaceAxes[face].u), index(kFaceAxes[face].v), face};
}

}  // namespace gpulab::sim
