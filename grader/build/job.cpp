#include "build/job.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>

#include "build/library_headers.h"
#include "build/nans.h"
#include "build/newer_features.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

// All the units compiled, and then linked if they all succeeded.
WholeAttempt compile_and_link(const std::vector<Unit>& units, const Job& job,
                              const CompilerDriver& driver) {
  std::vector<Attempt> steps(units.size());
  std::vector<Nans> nans(units.size());
  parallel_for(units.size(), [&](std::size_t i) {
    steps[i] = driver.compile(units[i], i);
    nans[i] = nans_in(steps[i].output.bytes, units[i], i, driver);
  });

  WholeAttempt whole{{.ok = true, .from_cache = true}};
  for (const Nans of_unit : nans) whole.nans = std::max(whole.nans, of_unit);
  const auto add = [&](const Attempt& step) {
    whole.ok = whole.ok && step.ok;
    whole.output.log += step.output.log;
    if (whole.limit_passed.empty()) whole.limit_passed = step.limit_passed;
  };
  std::vector<std::string> objects;
  for (Attempt& step : steps) {
    add(step);
    whole.from_cache = whole.from_cache && step.from_cache;
    whole.fatbin_hashes.insert(step.output.fatbin_hash);
    objects.push_back(std::move(step.output.bytes));
  }
  if (!whole.ok) return whole;
  objects.insert(objects.end(), job.objects.begin(), job.objects.end());
  Attempt linked = driver.link(objects, job.other_inputs);
  add(linked);
  whole.output.bytes = std::move(linked.output.bytes);
  return whole;
}

// Whether device code crosses files, or launches kernels.
bool needs_device_link(const Attempt& attempt) {
  constexpr std::array kSigns = {"Unresolved extern", "is treated as a static definition",
                                 "requires separate compilation", "__cudaRegisterLinkedBinary"};
  return std::ranges::any_of(kSigns,
                             [&](const char* sign) { return attempt.output.log.contains(sign); });
}

WholeAttempt attempt_job(const Job& job, CompilerDriver driver) {
  std::vector<Unit> units = job.units;
  WholeAttempt attempt = compile_and_link(units, job, driver);
  while (!attempt.ok && !job.context.is_answer && supply_missing_header(attempt.output.log)) {
    attempt = compile_and_link(units, job, driver);
  }
  if (needs_device_link(attempt)) {
    driver = driver.linking_device_code();
    attempt = compile_and_link(units, job, driver);
  }
  if (attempt.ok || job.context.is_answer) return attempt;
  const auto missing = missing_cuda_calls(parse_diagnostics(attempt.output.log));
  if (missing.empty()) return attempt;
  units.push_back(stand_ins_for(missing));
  return compile_and_link(units, job, driver);
}

std::shared_ptr<const TempFolder> folder_for_programs() {
  auto folder = std::make_shared<const TempFolder>();
  struct statvfs mount{};
  const bool forbids_programs =
      statvfs(folder->path().c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0;
  return forbids_programs ? std::make_shared<const TempFolder>(cache_folder()) : folder;
}

bool stops_the_build(const Finding& finding) {
  return finding.kind == Kind::compile_error || finding.kind == Kind::missing_entry_point;
}

Finding unexplained_failure(const Attempt& attempt) {
  if (!attempt.limit_passed.empty()) {
    return {.kind = Kind::compile_error,
            .message = "the compiler " + attempt.limit_passed + ", and was stopped",
            .help = "look for a huge unrolled loop, array or template, or an #include of a device"};
  }
  return {.kind = Kind::compile_error,
          .message = "the compiler failed on this code",
          .notes = {printable(shorten(trim(without_resources(attempt.output.log)), 1000))}};
}

}  // namespace

Unit stand_ins_for(const std::set<std::string>& calls) {
  Unit unit{
      .extension = ".c", .text = "int gpulab_lack(const char*);\n", .flags = {"-Xcompiler=-fPIC"}};
  for (const std::string& name : calls) {
    unit.text += fmt::format("int {0}(void) {{ return gpulab_lack(\"{0}\"); }}\n", name);
  }
  return unit;
}

Program program_from(const WholeAttempt& attempt, const Context& context, unsigned architecture) {
  const std::string& log = attempt.output.log;
  Program program{.findings = explain(parse_diagnostics(log), context),
                  .log = without_resources(log),
                  .kernels = parse_resources(log, architecture),
                  .fatbin_hashes = attempt.fatbin_hashes,
                  .nan_literals_are_unset = attempt.nans == Nans::from_unset_variables,
                  .from_cache = attempt.from_cache};
  if (attempt.ok) {
    std::erase_if(program.findings, stops_the_build);  // a #pragma can print anything
    program.home = folder_for_programs();
    program.executable = *program.home / "program";
    write_scratch_file(program.executable, attempt.output.bytes);
    permissions(program.executable, static_cast<std::filesystem::perms>(0555));
  } else if (!attempt.limit_passed.empty() ||
             std::ranges::none_of(program.findings, stops_the_build)) {
    program.findings.insert(program.findings.begin(), unexplained_failure(attempt));
  }
  return program;
}

Program run_job(const Job& job, const CompilerDriver& driver) {
  WholeAttempt attempt = attempt_job(job, driver);
  const bool may_be_the_machine =
      !attempt.ok && attempt.limit_passed.empty() &&
      !blames_own_code(parse_diagnostics(attempt.output.log), job.context);
  if (may_be_the_machine) {
    driver.require_working_compiler();
    attempt = attempt_job(job, driver);
  }

  Program program = program_from(attempt, job.context, driver.architecture());
  program.nan_literals_are_unset &= job.other_inputs.empty();
  const bool is_explained = !attempt.ok && program.findings.front() != unexplained_failure(attempt);
  if (is_explained && driver.target() == Target::simulator) {
    name_newer_features(program.findings, [&](unsigned architecture) {
      const Attempt newer = attempt_job(job, driver.simulating(architecture));
      return explain(parse_diagnostics(newer.output.log), job.context);
    });
  }
  return program;
}

}  // namespace gpulab::build
