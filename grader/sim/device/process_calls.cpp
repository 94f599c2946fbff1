// What the stand-in runtime says of the process itself: its files, and its end.
#include <fmt/core.h>

#include <climits>

#include "chip/chip.h"
#include "sim/device/calls.h"
#include "sim/device/properties.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

std::string path_at(Context& context, Address text, std::size_t length) {
  std::string path(std::min<std::size_t>(length, PATH_MAX), '\0');
  context.peer.read(text, std::as_writable_bytes(std::span(path)));
  return path;
}

void on_code(Context& context, Address first, std::size_t size, wire::Word bias, Address path,
             std::size_t length) {
  context.lines.add_code(first, size, bias, path_at(context, path, length));
}

void on_unloading(Context& context, Address module) { context.modules.unload(module); }

void on_clock_reading(Context& context) {
  context.timers.note_reading(context.call.request.thread, context.call.request.stack);
}

void on_out_of_reach(Context& context, Address path, std::size_t length) {
  const std::string file = path_at(context, path, length);
  throw Unsupported(fmt::format(
      "{} has NVIDIA's runtime built in and its symbols stripped, so its calls cannot reach the "
      "simulator; clean the build, and run it again under `gpulab exec`",
      file.starts_with("/proc/") ? "the program" : "`" + printable_line(file) + "`"));
}

// See thread_clocks.h.
void on_joined(Context& /*context*/) {}

void on_forked_too_late(Context& context) { context.process.is_forked_too_late = true; }

// A program that asks for a feature, hears no, and stops has not had a clean run. One with no work
// to skip is a mere query, such as build systems make.
void on_process_exit(Context& context, int status) {
  context.process.exit_status = status;
  const auto& refused = context.process.refused;
  if (refused && context.activity.kernels.empty() && context.modules.has_kernel_with_parameters()) {
    throw lacking(refused->feature + ": the program asks about it, and ends without its kernels",
                  context.lines.line_of(refused->asked_at));
  }
}

}  // namespace

void watch_for_second_gpu(Context& context, bool call_uses_gpu) {
  ProcessState& process = context.process;
  const CurrentCall& call = context.call;
  if (process.is_forked_too_late && call_uses_gpu) {
    context.reject(cudaErrorInitializationError, Severity::error,
                   "this process was forked after its parent had begun to use CUDA",
                   "fork before the first CUDA call, or have the child `exec` a program");
  }
  const auto number = [&](int i) { return static_cast<int>(call.request.arguments.at(i)); };
  if (call.name == "cudaGetDeviceCount") {
    process.has_counted_gpus = true;
    process.refused = {"a second GPU", call.request.stack};
  } else if (call.name == "cudaDeviceGetAttribute" && number(1) > std::ssize(chip().attributes) &&
             device_attribute(number(1)) == 0) {
    process.refused = {fmt::format("the feature of device attribute {}", number(1)),
                       call.request.stack};
  } else if (call.name == "cudaSetDevice" && number(0) > 0 && !process.has_counted_gpus) {
    throw lacking(fmt::format("a second GPU (`cudaSetDevice({})`)", number(0)));
  } else if (call.name == "cudaSetDevice" || call_uses_gpu) {
    process.refused.reset();
  }
}

Calls process_calls() {
  return {
      {"__cudaRegisterClockReading", host_call<on_clock_reading>()},
      {"__cudaRegisterUnloading", host_call<on_unloading>()},
      {"gpulabCode", host_call<on_code>()},
      {"gpulabExit", host_call<on_process_exit>()},
      {"gpulabForkedTooLate", host_call<on_forked_too_late>()},
      {"gpulabJoined", host_call<on_joined>()},
      {"gpulabOutOfReach", host_call<on_out_of_reach>()},
  };
}

}  // namespace gpulab::sim
