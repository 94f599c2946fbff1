#include "judge/student_process.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cstring>

#include "judge/buffers.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

std::string text_of(const harness::Reply& reply) {
  return printable_line({reply.text.data(), strnlen(reply.text.data(), reply.text.size())});
}

std::string describe_type(harness::ValueType type) {
  using Class = harness::ValueType::Class;
  const std::string size = count_of(type.size, "byte");
  switch (type.of) {
    case Class::nothing:
      return "nothing";
    case Class::plain:
      return "a struct or an enum of " + size;
    case Class::real:
      return "a floating-point number of " + size;
    case Class::signed_whole:
      return "a signed integer of " + size;
    case Class::unsigned_whole:
      return "an unsigned integer of " + size;
    case Class::other:
      break;
  }
  return "a pointer, or an object that cannot be copied as bytes";
}

}  // namespace

StudentProcess::StudentProcess(Command command, sandbox::Policy policy, const HostArena& memory,
                               const course::Lab& lab) {
  if (!lab.data.empty()) policy.scratch = folder_.emplace(sandbox::make_scratch()).path();
  for (const std::string& name : lab.data) {
    write_scratch_file(policy.scratch / name, read_file(lab.folder / name));
  }
  auto [ours, theirs] = make_socket_pair();
  command.descriptors.push_back({theirs.get(), harness::kSocket});
  command.descriptors.push_back({memory.descriptor(), harness::kHostMemory});
  confined_.emplace(command, policy);
  socket_ = std::move(ours);
}

std::string StudentProcess::output() const {
  return shorten(to_valid_utf8(confined_->output()), kShownOutputBytes);
}

void StudentProcess::send(const harness::Request& request) {
  while (::send(socket_.get(), &request, sizeof(request), MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

std::optional<harness::Reply> StudentProcess::receive() {
  harness::Reply reply;
  ssize_t size = 0;
  do {
    size = recv(socket_.get(), &reply, sizeof(reply), MSG_WAITALL);
  } while (size < 0 && errno == EINTR);
  return size == sizeof(reply) ? std::optional(reply) : std::nullopt;
}

CallOutcome StudentProcess::outcome_of(const Call& call,
                                       const std::optional<harness::Reply>& reply) {
  const auto failed = [&](const std::string& how) {
    return CallOutcome{.failures = {fmt::format("`{}` {}", call.name, how)}};
  };
  if (!reply) {
    const sandbox::Outcome end = confined_->wait();
    sandbox::require_no_time_out(end, "the program");
    CallOutcome outcome = failed("never returned: the program " +
                                 (end.ok() ? "ended early, with exit status 0" : end.explanation));
    outcome.timed_out = end.exceeded != sandbox::Limit::none;
    return outcome;
  }
  switch (reply->status) {
    case harness::Status::returned:
      return {.returned = true};
    case harness::Status::wrong_arguments:
      return failed("does not take the arguments that the test passes");
    case harness::Status::wrong_result:
      if (!call.result) break;
      return failed(fmt::format("is declared to return {}, and the test asks for {}",
                                describe_type(reply->returns),
                                describe_type(value_type_of(*call.result))));
    case harness::Status::device_error:
      return failed("failed on the GPU: " + text_of(*reply));
    case harness::Status::no_device:
      throw Failure("the program under test cannot use the device: " + text_of(*reply));
  }
  return failed("wrote to the grader's own connection");
}

}  // namespace gpulab::judge
