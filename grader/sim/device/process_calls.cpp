// What the stand-in runtime says of the process itself: its files, and its end.
#include <fmt/core.h>

#include <climits>

#include "sim/device/calls.h"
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

void on_out_of_reach(Context& context, Address path, std::size_t length) {
  const std::string file = path_at(context, path, length);
  throw Unsupported(fmt::format(
      "{} has NVIDIA's runtime built in and its symbols stripped, so its calls cannot reach the "
      "simulator; clean the build, and run it again under `gpulab exec`",
      file.starts_with("/proc/") ? "the program" : "`" + printable_line(file) + "`"));
}

// A program for several GPUs counts them, finds too few, and stops. That is no clean run.
void on_process_exit(Context& context, int status) {
  ProcessState& process = context.process;
  process.exit_status = status;
  if (process.counted_gpus_at && !process.has_used_gpu &&
      context.modules.has_kernel_with_parameters()) {
    throw lacking("a second GPU: the program counts the GPUs, finds one, and ends without using it",
                  context.lines.line_of(*process.counted_gpus_at));
  }
}

}  // namespace

void watch_for_second_gpu(Context& context, bool call_uses_gpu) {
  ProcessState& process = context.process;
  const CurrentCall& call = context.call;
  if (call.name == "cudaGetDeviceCount") process.counted_gpus_at = call.request.stack;
  const bool chooses = call.name == "cudaSetDevice";
  const int device = static_cast<int>(call.request.arguments[0]);
  if (chooses && device > 0 && !process.counted_gpus_at) {
    throw lacking(fmt::format("a second GPU (`cudaSetDevice({})`)", device));
  }
  process.has_used_gpu = process.has_used_gpu || call_uses_gpu || chooses;
}

Calls process_calls() {
  return {
      {"__cudaRegisterUnloading", host_call<on_unloading>()},
      {"gpulabCode", host_call<on_code>()},
      {"gpulabExit", host_call<on_process_exit>()},
      {"gpulabOutOfReach", host_call<on_out_of_reach>()},
  };
}

}  // namespace gpulab::sim
