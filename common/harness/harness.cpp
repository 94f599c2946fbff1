// The main program of a student's process: it calls entry points as the judge asks.
//
// Student code can change anything here, so nothing that decides a verdict is here.
#include <cuda_runtime_api.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>

#include "harness_entry_point.h"
#include "host_steps.h"

// Only a real GPU shares memory this way, so the simulator need not define it.
#pragma weak cudaIpcOpenMemHandle

namespace gpulab::harness {
namespace {

// Inaccessible space on either side of a host block, so that an overrun stops there.
constexpr std::size_t kMoat = 64 << 20;

Reply reply_with(Status status, const char* text) {
  Reply reply{status};
  std::snprintf(reply.text.data(), reply.text.size(), "%s", text);
  return reply;
}

void* map_host_memory(std::uint64_t offset, std::size_t size) {
  void* range = mmap(nullptr, size + 2 * kMoat, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return nullptr;
  void* block =
      mmap(static_cast<char*>(range) + kMoat, size, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED | MAP_POPULATE, kHostMemory, static_cast<off_t>(offset));
  return block == MAP_FAILED ? nullptr : block;
}

void* open_device_memory(const Argument& argument) {
  cudaIpcMemHandle_t handle;
  static_assert(sizeof(handle) <= kLargestValue);
  std::memcpy(&handle, argument.bytes.data(), sizeof(handle));
  void* block = nullptr;
  cudaIpcOpenMemHandle(&block, handle, cudaIpcMemLazyEnablePeerAccess);
  return block;
}

class Harness {
 public:
  Reply serve(Request& request) {
    const bool on_gpu = request.turn != 0;
    if (!resolve_pointers(request)) {
      return reply_with(Status::no_device, "the judge's buffers cannot be opened");
    }
    if (on_gpu) {
      if (const cudaError_t error = wake_device(); error != cudaSuccess) {
        return reply_with(Status::no_device, cudaGetErrorString(error));
      }
      signals_->ready = request.turn;
      while (signals_->go != request.turn) sched_yield();
    } else {
      // As on a GPU below: a failed free in one call is a warning, and must not fail the next.
      cudaGetLastError();
      allow_host_steps(request.host_steps);
    }
    if (request.entry_point != kNoEntryPoint) {
      const Reply reply = entry_point(request.entry_point)(request);
      if (reply.status != Status::returned) return reply;
    }
    const cudaError_t error = cudaDeviceSynchronize();
    if (!on_gpu) return {};  // the simulator has seen all that went wrong
    signals_->done = request.turn;
    if (error != cudaSuccess) return reply_with(Status::device_error, cudaGetErrorString(error));
    const cudaError_t ignored = cudaGetLastError();
    return reply_with(Status::returned, ignored == cudaSuccess ? "" : cudaGetErrorString(ignored));
  }

 private:
  bool resolve_pointer(Argument& argument) {
    if (argument.kind != Kind::host_block && argument.kind != Kind::device_block) return true;
    void*& block = blocks_[{argument.kind, argument.block}];
    if (block == nullptr) {
      block = argument.kind == Kind::host_block ? map_host_memory(argument.block, argument.size)
                                                : open_device_memory(argument);
    }
    argument.kind = Kind::address;
    argument.integer += reinterpret_cast<std::int64_t>(block);
    return block != nullptr;
  }

  bool resolve_pointers(Request& request) {
    for (Argument& argument : request.arguments) {
      if (!resolve_pointer(argument)) return false;
    }
    return resolve_pointer(request.result) && signals_ != nullptr;
  }

  // Switches the card to this process before the clock starts.
  cudaError_t wake_device() {
    constexpr std::size_t kBytes = 1 << 20;
    if (scratch_ == nullptr) {
      if (const cudaError_t error = cudaMalloc(&scratch_, kBytes)) return error;
    }
    if (const cudaError_t error = cudaMemsetAsync(scratch_, 0, kBytes)) return error;
    return cudaDeviceSynchronize();
  }

  Signals* signals_ = static_cast<Signals*>(map_host_memory(0, sizeof(Signals)));
  std::map<std::pair<Kind, std::uint64_t>, void*> blocks_;
  void* scratch_ = nullptr;
};

}  // namespace
}  // namespace gpulab::harness

// The linker starts the program here, so a `main` of the student's own is never called.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __wrap_main(int /*count*/, char** /*words*/) {
  using namespace gpulab::harness;
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // or a crash would lose what was printed before it
  Harness harness;
  Request request;
  // By number, since an answer may have variables named `recv` or `write`.
  while (syscall(SYS_recvfrom, kSocket, &request, sizeof(request), MSG_WAITALL, nullptr, nullptr) ==
         sizeof(request)) {
    const Reply reply = harness.serve(request);
    if (syscall(SYS_write, kSocket, &reply, sizeof(reply)) != sizeof(reply)) break;
  }
  _exit(0);
}
