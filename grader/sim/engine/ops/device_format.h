// Formats text as printf in a kernel does.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gpulab::sim {

struct FormatSource {
  std::function<std::uint64_t(unsigned bytes)> next_argument;  // of 4 or 8 bytes
  std::function<std::string(std::uint64_t address)> string_at;
};

// The format is a stranger's: %n is copied as text, and widths are capped.
std::string format_on_device(std::string_view format, const FormatSource& source);

}  // namespace gpulab::sim
