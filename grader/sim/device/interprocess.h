// Device memory and events that processes share through cudaIpc handles.
//
// Each process has a device of its own, with its own copy of a shared allocation. Those that share
// anything make their calls one at a time: the copies are brought up to date before a call, and
// what it changed is published after it. Recording a shared event runs the work before it at once,
// so another process never has anything to wait for.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "sim/memory/memory.h"

namespace gpulab::sim {

struct Context;
struct PublishedBytes;

struct Sharing {
  struct Copy {
    Allocation* allocation = nullptr;
    std::shared_ptr<PublishedBytes> published;
    int openings = 0;  // 0 in the process that allocated it
    // When the two last agreed.
    std::uint64_t version = 0;
    ContentsId contents = 0;
  };

  std::vector<Copy> copies;
  std::set<Address> events;
};

// Lasts for one call.
class SharingTurn {
 public:
  explicit SharingTurn(Context& context);
  void publish();

 private:
  Context& context_;
  std::unique_lock<std::mutex> lock_;
};

// After a halt. Another process might have ended a kernel's wait, had it been able to run, so such
// a `hang` is taken back, and Unsupported is thrown.
void refuse_wait_for_another_process(Context& context);

}  // namespace gpulab::sim
