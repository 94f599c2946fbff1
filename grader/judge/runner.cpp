#include "judge/runner.h"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>

#include <algorithm>

#include "support/errors.h"
#include "support/statistics.h"

namespace gpulab::judge {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

// Starting CUDA is no part of a call, and is slow on a cold or crowded machine.
constexpr std::chrono::seconds kStartLimit(120);

// Waiting for the card spins, so the wall-clock limit on each call is the one that bites.
sandbox::Policy gpu_policy() {
  return {
      .gpu = true,
      .limits = {.cpu_seconds = 600, .idle_seconds = 60, .memory_bytes = std::uint64_t{8} << 30}};
}

enum class Waited { signalled, socket_readable, too_long };

Waited wait_for(const std::atomic<std::uint32_t>& signal, std::uint32_t turn, int socket,
                std::chrono::duration<double> limit) {
  constexpr unsigned kSpinsBetweenChecks = 1024;
  const Clock::time_point start = Clock::now();
  for (unsigned spins = 1; signal != turn; ++spins) {
    sched_yield();
    if (spins % kSpinsBetweenChecks != 0) continue;
    pollfd reply{.fd = socket, .events = POLLIN};
    if (poll(&reply, 1, 0) > 0 && signal != turn) return Waited::socket_readable;
    if (Clock::now() - start > limit && signal != turn) return Waited::too_long;
  }
  return Waited::signalled;
}

}  // namespace

Runner::Runner(const std::filesystem::path& program, const course::Lab& lab)
    : buffers_([this](suite::Side side) -> Arena& { return arena_on(side); }),
      process_({.arguments = {program.string()}}, gpu_policy(), host_memory_, lab) {}

SharedArena& Runner::arena_on(suite::Side side) {
  return side == suite::Side::host ? host_memory_ : *device_memory_;
}

std::string Runner::stop() {
  process_.stop();
  return process_.output();
}

std::vector<Runner::Sample> Runner::sample(const Call& call,
                                           bool (suite::Storage::*is_wanted)() const) {
  std::vector<Sample> samples;
  for (const auto& buffer : call.buffers_and_result()) {
    if (!((*buffer).*is_wanted)()) continue;
    const auto stripes = gpu::Stripes::over(buffer->bytes.size(), random_());
    samples.push_back({buffer, buffers_.place_of(buffer), stripes, stripes.gather(buffer->bytes)});
  }
  return samples;
}

std::vector<Runner::Sample> Runner::upload_all_but_a_sample(const Call& call) {
  std::vector<Sample> inputs = sample(call, &suite::Storage::holds_input);
  for (const Sample& input : inputs) {
    input.stripes.scatter(std::vector<std::byte>(input.bytes.size()), input.buffer->bytes);
  }
  buffers_.upload(call);
  for (const Sample& input : inputs) input.stripes.scatter(input.bytes, input.buffer->bytes);
  return inputs;
}

Runner::Timed Runner::time_window(const Call& call, const std::vector<Sample>& inputs,
                                  std::vector<Sample>& outputs,
                                  std::chrono::duration<double> limit) {
  harness::Request request = buffers_.request_for(call);
  harness::Signals& signals = host_memory_.signals();
  request.turn = ++turn_;
  const Clock::time_point asked = Clock::now();
  process_.send(request);
  Waited waited = wait_for(signals.ready, turn_, process_.socket(), kStartLimit);

  const Clock::time_point start = Clock::now();
  Milliseconds in_the_call{};
  if (waited == Waited::signalled) {
    for (const Sample& input : inputs) {
      arena_on(input.buffer->side).write_stripes(input.place, input.stripes, input.bytes);
    }
    const Clock::time_point called = Clock::now();
    signals.go = turn_;
    waited = wait_for(signals.done, turn_, process_.socket(), limit);
    in_the_call = Clock::now() - called;
  }
  for (Sample& output : outputs) {
    output.bytes = arena_on(output.buffer->side).read_stripes(output.place, output.stripes);
  }
  const Clock::time_point end = Clock::now();

  if (waited == Waited::too_long) {
    process_.stop();
    const std::string failure =
        fmt::format("`{}` had not finished on the GPU after {:.0f} s", call.name, limit.count());
    return {{.timed_out = true, .is_too_slow = true, .failures = {failure}}};
  }
  CallOutcome outcome = process_.outcome_of(call, process_.receive());
  if (outcome.returned && waited != Waited::signalled) {
    outcome = {.failures = {fmt::format("`{}` wrote to the grader's own connection", call.name)}};
  }
  const gpu::Lap lap{in_the_call.count(), (end - start - in_the_call).count()};
  return {outcome, {lap, lap}, Milliseconds(start - asked).count()};
}

Runner::Timed Runner::run(const Call& call, bool keep_outputs,
                          std::chrono::duration<double> limit) {
  const std::vector<Sample> inputs = upload_all_but_a_sample(call);
  std::vector<Sample> outputs = sample(call, &suite::Storage::holds_output);
  Timed timed = time_window(call, inputs, outputs, limit);
  if (!timed.outcome.returned || !keep_outputs) return timed;

  timed.outcome.failures = buffers_.download(call);
  for (const Sample& output : outputs) {
    if (output.stripes.gather(output.buffer->bytes) == output.bytes) continue;
    timed.outcome.failures.push_back(fmt::format(
        "`{}` was still being written after `{}` had returned and said that it was done",
        output.buffer->name, call.name));
  }
  return timed;
}

void Runner::repeat(const Call& call, Timed& timed, std::chrono::duration<double> limit) {
  constexpr Milliseconds kRepeating(25);
  constexpr std::size_t kMostRepeats = 400;
  if (!timed.outcome.returned || !timed.outcome.failures.empty()) return;
  if (timed.turn.checked.call_ms > kRepeating.count()) return;
  const std::vector<Sample> inputs = sample(call, &suite::Storage::holds_input);
  std::vector<Sample> outputs = sample(call, &suite::Storage::holds_output);
  std::vector<double> calls;
  std::vector<double> copies;
  const auto end = Clock::now() + kRepeating;
  do {
    Timed again = time_window(call, inputs, outputs, limit);
    if (!again.outcome.returned) {
      timed = std::move(again);
      return;
    }
    calls.push_back(again.turn.checked.call_ms);
    copies.push_back(again.turn.checked.copies_ms);
  } while (Clock::now() < end && calls.size() < kMostRepeats);
  // Whatever else the host does can only add to a time, so a low one is steadier than the median.
  std::ranges::sort(calls);
  timed.turn.repeated = {calls[calls.size() / 10], median(copies)};
}

}  // namespace gpulab::judge
