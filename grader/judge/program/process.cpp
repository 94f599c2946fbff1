#include "judge/program/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "common/harness/program_start.h"
#include "course/program.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;

// The program may have left anything under that name, and the judge can read more than it can.
std::string read_if_regular(const fs::path& file, std::size_t limit) {
  std::error_code absent;
  return fs::is_regular_file(fs::symlink_status(file, absent)) &&
                 fs::hard_link_count(file, absent) == 1 && access(file.c_str(), R_OK) == 0
             ? read_file(file, limit)
             : "";
}

}  // namespace

ProgramProcess::ProgramProcess(Command command, sandbox::Policy policy,
                               const suite::Invocation& invocation, const course::Lab& lab)
    : invocation_(invocation) {
  if (invocation.outputs.size() > harness::kLentFiles / 2) {
    throw Failure("a test asks for too many of a program's files");
  }
  policy.scratch = folder_.path();
  const auto give = [&](const std::string& name, const std::string& bytes) {
    write_scratch_file(folder_ / name, bytes);
    policy.limits.file_bytes += bytes.size();
  };
  for (const std::string& name : lab.data) give(name, read_file(lab.folder / name));
  for (const suite::NamedFile& file : invocation.files) give(file.name, file.bytes);
  const Descriptor input = memory_file();
  write_all(input.get(), invocation.input);
  lseek(input.get(), 0, SEEK_SET);
  command.descriptors.insert(
      command.descriptors.end(),
      {{input.get(), STDIN_FILENO}, {out_.get(), STDOUT_FILENO}, {errors_.get(), STDERR_FILENO}});
  if (!policy.gpu && !policy.layers.landlock && policy.layers.seccomp) lend_files(command);
  confined_.emplace(command, policy);
}

void ProgramProcess::lend_files(Command& command) {
  for (int i = 0; i < harness::kLentFiles; ++i) {
    command.descriptors.push_back(
        {lent_.emplace_back(memory_file()).get(), harness::kFirstLentFile + i});
  }
  command.environment.push_back(
      fmt::format("{}={}", harness::kLentFilesVariable, join(invocation_.outputs, "\n")));
}

suite::Outputs ProgramProcess::outputs() const {
  const sandbox::Limits limits;
  suite::Outputs outputs{
      {{course::kStandardOutput, read_from_start(out_.get(), limits.output_bytes)},
       {course::kStandardError, read_from_start(errors_.get(), limits.output_bytes)}}};
  for (std::size_t i = 0; i < invocation_.outputs.size(); ++i) {
    const std::string& name = invocation_.outputs[i];
    outputs.files.push_back({name, lent_.empty()
                                       ? read_if_regular(folder_ / name, limits.file_bytes)
                                       : read_from_start(lent_[i].get(), limits.file_bytes)});
  }
  return outputs;
}

}  // namespace gpulab::judge
