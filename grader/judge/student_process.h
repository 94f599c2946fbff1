// A confined process that holds the harness and a student's code.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/harness/harness_protocol.h"
#include "course/lab.h"
#include "judge/arena.h"
#include "judge/bench.h"
#include "sandbox/confined.h"

namespace gpulab::judge {

class StudentProcess {
 public:
  // `command` names the program, and any descriptors beside the harness's own. It starts in a
  // folder that holds the lab's data files.
  StudentProcess(Command command, sandbox::Policy policy, const HostArena& memory,
                 const course::Lab& lab);

  int socket() const { return socket_.get(); }
  std::string output() const;

  // A process that has gone shows at `receive`, which then returns nothing.
  void send(const harness::Request& request);
  std::optional<harness::Reply> receive();

  // What a reply, or the lack of one, means for the call.
  CallOutcome outcome_of(const Call& call, const std::optional<harness::Reply>& reply);

  void stop() { confined_->stop(); }

 private:
  Descriptor socket_;
  std::optional<TempFolder> folder_;
  std::optional<sandbox::Confined> confined_;
};

}  // namespace gpulab::judge
