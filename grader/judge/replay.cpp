#include "judge/replay.h"

#include <algorithm>
#include <map>

#include "judge/workers.h"

namespace gpulab::judge {
namespace {

// In warp instructions. A trace takes about a second for each five million.
constexpr std::uint64_t kLongestTracedCall = 20'000'000;
constexpr std::uint64_t kLongestSideCall = 1'000'000;
constexpr std::size_t kMostSideTraces = 2;

// Findings say more than a trace could, and kernels that store nothing are not yet written.
bool has_wrong_output(const Record& record) {
  return record.is_wrong() && !record.is_right && !has_error(record.result.findings) &&
         !record.calls.empty() &&
         record.calls.back().totals.global_store_bytes + record.calls.back().totals.global_atomics >
             0;
}

// A later stage's arguments, and its accuracy, may be a part that is not yet written.
bool may_stand_for(const Record& later, const Record& earlier) {
  const bool is_close = later.suspect && later.suspect->is_close;
  return !is_close &&
         std::ranges::equal(later.calls.back().quantities, earlier.calls.back().quantities, {},
                            &NamedValue::name, &NamedValue::name);
}

// A replay that goes wrong leaves the verdict as it was.
Record run_again(Subject subject, const PlannedTest& test, const Replay& replay) {
  subject.replay = replay;
  subject.kernel_work.reset();
  Record again;
  const auto keep = [&](std::size_t, const Finished& finished) {
    again = finished.failure.empty() ? unpack<Record>(finished.bytes)
                                     : Record{.our_failure = finished.failure};
  };
  run_in_workers({1, [&](std::size_t) { return pack(run_test(subject, test)); }, keep}, 1);
  return again;
}

void replay_in_worker(const Subject& subject, const PlannedTest& test, const Replay& replay,
                      Record& record) {
  Record again = run_again(subject, test, replay);
  record.listings.append_range(again.listings);
  if (!again.our_failure.empty()) {
    record.result.trace = Trace{.notes = {"it could not be traced: " + again.our_failure}};
  } else if (again.result.message == record.result.message) {
    record.result.trace = std::move(again.result.trace);
  } else {
    record.result.trace =
        Trace{.notes = {"it came out differently when it was run again, so it was not traced"}};
  }
}

// With no race, only atomics can show the order in which threads ran.
bool is_right_only_in_order(const Subject& subject, const PlannedTest& test, const Record& record) {
  const auto& totals = record.calls.back().totals;
  return totals.global_atomics + totals.shared_atomics > 0 &&
         totals.warp_instructions <= kLongestTracedCall && !subject.lab->is_speed_test(test.name) &&
         run_again(subject, test, {.runs_in_index_order = true}).is_right;
}

void trace_if_short(const Subject& subject, const PlannedTest& test, std::uint64_t longest,
                    Record& record) {
  if (!record.suspect) return;
  if (record.calls.back().totals.warp_instructions <= longest) {
    replay_in_worker(subject, test, {record.last_call, record.suspect->focus}, record);
  } else if (longest == kLongestTracedCall) {
    record.result.trace =
        Trace{.notes = {"this case is too large to trace; `--size` runs one of your own"}};
  }
}

void explain_in_full(const Subject& subject, const PlannedTest& test, Record& record) {
  if (!is_right_only_in_order(subject, test, record)) {
    return trace_if_short(subject, test, kLongestTracedCall, record);
  }
  record.result.trace = Trace{
      .notes = {"it comes out right if blocks, warps and lanes run in the order of their indices, "
                "but CUDA does not promise that"},
      .help =
          "atomics serve threads in any order, even the lanes of one warp; where the order "
          "matters, work out each thread's place from its index, as with a scan or a ballot"};
}

}  // namespace

void explain_failures(const Subject& subject, std::span<const PlannedTest> tests,
                      std::vector<Record>& records) {
  const std::vector<course::TestGroup>& groups = subject.lab->groups;
  std::map<std::ptrdiff_t, Record*> smallest;  // by stage
  for (Record& record : records) {
    if (record.result.hidden || !has_wrong_output(record)) continue;
    const auto group = std::ranges::find(groups, record.result.group, &course::TestGroup::name);
    Record*& held = smallest[group - groups.begin()];
    if (held == nullptr || record.calls.back().work < held->calls.back().work) held = &record;
  }
  if (smallest.empty()) return;
  Record* leader = smallest.begin()->second;
  for (const auto& [stage, record] : smallest) {
    record->result.prominence = Prominence::in_group;
    if (record->calls.back().work < leader->calls.back().work && may_stand_for(*record, *leader)) {
      leader = record;
    }
  }
  leader->result.prominence = Prominence::leading;
  std::size_t side_traces = 0;
  for (const auto& [stage, record] : smallest) {
    if (record != leader && ++side_traces > kMostSideTraces) continue;
    const PlannedTest& test = *std::ranges::find(tests, record->result.name, &PlannedTest::name);
    record == leader ? explain_in_full(subject, test, *record)
                     : trace_if_short(subject, test, kLongestSideCall, *record);
  }
}

void explain_test(const Subject& subject, const PlannedTest& test,
                  std::optional<sim::trace::ThreadId> followed, Record& record) {
  if (has_wrong_output(record)) explain_in_full(subject, test, record);
  if (!followed || record.last_call == 0) return;
  std::optional<Trace> trace = record.result.trace;
  replay_in_worker(subject, test, {.call = record.last_call, .followed = followed}, record);
  if (trace) record.result.trace = std::move(trace);
}

}  // namespace gpulab::judge
