#include "report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "sim/model/rates.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

std::string without_trailing_zeros(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  if (text.find('.') == std::string::npos) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

Headline verdict_of_run(const judge::Result& result) {
  const auto count = [&](Severity severity) {
    return std::count_if(result.findings.begin(), result.findings.end(),
                         [&](const Finding& finding) { return finding.severity == severity; });
  };
  const auto errors = count(Severity::error);
  const auto warnings = count(Severity::warning);
  const bool is_estimate = std::any_of(result.kernels.begin(), result.kernels.end(),
                                       [](const auto& kernel) { return kernel.is_estimate; });
  std::vector<std::string> parts;
  if (errors > 0) parts.push_back(count_of(errors, "error"));
  if (warnings > 0) parts.push_back(count_of(warnings, "warning"));
  // A library's kernels are only in the timeline.
  const bool is_idle =
      result.kernels.empty() &&
      !std::ranges::contains(result.timeline.spans, sim::Task::kernel, &sim::Span::task);
  if (is_idle) {
    parts.emplace_back(result.cuda_processes == 0 ? "nothing checked, as no CUDA call was made"
                                                  : "no kernel ran");
  }
  if (parts.empty()) parts.emplace_back(is_estimate ? "estimated, not checked" : "no faults found");
  if (result.program_status.value_or(0) != 0) {
    parts.push_back(fmt::format("the {}'s exit status was {}",
                                result.command.empty() ? "program" : "command",
                                *result.program_status));
  }
  const Ink ink = judge::exit_status(result) != 0          ? Ink::bad
                  : warnings > 0 || is_estimate || is_idle ? Ink::caution
                                                           : Ink::good;
  return {join(parts, ", "), ink};
}

double unjudged_points(const judge::Result& result) {
  double points = 0;
  for (const judge::RubricRow& row : result.rubric) {
    if (row.standing == judge::Standing::pending || row.standing == judge::Standing::inconclusive) {
      points += row.max_score;
    }
  }
  return points;
}

}  // namespace

Ink ink_of(Severity severity) {
  constexpr std::array kInks = {Ink::accent, Ink::caution, Ink::bad};
  return kInks.at(static_cast<std::size_t>(severity));
}

Ink ink_of(judge::Verdict verdict) {
  constexpr std::array kInks = {Ink::good, Ink::bad, Ink::faint, Ink::faint};
  return kInks.at(static_cast<std::size_t>(verdict));
}

Ink ink_of(judge::Standing standing) {
  constexpr std::array kInks = {Ink::good,  Ink::caution, Ink::bad,
                                Ink::faint, Ink::caution, Ink::caution};
  return kInks.at(static_cast<std::size_t>(standing));
}

std::string figure(double value) {
  if (!std::isnormal(value)) return "0";
  const int whole_digits = static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1;
  return without_trailing_zeros(value, std::clamp(3 - whole_digits, 0, 9));
}

std::string points_text(double score, double max_score) {
  return without_trailing_zeros(score, 2) + "/" + without_trailing_zeros(max_score, 2);
}

std::string time_text(double ms, bool measured) {
  return fmt::format("{} ms {}", figure(ms), measured ? "measured" : "modelled");
}

std::string percent_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string bandwidth_text(double bytes) { return figure(bytes / 1e9) + " GB/s"; }

std::string flops_text(double operations) {
  return operations < 1e12 ? figure(operations / 1e9) + " GFLOP/s"
                           : figure(operations / 1e12) + " TFLOP/s";
}

std::string rates_text(const sim::KernelReport& kernel) {
  const sim::Rates rates = sim::rates_of(kernel);
  std::vector<std::string> parts;
  if (rates.bytes > 0) parts.push_back(bandwidth_text(rates.bytes));
  if (rates.float_operations > 0) parts.push_back(flops_text(rates.float_operations));
  if (parts.empty()) return "";
  return fmt::format("{} in {} after launch", join(parts, " and "),
                     time_text(kernel.time.working_ms()));
}

std::optional<Kind> main_loss_of(const sim::LineReport& line) {
  const auto most = std::ranges::max_element(line.losses, {}, &sim::Loss::ms);
  if (most == line.losses.end() || 4 * most->ms < line.ms) return std::nullopt;
  return most->kind;
}

std::string speed_text(const judge::Speed& speed) {
  return fmt::format("{}, {:.2f} times the reference's {}", time_text(speed.ms, speed.measured),
                     speed.ratio, time_text(speed.reference_ms, speed.measured));
}

std::string speed_text(const judge::Speed& speed, const judge::Result& result) {
  if (result.speed_cases.size() <= 1) return speed_text(speed);
  return fmt::format("{} in \"{}\"", speed_text(speed), printable_line(speed.name));
}

std::vector<judge::Speed> other_speeds(const judge::Result& result) {
  std::vector<judge::Speed> others = result.speed_cases;
  if (result.speed)
    std::erase_if(others, [&](const auto& one) { return one.name == result.speed->name; });
  return others;
}

bool has_score(const judge::Result& result) {
  return result.mode != judge::Mode::run && result.outcome != judge::Outcome::not_graded;
}

Headline verdict_of(const judge::Result& result) {
  const bool is_run = result.mode == judge::Mode::run;
  switch (result.outcome) {
    case judge::Outcome::not_graded:
      return {is_run ? "not checked" : "not graded", Ink::caution};
    case judge::Outcome::refused:
      return {"refused", Ink::bad};
    case judge::Outcome::compile_error:
      return {"does not compile", Ink::bad};
    case judge::Outcome::graded:
      break;
  }
  if (is_run) return verdict_of_run(result);
  if (result.passed)
    return {result.hidden_tests_remain ? "public tests pass" : "passed", Ink::good};
  if (judge::exit_status(result) == 1) return {"not passed", Ink::bad};
  return {"right so far", Ink::caution};
}

std::string verdict_and_score(const judge::Result& result) {
  const auto [score, max_score] = judge::points(result);
  const std::string verdict = verdict_of(result).words;
  return has_score(result) && max_score > 0 ? verdict + ": " + points_text(score, max_score)
                                            : verdict;
}

std::string title_of(const judge::Result& result) {
  if (!result.lab.empty()) return result.lab + (result.title.empty() ? "" : ": " + result.title);
  if (!result.command.empty()) return shorten(result.command, 100);
  return result.sources.empty()
             ? "gpulab " + name_of(result.mode)
             : std::filesystem::path(result.sources.front().name).filename().string();
}

std::vector<std::string> caveats_of(const judge::Result& result) {
  std::vector<std::string> caveats;
  if (result.outcome == judge::Outcome::graded) {
    if (result.hidden_tests_remain) {
      caveats.emplace_back("hidden tests remain, so your mark may be lower than this score");
    }
    if (const double points = unjudged_points(result); points > 0) {
      caveats.push_back(figure(points) + " points could not be judged here, and are not counted");
    }
  }
  if (!result.advisory.empty()) caveats.push_back("advisory result: " + result.advisory);
  caveats.insert(caveats.end(), result.notes.begin(), result.notes.end());
  return caveats;
}

std::string conditions_of(const judge::Result& result) {
  std::vector<std::string> parts;
  if (!result.device_name.empty()) parts.push_back(result.device_name);
  if (!result.cuda_version.empty()) parts.push_back("CUDA " + result.cuda_version);
  if (!result.confinement.empty()) {
    parts.push_back("confined by " + join(result.confinement, ", "));
  } else if (result.mode != judge::Mode::run && result.outcome == judge::Outcome::graded) {
    parts.emplace_back("not confined");
  }
  return join(parts, "; ");
}

}  // namespace gpulab::report
