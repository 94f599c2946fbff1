#include "classroom/term/term.h"

#include <fmt/core.h>

#include <memory>

#include "classroom/file_set.h"
#include "cli/commands.h"
#include "support/errors.h"

namespace gpulab::cli {
namespace {

struct TermOptions {
  std::filesystem::path policy;
  bool is_new = false;
};

int run_term_command(const TermOptions& options) {
  const std::string name = options.policy.string();
  if (options.policy.extension() != ".toml") throw Failure("the policy's name must end in .toml");
  const bool is_there = std::filesystem::exists(options.policy);
  if (options.is_new) {
    if (is_there) throw Failure(name + " is there already");
    classroom::save_file(options.policy, classroom::from_template("term.toml"));
    fmt::print("wrote {}; edit it, then run this without --new\n", name);
    return kPassed;
  }
  if (!is_there) throw Failure("there is no " + name + "; --new writes one to start from");
  const classroom::TermOutcome outcome = classroom::run_term(options.policy);
  fmt::print("{}", outcome.text);
  if (outcome.unfinished.empty()) return kPassed;
  std::fflush(stdout);
  throw Failure(outcome.unfinished);
}

}  // namespace

Command term_command() {
  const auto options = std::make_shared<TermOptions>();
  return {
      .name = "term",
      .summary = "Apply the term's policy to every lab graded so far",
      .example = "gpulab term ../term.toml",
      .options =
          {
              {"POLICY", &options->policy, "NAME.toml; its results go in the folder NAME", "",
               true},
              {"--new", &options->is_new, "Write a policy to start from"},
          },
      .run = [options] { return run_term_command(*options); },
  };
}

}  // namespace gpulab::cli
