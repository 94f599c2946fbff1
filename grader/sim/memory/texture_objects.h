// Texture and surface objects. The device makes them, and kernels look them up by their handles.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "chip/geometry.h"
#include "finding/texture_fault.h"
#include "sim/memory/memory.h"

namespace gpulab::sim {

constexpr int kCubeFaces = 6;

constexpr bool is_cuda_array(Residence residence) {
  return residence == Residence::array || residence == Residence::mipmapped_array;
}

constexpr bool is_layered(TexelLayout layout) {
  return layout == TexelLayout::layered_line || layout == TexelLayout::layered_plane ||
         layout == TexelLayout::layered_cubemap;
}

struct TexelFormat {
  enum Kind : std::uint8_t { signed_int, unsigned_int, floating };

  unsigned bytes() const { return channels * channel_bytes; }

  Kind kind = floating;
  unsigned channels = 1;
  unsigned channel_bytes = 4;
};

// The texels of one mipmap level. A GPU tiles an array's; here they lie row by row.
struct Image {
  using Position = std::array<std::int64_t, 3>;  // the third counts slices, layers or faces

  bool contains(const Position& at) const {
    return at[0] >= 0 && at[0] < size[0] && at[1] >= 0 && at[1] < size[1] && at[2] >= 0 &&
           at[2] < size[2];
  }
  std::size_t slice_pitch() const { return pitch * size[1]; }
  Address row(std::int64_t y, std::int64_t z) const { return address + (z * size[1] + y) * pitch; }

  Address address = 0;
  Position size{1, 1, 1};
  std::size_t pitch = 0;
};

// What a cudaTextureDesc says.
struct Sampler {
  enum Addressing : std::uint8_t { wrap, clamp, mirror, border };

  std::array<Addressing, 3> addressing{clamp, clamp, clamp};
  bool has_normalized_coordinates = false;
  bool normalizes_integers = false;
  bool is_srgb = false;
  bool blends_texels = false;
  bool blends_levels = false;
  bool is_seamless = false;
  bool is_anisotropic = false;
  std::array<float, 4> border_color{};
  float level_bias = 0;
  float least_level = 0;
  float most_level = 0;
};

struct TextureObject {
  bool gives_floats() const {
    return format.kind == TexelFormat::floating || sampler.normalizes_integers;
  }

  bool is_surface = false;
  TexelLayout layout = TexelLayout::linear;
  TexelFormat format;
  std::vector<Image> levels;  // all in one allocation
  Sampler sampler;
  Location created_at;
  std::optional<Location> destroyed_at;
};

// No handle is given twice, so a launch that is repeated finds the same objects or destroyed ones.
class TextureObjects {
 public:
  std::uint64_t add(TextureObject object) {
    by_handle_.emplace(++last_handle_, std::move(object));
    return last_handle_;
  }

  // Null if it was never made, or was destroyed long ago.
  const TextureObject* find(std::uint64_t handle) const {
    const auto found = by_handle_.find(handle);
    return found != by_handle_.end() ? &found->second : nullptr;
  }
  bool was_made(std::uint64_t handle) const { return handle != 0 && handle <= last_handle_; }

  void destroy(std::uint64_t handle, Location where) {
    constexpr std::size_t kMostRemembered = 4096;
    by_handle_.at(handle).destroyed_at = std::move(where);
    destroyed_.push_back(handle);
    if (destroyed_.size() <= kMostRemembered) return;
    by_handle_.erase(destroyed_.front());
    destroyed_.pop_front();
  }

 private:
  std::unordered_map<std::uint64_t, TextureObject> by_handle_;
  std::deque<std::uint64_t> destroyed_;
  std::uint64_t last_handle_ = 0;
};

}  // namespace gpulab::sim
