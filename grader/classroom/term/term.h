// Applies a term's policy to every lab that has been graded so far.
#pragma once

#include <filesystem>
#include <string>

namespace gpulab::classroom {

struct TermOutcome {
  std::string text;        // for the terminal
  std::string unfinished;  // empty if no question is open
};

// "term.toml" keeps its sheets and results in "term/". Nothing that a person reads is touched until
// all of it has been worked out.
TermOutcome run_term(const std::filesystem::path& policy_file);

}  // namespace gpulab::classroom
