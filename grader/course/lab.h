// One lab: where its files are, and its rubric as lab.toml states it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "course/program.h"

namespace gpulab::course {

// A mistake in a course's own files, or in naming one of its labs.
class CourseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// In a lab's folder or the staff's, what its suites may read.
inline constexpr const char* kDataFolder = "data";

enum class Pointers { device, host };

// Names tests as `Suite.Name`, with `*` for any text; `:` separates alternatives.
struct TestPattern {
  std::string text;
  int line = 0;  // in lab.toml

  bool matches(const std::string& test) const;
};

// Earns its points when all of its tests pass.
struct TestGroup {
  std::string name;
  double points = 0;
  TestPattern tests;
};

// A bound on what one call did.
struct Limit {
  std::string counter;
  std::string per;  // a quantity that the test states, or another counter; empty for none
  std::optional<double> at_least;
  std::optional<double> at_most;
  int line = 0;
  std::string says;  // the measurement in the lab's own words, with `{}` for the figure; or empty
};

// Earns its points when every call in its tests keeps every limit.
struct Technique {
  std::string name;
  double points = 0;
  TestPattern tests;
  std::vector<Limit> limits;
  std::string advice;
  std::optional<std::vector<std::string>> needs;  // groups that must pass; unset means every test
  std::vector<std::string> builds_on;             // earlier techniques that must be earned
};

// The least that any right answer's kernels must do with the values that they load.
enum class KernelWork : std::uint8_t { move, compute, combine };

// An answer scores nothing unless its own kernels do the work; see judge/gate.h.
struct Gate {
  std::optional<KernelWork> kernels_must;  // else the reference solution shows it
  std::string counter;                     // may be empty
  double share = 0;                        // of the work, for the counter; or of the input, to load
  int line = 0;
};

// Each is the answer's time over the reference's.
struct Thresholds {
  double full = 0;
  double pass = 0;
  double zero = 0;

  // Falls from all of `points` at `full` to none at `zero`, equally for each doubling of time.
  double points_at(double ratio, double points) const;
};

struct SpeedCase {
  std::string name;
  double points = 0;
  std::string test;
  Thresholds thresholds;
  Thresholds modelled;                 // where the smaller, fully simulated case decides
  bool may_be_sampled = true;          // at the size that a GPU runs
  std::vector<std::string> builds_on;  // techniques that must be earned
  int line = 0;
};

// Answers by which `verify` checks that the points follow the lesson, as paths in the staff's
// folder.
struct Stages {
  std::filesystem::path plain;                 // right, but with none of the technique; or empty
  double plain_share = 0;                      // of the lab's points, the most that it may earn
  std::vector<std::filesystem::path> answers;  // one for each stage before the solution, in order
  TestPattern skip;  // hidden tests that are too costly to run on these answers too
  TestPattern skip_for_fastest;
  int line = 0;
};

struct Lab {
  std::string name;  // "05-tiled"
  std::string title;
  std::filesystem::path folder;        // labs/05-tiled
  std::filesystem::path staff_folder;  // solutions/05-tiled, which a handout lacks
  std::string file;                    // "matmul.cu"
  std::string header;                  // "matmul.h"
  std::vector<std::string> entry_points;
  std::optional<Program> program;  // if set, the answer has a `main`, and there is no header
  // More files in `folder` that every answer gets: to include, to be linked with, and to read.
  std::vector<std::string> headers;
  std::vector<std::string> sources;
  std::vector<std::string> data;
  Pointers pointers = Pointers::device;  // where a buffer lies, unless its test says
  int compute_capability = 0;            // the least that a GPU needs: 80 for 8.0
  double total_points = 0;
  TestPattern gpu_tests;  // too large for the simulator
  std::optional<Gate> gate;
  std::vector<TestGroup> groups;
  std::vector<Technique> techniques;
  std::vector<SpeedCase> speed_cases;
  Stages stages;
  std::map<std::string, std::vector<std::string>> hints;  // by failure; the gentlest first

  std::string short_name() const;  // "tiled"
  std::filesystem::path skeleton() const { return folder / file; }
  std::filesystem::path solution() const { return staff_folder / file; }
  std::filesystem::path public_tests() const { return folder / "public_test.cpp"; }
  std::filesystem::path hidden_tests() const { return staff_folder / "hidden_test.cpp"; }
  std::filesystem::path fastest() const { return staff_folder / "fastest/fastest.cu"; }
  std::filesystem::path handout() const { return folder / "README.md"; }
  std::filesystem::path answer_key() const { return staff_folder / "answers.md"; }
  const SpeedCase* speed_case_of(const std::string& test) const;  // null if it is none's
  bool is_speed_test(const std::string& test) const { return speed_case_of(test) != nullptr; }
  bool has_work_for_a_gpu() const {
    return program || !speed_cases.empty() || !gpu_tests.text.empty();
  }
  std::span<const Case> cases() const {
    return program ? std::span<const Case>(program->cases) : std::span<const Case>();
  }
  std::vector<std::string> row_names() const;  // of the groups, techniques and speed cases
  // For a mistake in lab.toml that shows only later, such as a pattern that names no test.
  CourseError error_at(int line, const std::string& what) const;
  // The first group whose pattern matches; null if none does.
  const TestGroup* group_of(const std::string& test) const;
};

// "05-tiled" becomes "tiled".
std::string without_number(const std::string& lab_name);

// Reads `folder`/lab.toml. A mistake in it throws CourseError, with its line.
Lab load_lab(const std::filesystem::path& folder);

// The hints for each of `failures` in turn, such as Result::failures.
std::vector<std::string> hints_for(const Lab& lab, const std::vector<std::string>& failures);

}  // namespace gpulab::course
