#include "sim/memory/origins.h"

#include <algorithm>
#include <utility>

namespace gpulab::sim {

Shadow Origins::add(Suspicion suspicion, Fault fault) {
  if (origins_.size() < kFirstInFlight) {
    origins_.push_back({suspicion, std::move(fault)});
    return origins_.size() - 1;
  }
  // Shadows are one byte. With hundreds of suspect lines, later ones share an origin of their kind.
  const auto alike = std::find_if(origins_.rbegin(), origins_.rend() - 2,
                                  [&](const Origin& one) { return one.suspicion == suspicion; });
  return origins_.rend() - alike - 1;
}

void Origins::note_use(Shadow shadow, Fault::Step step) {
  origins_[shadow].used = true;
  if (may_be_stored(shadow)) origins_[shadow].fault.trail.push_back(std::move(step));
  newly_used_.push_back(shadow);
}

void Origins::note_store(Shadow shadow, Location at) {
  origins_[shadow].stored = true;
  origins_[shadow].fault.trail.push_back({ValueUse::result, std::move(at)});
}

void Origins::excuse_unset_reads_in(const Finding& race) {
  if (race.kind != Kind::race || race.severity != Severity::error) return;
  for (Origin& origin : origins_) {
    origin.excused |=
        origin.suspicion == Suspicion::unset && race.has_line(origin.fault.witness.at);
  }
}

std::vector<Finding> Origins::take_used(const std::vector<Finding>& races) {
  for (const Finding& race : races) excuse_unset_reads_in(race);
  for (const Shadow shadow : newly_used_) excuse_unset_reads_in(describe(origins_[shadow].fault));
  std::vector<Finding> findings;
  for (const Shadow shadow : std::exchange(newly_used_, {})) {
    if (auto finding = finding_for_output(shadow)) findings.push_back(std::move(*finding));
  }
  return findings;
}

std::optional<Finding> Origins::finding_for_output(Shadow shadow) const {
  if (origins_[shadow].excused) return std::nullopt;
  return describe(origins_[shadow].fault);
}

}  // namespace gpulab::sim
