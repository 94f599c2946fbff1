// The test that this worker is running. The functions of suite.h act on it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "judge/explainer.h"
#include "judge/test_job.h"

namespace gpulab::judge {

class Fixture {
 public:
  Fixture(const Subject& subject, const PlannedTest& test);
  ~Fixture();

  static Fixture& current();

  bool on_gpu() const { return subject_.device == Device::gpu || subject_.sampled_from_work > 0; }
  // A new one at each call. Knowing any number of them says nothing about the others.
  std::uint64_t next_seed();

  bool call(const suite::Problem& problem, const std::string& entry_point,
            const std::vector<suite::Argument>& arguments,
            const std::shared_ptr<suite::Storage>& result);
  // Records one run of a whole program, and says whether it has outputs to look at. `sizes` stands
  // for the problem's, unless it is empty.
  bool take_run(const suite::Problem& problem, std::string sizes, CallOutcome outcome,
                const std::string& printed);
  std::optional<double> counted(const std::string& counter) const;
  const course::Lab& lab() const { return *subject_.lab; }
  const Subject& subject() const { return subject_; }
  const std::string& test() const { return record_.result.name; }
  bool has_failed() const { return record_.failed(); }
  void fail(const std::string& message, std::optional<Picture> picture = std::nullopt);
  Explainer& explainer() { return explainer_; }
  void skip() { record_.skipped = true; }

  bool wants_another_round();
  Record finish();

 private:
  bool take_outcome(const suite::Problem& problem, CallOutcome outcome,
                    const std::string& if_silent);
  void take_findings(std::vector<Finding> findings);
  void judge_the_gate();

  const Subject& subject_;
  bool is_speed_test_;
  std::string seed_;
  std::uint64_t seeds_used_ = 0;
  Findings findings_;
  Record record_;
  Explainer explainer_{subject_, record_};
  std::unique_ptr<Bench> bench_;  // starts at the first call
};

}  // namespace gpulab::judge
