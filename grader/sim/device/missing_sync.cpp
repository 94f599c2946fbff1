#include "sim/device/missing_sync.h"

#include <fmt/core.h>

#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

const char* verb_of(const Use& use) { return use.touched->writes() ? "writes" : "reads"; }
const char* activity_of(const Use& use) { return use.touched->writes() ? "writing" : "reading"; }

std::string element_used(const Session& session, const Use& use, unsigned element_bytes) {
  const Allocation* owner = session.memory.find(use.address);
  return owner != nullptr ? element_of(*owner, use.address, element_bytes) : "memory";
}

// A kernel's own line and its launch, or the line of a copy.
void add_lines_of(Session& session, const Use& use, Finding& finding) {
  const Work& work = use.issued->work;
  const std::string label = fmt::format("{} {} here", work.name, verb_of(use));
  if (use.touched->at.line == 0) {
    finding.locations.push_back(session.lines.line_of(work.issued_at, label));
    return;
  }
  finding.locations.push_back(use.touched->at);
  finding.locations.back().label = label;
  finding.locations.push_back(
      session.lines.line_of(work.issued_at, work.name + " is launched here"));
}

std::string why_unordered(Stream one, Stream other) {
  if (one.id == Stream::kLegacy || other.id == Stream::kLegacy) {
    return "one is in the default stream and the other in a `cudaStreamNonBlocking` stream, and "
           "those do not wait for each other";
  }
  return "they are in different streams, and streams do not wait for each other";
}

}  // namespace

Finding stream_conflict(Session& session, const Use& earlier, const Use& later, bool is_harmless) {
  const std::string element = element_used(
      session, later, std::max(earlier.touched->element_bytes, later.touched->element_bytes));
  const std::string& first = earlier.issued->work.name;
  const std::string& second = later.issued->work.name;
  Finding finding{
      .kind = "missing-sync",
      .severity = is_harmless ? Severity::warning : Severity::error,
      .message =
          fmt::format("{} {} {} while {}{} may still be {} it", second, verb_of(later), element,
                      first == second ? "an earlier " : "", first, activity_of(earlier)),
      .notes = {why_unordered(earlier.issued->stream, later.issued->stream)},
      .help =
          "put both in one stream, or make the second wait with `cudaStreamSynchronize`, or "
          "with `cudaEventRecord` and `cudaStreamWaitEvent`"};
  if (is_harmless) finding.notes.emplace_back("both wrote the same values in this run");
  add_lines_of(session, later, finding);
  add_lines_of(session, earlier, finding);
  return finding;
}

Finding host_conflict(Session& session, const Use& work, bool host_writes) {
  const bool is_kernel = work.touched->at.line != 0;
  const bool is_default = work.issued->stream.id == Stream::kLegacy;
  Finding finding{
      .kind = "missing-sync",
      .message = fmt::format("the host {} {} while {} may still be {} it",
                             host_writes ? "writes" : "reads",
                             element_used(session, work, work.touched->element_bytes),
                             work.issued->work.name, activity_of(work)),
      .notes = {is_kernel ? "a launch returns at once, before its kernel has run"
                          : "an asynchronous call returns at once, before its work is done"},
      .help = fmt::format(
          "call {} before the host touches this memory",
          is_default ? "`cudaDeviceSynchronize()`" : "`cudaStreamSynchronize` on that stream")};
  add_lines_of(session, work, finding);
  return finding;
}

}  // namespace gpulab::sim
