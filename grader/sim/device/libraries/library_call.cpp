#include "sim/device/libraries/library_call.h"

#include <fmt/core.h>

#include "sim/device/host_access.h"

namespace gpulab::sim {
namespace {

// A library's status travels in a CallFailed as a code past all of CUDA's own.
constexpr int kFirstLibraryStatus = cudaErrorApiFailureBase;

}  // namespace

LibraryCall::LibraryCall(Context& context, Address arguments)
    : context(context), words_(load<wire::LibraryArguments>(context, arguments)) {}

void LibraryCall::refuse(int status, const std::string& why, std::string help) const {
  context.fail(static_cast<cudaError_t>(kFirstLibraryStatus + status),
               {.kind = Kind::api_error,
                .message = fmt::format("`{}` fails: {}", context.call.name, why),
                .notes = {fmt::format("the call does nothing, and returns status {}", status)},
                .help = std::move(help)});
}

Address LibraryCall::give_handle(std::size_t in_use, Address result) {
  constexpr std::size_t kMostLibraryHandles = 100'000;
  if (in_use == kMostLibraryHandles) throw lacking("more than 100,000 handles of one library");
  const Address handle = context.new_handle();
  store(context, result, handle);
  return handle;
}

cudaError_t serve_library_call(Context& context, Address arguments, void (*handler)(LibraryCall&),
                               int on_cuda_error) {
  // A confined answer has no such calls to link with, but could forge them.
  if (!context.options.has_libraries) throw lacking("NVIDIA's libraries in an answer");
  // The stand-in runtime lacks it: the old interface has the same names, less their `_v2`.
  if (arguments == 0) {
    throw lacking(fmt::format("the old form of `{}`, from `cublas.h`", context.call.name));
  }
  try {
    LibraryCall call(context, arguments);
    handler(call);
    return cudaSuccess;
  } catch (const CallFailed& failure) {
    const int status = failure.code - kFirstLibraryStatus;
    return static_cast<cudaError_t>(status >= 0 ? status : on_cuda_error);
  }
}

}  // namespace gpulab::sim
