#include "sim/device/device.h"

#include <fmt/core.h>
#include <poll.h>

#include <array>

#include "finding/lacks.h"
#include "sim/device/allocation.h"
#include "sim/device/calls.h"
#include "sim/device/context.h"
#include "sim/device/host_access.h"
#include "sim/device/host_functions.h"
#include "sim/device/wording.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::sim {
namespace {

static_assert(wire::kDeviceBegin == kDeviceBegin && wire::kDeviceEnd == kDeviceEnd);
static_assert(std::string_view(wire::kDescriptorVariable) == kDeviceVariable);

constexpr std::size_t kMostThreads = 100'000;

const Calls& all_calls() {
  static const Calls calls = [] {
    Calls all;
    for (const auto table : {
             allocation_calls,   array_calls,        array_copy_calls,    blas_helper_calls,
             blas_matrix_calls,  blas_product_calls, blas_vector_calls,   capture_calls,
             copy_calls,         crash_calls,        device_calls,        event_calls,
             executable_calls,   graph_calls,        host_function_calls, host_memory_calls,
             interprocess_calls, kernel_calls,       launch_calls,        managed_calls,
             node_calls,         pool_calls,         process_calls,       random_calls,
             setting_calls,      stream_calls,       tensor_map_calls,    texture_calls,
             user_object_calls,  endless_loop_calls,
         }) {
      all.merge(table());
    }
    return all;
  }();
  return calls;
}

CurrentCall call_in(const wire::Request& request) {
  std::string_view name = request.name.data();
  const auto strip = [&](std::string_view suffix) {
    const bool has_it = name.ends_with(suffix);
    if (has_it) name.remove_suffix(suffix.size());
    return has_it;
  };
  const bool has_per_thread_stream = strip("_ptsz") || strip("_ptds");
  const bool is_second_version = strip("_v2");
  return {request, std::string(name), has_per_thread_stream, is_second_version};
}

[[noreturn]] void refuse_unknown_call(Context& context) {
  const std::string& name = context.call.name;
  const bool is_plausible =
      (name.starts_with("cu") || name.starts_with("n") || name.starts_with("__cuda")) &&
      std::all_of(name.begin(), name.end(),
                  [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  if (is_plausible) {
    throw lacking_call(name, context.lines.line_of(context.call.request.stack));
  }
  context.report({.kind = Kind::crash,
                  .message = "the program has garbled its connection to the simulated GPU",
                  .help = "look for a stray write in host code"});
  throw Halted();
}

void admit(Context& context, const Call& call) {
  const std::string& name = context.call.name;
  if (name.starts_with("cu") && !name.starts_with("cudaGetError")) {
    refuse_in_host_function(context,
                            call.needs_working_device ? Severity::error : Severity::warning);
  }
  watch_for_second_gpu(context, call.needs_working_device);
  if (!call.needs_working_device) return;
  if (context.sticky_error != cudaSuccess) throw CallFailed(context.sticky_error);
  if (context.queue.is_full() && context.queue.holds_blocked_work()) throw Blocked();
}

int handle_call(Context& context) {
  const Call* const call = find_call(context.call.name);
  if (call == nullptr) refuse_unknown_call(context);
  const bool is_counted = context.call.name.starts_with("cuda");
  if (is_counted) ++context.activity.calls[context.call.name];
  context.charge(0);
  if (context.is_graded && context.call.name.starts_with("cu")) count_call(context);
  const std::uint64_t first_work = context.queue.next_number();
  try {
    admit(context, *call);
    const cudaError_t result = call->handle(context, context.call.request.arguments);
    context.queue.run_process_work();
    return result;
  } catch (const Blocked&) {
    context.queue.withdraw_from(first_work);
    if (is_counted) --context.activity.calls[context.call.name];
    return wire::kBlocked;
  } catch (const CallFailed& failure) {
    if (context.last_errors.size() >= kMostThreads) context.last_errors.clear();
    if (failure.code != cudaSuccess && failure.code != cudaErrorNotReady) {
      context.last_errors[context.call.request.thread] = failure.code;
    }
    return failure.code;
  } catch (const Unsupported& lack) {
    if (lack.where().line != 0) throw;
    throw Unsupported(lack.what(), context.lines.line_of(context.call.request.stack));
  }
}

void answer_next_call(Context& context) {
  constexpr double kMsPerNanosecond = 1e-6;
  context.call = call_in(context.peer.next_request());
  // A lab's counters of overlap come from the timeline, and must not depend on the machine's load.
  if (context.is_graded) {
    const double now_ms = context.queue.host_ms();
    context.queue.set_host_time(
        context.thread_clocks.switch_to(context.call.request.thread, now_ms));
  } else {
    context.queue.pass_host_time(static_cast<double>(context.call.request.host_nanoseconds) *
                                 kMsPerNanosecond);
  }
  SharingTurn turn(context);
  const int result = handle_call(context);
  turn.publish();
  context.timers.note_call(context.call.name);
  if (context.queue.has_new_host_function()) context.peer.direct({wire::Directive::wake});
  if (!context.call.name.starts_with(wire::kUnanswered)) context.peer.finish_call(result);
}

}  // namespace

const Call* find_call(std::string_view name) {
  const auto found = all_calls().find(name);
  return found != all_calls().end() ? &found->second : nullptr;
}

struct Device::State {
  State(DeviceOptions options, std::pair<Descriptor, Descriptor> sockets)
      : context(std::move(options), std::move(sockets.first)),
        process_socket(std::move(sockets.second)) {}

  void halt(int status) {
    has_halted = true;
    context.queue.abandon();
    refuse_wait_for_another_process(context);
    context.peer.order_exit(status);
  }

  Allocation& lent_buffer(Address first, std::size_t size) const {
    Allocation* buffer = context.memory.find(first);
    if (buffer == nullptr || !context.lent.contains(buffer->address) ||
        !buffer->contains(first, size)) {
      throw Failure("a test uses device memory that it did not allocate");
    }
    return *buffer;
  }

  Context context;
  Descriptor process_socket;
  bool has_halted = false;
};

Device::Device(DeviceOptions options)
    : state_(std::make_unique<State>(std::move(options), make_socket_pair())) {}

Device::Device(DeviceOptions options, Descriptor socket)
    : state_(std::make_unique<State>(std::move(options),
                                     std::pair(std::move(socket), Descriptor()))) {}

Device::~Device() = default;

int Device::process_descriptor() const { return state_->process_socket.get(); }
void Device::process_started() { state_->process_socket.close(); }

Device::Stop Device::serve(int watched, std::chrono::milliseconds timeout) {
  using Clock = std::chrono::steady_clock;
  if (state_->has_halted) return Stop::halted;
  const auto deadline = Clock::now() + timeout;
  const bool is_timed = timeout.count() >= 0;
  try {
    if (!is_timed && watched < 0) {
      for (;;) answer_next_call(state_->context);
    }
    for (;;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      std::array<pollfd, 2> ends{
          {{state_->context.peer.descriptor(), POLLIN, 0}, {watched, POLLIN, 0}}};
      poll(ends.data(), ends.size(), is_timed ? std::max(0, static_cast<int>(left.count())) : -1);
      // The device's socket goes first, so that what the process said before it is all heard.
      if (ends[0].revents != 0) {
        answer_next_call(state_->context);
      } else if (ends[1].revents != 0) {
        return Stop::ready;
      }
      if (is_timed && Clock::now() >= deadline) return Stop::timeout;
    }
  } catch (const Disconnected&) {
    return Stop::disconnected;
  } catch (const Halted& halted) {
    state_->halt(halted.status);
    return Stop::halted;
  }
}

bool Device::synchronize() {
  if (state_->has_halted) return false;
  try {
    if (state_->context.queue.drop_process_work()) state_->context.has_skipped_work = true;
    state_->context.queue.wait_for_all();
  } catch (const Disconnected&) {
    state_->context.queue.abandon();  // the process ended in the middle of a copy
  } catch (const Halted& halted) {
    state_->halt(halted.status);
  }
  return !state_->has_halted;
}

void Device::finish(bool succeeded) {
  Context& context = state_->context;
  if (!synchronize()) return;
  if (!context.has_had_error) {
    for (Finding& finding : context.timers.findings()) context.report(std::move(finding));
  }
  close_all_to_host(context);
  if (!context.output.empty()) {
    Location launch = context.printed_by;
    launch.label = "launched here";
    context.report({.kind = Kind::missing_sync,
                    .severity = Severity::warning,
                    .message = "the program ends without waiting for its kernel, so what the "
                               "kernel prints is lost",
                    .locations = {launch},
                    .notes = {fmt::format("it would have begun: {}",
                                          shorten(split_lines(context.output).front(), 60))},
                    .help = "call `cudaDeviceSynchronize()` after the launch"});
  }
  if (succeeded && !context.has_had_error) report_leaks();
}

bool Device::has_exited_with_zero() const { return state_->context.process.exit_status == 0; }

void Device::report_leaks() { sim::report_leaks(state_->context); }

void Device::set_budget(std::uint64_t warp_instructions) {
  state_->context.budget = warp_instructions;
  state_->context.spending = {.granted = warp_instructions};
  state_->context.is_graded = true;
}

Activity Device::take_activity() {
  Context& context = state_->context;
  Activity activity = std::exchange(context.activity, {});
  activity.totals.unchecked_launches = activity.unchecked_launches;
  std::exchange(context.overlap, {}).count_into(activity.totals);
  activity.findings = std::exchange(context.findings, {}).all();
  context.has_skipped_work = false;
  return activity;
}

Address Device::allocate(std::size_t size, std::string name) {
  Allocation* buffer = state_->context.memory.allocate(size, Residence::device, {});
  if (buffer == nullptr) throw lacking("this many allocations in one run");
  buffer->name = std::move(name);
  state_->context.lent.insert(buffer->address);
  return buffer->address;
}

void Device::write(Address to, std::span<const std::byte> bytes) {
  Allocation& buffer = state_->lent_buffer(to, bytes.size());
  state_->context.memory.write(buffer, to - buffer.address, bytes);
}

UnsetBytes Device::read(Address from, std::span<std::byte> bytes) {
  Allocation& buffer = state_->lent_buffer(from, bytes.size());
  UnsetBytes unset = state_->context.memory.read(buffer, from - buffer.address, bytes);
  for (const Finding& cause : unset.causes) state_->context.report(cause);
  if (auto nan = state_->context.memory.take_cause_of_nan(bytes)) state_->context.report(*nan);
  return unset;
}

void Device::unset(Address buffer) { state_->context.memory.unset(state_->lent_buffer(buffer, 0)); }

void Device::release(Address buffer) {
  state_->context.memory.release(state_->lent_buffer(buffer, 0), {});
  state_->context.lent.erase(buffer);
}

}  // namespace gpulab::sim
