// Builds an answer to a lab, runs the lab's tests on it and scores it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "course/course.h"
#include "judge/result.h"
#include "judge/scope.h"

namespace gpulab::judge {

enum class DeviceChoice { automatic, sim, gpu };

struct GradeOptions {
  Mode mode = Mode::grade;  // `check` leaves out the hidden tests
  DeviceChoice device = DeviceChoice::automatic;
  std::string chip;  // to simulate in place of the course's: a name, or a profile's file
  std::vector<std::string> nvcc_args;
  std::vector<std::string> defines;  // "TILE=16"
  std::string seed;  // empty: the lab's secret seed for `grade`, a fixed one for `check`
  int jobs = 0;      // tests at a time; 0 for one on each core
  std::vector<std::string> void_tests;  // these do not run, and count against nobody
  bool is_own_work = false;  // the user's own files, so headers that lie beside them may be read
  std::string only_test;     // to replay one test; nothing is scored
  // As `check` takes them. With no `only_test`, any of them runs one case of the student's own.
  std::string sizes;
  std::string thread;
  std::string block;
  Scope scope;

  bool runs_every_test() const { return (only_test + sizes + thread + block).empty(); }
};

// `paths` are files, or one folder or archive. Failures come back in the result, whoever's they
// are. Tests run in forked copies of this process, which must have no other threads and must not
// itself be running a GoogleTest test.
Result grade(const course::Course& course, const course::Lab& lab,
             const std::vector<std::filesystem::path>& paths, const GradeOptions& options = {});

// Fills the cache with what all gradings of a lab share: its suites and the reference's figures.
// Optional, but saves parallel gradings from each doing so. Throws if the lab itself is broken.
void prepare(const course::Course& course, const course::Lab& lab,
             const GradeOptions& options = {});

// Writes into a handout's lab folder what `check` needs in place of the solution: reference.json
// (counters and modelled time) and reference.o (machine code without PTX or lines).
void record_reference(const course::Course& course, const course::Lab& lab,
                      const std::filesystem::path& folder);

}  // namespace gpulab::judge
