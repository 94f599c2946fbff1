// What the device keeps of CUDA arrays and of the objects that read them.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <vector>

#include "sim/memory/memory.h"
#include "sim/memory/texture_objects.h"

namespace gpulab::sim {

struct Context;

// An array, a mipmapped array, or one level of that.
struct CudaArray {
  Allocation* allocation = nullptr;
  TexelLayout layout = TexelLayout::line;
  TexelFormat format;
  std::vector<Image> levels;
  std::vector<Address> level_handles;  // empty unless it is mipmapped
  bool is_level = false;
  // As the program gave them.
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};
  unsigned flags = 0;
};

struct Textures {
  struct Description {
    cudaResourceDesc resource{};
    cudaTextureDesc texture{};
  };

  std::map<Address, CudaArray> arrays;  // freed ones too, so that a later use can be named
  TextureObjects objects;
  std::map<std::uint64_t, Description> descriptions;  // of the objects that are alive
};

// Both fail the call if what they are given is no such thing.
TexelFormat texel_format_of(Context& context, const cudaChannelFormatDesc& channels);
const CudaArray& array_named(Context& context, Address handle, bool is_mipmapped = false);

// For cudaMemcpy3D with an array at either end.
void issue_array_copy(Context& context, const cudaMemcpy3DParms& copy, int kind,
                      std::optional<Address> stream);

// As cudaDeviceReset does.
void destroy_texture_objects(Context& context);
void report_texture_leaks(Context& context);

}  // namespace gpulab::sim
