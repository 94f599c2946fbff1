#include "finding/lacks.h"

#include <fmt/core.h>

#include <cctype>

#include "common/runtime/nvidia_libraries.h"

namespace gpulab {
namespace {

// Empty if the function's own name says it best.
std::string feature_of(std::string_view function) {
  if (const wire::Library* library = wire::library_of(function)) {
    const bool has_others = library->prefix == "cublas" || library->prefix == "curand";
    return fmt::format("{}{}", has_others ? "this part of " : "", library->title);
  }
  if (function.size() > 2 && function.starts_with("cu") && std::isupper(function[2]) != 0) {
    return "the driver API";
  }
  if (function.contains("Peer") || function.contains("P2P")) return "a second GPU";
  if (function.starts_with("cudaGraphics") || function.starts_with("cudaGL")) {
    return "sharing memory with graphics";
  }
  return "";
}

}  // namespace

Unsupported lacking_call(std::string_view function, Location where) {
  // CUDA's headers add a suffix such as "_v2", which the user never wrote.
  function = function.substr(0, function.find("_v", 2));
  const std::string feature = feature_of(function);
  return lacking(
      feature.empty() ? fmt::format("`{}`", function) : fmt::format("{} (`{}`)", feature, function),
      std::move(where));
}

}  // namespace gpulab
