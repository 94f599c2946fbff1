// Calls on a real GPU: plain ones for large cases, and rounds against the reference for speed.
#include <malloc.h>

#include <algorithm>
#include <thread>

#include "judge/runner.h"
#include "judge/test_job.h"
#include "support/errors.h"
#include "support/statistics.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

// The simulator has already turned away answers that are hopelessly slow, so this is for hangs.
constexpr std::chrono::seconds kCallLimit(60);

class GpuBench final : public Bench {
 public:
  explicit GpuBench(const Subject& subject) : answer_(subject.program.executable, *subject.lab) {}

  CallOutcome call(const Call& call) override {
    return answer_.run(call, /*keep_outputs=*/true, kCallLimit).outcome;
  }

  void finish(Record& record) override { record.result.output = answer_.stop(); }

 private:
  Runner answer_;
};

// The reference runs alone at first, and its outputs are the ones that the test checks. Then the
// answer joins in, for one round to warm up and as many more as the stopwatch wants.
class TimedBench final : public Bench {
 public:
  explicit TimedBench(const Subject& subject)
      : subject_(subject), reference_(subject.reference, *subject.lab) {
    // Each round makes its large arrays anew. Keeping their pages saves most of a round's time.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
    measure_response();
  }

  CallOutcome call(const Call& call) override {
    if (round_ == 0 && !call.buffers().empty()) ++timed_calls_;
    if (round_ < kBaselineRounds) {
      return {.returned = count(call, run_reference(call, true), reference_turn_).returned};
    }
    if (!answer_) answer_.emplace(subject_.program.executable, *subject_.lab);
    // They take turns to go first, unless the answer's outputs would replace the inputs.
    const bool reference_first = round_ % 2 == 0 || has_in_out(call);
    Runner::Timed reference;
    if (reference_first) reference = run_reference(call, false);
    Runner::Timed answer = run(*answer_, call, true);
    if (!reference_first) reference = run_reference(call, false);
    if (round_ > kBaselineRounds) stopwatch_.add_delay(answer.response_ms - reference.response_ms);
    count(call, std::move(reference), reference_turn_);
    return count(call, std::move(answer), answer_turn_);
  }

  bool wants_another_round() override {
    if (round_ > 0 && round_ < kBaselineRounds) stopwatch_.add_baseline(reference_turn_);
    if (round_ > kBaselineRounds) stopwatch_.add_pair(answer_turn_, reference_turn_);
    answer_turn_ = reference_turn_ = {};
    ++round_;
    return !stopwatch_.has_settled(std::chrono::steady_clock::now() - started_);
  }

  void finish(Record& record) override {
    if (record.failed() && !answer_) {
      throw Failure("the reference solution fails on this GPU: " + record.result.message);
    }
    if (answer_) record.result.output = answer_->stop();
    if (!record.failed()) record.timing = stopwatch_.timing();
  }

 private:
  static constexpr int kBaselineRounds = 3;  // of which the first warms up

  static bool has_in_out(const Call& call) {
    const auto buffers = call.buffers();
    return std::any_of(buffers.begin(), buffers.end(),
                       [](const auto& buffer) { return buffer->role == suite::Role::in_out; });
  }

  static CallOutcome count(const Call& call, Runner::Timed timed, gpu::Turn& total) {
    if (!call.buffers().empty()) {
      total.checked += timed.turn.checked;
      total.repeated += timed.turn.repeated;
    }
    return std::move(timed.outcome);
  }

  // A call that changes its inputs, or that is one step of several, may not bear repeating.
  Runner::Timed run(Runner& program, const Call& call, bool keep_outputs) const {
    Runner::Timed timed = program.run(call, keep_outputs, kCallLimit);
    if (round_ > 0 && timed_calls_ == 1 && !call.buffers().empty() && !has_in_out(call)) {
      program.repeat(call, timed, kCallLimit);
    }
    return timed;
  }

  Runner::Timed run_reference(const Call& call, bool keep_outputs) {
    Runner::Timed timed = run(reference_, call, keep_outputs);
    if (!timed.outcome.failures.empty()) {
      throw Failure("the reference solution fails on this GPU: " +
                    join(timed.outcome.failures, "; ") + "\n" + reference_.stop());
    }
    return timed;
  }

  // A card is slow for a moment as other processes start or end, so a busy one is given time.
  void measure_response() {
    constexpr int kRepeats = 9;
    constexpr int kTries = 30;
    constexpr std::chrono::milliseconds kPause(100);
    const Call nothing{.name = "the harness", .entry_point = harness::kNoEntryPoint};
    run_reference(nothing, false);  // starts CUDA
    for (int tried = 0; tried < kTries; ++tried) {
      std::vector<double> responses(kRepeats);
      for (double& ms : responses) ms = run_reference(nothing, false).response_ms;
      stopwatch_.set_response(median(responses));
      if (!stopwatch_.card_is_busy()) return;
      std::this_thread::sleep_for(kPause);
    }
  }

  const Subject& subject_;
  Runner reference_;
  std::optional<Runner> answer_;
  gpu::Stopwatch stopwatch_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  int timed_calls_ = 0;  // in a round
  int round_ = 0;
  gpu::Turn answer_turn_;
  gpu::Turn reference_turn_;
};

}  // namespace

std::unique_ptr<Bench> start_gpu_bench(const Subject& subject, bool is_speed_test) {
  if (is_speed_test) return std::make_unique<TimedBench>(subject);
  return std::make_unique<GpuBench>(subject);
}

}  // namespace gpulab::judge
