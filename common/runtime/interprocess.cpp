// The calls by which processes share memory and events. An answer to a lab has only one process.
#include "common/runtime/connection.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace gpulab::runtime {

struct IpcHandle {
  std::array<char, 64> bytes;
};

extern "C" {

int cudaIpcGetMemHandle(Word result, Word memory) { return call(__func__, {result, memory}); }
int cudaIpcGetEventHandle(Word result, Word event) { return call(__func__, {result, event}); }
int cudaIpcCloseMemHandle(Word memory) { return call(__func__, {memory}); }

int cudaIpcOpenMemHandle(Word result, IpcHandle handle, unsigned flags) {
  return call(__func__, {result, word(&handle), flags});
}

int cudaIpcOpenEventHandle(Word result, IpcHandle handle) {
  return call(__func__, {result, word(&handle)});
}

}  // extern "C"
}  // namespace gpulab::runtime
// NOLINTEND(readability-identifier-naming)
