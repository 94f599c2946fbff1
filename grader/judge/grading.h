// One answer on its way through a lab: built, with its tests planned and a device chosen.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpu/card.h"
#include "judge/grade.h"
#include "judge/plan.h"

namespace gpulab::judge {

class Grading {
 public:
  Grading(course::Course its_course, const course::Lab& its_lab,
          const std::vector<std::filesystem::path>& files, const GradeOptions& its_options,
          Result& its_result);

  // Everything up to running a test. False if the answer does not compile, as the result then says.
  bool set_up();

  // Throws Failure, naming the nearest.
  const PlannedTest& test_named(const std::string& name) const;
  std::vector<PlannedTest> tests_for(Device device) const;

  // Both throw if gpulab could not run a test.
  std::vector<Record> run_on_simulator(const std::vector<PlannedTest>& chosen);
  // Empty if this card cannot run the answer, in which case `card` is given up.
  std::vector<Record> run_on_gpu(const std::vector<PlannedTest>& chosen);

  // Leaves the result the student's own files, and only those of the lab that a report quotes.
  void drop_labs_sources();

  course::Course course;
  const course::Lab& lab;
  const std::vector<std::filesystem::path>& paths;
  const GradeOptions& options;
  Result& result;
  std::optional<gpu::Card> card;
  Suites suites;
  std::vector<PlannedTest> tests;
  Subject subject;                // on the simulator
  std::vector<FollowUp> samples;  // of large cases, taken while the simulator runs the tests

 private:
  void describe_conditions();
  void use_card(std::optional<gpu::Card> chosen, const std::string& note);
  void require_secrecy();
  std::string choose_seed();
  build::Options build_options(Device device) const;
  int jobs() const;
  void side_by_side(const std::vector<std::function<void()>>& steps) const;
  bool compile();
  void require_solution_for_chip() const;
  std::string replay_command(const std::string& test, Device device) const;
  std::vector<Record> run_on(const Subject& runner, const std::vector<PlannedTest>& chosen);
  [[noreturn]] void give_up(const Record& record);
  std::optional<Subject> build_for_gpu(int compute_capability);
  void require_working_card(Subject on_gpu, const PlannedTest& test);

  submission::Submission answer_;
  build::Program gpu_reference_;
};

}  // namespace gpulab::judge
