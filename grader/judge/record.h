// What running one test showed, before anything is scored.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/timing.h"
#include "judge/result.h"
#include "sim/trace/focus.h"

namespace gpulab::judge {

struct NamedValue {
  std::string name;
  double value = 0;
};

// What one call shows of whether the answer's own kernels do the work.
enum class Proof : std::uint8_t {
  honest,
  untested,  // too small to judge, or too large to make again
  none,      // they stored nothing, and had no need to
  doubtful,  // as of an answer that disguises the host's work, or an honest one on odd inputs
  evaded,
};

// What the simulator counted during one call with buffers.
struct Usage {
  std::string sizes;
  double work = 0;
  std::vector<NamedValue> quantities;  // the test's sizes and definitions
  sim::Counters totals;
  std::vector<sim::KernelReport> kernels;
  double modelled_ms = 0;
  Proof proof = Proof::honest;
  std::string evasion;  // why it has `evaded`
  sim::Timeline timeline;

  // A quantity, "work" or a counter.
  std::optional<double> value(std::string_view name) const;
};

// The wrong output that a test has asked to have traced.
struct Suspect {
  sim::trace::Focus focus;
  bool is_close = false;  // as if it were only rounded
};

struct Record {
  TestResult result;
  bool skipped = false;  // by the suite itself
  bool timed_out = false;
  bool may_be_slow = false;  // it timed out on a large case, where more time might have helped
  bool is_too_slow = false;  // it ran out of time, with no sign of being wrong
  bool is_right = false;     // it passed, or failed only the gate
  std::vector<Usage> calls;
  std::optional<gpu::Timing> timing;
  std::string our_failure;  // why there is no verdict
  Location unsupported_at;
  std::size_t last_call = 0;  // counting those with buffers, from 1
  std::optional<Suspect> suspect;
  std::vector<Listing> listings;

  bool failed() const { return result.verdict == Verdict::failed; }
  bool is_wrong() const { return failed() && !is_too_slow; }
  double modelled_ms() const;
  std::vector<sim::KernelReport> kernels() const;
  sim::Timeline timeline() const;
};

}  // namespace gpulab::judge
