// Decides when an answer has been timed against the reference often enough, and what that showed.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace gpulab::gpu {

struct Timing {
  double ms = 0;
  double reference_ms = 0;  // a median
  double ratio = 0;         // from the medians of the pairs' own
  double spread = 0;        // the ratio's standard error, as a share of it
  int pairs = 0;
  // Why the ratio may lie anywhere from `lowest` to `highest`; empty if it can be trusted.
  std::string doubt;
  double lowest = 0;
  double highest = 0;
};

// What the judge's clock showed of one program's calls.
struct Lap {
  double call_ms = 0;
  double copies_ms = 0;  // the judge's own, just before and just after

  Lap& operator+=(const Lap& other);
};

// One program's part in a round. A short call is timed too roughly by one lap, and new inputs take
// a thousand times as long to make. So the call is also repeated on the same ones.
struct Turn {
  Lap checked;   // on new inputs
  Lap repeated;  // the same as `checked` if there were no repeats
};

class Stopwatch {
 public:
  // Before the answer's process exists, so that it cannot slow them: the reference's time, and
  // how long the card takes to attend to a trivial request.
  void add_baseline(const Turn& reference);
  void set_response(double ms) { response_ms_ = ms; }

  // Both on the same inputs, one just after the other. They take turns to go first.
  void add_pair(const Turn& answer, const Turn& reference);
  // How much longer than the reference the answer took to get ready, before the clock started.
  void add_delay(double ms) { delays_.push_back(ms); }

  bool card_is_busy() const;
  bool has_settled(std::chrono::duration<double> spent = {}) const;
  Timing timing() const;

 private:
  Turn slowest_;           // of the baselines, in each figure
  double warm_up_ms_ = 0;  // the most that a baseline gained by being repeated
  double response_ms_ = 0;
  std::vector<double> delays_;
  std::vector<double> answers_;
  std::vector<double> references_;
  std::vector<double> ratios_;
  std::vector<double> checked_ratios_;
};

}  // namespace gpulab::gpu
