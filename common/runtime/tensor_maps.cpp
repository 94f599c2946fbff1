// The one call of the driver that bulk copies need, and the runtime's way to look it up.
#include <cstring>

#include "common/runtime/connection.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace gpulab::runtime {

extern "C" int cuTensorMapEncodeTiled(Word map, std::uint32_t type, std::uint32_t rank,
                                      Word address, Word sizes, Word strides, Word box, Word steps,
                                      std::uint32_t interleave, std::uint32_t swizzle,
                                      std::uint32_t promotion, std::uint32_t fill) {
  const std::array choices{type, rank, interleave, swizzle, promotion, fill};
  return call(__func__, {map, address, sizes, strides, box, steps, word(choices.data())});
}

namespace {

int find_in_driver(const char* name, Word* function, int* status) {
  // The device names any call that it does not know as unsupported.
  if (std::strcmp(name, "cuTensorMapEncodeTiled") != 0) {
    return call(std::strncmp(name, "cu", 2) == 0 ? name : "cudaGetDriverEntryPoint", {});
  }
  *function = word(&cuTensorMapEncodeTiled);
  if (status != nullptr) *status = 0;
  return 0;
}

}  // namespace

#define LOOK_UPS(suffix)                                                                         \
  int cudaGetDriverEntryPoint##suffix(const char* name, Word* function, Word, int* status) {     \
    return find_in_driver(name, function, status);                                               \
  }                                                                                              \
  int cudaGetDriverEntryPointByVersion##suffix(const char* name, Word* function, unsigned, Word, \
                                               int* status) {                                    \
    return find_in_driver(name, function, status);                                               \
  }

extern "C" {
LOOK_UPS()
LOOK_UPS(_ptsz)
}

}  // namespace gpulab::runtime
// NOLINTEND(readability-identifier-naming)
