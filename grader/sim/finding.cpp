#include "sim/finding.h"

#include <algorithm>
#include <set>

namespace gpulab::sim {
namespace {

std::set<std::pair<std::string, int>> lines_of(const Finding& finding) {
  std::set<std::pair<std::string, int>> lines;
  for (const Location& at : finding.locations) lines.emplace(at.file, at.line);
  return lines;
}

}  // namespace

void Findings::add(Finding finding) {
  const auto lines = lines_of(finding);
  const auto held = std::find_if(findings_.begin(), findings_.end(), [&](const Finding& other) {
    return other.kind == finding.kind && lines_of(other) == lines &&
           (!lines.empty() || other.message == finding.message);
  });
  if (held == findings_.end()) {
    findings_.push_back(std::move(finding));
  } else if (finding.severity > held->severity) {
    *held = std::move(finding);
  }
}

bool Findings::has_error() const {
  return std::any_of(findings_.begin(), findings_.end(),
                     [](const Finding& finding) { return finding.severity == Severity::error; });
}

}  // namespace gpulab::sim
