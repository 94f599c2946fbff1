#include "finding/finding.h"

#include <algorithm>
#include <set>

namespace gpulab::sim {
namespace {

std::set<std::pair<std::string, int>> lines_of(const Finding& finding) {
  std::set<std::pair<std::string, int>> lines;
  for (const Location& at : finding.locations) lines.emplace(at.file, at.line);
  return lines;
}

bool is_repeat(const Finding& held, const Finding& finding) {
  const auto lines = lines_of(finding);
  return held.kind == finding.kind && lines_of(held) == lines &&
         (!lines.empty() || held.message == finding.message);
}

bool has_line(const Finding& finding, const Location& line) {
  return lines_of(finding).contains({line.file, line.line});
}

// One missing guard overruns every array on its line, one array that is too small is overrun on
// every line that uses it, and one misunderstood call fails wherever it is made.
bool has_same_cause(const Finding& held, const Finding& finding) {
  if (held.kind != finding.kind || held.severity != finding.severity) return false;
  if (held.locations.empty() || finding.locations.empty()) return false;
  if (held.message == finding.message &&
      (finding.kind == "api-error" || has_line(held, finding.locations.front()))) {
    return true;
  }
  return finding.kind == "out-of-bounds" &&
         std::any_of(finding.locations.begin(), finding.locations.end(),
                     [&](const Location& at) { return has_line(held, at); });
}

void absorb(Finding& held, const Finding& finding) {
  constexpr std::size_t kMostLocations = 5;
  constexpr std::size_t kMostNotes = 5;
  const Location& main = finding.locations.front();
  if (held.locations.size() < kMostLocations && !has_line(held, main)) {
    held.locations.push_back({main.file, main.line, main.column, "also here"});
  }
  const std::string note = "also, " + finding.message;
  const bool is_news = held.message != finding.message &&
                       std::find(held.notes.begin(), held.notes.end(), note) == held.notes.end();
  if (is_news && held.notes.size() < kMostNotes) held.notes.push_back(note);
}

}  // namespace

void Findings::add(Finding finding) {
  for (Finding& held : findings_) {
    if (!is_repeat(held, finding)) continue;
    if (finding.severity > held.severity) held = std::move(finding);
    return;
  }
  for (Finding& held : findings_) {
    if (has_same_cause(held, finding)) return absorb(held, finding);
  }
  findings_.push_back(std::move(finding));
}

bool Findings::has_error() const {
  return std::any_of(findings_.begin(), findings_.end(),
                     [](const Finding& finding) { return finding.severity == Severity::error; });
}

}  // namespace gpulab::sim
