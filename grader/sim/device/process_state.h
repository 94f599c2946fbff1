// What the device knows of the process's life as a whole.
#pragma once

#include <optional>

#include "common/runtime/protocol.h"
#include "sim/device/interprocess.h"

namespace gpulab::sim {

struct Context;

struct ProcessState {
  std::optional<int> exit_status;
  std::optional<wire::Stack> counted_gpus_at;
  bool has_used_gpu = false;  // it has done more than ask about it
  Sharing sharing;
};

// Before each call. Throws Unsupported if the program takes a second GPU for granted. One that has
// counted them knows better, and gets the error that a lone H100 gives.
void watch_for_second_gpu(Context& context, bool call_uses_gpu);

}  // namespace gpulab::sim
