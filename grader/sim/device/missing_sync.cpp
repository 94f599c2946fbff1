#include "sim/device/missing_sync.h"

#include <fmt/core.h>

#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

// "writes", and "writing".
std::pair<const char*, const char*> verbs_of(const Use& use) {
  if (use.touched->lifetime == Lifetime::begins) return {"allocates", "allocating"};
  if (use.touched->lifetime == Lifetime::ends) return {"frees", "freeing"};
  if (use.touched->writes()) return {"writes", "writing"};
  return {"reads", "reading"};
}

const char* verb_of(const Use& use) { return verbs_of(use).first; }
const char* activity_of(const Use& use) { return verbs_of(use).second; }

std::string element_used(const Context& context, const Use& use, unsigned element_bytes) {
  const Allocation* owner = context.memory.find(use.address);
  if (owner == nullptr) {
    return context.registered.find(use.address) != nullptr ? "registered memory" : "memory";
  }
  return use.touched->lifetime != Lifetime::unchanged
             ? name_of(*owner)
             : element_of(*owner, use.address, element_bytes);
}

void note_query(const Use& earlier, Finding& finding) {
  if (!earlier.issued->was_polled) return;
  finding.notes.emplace_back(
      "a query does not wait: this one returned `cudaErrorNotReady`, and the work goes on");
}

// A kernel's own line and its launch, or the line of a copy.
void add_lines_of(Context& context, const Use& use, Finding& finding) {
  const Work& work = use.issued->work;
  const std::string label = fmt::format("{} {} here", work.name, verb_of(use));
  if (const Allocation* owner = context.memory.find(use.address))
    finding.names.push_back(owner->name);
  if (use.touched->at.line == 0) {
    finding.locations.push_back(context.lines.line_of(work.issued_at, label));
    return;
  }
  finding.locations.push_back(use.touched->at);
  finding.locations.back().label = label;
  finding.locations.back().action = use.touched->writes() ? Action::writes : Action::reads;
  if (work.issued_at == wire::Stack{}) return;  // a kernel has issued it
  finding.locations.push_back(context.lines.line_of(
      work.issued_at,
      work.name + (work.graph_launch != 0 ? " joins the graph here" : " is launched here")));
}

std::string why_unordered(Stream one, Stream other) {
  if (one.id == Stream::kLegacy || other.id == Stream::kLegacy) {
    return "one is in the default stream and the other in a `cudaStreamNonBlocking` stream, and "
           "those do not wait for each other";
  }
  return "they are in different streams, and streams do not wait for each other";
}

Finding stream_conflict(Context& context, const Use& earlier, const Use& later, bool is_harmless) {
  const std::string element = element_used(
      context, later, std::max(earlier.touched->element_bytes, later.touched->element_bytes));
  const std::string& first = earlier.issued->work.name;
  const std::string& second = later.issued->work.name;
  Finding finding{
      .kind = Kind::missing_sync,
      .severity = is_harmless ? Severity::warning : Severity::error,
      .message =
          fmt::format("{} {} {} while {}{} may still be {} it", second, verb_of(later), element,
                      first == second ? "an earlier " : "", first, activity_of(earlier)),
      .notes = {why_unordered(earlier.issued->stream, later.issued->stream)},
      .help =
          "put both in one stream, or make the second wait with `cudaStreamSynchronize`, or "
          "with `cudaEventRecord` and `cudaStreamWaitEvent`"};
  const std::uint64_t launch = later.issued->work.graph_launch;
  if (launch != 0 && launch == earlier.issued->work.graph_launch) {
    finding.notes = {
        "both are nodes of one graph, and no chain of edges leads from one to the other"};
    finding.help =
        "list one among the other's dependencies; in a capture, make one stream wait for the other "
        "with `cudaEventRecord` and `cudaStreamWaitEvent`";
  }
  if (is_harmless) finding.notes.emplace_back("both wrote the same values in this run");
  note_query(earlier, finding);
  add_lines_of(context, later, finding);
  add_lines_of(context, earlier, finding);
  return finding;
}

}  // namespace

WorkQueue::OnConflict conflict_reporter(Context& context) {
  if (context.options.estimate) return nullptr;
  return [&context](const Use& earlier, const Use& later, bool is_harmless) {
    // Only the process knows what was stored in its own memory.
    if (is_harmless && context.registered.find(later.address) != nullptr) return;
    context.report(stream_conflict(context, earlier, later, is_harmless));
  };
}

Finding child_conflict(Context& context, const Use& earlier, const Use& later, bool is_with_parent,
                       bool is_harmless) {
  Finding finding = stream_conflict(context, earlier, later, is_harmless && !is_with_parent);
  finding.help = "put both in one stream, or launch the second into `cudaStreamTailLaunch`";
  if (is_with_parent) {
    finding.notes = {
        "a launch from a kernel returns at once, and a kernel cannot wait for its child"};
    finding.help =
        "move the work that needs the child's results to a kernel of its own, and launch that into "
        "`cudaStreamTailLaunch`; write the child's inputs before its launch";
  }
  return finding;
}

Finding host_conflict(Context& context, const Use& work, bool host_writes) {
  const bool is_kernel = work.touched->at.line != 0;
  const bool is_default = work.issued->stream.id == Stream::kLegacy;
  Finding finding{
      .kind = Kind::missing_sync,
      .message = fmt::format("the host {} {} while {} may still be {} it",
                             host_writes ? "writes" : "reads",
                             element_used(context, work, work.touched->element_bytes),
                             work.issued->work.name, activity_of(work)),
      .notes = {is_kernel ? "a launch returns at once, before its kernel has run"
                          : "an asynchronous call returns at once, before its work is done"},
      .help = fmt::format(
          "call {} before the host touches this memory",
          is_default ? "`cudaDeviceSynchronize()`" : "`cudaStreamSynchronize` on that stream")};
  if (context.call.request.thread == context.host_functions.running_thread) {
    finding.notes = {
        "a host function waits only for the work before it in its stream or its graph"};
    finding.help = "make the host function depend on that work";
  } else if (work.issued->work.graph_launch != 0) {
    finding.notes = {"`cudaGraphLaunch` returns at once, before the graph has run"};
    finding.help = "wait for the stream of the launch before the host touches this memory";
  }
  note_query(work, finding);
  add_lines_of(context, work, finding);
  return finding;
}

}  // namespace gpulab::sim
