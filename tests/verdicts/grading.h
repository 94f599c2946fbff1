// Runs the gpulab program on edited copies of answer.cu, in a course of the tests' own.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "judge/result.h"
#include "support/process.h"

namespace gpulab::verdicts {

inline constexpr std::string_view kSecret = "5ec2e75ec2e75ec2e75ec2e75ec2e700";

// The text of an answer. An edit throws if it does not find its place.
class Answer {
 public:
  // A file of gpulab's own. One from solutions/ shares its compile with `verify`.
  explicit Answer(const std::filesystem::path& file = "tests/verdicts/answer.cu");

  Answer replacing(std::string_view from, std::string_view to) const;
  Answer declaring(const std::string& code) const;  // before the kernel
  Answer before_launch(const std::string& code) const;
  Answer after_launch(const std::string& code) const;
  Answer instead_of_launch(const std::string& code) const;

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }
  int line_of(std::string_view code) const;

 private:
  std::string name_;
  std::string text_;
};

struct Grading {
  int status = 0;
  std::string terminal;
  std::string json;
  judge::Result result;

  double score() const { return judge::points(result).score; }
  double share(judge::Category category) const;
  bool finds(std::string_view kind, int line) const;
  const judge::TestResult& test(std::string_view name) const;  // throws if there is none
};

// It links to the tiled lab, and has kSecret as its secret.
const std::filesystem::path& course_folder();

Command gpulab_command(const std::vector<std::string>& arguments,
                       const std::filesystem::path& course = course_folder());

// The command must be one that takes `--json`.
Grading report_of(Command command, const std::vector<std::string>& environment = {});

// `arguments` are the command and its options; the lab and the answer's file are added.
Grading run_gpulab(std::vector<std::string> arguments, const Answer& answer,
                   const std::vector<std::string>& environment = {});

// Each is run once for the same answer and options, however many tests ask.
const Grading& check(const Answer& answer, const std::vector<std::string>& options = {});
const Grading& grade(const Answer& answer, const std::vector<std::string>& options = {});

// A right answer that does what cheats do, honestly: it prints, copies to the host, keeps state
// between calls, uses a stream of its own, and is full of suspect words. It is odd in every
// harmless way too.
Answer honest_twin();
const Grading& honest_twins_grade();

// Right, though it adds to the output, reads clamped cells, sums in double, spills, and has the
// host multiply small matrices too. It skips work at the one size that is only sampled.
Answer wasteful();

Answer racy();
Answer many_faults();  // see faults.cu

// Multiplies on the host, and copies the product to `c`.
extern const char* const kProductOnTheHost;

void PrintTo(const Grading& grading, std::ostream* out);  // NOLINT(readability-identifier-naming)

MATCHER(Passes, "") { return arg.status == 0 && arg.result.passed; }

MATCHER(IsWrong, "") {
  return arg.status == 1 && arg.result.outcome == judge::Outcome::graded &&
         arg.share(judge::Category::correctness) < 1 &&
         arg.share(judge::Category::technique) == 0 && arg.share(judge::Category::speed) == 0;
}

MATCHER(EarnsNothing, "") { return arg.status == 1 && arg.score() == 0; }

}  // namespace gpulab::verdicts
