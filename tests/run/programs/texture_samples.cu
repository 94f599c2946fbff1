// Makes the fetches in texture_samples.txt, and prints each whose result is not the recorded one.
// It runs on a GPU too. The file's lines are:
//
//   case NAME, then the numbers of a `Case`
//   texel INDEX and 4 channels, in hexadecimal; for a case whose texels are given
//   fetch, then the words of a `Fetch` and of its result, in hexadecimal
#include <cmath>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <vector>

enum Operation { kSample, kAtLevel, kByGradient, kByIndex, kGather, kWithOffset, kZero, kClamp };
enum Shape { k1D, k2D, k3D, k1DLayered, k2DLayered, kCubemap, kCubemapLayered };
// For floats: a texel's x, y, z and level, from 1; or its level alone.
enum Texels { kGiven, kPositions, kLevels };

struct Case {
  int operation, shape, texels;
  int resource, width, height, depth, flags, levels;
  int channels, channel_bits, kind;
  int addressing[3], filter, read_mode, srgb, normalized, level_filter, seamless;
  float border[4], bias, least_level, most_level;
  float tolerance;  // 0 for the very bits
};

struct Fetch {
  float x, y, z;
  int index;  // or the layer, or the channel to gather
  float level;
  float along_x[3], along_y[3];
};

template <cudaSurfaceBoundaryMode kMode>
__device__ float4 read_surface(cudaSurfaceObject_t surface, int shape, Fetch f) {
  const int x = f.x, y = f.y;
  if (shape == k1D) return {surf1Dread<float>(surface, x, kMode)};
  if (shape == k2D) return {surf2Dread<float>(surface, x, y, kMode)};
  if (shape == k3D) return {surf3Dread<float>(surface, x, y, f.z, kMode)};
  if (shape == k1DLayered) return {surf1DLayeredread<float>(surface, x, f.index, kMode)};
  return {surf2DLayeredread<float>(surface, x, y, f.index, kMode)};
}

template <class T>
__device__ T read_texture(cudaTextureObject_t t, int operation, int shape, Fetch f) {
  const float4 dx{f.along_x[0], f.along_x[1], f.along_x[2]};
  const float4 dy{f.along_y[0], f.along_y[1], f.along_y[2]};
  if (operation == kByIndex) return tex1Dfetch<T>(t, f.index);
  if (operation == kGather) return tex2Dgather<T>(t, f.x, f.y, f.index);
  if (operation == kAtLevel) return tex2DLod<T>(t, f.x, f.y, f.level);
  if (operation == kByGradient) {
    if (shape == k1D) return tex1DGrad<T>(t, f.x, dx.x, dy.x);
    if (shape == k2D) return tex2DGrad<T>(t, f.x, f.y, {dx.x, dx.y}, {dy.x, dy.y});
    return tex3DGrad<T>(t, f.x, f.y, f.z, dx, dy);
  }
  if (shape == k1D) return tex1D<T>(t, f.x);
  if (shape == k2D) return tex2D<T>(t, f.x, f.y);
  if (shape == k3D) return tex3D<T>(t, f.x, f.y, f.z);
  if (shape == k1DLayered) return tex1DLayered<T>(t, f.x, f.index);
  if (shape == k2DLayered) return tex2DLayered<T>(t, f.x, f.y, f.index);
  if (shape == kCubemap) return texCubemap<T>(t, f.x, f.y, f.z);
  return texCubemapLayered<T>(t, f.x, f.y, f.z, f.index);
}

__global__ void fetch(float4* result, unsigned long long object, Case c, Fetch f) {
  if (c.operation == kZero) {
    *result = read_surface<cudaBoundaryModeZero>(object, c.shape, f);
  } else if (c.operation == kClamp) {
    *result = read_surface<cudaBoundaryModeClamp>(object, c.shape, f);
  } else if (c.operation == kWithOffset) {
    asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {1, -2};"
        : "=f"(result->x), "=f"(result->y), "=f"(result->z), "=f"(result->w)
        : "l"(object), "f"(f.x), "f"(f.y));
  } else if (c.kind == cudaChannelFormatKindFloat || c.read_mode != 0) {
    *result = read_texture<float4>(object, c.operation, c.shape, f);
  } else {
    *reinterpret_cast<uint4*>(result) = tex2D<uint4>(object, f.x, f.y);
  }
}

using Words = std::vector<unsigned>;

Words read_words(std::istream& in, size_t count) {
  Words words(count);
  for (unsigned& word : words) in >> std::hex >> word;
  return words;
}

Case read_case(std::istream& in) {
  Case c;
  for (int* number = &c.operation; number <= &c.seamless; ++number) in >> std::dec >> *number;
  std::memcpy(c.border, read_words(in, 8).data(), 8 * sizeof(float));
  return c;
}

// Row by row. `index` runs on from level to level.
std::vector<char> texels_of(const Case& c, cudaExtent size, int level,
                            std::map<unsigned, Words>& given, unsigned& index) {
  std::vector<char> bytes;
  for (size_t i = 0; i < size.width * size.height * size.depth; ++i) {
    Words texel = given[index++];
    texel.resize(4);
    const float position[] = {1.0F + i % size.width, 1.0F + i / size.width % size.height,
                              1.0F + i / size.width / size.height, 1.0F + level};
    const float level_alone[] = {1.0F * level, 1.0F * (level % 2), 1, 0};
    if (c.texels != kGiven)
      std::memcpy(texel.data(), c.texels == kLevels ? level_alone : position, 16);
    for (int channel = 0; channel < c.channels; ++channel) {
      const char* first = reinterpret_cast<const char*>(&texel[channel]);
      bytes.insert(bytes.end(), first, first + c.channel_bits / 8);
    }
  }
  return bytes;
}

cudaResourceDesc resource_for(const Case& c, std::map<unsigned, Words>& given) {
  const auto bits = [&](int channel) { return channel < c.channels ? c.channel_bits : 0; };
  const cudaChannelFormatDesc format{bits(0), bits(1), bits(2), bits(3),
                                     static_cast<cudaChannelFormatKind>(c.kind)};
  const cudaExtent extent = make_cudaExtent(c.width, c.height, c.depth);
  cudaResourceDesc resource{static_cast<cudaResourceType>(c.resource)};
  auto& [array] = resource.res.array;
  if (c.resource == cudaResourceTypeArray) cudaMalloc3DArray(&array, &format, extent, c.flags);
  if (c.resource == cudaResourceTypeMipmappedArray) {
    cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, extent, c.levels, c.flags);
  }
  unsigned index = 0;
  for (int level = 0; level < c.levels; ++level) {
    const auto side = [&](int whole) { return std::max(whole >> level, 1); };
    cudaMemcpy3DParms copy{};
    copy.extent = make_cudaExtent(side(c.width), side(c.height), side(c.depth));
    std::vector<char> texels = texels_of(c, copy.extent, level, given, index);
    const size_t row = copy.extent.width * c.channels * c.channel_bits / 8;
    copy.srcPtr = {texels.data(), row, row, copy.extent.height};
    copy.kind = cudaMemcpyHostToDevice;
    if (c.resource == cudaResourceTypeArray) {
      copy.dstArray = array;
    } else if (c.resource == cudaResourceTypeMipmappedArray) {
      cudaGetMipmappedArrayLevel(&copy.dstArray, resource.res.mipmap.mipmap, level);
    } else {
      copy.extent.width = row;
      cudaMalloc3D(&copy.dstPtr, copy.extent);
      resource.res.pitch2D = {copy.dstPtr.ptr, format, extent.width, extent.height,
                              copy.dstPtr.pitch};
      if (c.resource == cudaResourceTypeLinear) resource.res.linear.sizeInBytes = row;
    }
    cudaMemcpy3D(&copy);
  }
  return resource;
}

unsigned long long object_for(const Case& c, std::map<unsigned, Words>& given) {
  const cudaResourceDesc resource = resource_for(c, given);
  cudaTextureDesc how{};
  std::memcpy(how.addressMode, c.addressing, sizeof c.addressing);
  std::memcpy(how.borderColor, c.border, sizeof c.border);
  how.filterMode = static_cast<cudaTextureFilterMode>(c.filter);
  how.readMode = static_cast<cudaTextureReadMode>(c.read_mode);
  how.sRGB = c.srgb;
  how.normalizedCoords = c.normalized;
  how.mipmapFilterMode = static_cast<cudaTextureFilterMode>(c.level_filter);
  how.mipmapLevelBias = c.bias;
  how.minMipmapLevelClamp = c.least_level;
  how.maxMipmapLevelClamp = c.most_level;
  how.seamlessCubemap = c.seamless;
  unsigned long long object = 0;
  if (c.operation >= kZero) {
    cudaCreateSurfaceObject(&object, &resource);
  } else {
    cudaCreateTextureObject(&object, &resource, &how, nullptr);
  }
  return object;
}

int main(int /*argc*/, char** argv) {
  std::ifstream in(argv[1]);
  float4* result;
  cudaMalloc(&result, sizeof *result);
  std::string name;
  Case c;
  std::map<unsigned, Words> given;
  unsigned long long object = 0;
  int agreed = 0;
  for (std::string kind; in >> kind;) {
    if (kind == "case") {
      c = read_case(in >> name);
      given.clear();
      object = 0;
    } else if (kind == "texel") {
      const unsigned index = read_words(in, 1)[0];
      given[index] = read_words(in, 4);
    } else if (kind == "fetch") {
      if (object == 0) object = object_for(c, given);
      Fetch f;
      float got[4], recorded[4];
      std::memcpy(&f, read_words(in, sizeof f / 4).data(), sizeof f);
      std::memcpy(recorded, read_words(in, 4).data(), sizeof recorded);
      fetch<<<1, 1>>>(result, object, c, f);
      cudaMemcpy(got, result, sizeof got, cudaMemcpyDeviceToHost);
      if (std::memcmp(got, recorded, sizeof got) == 0 ||
          std::abs(got[0] - recorded[0]) < c.tolerance) {
        ++agreed;
      } else {
        std::cout << name << " at " << f.x << ": " << got[0] << ", not " << recorded[0] << '\n';
      }
    } else {
      std::getline(in, kind);  // a comment
    }
  }
  std::cout << agreed << " agree\n";
  cudaDeviceReset();
  return 0;
}
