#include "judge/grading.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "build/toolchain.h"
#include "chip/profiles.h"
#include "judge/answer.h"
#include "judge/conditions.h"
#include "judge/reference.h"
#include "judge/score.h"
#include "sandbox/confined.h"
#include "session/session.h"
#include "support/errors.h"
#include "support/hash.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::judge {

namespace {

namespace fs = std::filesystem;

// A suite draws its inputs from the secret seed.
bool is_known_to_students(const PlannedTest& test) { return !test.hidden && test.suite.empty(); }

bool is_staffs_own(const course::Lab& lab, const std::vector<fs::path>& paths) {
  return std::ranges::all_of(paths, [&](const fs::path& path) {
    return is_within(fs::weakly_canonical(fs::absolute(path)),
                     fs::weakly_canonical(lab.staff_folder));
  });
}

}  // namespace

Grading::Grading(course::Course its_course, const course::Lab& its_lab,
                 const std::vector<fs::path>& files, const GradeOptions& its_options,
                 Result& its_result)
    : course(std::move(its_course)),
      lab(its_lab),
      paths(files),
      options(its_options),
      result(its_result),
      subject{.lab = &lab, .cores = jobs()} {}

bool Grading::set_up() {
  describe_conditions();
  course::require_chip_for(lab, chip());
  if (options.mode == Mode::grade) require_secrecy();
  subject.seed = result.seed = choose_seed();
  answer_ = load_answer(lab, paths, options.is_own_work || is_staffs_own(lab, paths));
  result.notes.append_range(answer_.notes);
  if (!compile()) return false;
  tests = plan_tests(lab, suites);
  for (const std::string& name : options.void_tests) test_named(name);
  if (options.mode == Mode::grade && std::ranges::all_of(tests, is_known_to_students)) {
    result.notes.emplace_back(
        "this lab has no hidden case, so students know every expected output");
  }
  return true;
}

const PlannedTest& Grading::test_named(const std::string& name) const {
  return judge::test_named(tests, name);
}

std::vector<PlannedTest> Grading::tests_for(Device device) const {
  std::vector<PlannedTest> chosen = tests;
  std::erase_if(chosen, [&](const PlannedTest& test) {
    return lab.gpu_tests.matches(test.name) != (device == Device::gpu);
  });
  return chosen;
}

void Grading::describe_conditions() {
  result.cuda_version = build::toolchain().cuda_version;
  result.confinement = sandbox::available_layers().names();
  if (!lab.has_work_for_a_gpu()) {
    // So the simulator's verdict is the whole of it, wherever the course takes its marks.
    course.device = course::MarksDevice::any;
    const bool was_asked_for = options.device == DeviceChoice::gpu;
    return use_card(std::nullopt, was_asked_for ? "this lab has no test that a GPU runs" : "");
  }
  ChosenDevice chosen = choose_device(course, lab, options.device);
  use_card(std::move(chosen.card), chosen.note);
}

void Grading::use_card(std::optional<gpu::Card> chosen, const std::string& note) {
  card = std::move(chosen);
  result.device = card ? Device::gpu : Device::sim;
  result.device_name = card ? card->name : simulated_device_name();
  result.advisory = why_advisory(course, options, result);
  if (!note.empty()) result.notes.push_back(note);
}

void Grading::require_secrecy() {
  if (!fs::exists(lab.program ? lab.solution() : lab.hidden_tests())) {
    throw Failure(
        fmt::format("only staff have the hidden tests; `gpulab check {}` runs the public ones",
                    lab.short_name()));
  }
  if (is_staffs_own(lab, paths)) return;
  if (const auto why = sandbox::why_unprotected({course.root / "solutions", cache_folder()})) {
    throw Failure(*why);
  }
  if (!card || sandbox::available_layers().landlock) return;
  const std::string why =
      "this kernel has no Landlock, and on a GPU a student's code could then leave the hidden "
      "cases in /tmp";
  if (options.device == DeviceChoice::gpu) throw Failure(why + "; `--device sim` is safe");
  use_card(std::nullopt, why + ", so the simulator is used");
}

std::string Grading::choose_seed() {
  if (!options.seed.empty()) return options.seed;
  if (options.mode == Mode::check) return "public";
  if (const auto seed = course::secret_seed(course, lab)) return *seed;
  result.notes.push_back(
      fmt::format("{} cannot be made, so the hidden cases change at each grading",
                  course::secret_file(course).string()));
  return random_hex(16);
}

build::Options Grading::build_options(Device device) const {
  build::Options chosen{.defines = options.defines, .nvcc_args = options.nvcc_args};
  if (device == Device::gpu && card) {
    chosen.target = build::Target::gpu;
    chosen.compute_capability = card->compute_capability;
  }
  return chosen;
}

int Grading::jobs() const { return options.jobs > 0 ? options.jobs : usable_cores(); }

void Grading::side_by_side(const std::vector<std::function<void()>>& steps) const {
  parallel_for(steps.size(), [&](std::size_t i) { steps[i](); }, jobs());
}

bool Grading::compile() {
  build::Program& program = subject.program;
  std::vector<std::function<void()>> steps = {
      [&] { program = build_for_lab(lab, answer_, build_options(Device::sim)); },
      [&] { suites = build_suites(lab, options.mode == Mode::grade); }};
  // A wrong answer needs no build for the GPU, so only idle cores put it in the cache this early.
  if (card && jobs() > 2)
    steps.emplace_back([&] { build_for_lab(lab, answer_, build_options(Device::gpu)); });
  side_by_side(steps);
  result.findings = program.findings;
  for (const submission::Source& source : program.sources) {
    std::error_code in_an_archive;
    const bool is_file = fs::is_regular_file(source.origin, in_an_archive);
    result.sources.push_back({source.name, is_file ? source.origin : "", source.text});
  }
  if (program.ok()) return true;
  require_solution_for_chip();
  result.outcome = Outcome::compile_error;
  result.message = "the answer does not compile";
  result.compiler_output = to_valid_utf8(program.log);
  result.rubric = empty_rubric(lab, "needs an answer that compiles");
  result.failures = {"compile-error"};
  return false;
}

void Grading::drop_labs_sources() {
  std::set<std::string> quoted;
  const auto note = [&](const std::vector<Location>& locations) {
    for (const Location& at : locations) quoted.insert(at.file);
  };
  for (const Finding& finding : result.findings) note(finding.locations);
  for (const TestResult& test : result.tests) {
    for (const Finding& finding : test.findings) note(finding.locations);
    if (test.trace) note(test.trace->locations);
  }
  for (const sim::KernelReport& kernel : result.kernels) {
    for (const sim::LineReport& line : kernel.lines) quoted.insert(line.location.file);
  }
  std::erase_if(result.sources, [&](const SourceFile& source) {
    const auto labs = std::ranges::find(answer_.lab_files, source.name, &submission::Source::name);
    return labs != answer_.lab_files.end() && labs->text == source.text &&
           !quoted.contains(source.name);
  });
}

// A lab's author may not have said that it needs a newer card.
void Grading::require_solution_for_chip() const {
  if (&chip() == &default_chip() || !fs::exists(lab.solution())) return;
  if (paths == std::vector{lab.solution()}) return;
  if (build_for_lab(lab, load_answer(lab, {lab.solution()}, true), {}).ok()) return;
  throw Failure(fmt::format("the {} cannot run the lab {}: its solution does not compile for it",
                            chip().name, lab.name));
}

std::string Grading::replay_command(const std::string& test, Device device) const {
  std::vector<std::string> words = {"gpulab", options.mode == Mode::check ? "check" : "grade",
                                    lab.name};
  for (const fs::path& path : paths) words.push_back(shell_quote(path.string()));
  words.insert(words.end(), {"--device", device == Device::gpu ? "gpu" : "sim", "--seed",
                             shell_quote(subject.seed), "--test", shell_quote(test)});
  if (!options.chip.empty()) words.insert(words.end(), {"--chip", shell_quote(options.chip)});
  for (const std::string& word : options.nvcc_args) {
    words.push_back(shell_quote("--nvcc-args=" + shell_quote(word)));
  }
  return join(words, " ");
}

std::vector<Record> Grading::run_on(const Subject& runner, const std::vector<PlannedTest>& chosen) {
  const bool on_gpu = runner.device == Device::gpu;
  std::vector<Record> records =
      run_tests(runner, chosen, options.void_tests, on_gpu ? 1 : jobs(), options.scope.needs_test,
                on_gpu ? std::span<FollowUp>() : samples);
  for (Record& record : records) {
    record.result.replay = replay_command(record.result.name, runner.device);
    if (!record.our_failure.empty()) give_up(record);
  }
  return records;
}

std::vector<Record> Grading::run_on_simulator(const std::vector<PlannedTest>& chosen) {
  return run_on(subject, chosen);
}

// The words may hold figures that student code chose, so a hidden test's stay with that test.
void Grading::give_up(const Record& record) {
  if (!record.result.hidden) throw Unsupported(record.our_failure, record.unsupported_at);
  result.tests = {record.result};
  result.tests.back().message = record.our_failure;
  throw Failure("gpulab could not run the hidden test " + record.result.name);
}

// None if this card cannot run it, in which case the simulator's verdict stands.
std::optional<Subject> Grading::build_for_gpu(int compute_capability) {
  Subject on_gpu{.lab = &lab, .seed = subject.seed, .device = Device::gpu};
  // A handout has none for a whole program, which is not timed on a GPU.
  const bool has_reference = !lab.program || fs::exists(lab.solution());
  side_by_side({[&] { on_gpu.program = build_for_lab(lab, answer_, build_options(Device::gpu)); },
                [&] {
                  if (has_reference) gpu_reference_ = build_gpu_reference(lab, compute_capability);
                }});
  on_gpu.reference = gpu_reference_.executable;
  if (on_gpu.program.ok() && (gpu_reference_.ok() || !has_reference)) return on_gpu;
  use_card(std::nullopt,
           fmt::format("{} does not build for the {} here, so the simulator graded this",
                       on_gpu.program.ok() ? "the reference" : "the answer", result.device_name));
  return std::nullopt;
}

std::vector<Record> Grading::run_on_gpu(const std::vector<PlannedTest>& chosen) {
  if (!card) return {};
  const gpu::Card in_use = *card;
  const std::optional<Subject> on_gpu = build_for_gpu(in_use.compute_capability);
  if (!on_gpu) return {};
  const Descriptor turn = gpu::lock_card(in_use);
  std::vector<Record> records = run_on(*on_gpu, chosen);
  for (const Record& record : records) {
    if (record.failed()) require_working_card(*on_gpu, test_named(record.result.name));
  }
  return records;
}

// A card that is failing, or has no memory left, must not cost the answer its points.
void Grading::require_working_card(Subject on_gpu, const PlannedTest& test) {
  if (!gpu_reference_.ok()) return;
  on_gpu.program = gpu_reference_;
  const Record record = run_on(on_gpu, {test}).front();
  if (!record.failed()) return;
  give_up({.result = {.name = test.name, .hidden = test.hidden},
           .our_failure = fmt::format("the reference solution fails {} on this GPU too: {}",
                                      test.name, record.result.message)});
}

}  // namespace gpulab::judge
