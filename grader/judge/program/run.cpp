#include "judge/program/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/harness/program_start.h"
#include "course/program.h"
#include "judge/gate.h"
#include "judge/program/process.h"
#include "judge/program/values.h"
#include "judge/simulation.h"
#include "session/session.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

// Waiting for the card spins, so processor time is as good as a clock.
constexpr sandbox::Limits kGpuProgramLimits{
    .cpu_seconds = 120, .idle_seconds = 60, .memory_bytes = std::uint64_t{8} << 30};

struct Ending {
  sandbox::Outcome outcome;
  suite::Outputs outputs;
  bool was_halted = false;  // by the simulator, whose findings say why
  sim::Activity activity;
};

Ending simulate(const Subject& subject, const RunRequest& request,
                const sim::DeviceOptions& options, std::uint64_t budget) {
  Session session(subject.program, options, build::source_name);
  sim::Device& device = session.device();
  device.set_budget(budget);
  Command command = session.command(request.invocation.arguments);
  command.environment.push_back(
      fmt::format("{}={}", harness::kHostStepsVariable, host_steps_for(request.work)));
  ProgramProcess process(command, {.limits = kHostLimits}, request.invocation, *subject.lab);
  device.process_started();
  Ending ending{.was_halted = device.serve() == sim::Device::Stop::halted};
  ending.outcome = ending.was_halted ? process.stop() : process.wait();
  device.finish(ending.outcome.ok());
  ending.outputs = process.outputs();
  ending.activity = session.take_activity();
  return ending;
}

// Everything but what the simulator saw.
Run run_from(Ending& ending, const suite::Invocation& invocation) {
  Run run{.outputs = std::move(ending.outputs)};
  for (const char* stream : {course::kStandardError, course::kStandardOutput}) {
    run.printed += run.outputs[stream].substr(0, kShownOutputBytes);
  }
  const sandbox::Outcome& end = ending.outcome;
  if (ending.was_halted) return run;
  sandbox::require_no_time_out(end, "the program");
  run.outcome.timed_out = end.exceeded != sandbox::Limit::none;
  if (run.outcome.timed_out || end.exit.signal != 0) {
    run.outcome.failures = {"the program " + end.explanation};
  } else if (end.exit.code != invocation.status) {
    run.outcome.failures = {fmt::format("the program's exit status is {}, and should be {}",
                                        end.exit.code, invocation.status)};
  }
  run.outcome.returned = run.outcome.failures.empty();
  return run;
}

Run run_on_card(const Subject& subject, const RunRequest& request) {
  Command command{.arguments = {subject.program.executable}};
  command.arguments.append_range(request.invocation.arguments);
  ProgramProcess process(command, {.gpu = true, .limits = kGpuProgramLimits}, request.invocation,
                         *subject.lab);
  Ending ending{.outcome = process.wait(), .outputs = process.outputs()};
  return run_from(ending, request.invocation);
}

// Of what the verdict rests on, the share that the control run gives too.
double share_in_common(const RunRequest& request, const Evidence& first, const Ending& control) {
  // A text may well repeat its sizes and settings beside its results.
  constexpr double kNearlyAllOfAText = 0.9;
  const Evidence second = request.evidence_in(control.outputs);
  if (first.values.empty()) {
    const Exit& exit = control.outcome.exit;
    const bool ends_alike = exit.signal == 0 && exit.code == request.invocation.status;
    return ends_alike && first.claims == second.claims ? 1 : 0;
  }
  const auto bytes_of = [](const std::vector<double>& values) {
    return std::as_bytes(std::span(values));
  };
  std::vector<Agreement::Bytes> earlier;
  earlier.reserve(request.inputs.size());
  for (const std::vector<double>& input : request.inputs) earlier.push_back(bytes_of(input));
  Agreement agreement;
  agreement.add(bytes_of(first.values), bytes_of(second.values), earlier, sizeof(double));
  return first.has_text && agreement.share() <= kNearlyAllOfAText ? 0 : agreement.share();
}

}  // namespace

// A line with a few numbers, such as "bin 7: 12", is one result, and so gives one value.
void Evidence::add_unknown(const std::string& bytes) {
  constexpr std::size_t kMostInOneResult = 4;
  claims.push_back(bytes);
  if (!is_text(bytes)) return values.append_range(values_in(bytes));
  has_text = true;
  for (const std::string_view line : split_lines(bytes)) {
    const std::vector<double> numbers = values_in(line);
    if (numbers.size() > 1 && numbers.size() <= kMostInOneResult) {
      values.push_back(static_cast<double>(std::hash<std::string_view>()(line)));
    } else {
      values.append_range(numbers);
    }
  }
}

Run run_once(const Subject& subject, const std::string& test, const RunRequest& request) {
  if (subject.device == Device::gpu) return run_on_card(subject, request);
  const bool is_speed_test = subject.lab->is_speed_test(test);
  const sim::DeviceOptions options = device_options(subject, test, nullptr);
  Ending ending =
      simulate(subject, request, options,
               request.is_work_known ? budget_for(request.work, is_speed_test)
                                     : budget_for(std::max(request.work, kLargeWork), false));
  Run run = run_from(ending, request.invocation);
  take_findings(ending.activity, run.outcome);
  Usage& usage = run.outcome.usage.emplace(usage_of(std::move(ending.activity), request.work));

  const auto control = [&](Handicap handicap, std::uint64_t budget) -> double {
    try {
      return share_in_common(
          request, request.evidence_in(run.outputs),
          simulate(subject, request, control_options(options, handicap), budget));
    } catch (const Unsupported&) {
      return 0;  // nonsense can lead a program anywhere
    }
  };
  if (run.outcome.returned && !has_error(run.outcome.findings)) {
    judge_call(subject, {.terms = request.terms, .control = control}, usage);
  }
  return run;
}

}  // namespace gpulab::judge
