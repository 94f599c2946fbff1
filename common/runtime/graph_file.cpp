// The one call that writes a file. The device gives the text, and the process its own rights.
#include <cstdio>

#include "common/runtime/connection.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int cudaGraphDebugDotPrint(gpulab::wire::Word graph, const char* path) {
  constexpr int kOperatingSystemError = 304;
  const char* text = nullptr;
  const int status =
      gpulab::runtime::call("cudaGraphDebugDotPrint", {graph, gpulab::runtime::word(&text)});
  if (status != 0) return status;
  std::FILE* const file = std::fopen(path, "w");
  if (file == nullptr) return kOperatingSystemError;
  const bool is_written = std::fputs(text, file) >= 0;
  return std::fclose(file) == 0 && is_written ? 0 : kOperatingSystemError;
}
