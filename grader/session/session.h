// One built program on a simulated GPU of its own. `run` and `exec` serve it from `main` to its
// end, and `check` and `grade` serve one call of its harness at a time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "build/program.h"
#include "sim/device/device.h"
#include "support/process.h"

namespace gpulab {

class Session {
 public:
  // From the path that the compiler gave a source file, to the name that its author knows.
  using NameSource = std::function<std::string(const std::string& path)>;

  // What `options` should say of the program is taken from it.
  Session(const build::Program& program, sim::DeviceOptions options, NameSource name_source);

  // For a process that has connected by itself; see command_session.h.
  Session(Descriptor socket, sim::DeviceOptions options, NameSource name_source);

  // Starts the program, connected to this GPU. The caller runs it, confined or not, and then
  // serves.
  Command command(const std::vector<std::string>& arguments = {}) const;

  void serve_to_the_end();
  // Until the process has replied on `socket`, or has gone. False if the GPU has halted it.
  bool serve_until_reply(int socket);

  // All since the last time, with source files under their authors' names.
  sim::Activity take_activity();

  sim::Device& device() { return device_; }

 private:
  sim::DeviceOptions watching_the_socket(sim::DeviceOptions options);

  std::string executable_;
  NameSource name_source_;
  int socket_ = -1;  // to a process that connected by itself, while it is being served
  sim::Device device_;
};

// "simulated H100"
std::string simulated_device_name();

}  // namespace gpulab
