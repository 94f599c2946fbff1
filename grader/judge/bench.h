// A test bench: a student's process on some device, as one test sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "chip/geometry.h"
#include "common/testing/suite.h"
#include "judge/record.h"

namespace gpulab::judge {

// Past this much work, a call's budget is tight enough for a right but wasteful answer to overrun.
inline constexpr double kLargeWork = 4e6;

// Of what an answer prints, so much is kept for reports.
inline constexpr std::size_t kShownOutputBytes = 4 << 10;

struct Call {
  std::string name;
  std::int32_t entry_point = 0;
  std::vector<suite::Argument> arguments;
  double work = 0;
  std::shared_ptr<suite::Storage> result;  // on the host; null if the test asks for none
  double terms = 0;                        // see suite::Problem

  // Each once, in order. A call with none is set-up or clean-up.
  std::vector<std::shared_ptr<suite::Storage>> buffers() const;
  std::vector<std::shared_ptr<suite::Storage>> buffers_and_result() const;
};

struct CallOutcome {
  bool returned = false;  // and so the buffers hold its outputs
  bool timed_out = false;
  bool is_stuck = false;              // no more time would have helped
  bool is_too_slow = false;           // by a clock, which says nothing of whether it is right
  std::vector<std::string> failures;  // in words, beside any `error` findings
  std::vector<Finding> findings;
  std::optional<Usage> usage;
};

class Bench {
 public:
  virtual ~Bench() = default;

  virtual CallOutcome call(const Call& call) = 0;
  // Where a buffer lies on the simulated device; 0 if it is elsewhere.
  virtual Address address_of(const std::shared_ptr<suite::Storage>& /*buffer*/) { return 0; }
  // After each run of the test's body that passed: whether to run it once more.
  virtual bool wants_another_round() { return false; }
  // Adds what is known only at the end, such as the program's output.
  virtual void finish(Record& record) = 0;
};

}  // namespace gpulab::judge
