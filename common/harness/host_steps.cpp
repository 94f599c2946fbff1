#include "host_steps.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "harness_protocol.h"

namespace gpulab::harness {
namespace {

thread_local std::uint64_t steps_taken = 0;
std::atomic<std::uint64_t> steps_allowed = kLeastHostSteps;
std::atomic<bool> has_stepped = false;  // since the last tick

[[noreturn]] void end_call(Status status) {
  const Reply reply{status};
  syscall(SYS_write, kSocket, &reply, sizeof(reply));
  _exit(0);
}

// The compiler leaves an empty block uncounted, so `while (true) {}` takes no steps at all. Any
// other code takes one far sooner than this, on any machine.
void on_second_of_processor_time(int /*signal*/) {
  constexpr int kMostSecondsWithNoStep = 4;
  static std::atomic<int> seconds = 0;
  seconds = has_stepped.exchange(false) ? 0 : seconds + 1;
  if (seconds >= kMostSecondsWithNoStep) end_call(Status::stuck);
}

void watch_for_empty_loops() {
  struct sigaction action{};
  action.sa_handler = on_second_of_processor_time;
  action.sa_flags = SA_RESTART;
  sigaction(SIGVTALRM, &action, nullptr);
  const itimerval every_second{.it_interval = {.tv_sec = 1}, .it_value = {.tv_sec = 1}};
  setitimer(ITIMER_VIRTUAL, &every_second, nullptr);
}

}  // namespace

void allow_host_steps(std::uint64_t steps) {
  steps_taken = 0;
  steps_allowed = steps;
  has_stepped = true;
  watch_for_empty_loops();
}

}  // namespace gpulab::harness

// What -fsanitize-coverage=trace-pc calls.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __sanitizer_cov_trace_pc() {
  using namespace gpulab::harness;
  constexpr auto kRelaxed = std::memory_order_relaxed;
  if (++steps_taken > steps_allowed.load(kRelaxed)) end_call(Status::out_of_steps);
  // Seldom written, so that threads do not fight over it.
  if (!has_stepped.load(kRelaxed)) has_stepped.store(true, kRelaxed);
}
