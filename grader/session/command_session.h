// A command of the user's own, unconfined, with the simulator in the GPU's place. Each process that
// makes a CUDA call gets a Session of its own, on a thread of its own.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "session/session.h"

namespace gpulab {

// As a shell must be given them.
std::string shell_line(const std::vector<std::string>& words);

struct ServedProcess {
  std::string command_line;
  sim::Activity activity;
  std::exception_ptr stopped_by;  // Unsupported, or whatever else ended its session early
};

struct ServedCommand {
  Exit exit;
  std::vector<ServedProcess> processes;  // in the order of their first calls
};

// `command` must have the settings of environment.h.
// Returns once the command, and every process that has a device, has ended. `make_options` is
// called for each process. It, and `name_source`, are called by one thread at a time.
ServedCommand serve_command(Command command,
                            const std::function<sim::DeviceOptions()>& make_options,
                            const Session::NameSource& name_source);

}  // namespace gpulab
