// A whole program in the sandbox, with a folder of its own for its inputs and outputs.
#pragma once

#include <optional>
#include <vector>

#include "common/testing/program.h"
#include "course/lab.h"
#include "sandbox/confined.h"

namespace gpulab::judge {

class ProgramProcess {
 public:
  // `command` has the program and its arguments, and what connects it to a simulated device.
  ProgramProcess(Command command, sandbox::Policy policy, const suite::Invocation& invocation,
                 const course::Lab& lab);

  sandbox::Outcome wait() { return confined_->wait(); }
  sandbox::Outcome stop() { return confined_->stop(); }

  // Once it has ended.
  suite::Outputs outputs() const;

 private:
  void lend_files(Command& command);

  const suite::Invocation& invocation_;
  TempFolder folder_ = sandbox::make_scratch();
  Descriptor out_ = memory_file();
  Descriptor errors_ = memory_file();
  std::vector<Descriptor> lent_;  // see common/harness/lent_files.cpp
  std::optional<sandbox::Confined> confined_;
};

}  // namespace gpulab::judge
