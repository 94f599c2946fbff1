#include "judge/reference.h"

#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "build/cache.h"
#include "build/toolchain.h"
#include "judge/answer.h"
#include "judge/plan.h"
#include "judge/workers.h"
#include "sim/model/metrics.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFiguresFile = "reference.json";
constexpr const char* kCodeFile = "reference.o";
constexpr int kFormat = 1;

nlohmann::json json_of(const Reference& reference) {
  nlohmann::json json = {{"sizes", reference.sizes},
                         {"work", reference.work},
                         {"modelled_ms", reference.modelled_ms},
                         {"kernel_ms", reference.kernels.time.ms},
                         {"task_ms", reference.task_times},
                         {"limits", nlohmann::json::array()}};
  for (const auto& [name, field] : sim::counter_fields()) {
    json["counters"][std::string(name)] = reference.kernels.counters.*field;
  }
  for (const sim::TimeLimit& limit : reference.kernels.time.limits) {
    json["limits"].push_back({{"name", limit.name}, {"ms", limit.ms}});
  }
  for (const sim::Loss& loss : reference.kernels.losses) {
    json["losses"][name_of(loss.kind)] = loss.ms;
  }
  if (const auto& large = reference.large) {
    json["large"] = {{"sizes", large->sizes}, {"modelled_ms", large->modelled_ms}};
  }
  return json;
}

Reference reference_in(const nlohmann::json& json) {
  Reference reference{json.at("sizes"), json.at("work"), json.at("modelled_ms")};
  reference.kernels.name = "reference";
  reference.kernels.time.ms = json.at("kernel_ms");
  for (const auto& [name, field] : sim::counter_fields()) {
    // An older gpulab's recording lacks the newer counters.
    reference.kernels.counters.*field = json.at("counters").value(std::string(name), 0ULL);
  }
  for (const nlohmann::json& limit : json.at("limits")) {
    reference.kernels.time.limits.push_back({limit.at("name"), limit.at("ms")});
  }
  if (json.contains("large")) {
    reference.large = {json.at("large").at("sizes"), json.at("large").at("modelled_ms")};
  }
  reference.task_times = json.value("task_ms", sim::TaskTimes{});
  const nlohmann::json losses = json.value("losses", nlohmann::json::object());
  for (const auto& [kind, name] : std::views::enumerate(names_of(Kind{}))) {
    sim::add_loss(reference.kernels.losses, {static_cast<Kind>(kind), losses.value(name, 0.0)});
  }
  return reference;
}

// The first case's figures lie at the top, as in the handouts that could have no other.
std::string to_json(const std::vector<Reference>& references) {
  nlohmann::json json = json_of(references.front());
  json["format"] = kFormat;
  for (const Reference& reference : references | std::views::drop(1)) {
    json["more_cases"].push_back(json_of(reference));
  }
  return json.dump(2) + "\n";
}

std::vector<Reference> from_json(const std::string& text, const fs::path& file,
                                 std::size_t count) try {
  const nlohmann::json json = nlohmann::json::parse(text);
  if (json.at("format") != kFormat) throw Failure(file.string() + " is from another gpulab");
  std::vector<Reference> references = {reference_in(json)};
  for (std::size_t i = 1; i < count; ++i) {
    references.push_back(reference_in(json.at("more_cases").at(i - 1)));
  }
  return references;
} catch (const nlohmann::json::exception& error) {
  throw Failure(fmt::format("{} is damaged; take it from the handout again ({})", file.string(),
                            error.what()));
}

build::Program build_solution(const course::Lab& lab, const build::Options& options) {
  build::Program program = build_for_lab(lab, load_answer(lab, {lab.solution()}, true), options);
  if (!program.ok()) {
    throw Failure(
        fmt::format("the reference solution of {} does not compile; staff can see why "
                    "with `gpulab verify`",
                    lab.name));
  }
  return program;
}

Reference simulate(const Subject& subject, const PlannedTest& speed_test, bool may_sample) {
  const Record record = in_worker([&] { return run_test(subject, speed_test); });
  if (record.result.verdict != Verdict::passed || record.calls.empty()) {
    throw Failure(
        fmt::format("the reference solution of {} does not pass {}; staff can see why "
                    "with `gpulab verify`",
                    subject.lab->name, speed_test.name));
  }
  Reference reference{.sizes = record.result.sizes, .modelled_ms = record.modelled_ms()};
  for (const Usage& call : record.calls) reference.work += call.work;
  for (const sim::KernelReport& kernel : record.kernels()) reference.kernels.add(kernel);
  reference.task_times = record.timeline().task_times();
  if (may_sample) reference.large = sample_large_case(subject, speed_test, record).large;
  return reference;
}

std::vector<Reference> simulate_all(const course::Lab& lab, const std::vector<PlannedTest>& tests) {
  const Subject subject{.lab = &lab, .seed = "reference", .program = build_solution(lab, {})};
  std::vector<Reference> references;
  references.reserve(lab.speed_cases.size());
  for (const course::SpeedCase& one : lab.speed_cases) {
    references.push_back(simulate(subject, test_named(tests, one.test), one.may_be_sampled));
  }
  return references;
}

// Changes with the solution, what it includes, and gpulab and its compilers.
std::string solution_key(const course::Lab& lab, std::string_view purpose) {
  Hasher hasher;
  hasher.add(purpose).add(build::toolchain().identity).add_folder(data_file("common/include"));
  hasher.add(std::to_string(fs::last_write_time(own_executable()).time_since_epoch().count()));
  hasher.add(read_file(lab.folder / "lab.toml")).add(chip().profile);
  for (const auto& source : load_answer(lab, {lab.solution()}, true).sources)
    hasher.add(source.text);
  for (const std::string& name : lab.data) hasher.add(read_file(lab.folder / name));
  for (const course::Case& one : lab.cases()) {
    for (const fs::path& file : one.files) hasher.add(read_file(file));
  }
  for (const fs::path& file : lab.program.value_or(course::Program{}).files)
    hasher.add(read_file(lab.folder / file));
  for (const fs::path& side : {lab.folder, lab.staff_folder}) {
    if (fs::exists(side / course::kDataFolder)) hasher.add_folder(side / course::kDataFolder);
  }
  return hasher.hex();
}

std::string cached(const std::string& key, const std::function<std::string()>& make) {
  const build::Cache cache;
  if (auto artifact = cache.load(key)) return std::move(artifact->bytes);
  const build::Artifact artifact{make()};
  cache.store(key, artifact);
  return artifact.bytes;
}

std::string run_tool(const std::vector<std::string>& arguments) {
  const Captured run = run_command({.arguments = arguments});
  if (!run.exit.ok()) throw Failure(fmt::format("{} failed:\n{}", arguments[0], run.err));
  return run.out;
}

// Machine code runs on later cards of its own generation, so each generation's first will do.
std::vector<std::string> machine_code_flags(int least_capability) {
  std::map<long, long> first_of_generation;
  const std::string names = run_tool({build::toolchain().nvcc, "--list-gpu-code"});
  for (const std::string_view name : split_lines(names)) {
    const long capability = std::strtol(replace_all(name, "sm_", "").c_str(), nullptr, 10);
    if (capability < std::max(least_capability, 70)) continue;
    long& first = first_of_generation.try_emplace(capability / 10, capability).first->second;
    first = std::min(first, capability);
  }
  std::vector<std::string> flags;
  flags.reserve(first_of_generation.size());
  for (const auto& [generation, first] : first_of_generation) {
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", first));
  }
  return flags;
}

std::string machine_code(const course::Lab& lab) {
  const TempFolder folder;
  for (const auto& source : load_answer(lab, {lab.solution()}, true).sources) {
    make_folders((folder / source.name).parent_path());
    write_scratch_file(folder / source.name, source.text);
  }
  std::vector<std::string> command = machine_code_flags(lab.compute_capability);
  command.insert(
      command.begin(),
      {build::toolchain().nvcc, "-ccbin", build::toolchain().host_compiler, "-c", "-O2",
       "--threads=0", "-Wno-deprecated-gpu-targets", "-DNDEBUG",
       "-Xcompiler=-ffile-prefix-map=" + folder.path().string() + "/=",
       "-I" + data_file("common/include").string(), "-include",
       data_file("common/runtime/compat.h"), folder / lab.file, "-o", folder / kCodeFile});
  run_tool(command);
  const fs::path strip =
      std::string(trim(run_tool({build::toolchain().host_compiler, "-print-prog-name=strip"})));
  run_tool({strip, "--strip-unneeded", folder / kCodeFile});
  return read_file(folder / kCodeFile);
}

}  // namespace

course::KernelWork kernel_work_of(const course::Lab& lab,
                                  const std::vector<Reference>& references) {
  if (lab.gate && lab.gate->kernels_must) return *lab.gate->kernels_must;
  if (references.empty()) return course::KernelWork::compute;
  const sim::Counters& done = references.front().kernels.counters;
  // One instruction can work on four bytes.
  const std::uint64_t computed =
      std::max(2 * done.float_operations,
               4 * (done.data_operations + done.global_atomics + done.shared_atomics));
  return static_cast<double>(computed) >= references.front().work ? course::KernelWork::compute
                                                                  : course::KernelWork::move;
}

std::vector<Reference> reference_figures(const course::Lab& lab,
                                         const std::vector<PlannedTest>& tests) {
  const std::size_t count = lab.speed_cases.size();
  if (count == 0) return {};
  const fs::path recording = lab.folder / kFiguresFile;
  if (!fs::exists(lab.solution())) return from_json(read_file(recording), recording, count);
  const auto in_a_suite = std::ranges::find_if(
      tests, [](const PlannedTest& test) { return !test.hidden && !test.suite.empty(); });
  const std::string key =
      solution_key(lab, in_a_suite != tests.end() ? read_file(in_a_suite->suite) : "cases");
  return from_json(cached(key, [&] { return to_json(simulate_all(lab, tests)); }), "the cache",
                   count);
}

build::Program build_gpu_reference(const course::Lab& lab, int compute_capability) {
  build::Options options{.target = build::Target::gpu, .compute_capability = compute_capability};
  if (fs::exists(lab.solution())) return build_solution(lab, options);
  options.libraries = {lab.folder / kCodeFile};
  return build_for_lab(lab, empty_answer(lab), options);
}

void write_recording(const course::Lab& lab, const std::vector<Reference>& references,
                     const fs::path& folder) {
  if (!references.empty()) write_file(folder / kFiguresFile, to_json(references));
  if (lab.program || !lab.has_work_for_a_gpu()) return;
  write_file(folder / kCodeFile,
             cached(solution_key(lab, kCodeFile), [&] { return machine_code(lab); }));
}

}  // namespace gpulab::judge
