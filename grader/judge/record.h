// What running one test showed, before anything is scored.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/timing.h"
#include "judge/result.h"

namespace gpulab::judge {

struct NamedValue {
  std::string name;
  double value = 0;
};

// What the simulator counted during one call with buffers.
struct Usage {
  std::string sizes;
  double work = 0;
  std::vector<NamedValue> quantities;  // the test's sizes and definitions
  sim::Counters totals;
  std::vector<sim::KernelReport> kernels;
  double modelled_ms = 0;
  std::string evasion;  // why the call fails the gate; empty if it does not

  // A quantity, "work" or a counter.
  std::optional<double> value(std::string_view name) const;
};

struct Record {
  TestResult result;
  bool skipped = false;      // by the suite itself
  bool timed_out = false;    // so its group's later tests are not worth waiting for
  bool is_stuck = false;     // no more time would have helped
  bool is_too_slow = false;  // the speed test timed out, and every other test passed
  bool is_right = false;     // it passed, or failed only the gate
  std::vector<Usage> calls;
  std::optional<gpu::Timing> timing;
  std::string our_failure;  // why there is no verdict
  sim::Location unsupported_at;

  bool failed() const { return result.verdict == Verdict::failed; }
  double modelled_ms() const;
  std::vector<sim::KernelReport> kernels() const;
};

}  // namespace gpulab::judge
