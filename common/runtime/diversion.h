// How the shared stand-in runtime hands a compiler's or a linker's run over to `gpulab-tool`.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpulab::wire {

// The path of `gpulab-tool`, which is started with the tool's own file and then its command line.
constexpr const char* kToolVariable = "GPULAB_TOOL";
// Set for a tool whose command line has been adjusted already. Its children do not inherit it.
constexpr const char* kAdjustedVariable = "GPULAB_ADJUSTED";

enum class Tool : std::uint8_t { other, nvcc, gcc, clang, linker };

// By the name of its executable, which may have a target before it, and a version or a variant
// after: "x86_64-linux-gnu-g++-12", "ld.gold".
constexpr Tool tool_at(std::string_view path) {
  std::string_view name = path.substr(path.rfind('/') + 1);
  name = name.substr(0, name.find_last_not_of("0123456789.-") + 1);
  if (name.find("-linux-") != std::string_view::npos) name.remove_prefix(name.rfind('-') + 1);
  name = name.substr(0, name.find('.'));
  if (name == "nvcc") return Tool::nvcc;
  if (name == "gcc" || name == "g++" || name == "cc" || name == "c++") return Tool::gcc;
  if (name == "clang" || name == "clang++") return Tool::clang;
  return name == "ld" || name == "lld" || name == "mold" ? Tool::linker : Tool::other;
}

}  // namespace gpulab::wire
