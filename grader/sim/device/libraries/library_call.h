// A call to cuBLAS or cuRAND. It has more arguments than a request holds, and statuses of its own.
#pragma once

#include <array>
#include <bit>
#include <string>

#include "sim/device/calls.h"

namespace gpulab::sim {

class LibraryCall {
 public:
  LibraryCall(Context& context, Address arguments);

  // Each gives the next argument.
  wire::Word word() { return words_.at(next_++); }
  int integer() { return static_cast<int>(word()); }
  double real() { return std::bit_cast<double>(word()); }

  // Reports an `api-error`, and ends the call with the library's status.
  [[noreturn]] void refuse(int status, const std::string& why, std::string help = {}) const;

  template <class Handle>
  void create(std::map<Address, Handle>& handles, Address result, Handle handle) {
    handles[give_handle(handles.size(), result)] = std::move(handle);
  }
  // The one that the next argument names.
  template <class Handle>
  auto find(std::map<Address, Handle>& handles, int status_if_none) {
    const auto found = handles.find(word());
    if (found != handles.end()) return found;
    refuse(status_if_none, "its handle was never created, or has been destroyed");
  }

  Context& context;

 private:
  Address give_handle(std::size_t in_use, Address result);

  wire::LibraryArguments words_;
  std::size_t next_ = 0;
};

// Returns the library's status: `on_cuda_error` if the call fails as one of CUDA's own would.
cudaError_t serve_library_call(Context& context, Address arguments, void (*handler)(LibraryCall&),
                               int on_cuda_error);

template <void (*kHandler)(LibraryCall&), int kOnCudaError>
constexpr Call library_call() {
  return {[](Context& context, const wire::Arguments& words) {
            return serve_library_call(context, words[0], kHandler, kOnCudaError);
          },
          false};
}

}  // namespace gpulab::sim
