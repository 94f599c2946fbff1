// Everything that one `check`, `grade` or `run` found out. Reports are written from this alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/testing/picture.h"
#include "finding/finding.h"
#include "judge/why/trace.h"
#include "sim/model/counters.h"
#include "sim/model/timeline.h"

namespace gpulab::judge {

using suite::Cell;
using suite::Picture;

enum class Mode { check, grade, run };
enum class Outcome { graded, compile_error, refused, not_graded };
enum class Device { sim, gpu };
enum class Category { correctness, technique, speed };

struct SourceFile {
  std::string name;  // as in a finding's location
  std::string path;  // as the user gave it; empty for a file from an archive
  std::string text;
};

// `not_run`: the grader stopped early. It counts as neither passed nor failed.
enum class Verdict { passed, failed, not_run, voided };

struct TestResult {
  std::string name;   // "Edges.OffTheTile"
  std::string group;  // empty if the test is only there to be measured
  bool hidden = false;
  Verdict verdict = Verdict::not_run;
  std::string sizes;    // of the failing call, or else the last: "m = 3, n = 4, k = 5"
  std::string message;  // why it failed, in one or more lines; findings may say it all
  std::vector<Finding> findings;
  std::string output;                      // what the program printed, cut short; hostile text
  std::optional<Picture> picture;          // of a wrong output
  std::vector<sim::KernelReport> kernels;  // of a failed test's last call
  std::string replay;                      // a command that runs this test again
  Prominence prominence = Prominence::none;
  std::optional<Trace> trace;  // of its first wrong output
};

// `blocked`: not judged, because the answer is wrong or lacks a technique that this builds on.
// `pending` and `inconclusive`: not judged, through no fault of the answer. None earns points.
enum class Standing { earned, partial, missed, blocked, pending, inconclusive };

struct RubricRow {
  Category category = Category::correctness;
  std::string name;
  Standing standing = Standing::missed;
  double score = 0;
  double max_score = 0;
  std::string detail;  // "2 of 5 tests fail"; or what was measured and what is needed
};

struct Speed {
  bool measured = false;  // else modelled
  double ms = 0;
  double reference_ms = 0;
  double ratio = 0;
  double full_ratio = 0;  // the lab's thresholds
  double pass_ratio = 0;
  int repeats = 0;    // of a measurement
  double spread = 0;  // of a measured ratio: its standard error, as a share of it
  std::string sizes;
  bool is_sampled = false;  // modelled, for the case that a GPU is timed on
  std::string name;         // of its row in the rubric
};

struct Points {
  double score = 0;
  double max_score = 0;
};

struct Result {
  Mode mode = Mode::grade;
  Outcome outcome = Outcome::not_graded;
  // Why the outcome is not `graded`, or why the work gate took every point. May span lines.
  std::string message;
  std::string lab;  // "05-tiled"; empty for `run`
  std::string title;
  Device device = Device::sim;
  std::string device_name;               // "simulated H100", "NVIDIA H100 80GB HBM3"
  std::string cuda_version;              // nvcc's: "13.0"
  std::vector<std::string> confinement;  // the layers in force
  std::string advisory;                  // why this result does not count for marks, if so
  std::vector<std::string> notes;        // such as why a GPU was not used
  std::string seed;                      // secret

  bool passed = false;  // false while speed is pending or inconclusive
  std::vector<RubricRow> rubric;
  std::vector<TestResult> tests;
  bool hidden_tests_remain = false;  // `check` ran only the public ones
  std::vector<Speed> speed_cases;    // those that were timed
  std::optional<Speed> speed;        // the one of them that `kernels` and `slowdown` are about

  // The compiler's and every test's, once for each cause. A missed technique is a `note` of kind
  // `technique`, at the line responsible.
  std::vector<Finding> findings;
  std::string compiler_output;                       // when compiling failed
  std::vector<sim::KernelReport> kernels;            // on the speed test; for `run`, all of them
  std::vector<sim::KernelReport> reference_kernels;  // without their lines
  sim::Timeline timeline;                            // of the same work as `kernels`
  std::optional<Finding> slowdown;                   // where it loses most to the reference
  std::vector<SourceFile> sources;
  // What is wrong, the first thing to fix first, as keys for course::hints_for.
  std::vector<std::string> failures;
  std::optional<int> program_status;  // for `run`: the exit status, or 128 + the signal
  // `exec` is a `run` of this command line, and not of a program that gpulab has built.
  std::string command;
  int cuda_processes = 0;         // that reached the simulator
  std::optional<Trace> trace;     // what `run --why` asked for
  std::vector<Listing> listings;  // what `--size` and `--thread` did
};

Points points(const Result& result);
Points points(const Result& result, Category category);

// Null if the row is not a speed case that was timed.
const Speed* speed_in(const Result& result, const RubricRow& row);

// Whether some points could not be judged: pending or inconclusive.
bool is_incomplete(const Result& result);

// 0: passed, or nothing fell short and the rest is pending. 1: the code fell short.
// 2: gpulab could not do its job, which includes an inconclusive timing.
// For `exec`: 1 after an error, else 2 with no verdict, else the command's own.
int exit_status(const Result& result);

// What a student may see. A hidden test keeps its name, its verdict, and one finding's kind and
// line; the seed and the replay commands go.
Result student_view(Result result);

}  // namespace gpulab::judge
