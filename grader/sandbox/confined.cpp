#include "sandbox/confined.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "sandbox/grants.h"
#include "sandbox/plan.h"
#include "support/errors.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::sandbox {
namespace {

Grants grants_for(const Command& command, const Policy& policy, const std::string& scratch) {
  // The first setting of a variable is the one that counts.
  Grants grants{.environment = command.environment};
  for (const auto& path : policy.readable) grants.readable.push_back(absolute(path));
  grants.add({.environment = {"HOME=" + scratch, "TMPDIR=" + scratch}});
  grants.add(grants_for_any_program());
  if (policy.may_start_programs) grants.add(grants_for_compilers());
  if (policy.gpu) grants.add(grants_for_gpu());
  return grants;
}

// A separate user cannot follow a path through root's home. What needs such a path runs as root
// with no capabilities, and why_unprotected makes sure that Landlock is there when it matters.
bool can_run_as_other_user(const Policy& policy) {
  std::vector<std::filesystem::path> needed = policy.readable;
  if (policy.may_start_programs) needed.insert(needed.end(), {nvcc_path(), host_compiler_path()});
  return policy.layers.other_user && std::all_of(needed.begin(), needed.end(), is_open_to_others);
}

Plan make_plan(const Command& command, const Policy& policy, const std::string& scratch) {
  Grants grants = grants_for(command, policy, scratch);
  Plan plan{.settings = {.limits = policy.limits,
                         .layers = policy.layers,
                         .may_start_programs = policy.may_start_programs,
                         .gpu = policy.gpu,
                         .judge = getpid()},
            .scratch = scratch,
            .program = std::filesystem::absolute(command.arguments.at(0)),
            .arguments = command.arguments,
            .environment = std::move(grants.environment),
            .readable = std::move(grants.readable),
            .writable = std::move(grants.writable)};
  plan.settings.layers.other_user = can_run_as_other_user(policy);
  for (const Passed& passed : command.descriptors) {
    if (passed.theirs > STDERR_FILENO) plan.descriptors.push_back(passed.theirs);
  }
  return plan;
}

std::string explain(const Status& status, const Limits& limits) {
  switch (status.exceeded) {
    case Limit::cpu_time:
      return fmt::format("used more than {:g} s of processor time", limits.cpu_seconds);
    case Limit::idle_time:
      return fmt::format("waited more than {:g} s with nothing to do", limits.idle_seconds);
    case Limit::memory:
      return fmt::format("used more than {} of memory", describe_bytes(limits.memory_bytes));
    case Limit::managed_memory:
      return fmt::format("allocated more than {} of managed memory",
                         describe_bytes(limits.managed_bytes));
    case Limit::library:
      return "loaded one of NVIDIA's maths libraries, which an answer may not use";
    case Limit::tasks:
      return fmt::format("started more than {} threads or processes", limits.tasks);
    case Limit::file_size:
      return fmt::format("wrote more than {} to files", describe_bytes(limits.file_bytes));
    case Limit::output:
      return fmt::format("printed more than {}", describe_bytes(limits.output_bytes));
    case Limit::none:
      break;
  }
  if (status.exit.ok()) return "";
  if (status.stopped && status.exit.signal == SIGKILL) return "was stopped";
  return "ended with " + status.exit.describe();
}

}  // namespace

TempFolder make_scratch() {
  TempFolder folder;
  if (!available_layers().other_user || others_can_enter(folder.path().parent_path()))
    return folder;
  return TempFolder("/tmp");
}

void require_disk_space(const std::filesystem::path& folder) {
  // Asking for the room, unlike asking how much there is, also meets a quota.
  constexpr off_t kRoom = 32 << 20;
  const std::filesystem::path probe = folder / random_hex(8);
  const Descriptor file = open_file(probe, O_WRONLY | O_CREAT | O_EXCL);
  unlink(probe.c_str());
  const int error = posix_fallocate(file.get(), 0, kRoom);
  if (error != 0) throw system_failure("cannot work in " + folder.parent_path().string(), error);
}

void require_no_time_out(const Outcome& outcome, const std::string& what) {
  if (outcome.exceeded != Limit::cpu_time) return;
  throw Failure(fmt::format("{} {}, and was stopped; a faster machine might have finished", what,
                            outcome.explanation));
}

struct Confined::State {
  Policy policy;
  std::optional<TempFolder> own_scratch;
  Descriptor output = memory_file();
  Descriptor statuses;
  std::optional<Process> supervisor;
  int pid = 0;
  bool asked_to_stop = false;
  std::optional<Status> last;

  void start_supervisor(const Command& command) {
    const Descriptor plan = memory_file();
    write_all(plan.get(), encode(make_plan(command, policy, canonical(policy.scratch))));
    const Descriptor input = open_file("/dev/null", O_RDONLY);
    fcntl(output.get(), F_SETFL, O_APPEND);
    auto [reading, writing] = make_pipe();
    statuses = std::move(reading);

    std::vector<Passed> passed = {{input.get(), 0}, {output.get(), 1}, {output.get(), 2}};
    passed.insert(passed.end(), command.descriptors.begin(), command.descriptors.end());
    int spare = 0;
    for (const Passed& one : passed) spare = std::max(spare, one.theirs + 1);
    passed.insert(passed.end(), {{plan.get(), spare}, {writing.get(), spare + 1}});
    supervisor.emplace(Command{.arguments = {built_file("grader/sandbox/gpulab-confine"),
                                             std::to_string(spare), std::to_string(spare + 1)},
                               .descriptors = passed});
  }

  Status next_status() const {
    const std::string bytes = read_all(statuses.get(), sizeof(Status));
    if (bytes.size() != sizeof(Status)) {
      throw Failure("the sandbox's supervisor ended early: " +
                    printable(read_from_start(output.get(), 200)));
    }
    Status status;
    std::memcpy(&status, bytes.data(), sizeof status);
    if (status.failed) throw Failure(read_all(statuses.get()));
    return status;
  }
};

Confined::Confined(const Command& command, const Policy& policy)
    : state_(std::make_unique<State>()) {
  state_->policy = policy;
  if (policy.scratch.empty()) {
    state_->policy.scratch = state_->own_scratch.emplace(make_scratch()).path();
  }
  state_->start_supervisor(command);
  state_->pid = state_->next_status().pid;
}

Confined::~Confined() {
  state_->supervisor->send_signal(SIGTERM);
  try {
    state_->supervisor->wait();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
    // A copy in a forked process has no child to wait for.
  }
}

int Confined::pid() const { return state_->pid; }

std::string Confined::output() const {
  return read_from_start(state_->output.get(), state_->policy.limits.kept_output_bytes);
}

Outcome Confined::wait() {
  if (!state_->last) state_->last = state_->next_status();
  const Status& status = *state_->last;
  const bool ended_by_us =
      status.exceeded != Limit::none || (status.stopped && state_->asked_to_stop);
  if (status.exit.signal == SIGKILL && !ended_by_us) {
    throw Failure("the program was killed from outside; the machine may be short of memory");
  }
  return {status.exit, status.exceeded, explain(status, state_->policy.limits)};
}

Outcome Confined::stop() {
  state_->asked_to_stop = true;
  state_->supervisor->send_signal(SIGTERM);
  return wait();
}

}  // namespace gpulab::sandbox
