// The judge's side of common/testing/program.h.
#include <fmt/core.h>

#include <algorithm>

#include "common/testing/program.h"
#include "judge/fixture.h"
#include "judge/program/run.h"
#include "judge/program/values.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::suite {
namespace {

// The files that the test asks for; or if there are none, what the program printed.
judge::Evidence evidence_in(const Outputs& outputs) {
  constexpr std::size_t kStreams = 2;
  const std::span all(outputs.files);
  judge::Evidence evidence;
  for (const NamedFile& file : all.size() > kStreams ? all.subspan(kStreams) : all.first(1)) {
    evidence.add_unknown(file.bytes);
  }
  return evidence;
}

}  // namespace

const std::string& Outputs::operator[](const std::string& name) const {
  const auto file = std::ranges::find(files, name, &NamedFile::name);
  if (file != files.end()) return file->bytes;
  throw Failure(fmt::format("a test reads `{}`, which its `outputs` do not name", name));
}

bool Outputs::read_bytes(const std::string& name, std::span<std::byte> to, std::size_t each) const {
  const std::string& bytes = (*this)[name];
  if (bytes.size() == to.size()) {
    std::ranges::copy(std::as_bytes(std::span(bytes)), to.begin());
    return true;
  }
  fail(fmt::format("`{}` has {}, and should have {} of {} bytes", name,
                   bytes.size() % each == 0 ? count_of(bytes.size() / each, "value")
                                            : count_of(bytes.size(), "byte"),
                   count_of(to.size() / each, "value"), each));
  return false;
}

std::optional<Outputs> run(const Problem& problem, const Invocation& invocation) {
  judge::Fixture& fixture = judge::Fixture::current();
  if (!fixture.lab().program) throw Failure("a test runs a program, and lab.toml has no [program]");
  if (fixture.has_failed()) return std::nullopt;
  judge::RunRequest request{.invocation = invocation,
                            .work = problem.work(),
                            .terms = problem.terms(),
                            .evidence_in = evidence_in};
  if (fixture.lab().gate && !on_gpu()) {
    for (const NamedFile& file : invocation.files)
      request.inputs.push_back(judge::values_in(file.bytes));
  }
  judge::Run ended = judge::run_once(fixture.subject(), fixture.test(), request);
  if (!fixture.take_run(problem, "", std::move(ended.outcome), ended.printed)) return std::nullopt;
  return std::move(ended.outputs);
}

}  // namespace gpulab::suite
