#include "session/session.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include "chip/chip.h"

namespace gpulab {
namespace {

constexpr int kDeviceDescriptor = 60;  // clear of those that a shell hands out

sim::DeviceOptions with_program(sim::DeviceOptions options, const build::Program& program) {
  options.program = program.executable;
  options.resources = program.kernels;
  options.nan_literals_are_unset = program.nan_literals_are_unset;
  return options;
}

bool has_data(int socket) {
  char byte = 0;
  return recv(socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
}

}  // namespace

Session::Session(const build::Program& program, sim::DeviceOptions options, NameSource name_source)
    : executable_(program.executable),
      name_source_(std::move(name_source)),
      device_(with_program(std::move(options), program)) {}

Command Session::command(const std::vector<std::string>& arguments) const {
  Command command{.arguments = {executable_},
                  .environment = {fmt::format("{}={}", sim::kDeviceVariable, kDeviceDescriptor)},
                  .descriptors = {{device_.process_descriptor(), kDeviceDescriptor}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

Exit Session::serve_to_the_end(Process& process) {
  device_.process_started();
  device_.serve();
  const Exit exit = process.wait();
  device_.finish(exit.ok());
  return exit;
}

bool Session::serve_until_reply(int socket) {
  using Stop = sim::Device::Stop;
  device_.process_started();
  const Stop stop = device_.serve(socket);
  // A process that dies closes both connections, and may have said why on the device's.
  return (stop == Stop::ready && !has_data(socket) ? device_.serve() : stop) != Stop::halted;
}

sim::Activity Session::take_activity() {
  sim::Activity activity = device_.take_activity();
  const auto rename = [&](Location& at) {
    if (!at.file.empty()) at.file = name_source_(at.file);
  };
  for (Finding& finding : activity.findings) std::ranges::for_each(finding.locations, rename);
  for (sim::KernelReport& kernel : activity.kernels) {
    rename(kernel.launched_at);
    for (sim::LineReport& line : kernel.lines) rename(line.location);
  }
  return activity;
}

std::string simulated_device_name() { return "simulated " + chip().name; }

}  // namespace gpulab
