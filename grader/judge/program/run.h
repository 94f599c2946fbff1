// One run of an answer that is a whole program, confined, on the simulator or on a GPU.
//
// The program gets its inputs and nothing else. Whatever it says of its own result counts for
// nothing, since what it should produce never leaves the judge.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/testing/program.h"
#include "judge/test_job.h"

namespace gpulab::judge {

// The part of a program's outputs by which the gate tells whether its kernels made them.
struct Evidence {
  std::vector<double> values;
  std::vector<std::string> claims;  // these decide if there are no values, as after "PASSED"
  bool has_text = false;

  void add_unknown(const std::string& bytes);  // a text, or binary data of no known format
};

struct RunRequest {
  const suite::Invocation& invocation;
  double work = 0;
  double terms = 0;           // see suite::Problem
  bool is_work_known = true;  // else it may be far more, and the budget allows for that
  std::function<Evidence(const suite::Outputs&)> evidence_in;
  // The values of its input files, read as its outputs are. To hand one back takes no kernel.
  std::vector<std::vector<double>> inputs;
};

struct Run {
  CallOutcome outcome;
  suite::Outputs outputs;
  std::string printed;  // for reports, cut short
};

Run run_once(const Subject& subject, const std::string& test, const RunRequest& request);

}  // namespace gpulab::judge
