#include "judge/speed.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "chip/profiles.h"
#include "judge/slowdown.h"
#include "sim/model/advice.h"

namespace gpulab::judge {
namespace {

using course::SpeedCase;

// An answer this many times slower in the model than the ratio that earns nothing would only tie
// the card up.
constexpr double kHopeless = 10;

// A handout's reference was recorded for its course's chip.
const Chip& speed_chip(const Grading& grading) {
  const bool has_solution = std::filesystem::exists(grading.lab.solution());
  return timed_chip(has_solution ? chip() : grading.course.chosen_chip());
}

Subject timed_subject(const Grading& grading) {
  Subject subject = grading.subject;
  // Those are the other chip's registers.
  if (&speed_chip(grading) != &chip()) subject.program.kernels.clear();
  return subject;
}

auto& record_of(auto& records, const std::string& test) {
  return *std::ranges::find(records, test, [](const Record& record) { return record.result.name; });
}

// An answer may size its grid by the card's SMs, which would leave most of a larger card idle. So
// for its time it runs once more, and is told of the chip that the time is modelled for.
Record timed_record(const Grading& grading, const Record& record) {
  if (&speed_chip(grading) == &chip() || record.result.verdict != Verdict::passed) return record;
  const Subject subject = timed_subject(grading);
  const ChipInUse in_use(speed_chip(grading));
  const Record timed = run_tests(subject, {grading.test_named(record.result.name)}, {}, 1).front();
  return timed.result.verdict == Verdict::passed ? timed : record;
}

Speed speed_of(const SpeedCase& speed_case, const course::Thresholds& thresholds, double ms,
               double reference_ms, std::string sizes) {
  return {.ms = ms,
          .reference_ms = reference_ms,
          .ratio = ms / reference_ms,
          .full_ratio = thresholds.full,
          .pass_ratio = thresholds.pass,
          .sizes = std::move(sizes),
          .name = speed_case.name};
}

SpeedEvidence modelled_speed(const course::Lab& lab, const SpeedCase& speed_case,
                             const Record& record, const Reference& reference) {
  if (record.result.verdict != Verdict::passed) return {};
  if (record.result.sizes != reference.sizes) {
    throw lab.error_at(speed_case.line,
                       fmt::format("the speed test ran with {} and the reference with {}; its "
                                   "sizes must not change",
                                   record.result.sizes, reference.sizes));
  }
  return {.speed = speed_of(speed_case, speed_case.modelled, record.modelled_ms(),
                            reference.modelled_ms, reference.sizes),
          .checked_ms = record.modelled_ms()};
}

SampledCase sample_answer(const Grading& grading, const std::string& test, const Record& checked) {
  const Subject subject = timed_subject(grading);
  const ChipInUse in_use(speed_chip(grading));
  return sample_large_case(subject, grading.test_named(test), checked, /*may_try_again=*/true);
}

// Replaces the checked case's speed with that of the case that a GPU runs, if it can be believed.
// Returns the test's result at that size, if it fails there.
std::optional<TestResult> take_large_case(Grading& grading, const SpeedCase& speed_case,
                                          const Record& checked, const LargeCase& reference,
                                          Speed& speed) {
  const auto early = std::ranges::find(grading.samples, speed_case.test, &FollowUp::test);
  const auto [large, doubt, failure] = early != grading.samples.end() && early->finished
                                           ? value_of<SampledCase>(*early->finished)
                                           : sample_answer(grading, speed_case.test, checked);
  if (large && large->sizes == reference.sizes) {
    speed = speed_of(speed_case, speed_case.thresholds, large->modelled_ms, reference.modelled_ms,
                     large->sizes);
    speed.is_sampled = true;
  } else if (!doubt.empty()) {
    grading.result.notes.push_back(
        fmt::format("speed is modelled with {}, and not with {}, since {}", speed.sizes,
                    reference.sizes, doubt));
  }
  return failure;
}

void take_measurement(const SpeedCase& speed_case, const Record& record, const gpu::Timing& timing,
                      SpeedEvidence& evidence) {
  evidence = {.doubt = timing.doubt,
              .lowest = timing.lowest,
              .highest = timing.highest,
              .checked_ms = evidence.checked_ms};
  if (timing.pairs == 0) return;
  Speed& speed = evidence.speed.emplace(speed_of(speed_case, speed_case.thresholds, timing.ms,
                                                 timing.reference_ms, record.result.sizes));
  speed.measured = true;
  speed.ratio = timing.ratio;
  speed.repeats = timing.pairs;
  speed.spread = timing.spread;
}

std::string why_kept_from_gpu(const course::Lab& lab, const std::vector<Record>& records,
                              const std::vector<SpeedEvidence>& evidence) {
  if (std::ranges::any_of(records, &Record::failed)) {
    return "the answer fails on the simulator, so it was not sent to the GPU";
  }
  for (const auto& [speed_case, one] : std::views::zip(lab.speed_cases, evidence)) {
    if (one.speed && one.speed->ratio > kHopeless * speed_case.modelled.zero) {
      return "the answer is too slow in the model to be sent to the GPU";
    }
  }
  return "";
}

// A whole program's time would be mostly that of starting CUDA, so the card only runs every test.
void confirm_on_gpu(Grading& grading, std::vector<Record>& records) {
  for (Record& record : grading.run_on_gpu(grading.tests)) {
    if (grading.lab.gpu_tests.matches(record.result.name)) {
      records.push_back(std::move(record));
    } else if (record.failed()) {
      record.result.message = "on the GPU, " + record.result.message;
      TestResult& simulated = record_of(records, record.result.name).result;
      simulated = std::move(record.result);
    }
  }
}

void measure_on_gpu(Grading& grading, std::vector<Record>& records,
                    std::vector<SpeedEvidence>& evidence) {
  const course::Lab& lab = grading.lab;
  if (const std::string why = why_kept_from_gpu(lab, records, evidence); !why.empty()) {
    return grading.result.notes.push_back(why);
  }
  if (lab.program) return confirm_on_gpu(grading, records);
  std::vector<PlannedTest> tests = grading.tests_for(Device::gpu);
  for (const SpeedCase& one : lab.speed_cases) tests.push_back(grading.test_named(one.test));
  for (Record& record : grading.run_on_gpu(tests)) {
    const SpeedCase* speed_case = lab.speed_case_of(record.result.name);
    // A faster host might have finished in time, though never fast enough for a point.
    const SpeedEvidence too_slow{.too_slow = record.result.message};
    if (speed_case == nullptr) {
      if (record.is_too_slow && !evidence.empty()) {
        std::ranges::fill(evidence, too_slow);
        return;
      }
      records.push_back(std::move(record));
      continue;
    }
    SpeedEvidence& its_evidence = evidence[speed_case - lab.speed_cases.data()];
    if (record.is_too_slow) {
      its_evidence = too_slow;
    } else if (record.failed()) {
      record_of(records, speed_case->test).result = std::move(record.result);
    } else if (record.timing) {
      take_measurement(*speed_case, record, *record.timing, its_evidence);
    }
  }
}

void note_guessed_times(Result& result) {
  const auto guessed = std::ranges::find_if(
      result.kernels, [](const sim::KernelReport& kernel) { return kernel.time.is_guess; });
  if (guessed == result.kernels.end()) return;
  result.notes.push_back(fmt::format(
      "the time of `{}` is a guess, as its machine code could not be read", guessed->name));
}

}  // namespace

std::vector<Reference> timed_references(const Grading& grading) {
  const ChipInUse in_use(speed_chip(grading));
  return reference_figures(grading.lab, grading.tests);
}

std::vector<FollowUp> early_samples(const Grading& grading,
                                    const std::vector<Reference>& references) {
  // A card would measure the time, and for another chip the test must first run again.
  if (grading.subject.cores == 1 || grading.card || &speed_chip(grading) != &chip()) return {};
  std::vector<FollowUp> samples;
  for (const auto& [one, reference] : std::views::zip(grading.lab.speed_cases, references)) {
    if (!reference.large) continue;
    samples.push_back({one.test, [&grading, test = one.test](const Record& checked) {
                         return pack(sample_answer(grading, test, checked));
                       }});
  }
  return samples;
}

std::vector<SpeedEvidence> time_answer(Grading& grading, const std::vector<Reference>& references,
                                       std::vector<Record>& records) {
  const course::Lab& lab = grading.lab;
  std::vector<Record> timed;
  std::vector<SpeedEvidence> evidence;
  for (const auto& [speed_case, reference] : std::views::zip(lab.speed_cases, references)) {
    timed.push_back(timed_record(grading, record_of(records, speed_case.test)));
    evidence.push_back(modelled_speed(lab, speed_case, timed.back(), reference));
  }
  if (grading.card) measure_on_gpu(grading, records, evidence);

  const bool may_sample = std::ranges::none_of(records, &Record::failed);
  for (std::size_t i = 0; i < evidence.size(); ++i) {
    std::optional<Speed>& speed = evidence[i].speed;
    const std::optional<LargeCase>& large = references[i].large;
    if (may_sample && large && speed && !speed->measured &&
        grading.options.scope.needs_time(lab.speed_cases[i], records)) {
      if (auto failure = take_large_case(grading, lab.speed_cases[i], timed[i], *large, *speed)) {
        TestResult& result = record_of(records, failure->name).result;
        failure->group = result.group;
        result = std::move(*failure);
      }
    }
    if (!grading.card && !lab.program && grading.course.device == course::MarksDevice::gpu) {
      evidence[i].pending = "this course gives speed points only for a time measured on a GPU";
    }
  }
  return evidence;
}

void explain_speed(Grading& grading, const std::vector<Reference>& references,
                   const std::vector<Record>& records, const std::vector<SpeedEvidence>& evidence) {
  const std::vector<SpeedCase>& cases = grading.lab.speed_cases;
  Result& result = grading.result;
  if (cases.empty()) return;
  const std::size_t shown =
      result.speed ? std::ranges::find(cases, result.speed->name, &SpeedCase::name) - cases.begin()
                   : 0;
  const Record& record = record_of(records, cases[shown].test);
  result.kernels = record.kernels();
  result.reference_kernels = {references[shown].kernels};
  if (record.result.verdict == Verdict::passed) result.timeline = record.timeline();
  if (result.speed && !result.speed->measured) note_guessed_times(result);
  if (&speed_chip(grading) != &chip()) result.notes.push_back(note_on_times(speed_chip(grading)));
  if (!result.speed) return;
  result.slowdown =
      find_slowdown(evidence[shown].checked_ms, result.kernels, result.timeline, references[shown]);
  if (result.speed->ratio <= result.speed->full_ratio) return;
  for (const sim::KernelReport& kernel : result.kernels) {
    result.findings.append_range(sim::speed_notes(kernel));
  }
}

}  // namespace gpulab::judge
