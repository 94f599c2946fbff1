#include "sim/checks/origins.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpulab::sim {
namespace {

// A second label on the same line would only repeat the first, so it becomes a note.
void add_step(Finding& finding, const Witness& witness, const std::string& what) {
  Location at = witness.location(what + " here");
  if (std::none_of(finding.locations.begin(), finding.locations.end(),
                   [&](const Location& known) { return on_same_line(known, at); })) {
    finding.locations.push_back(std::move(at));
  } else {
    finding.notes.push_back(fmt::format("{} on line {}", what, at.line));
  }
}

}  // namespace

Shadow Origins::add(Cause cause, Finding finding) {
  if (origins_.size() < kNeverAssigned) {
    origins_.push_back({cause, std::move(finding)});
    return origins_.size() - 1;
  }
  // Shadows are one byte. With hundreds of suspect lines, later ones share an origin of their kind.
  const auto alike = std::find_if(origins_.rbegin(), origins_.rend() - 2,
                                  [&](const Origin& origin) { return origin.cause == cause; });
  return origins_.rend() - alike - 1;
}

bool Origins::note_use(Shadow shadow, const Witness& user, const char* how) {
  Origin& origin = origins_[shadow];
  if (std::exchange(origin.used, true)) return false;
  if (may_be_stored(shadow)) add_step(origin.finding, user, fmt::format("the value {}", how));
  newly_used_.push_back(shadow);
  return true;
}

bool Origins::note_store(Shadow shadow, const Witness& storer) {
  Origin& origin = origins_[shadow];
  if (origin.used || std::exchange(origin.stored, true)) return false;
  add_step(origin.finding, storer, "the value ends up in a result");
  return true;
}

void Origins::excuse_unset_reads_in(const Finding& race) {
  if (race.kind != "race" || race.severity != Severity::error) return;
  for (Origin& origin : origins_) {
    if (origin.cause != Cause::unset || origin.finding.locations.empty()) continue;
    for (const Location& at : race.locations) {
      origin.excused |= on_same_line(origin.finding.locations.front(), at);
    }
  }
}

std::vector<Finding> Origins::take_used(const std::vector<Finding>& races) {
  for (const Finding& race : races) excuse_unset_reads_in(race);
  for (const Shadow shadow : newly_used_) excuse_unset_reads_in(origins_[shadow].finding);
  std::vector<Finding> findings;
  for (const Shadow shadow : std::exchange(newly_used_, {})) {
    if (!origins_[shadow].excused) findings.push_back(origins_[shadow].finding);
  }
  return findings;
}

std::optional<Finding> Origins::finding_for_output(Shadow shadow) const {
  if (origins_[shadow].excused) return std::nullopt;
  return origins_[shadow].finding;
}

Finding describe_unset_memory(const Region& region, Address address, const Witness& reader) {
  Finding finding{.kind = "uninitialized",
                  .message = fmt::format("{} is read, but nothing has set it",
                                         element_of(region, address, *reader.instruction)),
                  .locations = {reader.doing("reads it")},
                  .notes = {reader.context()}};
  if (region.space == ir::Space::shared) {
    finding.notes.emplace_back(
        "shared memory starts as garbage, and garbage times zero can be NaN");
    finding.help =
        "give every slot that is read a value first: threads past the edge of the data should "
        "store 0, not skip the store or return";
  } else if (region.space == ir::Space::local) {
    finding.help = "initialise the array where it is declared, for example with `= {}`";
  } else {
    add_host_location(finding, region.allocated_at, "allocated here, and not cleared");
    finding.help =
        "copy the data in or `cudaMemset` it before the launch; to build a sum, start from 0 in a "
        "local variable and store it once";
  }
  return finding;
}

Finding describe_unset_register(const Witness& user) {
  return {.kind = "uninitialized",
          .message = "a variable is used before it is given a value",
          .locations = {user.doing("uses it")},
          .notes = {user.context()},
          .help = "initialise it where it is declared, as in `float sum = 0;`"};
}

Finding describe_copy_in_flight(const Region& region, Address address, const Witness& reader,
                                const Location& copy) {
  return {.kind = "race",
          .message = fmt::format("{} is read while an asynchronous copy may still be filling it",
                                 element_of(region, address, *reader.instruction)),
          .locations = {reader.doing("reads"), copy},
          .notes = {reader.context()},
          .help =
              "commit the copies, wait for their group (`__pipeline_wait_prior`), and then call "
              "`__syncthreads()` before reading the tile"};
}

}  // namespace gpulab::sim
