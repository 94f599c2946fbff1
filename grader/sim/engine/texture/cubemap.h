// The geometry of a cubemap, whose faces come in the order +x, -x, +y, -y, +z, -z.
#pragma once

#include "sim/engine/texture/taps.h"

namespace gpulab::sim {

struct OnFace {
  int face = 0;
  float u = 0, v = 0;  // from 0 to 1
};

OnFace project_on_cube(const Vector3& direction);

// How u and v change when the direction changes so.
Vector3 gradient_on_face(const Vector3& direction, const Vector3& change);

// For a column, row and face that are at most one texel past one edge: the texel that lies there.
Image::Position across_cube_edge(const Image::Position& texel, std::int64_t size);

}  // namespace gpulab::sim
