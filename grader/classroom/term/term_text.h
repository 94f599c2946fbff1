// The term in words: for each student, and for the terminal.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "classroom/term/leaderboard.h"
#include "classroom/term/term.h"

namespace gpulab::classroom {

std::string term_feedback(const Standing& standing, const TermSummary& summary,
                          const Leaderboard& leaderboard);

TermOutcome term_outcome(const TermSummary& summary, const std::vector<Move>& moved,
                         const std::filesystem::path& folder,
                         const std::filesystem::path& gradebook);

}  // namespace gpulab::classroom
