// Each lab's right answers by speed, on a page that can be published.
//
// It has no mark, id or name. Aliases come from a secret, so a class list does not give them away,
// and differ from lab to lab, so whoever learns one learns nothing about the other labs.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "classroom/term/summary.h"
#include "report/html.h"

namespace gpulab::classroom {

class Leaderboard {
 public:
  // Makes `secret_file` if it is not there. `summary` must outlive this.
  Leaderboard(const TermSummary& summary, const std::filesystem::path& secret_file);

  // Empty if the student is not on that lab's board.
  std::string alias(const Standing& standing, std::size_t lab) const;

  std::string page() const;

 private:
  report::Html board(std::size_t lab, bool is_measured) const;

  const TermSummary& summary_;
  std::vector<std::map<const Standing*, std::string>> aliases_;  // for each lab
};

}  // namespace gpulab::classroom
