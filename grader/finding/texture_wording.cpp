#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>
#include <utility>

#include "finding/phrases.h"

namespace gpulab {
namespace {

using fault::OfTexture;

struct LayoutWords {
  const char* noun;
  const char* suffix;  // of the functions that suit it
  std::size_t axes;
};

LayoutWords words_for(TexelLayout layout) {
  constexpr std::array<LayoutWords, 8> kWords{{{"linear memory", "1Dfetch", 1},
                                               {"a 1D array", "1D", 1},
                                               {"a 2D image", "2D", 2},
                                               {"a 3D array", "3D", 3},
                                               {"a layered 1D array", "1DLayered", 3},
                                               {"a layered 2D array", "2DLayered", 3},
                                               {"a cubemap", "Cubemap", 3},
                                               {"a layered cubemap", "CubemapLayered", 3}}};
  return kWords.at(std::to_underlying(layout));
}

class TextureWording {
 public:
  TextureWording(const Fault& fault, const OfTexture& facts) : fault_(fault), facts_(facts) {}

  Finding words() const {
    switch (facts_.reason) {
      case OfTexture::no_object:
        return found(Kind::api_error,
                     fmt::format("a kernel uses a {} object that was never created", object_),
                     fmt::format("check that `cudaCreate{}Object` succeeds, and pass the object "
                                 "itself, not its array",
                                 facts_.is_surface ? "Surface" : "Texture"),
                     fault_.scene.launched_at, "the kernel is launched here");
      case OfTexture::destroyed:
        return found(Kind::use_after_free,
                     fmt::format("a {} object is used after it was destroyed", object_),
                     "destroy it only after the last kernel that uses it", facts_.cause,
                     "destroyed here");
      case OfTexture::other_kind:
        return unfit(fmt::format("a {} object is given where a {} object is due",
                                 facts_.is_surface ? "texture" : "surface", object_),
                     "both are plain integers to the compiler: check the order of the arguments");
      case OfTexture::layout:
        return unfit(fmt::format("`{}` is used on {}", function_for(facts_.asked),
                                 words_for(facts_.actual).noun),
                     fmt::format("a GPU gives 0 for that: use `{}`, or give the resource the shape "
                                 "that the kernel expects",
                                 function_for(facts_.actual)));
      case OfTexture::wants_floats:
        return unfit("a texture of integers is read as floats",
                     "fetch the texels' own type; or, for 8 or 16 bits, set `readMode` to "
                     "`cudaReadModeNormalizedFloat`");
      case OfTexture::wants_integers:
        return unfit("a texture that gives floats is read as integers",
                     "fetch floats; `cudaReadModeNormalizedFloat` turns integer texels into them");
      case OfTexture::outside:
        return outside();
      case OfTexture::misaligned:
        return unfit(fmt::format("a surface access of {0} bytes starts at byte {1} of its row, "
                                 "which is not aligned to {0}",
                                 facts_.access_bytes, facts_.position[0]),
                     "a surface takes x in bytes: pass `x * sizeof(type)`", Kind::misaligned);
      case OfTexture::unset:
        return found(
            Kind::uninitialized, fmt::format("{} is read, but nothing has set it", texel()),
            "copy the whole image in before the launch; the width of a 2D copy is in bytes",
            facts_.allocated_at, "allocated here, and not cleared");
      case OfTexture::stale:
        return stale();
    }
    std::unreachable();
  }

 private:
  Finding found(Kind kind, std::string message, std::string help, Location other,
                std::string label) const {
    Finding finding =
        finding_at(fault_, kind, facts_.writes ? "writes" : "reads", std::move(message),
                   std::move(help), facts_.writes ? Action::writes : Action::reads);
    finding.names = {facts_.array};
    other.label = std::move(label);
    if (other.line != 0) finding.locations.push_back(std::move(other));
    return finding;
  }

  Finding unfit(std::string message, std::string help, Kind kind = Kind::api_error) const {
    return found(kind, std::move(message), std::move(help), facts_.created_at,
                 "the object is created here");
  }

  Finding outside() const {
    const auto& [x, y, z] = facts_.position;
    const auto& [row_bytes, rows, slices] = facts_.size;
    const bool has_layers = facts_.actual > TexelLayout::volume;
    const auto beyond = [&](const char* unit, std::int64_t index, std::int64_t count) {
      return fmt::format(
          "{} {} of {} is {}, but {}", unit, index, array(), facts_.writes ? "written" : "read",
          index < 0 ? "indices start at 0"
                    : fmt::format("there {} only {}", count == 1 ? "is" : "are", count));
    };
    std::string message = beyond("a row's byte", x < 0 ? x : std::max(x, row_bytes), row_bytes);
    if (y < 0 || y >= rows) message = beyond("row", y, rows);
    if (z < 0 || z >= slices) message = beyond(has_layers ? "layer" : "slice", z, slices);
    return found(Kind::out_of_bounds, std::move(message),
                 "guard the access with a bounds check, or pass `cudaBoundaryModeZero` or "
                 "`cudaBoundaryModeClamp`",
                 facts_.allocated_at, "allocated here");
  }

  Finding stale() const {
    Finding finding = found(
        Kind::race,
        fmt::format("{} is read through a {} in the same launch that has written it", texel(),
                    object_),
        "write to a second array and swap the two between launches", facts_.cause, "written here");
    finding.notes.emplace_back(
        "the texture cache does not see a launch's own writes, so CUDA leaves the value undefined, "
        "even after a barrier");
    if (facts_.is_surface) finding.severity = Severity::warning;
    return finding;
  }

  std::string function_for(TexelLayout layout) const {
    if (!facts_.is_surface) return fmt::format("tex{}", words_for(layout).suffix);
    return fmt::format("surf{}{}", words_for(layout).suffix, facts_.writes ? "write" : "read");
  }

  std::string array() const {
    return facts_.array.empty() ? fmt::format("a {}", object_) : fmt::format("`{}`", facts_.array);
  }

  std::string texel() const {
    const auto position = std::span(facts_.position).first(words_for(facts_.actual).axes);
    if (position.size() == 1) return fmt::format("texel {} of {}", position[0], array());
    return fmt::format("texel ({}) of {}", fmt::join(position, ", "), array());
  }

  const Fault& fault_;
  const OfTexture& facts_;
  const char* object_ = facts_.is_surface ? "surface" : "texture";
};

}  // namespace

Finding describe_texture_fault(const Fault& fault, const OfTexture& facts) {
  return TextureWording(fault, facts).words();
}

}  // namespace gpulab
