// What the device knows of the process's life as a whole.
#pragma once

#include <optional>
#include <string>

#include "common/runtime/protocol.h"
#include "sim/device/interprocess.h"

namespace gpulab::sim {

struct Context;

struct ProcessState {
  // One about the GPU, whose answer was that the simulator lacks something.
  struct Question {
    std::string feature;
    wire::Stack asked_at{};
  };

  std::optional<int> exit_status;
  bool has_counted_gpus = false;
  std::optional<Question> refused;  // since it last used the GPU
  bool is_forked_too_late = false;
  Sharing sharing;
};

// Before each call. Throws Unsupported if the program takes a second GPU for granted. One that has
// counted them knows better, and gets the error that a lone H100 gives.
void watch_for_second_gpu(Context& context, bool call_uses_gpu);

}  // namespace gpulab::sim
