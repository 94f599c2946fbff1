#include "judge/single_case.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/replay.h"
#include "judge/score.h"
#include "judge/speed.h"
#include "support/errors.h"

namespace gpulab::judge {
namespace {

using Followed = std::optional<sim::trace::ThreadId>;

void look_closer(Grading& grading, const PlannedTest& test, Followed followed, Record& record) {
  explain_test(grading.subject, test, followed, record);
  grading.result.listings = record.listings;
}

void try_own_sizes(Grading& grading, Followed followed) {
  const PlannedTest test = plan_own_sizes(grading.suites);
  std::vector<Record> records = grading.run_on_simulator({test});
  records.front().result.replay.clear();
  look_closer(grading, test, followed, records.front());
  list_verdicts(records, grading.result);
  grading.result.notes.push_back("only one case ran, with " + records.front().result.sizes);
}

void replay_test(Grading& grading, const PlannedTest& test, Followed followed) {
  const course::Lab& lab = grading.lab;
  const bool needs_gpu = lab.gpu_tests.matches(test.name);
  if (needs_gpu && !grading.card) throw Failure(fmt::format("`{}` runs only on a GPU", test.name));
  if (lab.gate) grading.subject.kernel_work = lab.gate->kernels_must;
  // The reference itself may be what is being looked into.
  if (lab.gate && !lab.gate->kernels_must && grading.paths != std::vector{lab.solution()}) {
    grading.subject.kernel_work = kernel_work_of(lab, timed_references(grading));
  }
  // As ever, the simulator must find no fault before a GPU sees the code.
  std::vector<Record> records =
      grading.run_on_simulator(needs_gpu ? grading.tests_for(Device::sim) : std::vector{test});
  if (!needs_gpu) look_closer(grading, test, followed, records.front());
  const bool is_clean = std::ranges::none_of(records, &Record::failed);
  if (grading.card && is_clean && (needs_gpu || lab.program || lab.is_speed_test(test.name))) {
    records = grading.run_on_gpu({test});
    if (records.empty()) throw Failure(grading.result.notes.back());
  }
  list_verdicts(records, grading.result);
}

}  // namespace

void run_single_case(Grading& grading) {
  const GradeOptions& options = grading.options;
  const Followed followed = parse_thread(options.thread, options.block);
  if (options.only_test.empty()) {
    grading.subject.own_sizes = parse_sizes(options.sizes);
  } else if (!options.sizes.empty()) {
    throw Failure("a test has sizes of its own, so give `--size` or `--test`, and not both");
  }
  if (!grading.set_up()) return;
  if (options.only_test.empty()) {
    try_own_sizes(grading, followed);
  } else {
    replay_test(grading, grading.test_named(options.only_test), followed);
  }
  grading.result.outcome = Outcome::graded;
}

}  // namespace gpulab::judge
