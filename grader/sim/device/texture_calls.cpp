// Creating, describing and destroying texture and surface objects.
#include <fmt/core.h>

#include <bit>

#include "sim/device/calls.h"
#include "sim/device/host_access.h"
#include "sim/device/properties.h"
#include "sim/memory/memory_state.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostLinearTexels = std::size_t{1} << 30;
constexpr std::size_t kMostTextureObjects = 100'000;

// The program's structure may hold any number in an enumeration's place.
template <class Enumeration>
unsigned checked_choice(Context& context, const Enumeration& given, Enumeration last,
                        const char* field) {
  const auto number = std::bit_cast<unsigned>(given);
  if (number > last) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   fmt::format("`{}` is {}, which stands for nothing", field, number),
                   "clear each description first, with `= {}`");
  }
  return number;
}

void require_multiple(Context& context, const char* what, std::size_t value, int attribute,
                      std::string help) {
  const std::size_t step = device_attribute(attribute).value_or(1);
  if (value % step == 0) return;
  context.reject(cudaErrorInvalidValue, Severity::error,
                 fmt::format("the {} is not a multiple of {} bytes", what, step), std::move(help));
}

std::int64_t checked_side(Context& context, const char* what, std::size_t texels,
                          std::size_t most) {
  if (texels > most) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   fmt::format("the {} is {} texels, but can be at most {}", what, texels, most));
  }
  return static_cast<std::int64_t>(texels);
}

// As with NVIDIA's runtime, whose memory it is and how much there is show only when it is read.
Address checked_start(Context& context, const void* pointer) {
  const auto address = reinterpret_cast<Address>(pointer);
  if (address == 0) context.reject(cudaErrorInvalidValue, Severity::error, "`devPtr` is null");
  require_multiple(context, "address", address, cudaDevAttrTextureAlignment,
                   "pass the start of an allocation from `cudaMalloc`, and add any offset in the "
                   "kernel");
  return address;
}

TextureObject object_on_array(Context& context, const void* handle, bool is_mipmapped) {
  const CudaArray& array = array_named(context, reinterpret_cast<Address>(handle), is_mipmapped);
  return {.layout = array.layout, .format = array.format, .levels = array.levels};
}

TextureObject object_on_linear_memory(Context& context, const cudaResourceDesc& resource) {
  const auto& given = resource.res.linear;
  const TexelFormat format = texel_format_of(context, given.desc);
  const std::int64_t width =
      checked_side(context, "width", given.sizeInBytes / format.bytes(), kMostLinearTexels);
  const Image image{checked_start(context, given.devPtr), {width, 1, 1}, given.sizeInBytes};
  return {.layout = TexelLayout::linear, .format = format, .levels = {image}};
}

TextureObject object_on_pitched_memory(Context& context, const cudaResourceDesc& resource) {
  const auto& given = resource.res.pitch2D;
  const TexelFormat format = texel_format_of(context, given.desc);
  const auto side = [&](const char* what, std::size_t texels, int limit) {
    return checked_side(context, what, std::max(texels, 1UZ), device_attribute(limit).value_or(0));
  };
  require_multiple(context, "pitch", given.pitchInBytes, cudaDevAttrTexturePitchAlignment,
                   "allocate with `cudaMallocPitch`, and pass the pitch that it gives");
  if (std::cmp_greater(given.pitchInBytes,
                       device_attribute(cudaDevAttrMaxTexture2DLinearPitch).value_or(0))) {
    context.reject(cudaErrorInvalidValue, Severity::error, "the pitch is too large for a texture");
  }
  const Image image{checked_start(context, given.devPtr),
                    {side("width", given.width, cudaDevAttrMaxTexture2DLinearWidth),
                     side("height", given.height, cudaDevAttrMaxTexture2DLinearHeight), 1},
                    given.pitchInBytes};
  return {.layout = TexelLayout::plane, .format = format, .levels = {image}};
}

TextureObject object_on(Context& context, const cudaResourceDesc& resource) {
  switch (checked_choice(context, resource.resType, cudaResourceTypePitch2D, "resType")) {
    case cudaResourceTypeArray:
      return object_on_array(context, resource.res.array.array, false);
    case cudaResourceTypeMipmappedArray:
      return object_on_array(context, resource.res.mipmap.mipmap, true);
    case cudaResourceTypeLinear:
      return object_on_linear_memory(context, resource);
    default:
      return object_on_pitched_memory(context, resource);
  }
}

Sampler sampler_of(Context& context, const cudaTextureDesc& given, bool is_mipmapped,
                   bool is_cubemap) {
  const auto blends = [&](const cudaTextureFilterMode& mode, const char* field) {
    return checked_choice(context, mode, cudaFilterModeLinear, field) == cudaFilterModeLinear;
  };
  Sampler sampler{
      .has_normalized_coordinates = given.normalizedCoords != 0 || is_mipmapped || is_cubemap,
      .normalizes_integers = checked_choice(context, given.readMode, cudaReadModeNormalizedFloat,
                                            "readMode") == cudaReadModeNormalizedFloat,
      .is_srgb = given.sRGB != 0,
      .blends_texels = blends(given.filterMode, "filterMode"),
      .blends_levels = is_mipmapped && blends(given.mipmapFilterMode, "mipmapFilterMode"),
      .is_seamless = given.seamlessCubemap != 0,
      .is_anisotropic = given.maxAnisotropy > 1,
      .border_color = std::to_array(given.borderColor),
      .level_bias = given.mipmapLevelBias,
      .least_level = given.minMipmapLevelClamp,
      .most_level = given.maxMipmapLevelClamp};
  for (std::size_t axis = 0; axis < sampler.addressing.size(); ++axis) {
    const auto mode = static_cast<Sampler::Addressing>(
        checked_choice(context, given.addressMode[axis], cudaAddressModeBorder, "addressMode"));
    // Only normalised coordinates repeat.
    const bool holds = sampler.has_normalized_coordinates || mode == Sampler::border;
    if (holds && !sampler.is_seamless) sampler.addressing[axis] = mode;
  }
  return sampler;
}

void check_sampler_suits(Context& context, const TextureObject& texture) {
  const Sampler& sampler = texture.sampler;
  const bool is_float = texture.format.kind == TexelFormat::floating;
  const bool can_be_normalized = !is_float && texture.format.channel_bytes < 4;
  if ((sampler.blends_texels || sampler.blends_levels) && !is_float &&
      !(can_be_normalized && sampler.normalizes_integers)) {
    context.reject(cudaErrorInvalidFilterSetting, Severity::error,
                   "linear filtering needs a texture that gives floats",
                   "use `cudaFilterModePoint`; or, for 8 or 16 bits, set `readMode` to "
                   "`cudaReadModeNormalizedFloat`");
  }
  if (sampler.normalizes_integers && !can_be_normalized) {
    context.reject(cudaErrorInvalidNormSetting, Severity::error,
                   "only integers of 8 or 16 bits can be read as normalised floats",
                   "set `readMode` to `cudaReadModeElementType`");
  }
  if (sampler.is_seamless && texture.layout < TexelLayout::cubemap) {
    context.reject(cudaErrorInvalidValue, Severity::error, "only a cubemap can be seamless");
  }
}

void add_texture_object(Context& context, Address result, TextureObject object,
                        const Textures::Description& description) {
  Textures& textures = context.textures;
  if (textures.descriptions.size() == kMostTextureObjects) {
    throw lacking("more than 100,000 texture and surface objects at once");
  }
  object.created_at = context.lines.line_of(context.call.request.stack);
  context.memory.state().textures = &textures.objects;
  const std::uint64_t handle = textures.objects.add(std::move(object));
  textures.descriptions[handle] = description;
  store(context, result, handle);
}

void on_create_texture(Context& context, Address result, Address resource, Address settings,
                       Address view) {
  if (view != 0) throw lacking("resource views of textures");
  if (settings == 0) {
    context.reject(cudaErrorInvalidResourceHandle, Severity::error, "it has no `cudaTextureDesc`");
  }
  const Textures::Description given{load<cudaResourceDesc>(context, resource),
                                    load<cudaTextureDesc>(context, settings)};
  TextureObject texture = object_on(context, given.resource);
  texture.sampler =
      sampler_of(context, given.texture, given.resource.resType == cudaResourceTypeMipmappedArray,
                 texture.layout >= TexelLayout::cubemap);
  check_sampler_suits(context, texture);
  add_texture_object(context, result, std::move(texture), given);
}

void on_create_surface(Context& context, Address result, Address resource) {
  const Textures::Description given{load<cudaResourceDesc>(context, resource)};
  if (std::bit_cast<unsigned>(given.resource.resType) != cudaResourceTypeArray) {
    context.reject(cudaErrorInvalidValue, Severity::error, "a surface needs a CUDA array",
                   "write to other memory through its pointer");
  }
  const auto handle = reinterpret_cast<Address>(given.resource.res.array.array);
  if ((array_named(context, handle).flags & cudaArraySurfaceLoadStore) == 0) {
    context.report_here({.kind = Kind::api_error,
                         .severity = Severity::warning,
                         .message = "a surface is made on an array that was not allocated for one",
                         .notes = {"an H100 lets that pass, but CUDA does not promise to"},
                         .help = "allocate it with the flag `cudaArraySurfaceLoadStore`"});
  }
  TextureObject surface = object_on(context, given.resource);
  surface.is_surface = true;
  add_texture_object(context, result, std::move(surface), given);
}

void destroy_texture_object(Context& context, std::uint64_t handle) {
  context.textures.descriptions.erase(handle);
  context.textures.objects.destroy(handle, context.lines.line_of(context.call.request.stack));
  context.repeats.forget_all();
}

// Launches that have been issued keep the object, though the host does not wait for them.
void on_destroy_object(Context& context, std::uint64_t handle) {
  if (context.textures.descriptions.contains(handle)) {
    context.queue.run_ahead();
    destroy_texture_object(context, handle);
  } else if (handle != 0) {
    context.reject(cudaSuccess, Severity::warning,
                   "its object was never created, or has been destroyed",
                   "destroy each object once");
  }
}

template <auto kPart>
void on_describe_object(Context& context, Address result, std::uint64_t handle) {
  const auto found = context.textures.descriptions.find(handle);
  if (found == context.textures.descriptions.end()) {
    context.reject(cudaErrorInvalidValue, Severity::error,
                   "its object was never created, or has been destroyed");
  }
  store(context, result, found->second.*kPart);
}

void on_widest_linear_texture(Context& context, Address result, Address channels) {
  texel_format_of(context, load<cudaChannelFormatDesc>(context, channels));
  store(context, result, kMostLinearTexels);
}

}  // namespace

void destroy_texture_objects(Context& context) {
  const auto& alive = context.textures.descriptions;
  while (!alive.empty()) destroy_texture_object(context, alive.begin()->first);
}

void report_texture_leaks(Context& context) {
  const auto& alive = context.textures.descriptions;
  if (alive.empty()) return;
  const TextureObject& first = *context.textures.objects.find(alive.begin()->first);
  Location line = first.created_at;
  line.label = "created here";
  context.report({.kind = Kind::leak,
                  .severity = Severity::warning,
                  .message = alive.size() == 1
                                 ? fmt::format("a {} object is never destroyed",
                                               first.is_surface ? "surface" : "texture")
                                 : fmt::format("{} texture and surface objects are never destroyed",
                                               alive.size()),
                  .locations = {line},
                  .help = fmt::format("call `cudaDestroy{}Object` after the last use",
                                      first.is_surface ? "Surface" : "Texture")});
}

Calls texture_calls() {
  using Description = Textures::Description;
  return {
      {"cudaCreateTextureObject", device_call<on_create_texture>()},
      {"cudaCreateSurfaceObject", device_call<on_create_surface>()},
      {"cudaDestroyTextureObject", device_call<on_destroy_object>()},
      {"cudaDestroySurfaceObject", device_call<on_destroy_object>()},
      {"cudaGetTextureObjectResourceDesc",
       device_call<on_describe_object<&Description::resource>>()},
      {"cudaGetSurfaceObjectResourceDesc",
       device_call<on_describe_object<&Description::resource>>()},
      {"cudaGetTextureObjectTextureDesc", device_call<on_describe_object<&Description::texture>>()},
      {"cudaDeviceGetTexture1DLinearMaxWidth", host_call<on_widest_linear_texture>()},
  };
}

}  // namespace gpulab::sim
