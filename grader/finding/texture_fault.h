// The facts of a fault that only a texture or a surface can have.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "finding/finding.h"

namespace gpulab {

// How an object's texels are arranged, or how an instruction takes them to be.
enum class TexelLayout : std::uint8_t {
  linear,  // plain memory, by whole indices
  line,
  plane,
  volume,
  layered_line,
  layered_plane,
  cubemap,
  layered_cubemap,
};

namespace fault {

struct OfTexture {
  enum Reason {
    no_object,
    destroyed,
    other_kind,  // a surface object where a texture object is due, or the reverse
    layout,
    wants_floats,
    wants_integers,
    outside,
    misaligned,
    unset,
    stale,  // the same launch has written it
  };

  Reason reason = no_object;
  bool is_surface = false;  // by the instruction
  bool writes = false;
  std::string array;  // may be empty
  Location allocated_at;
  Location created_at;
  Location cause;  // where it was destroyed, or the texel was written
  TexelLayout asked = TexelLayout::linear;
  TexelLayout actual = TexelLayout::linear;
  // For `outside` and `misaligned`, x is in bytes. The third is the layer, if there are layers.
  std::array<std::int64_t, 3> position{};
  std::array<std::int64_t, 3> size{};
  unsigned access_bytes = 0;
};

}  // namespace fault
}  // namespace gpulab
