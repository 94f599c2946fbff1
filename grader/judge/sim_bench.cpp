// Calls on the simulator, where everything is checked and counted.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "judge/buffers.h"
#include "judge/call_time.h"
#include "judge/gate.h"
#include "judge/simulation.h"
#include "judge/student_process.h"
#include "judge/test_job.h"
#include "session/session.h"

namespace gpulab::judge {
namespace {

// A control run takes as much memory again, which a small container has only for smaller calls.
constexpr std::size_t kMostControlledBytes = 20 << 20;

class SimArena final : public Arena {
 public:
  explicit SimArena(sim::Device& device) : device_(device) {}

  Place allocate(std::size_t size, const std::string& name) override {
    return {.block = device_.allocate(size, name), .size = size};
  }
  void release(const Place& place) override { device_.release(place.block); }
  harness::Argument pointer(const Place& place) override {
    return {.kind = harness::Kind::address, .integer = static_cast<std::int64_t>(place.block)};
  }
  void write(const Place& place, std::span<const std::byte> bytes) override {
    device_.write(place.block, bytes);
  }
  void unset(const Place& place) override { device_.unset(place.block); }
  void read(const Place& place, std::span<std::byte> bytes) override {
    device_.read(place.block + place.offset, bytes);
  }

 private:
  sim::Device& device_;
};

// The student's process, with its session and the test's buffers.
class SimulatedProcess {
 public:
  SimulatedProcess(const Subject& subject, const sim::DeviceOptions& options)
      : session_(subject.program, options, build::source_name),
        device_memory_(session_.device()),
        buffers_([this](suite::Side side) -> Arena& {
          return side == suite::Side::host ? static_cast<Arena&>(host_memory_) : device_memory_;
        }),
        process_(session_.command(), {.limits = kHostLimits}, host_memory_, *subject.lab) {}

  // Leaves the outputs in the arena.
  CallOutcome run(const Call& call, std::uint64_t budget) {
    buffers_.upload(call);
    return run_uploaded(call, budget, host_steps_for(call.work));
  }

  CallOutcome run_uploaded(const Call& call, std::uint64_t budget, std::uint64_t host_steps) {
    session_.device().set_budget(budget);
    harness::Request request = buffers_.request_for(call);
    request.host_steps = host_steps;
    process_.send(request);
    if (!session_.serve_until_reply(process_.socket())) return {};
    CallOutcome outcome = process_.outcome_of(call, process_.receive());
    if (outcome.returned) outcome.returned = session_.device().synchronize();
    return outcome;
  }

  Session& session() { return session_; }
  Buffers& buffers() { return buffers_; }
  StudentProcess& process() { return process_; }

 private:
  Session session_;
  HostArena host_memory_;
  SimArena device_memory_;
  Buffers buffers_;
  StudentProcess process_;
};

using Snapshot = std::vector<std::vector<std::byte>>;

Snapshot outputs_of(const Call& call) {
  Snapshot outputs;
  for (const auto& buffer : call.buffers_and_result()) {
    if (!buffer->holds_output()) continue;
    outputs.emplace_back(buffer->bytes.begin(), buffer->bytes.end());
  }
  return outputs;
}

void restore_outputs(const Call& call, const Snapshot& outputs) {
  auto saved = outputs.begin();
  for (const auto& buffer : call.buffers_and_result()) {
    if (!buffer->holds_output()) continue;
    std::copy(saved->begin(), saved->end(), buffer->bytes.begin());
    ++saved;
  }
}

bool is_too_large_to_control(const Call& call) {
  std::size_t bytes = 0;
  for (const auto& buffer : call.buffers()) {
    if (buffer->role != suite::Role::scratch) bytes += buffer->bytes.size();
  }
  return bytes > kMostControlledBytes;
}

GatedCall inputs_of(const Call& call) {
  GatedCall gated{.terms = call.terms};
  std::size_t largest = 0;
  for (const auto& buffer : call.buffers()) {
    const std::size_t bytes = buffer->holds_input() ? buffer->bytes.size() : 0;
    gated.input_bytes += static_cast<double>(bytes);
    if (buffer->side == suite::Side::device) gated.device_input_bytes += static_cast<double>(bytes);
    if (bytes > largest) gated.element_bytes = static_cast<double>(buffer->element_bytes);
    largest = std::max(largest, bytes);
  }
  return gated;
}

// Of the outputs `after` a call, against what its buffers now hold.
double share_of_same(const Call& call, const Snapshot& before, const Snapshot& after) {
  std::vector<Agreement::Bytes> earlier(before.begin(), before.end());
  for (const auto& buffer : call.buffers()) {
    if (buffer->role == suite::Role::input) earlier.emplace_back(buffer->bytes);
  }
  Agreement agreement;
  auto output = after.begin();
  for (const auto& buffer : call.buffers_and_result()) {
    if (buffer->holds_output())
      agreement.add(*output++, buffer->bytes, earlier, buffer->element_bytes);
  }
  return agreement.share();
}

// What an output holds in the arena before a call, so that unwritten cells show as unchanged.
void mark_outputs_unwritten(const Call& call) {
  const auto word = std::as_bytes(std::span(&suite::kUnwritten, 1));
  for (const auto& buffer : call.buffers_and_result()) {
    if (buffer->role != suite::Role::output) continue;
    const std::span<std::byte> bytes = buffer->bytes;
    std::copy_n(word.begin(), std::min(word.size(), bytes.size()), bytes.begin());
    for (std::size_t done = word.size(); done < bytes.size(); done *= 2) {
      std::copy_n(bytes.begin(), std::min(done, bytes.size() - done), &bytes[done]);
    }
  }
}

// Of a sample. A launch that is too large is refused on a GPU too, unless garbage gave its shape.
std::vector<Finding> sure_faults(const sim::Activity& activity) {
  if (std::ranges::any_of(activity.kernels, &sim::KernelReport::ran_in_part)) return {};
  std::vector<Finding> faults = activity.findings;
  std::erase_if(faults, [](const Finding& one) { return one.kind != Kind::bad_launch; });
  return faults;
}

// Gives the memory of whole pages back, which then read as zeros.
void discard_pages(std::span<std::byte> bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* first = bytes.data();
  std::size_t size = bytes.size();
  if (std::align(page, page, first, size) != nullptr)
    madvise(first, size / page * page, MADV_DONTNEED);
}

class SimBench final : public Bench {
 public:
  SimBench(const Subject& subject, bool is_speed_test, const std::string& test,
           sim::trace::Recorder* recorder)
      : subject_(subject),
        is_speed_test_(is_speed_test),
        options_(device_options(subject, test, recorder)),
        student_(subject, options_) {}

  CallOutcome call(const Call& call) override {
    if (options_.estimate && !call.buffers().empty()) return sample(call);
    const std::uint64_t budget = budget_for(call.work, is_speed_test_);
    mark_outputs_unwritten(call);
    const bool is_large = is_too_large_to_control(call);
    const Snapshot before = is_large ? Snapshot{} : outputs_of(call);
    CallOutcome outcome = student_.run(call, budget);
    if (outcome.returned) outcome.failures = student_.buffers().download(call);

    sim::Activity activity = student_.session().take_activity();
    take_findings(activity, outcome);
    if (call.buffers().empty()) {
      set_up_calls_.push_back(call);
      return outcome;
    }
    Usage& usage = outcome.usage.emplace(usage_of(std::move(activity), call.work));
    GatedCall gated = inputs_of(call);
    if (!is_large) {
      gated.control = std::bind_front(&SimBench::control, this, std::cref(call), std::cref(before));
    }
    if (outcome.returned && !has_error(outcome.findings)) judge_call(subject_, gated, usage);
    return outcome;
  }

  Address address_of(const std::shared_ptr<suite::Storage>& buffer) override {
    return buffer->side == suite::Side::device ? student_.buffers().place_of(buffer).block : 0;
  }

  void finish(Record& record) override {
    if (!record.failed()) {
      student_.session().device().report_leaks();
      sim::Activity activity = student_.session().take_activity();
      for (Finding& leak : activity.findings) record.result.findings.push_back(std::move(leak));
    }
    student_.process().stop();
    record.result.output = student_.process().output();
  }

 private:
  // Gives counts, but no outputs, so the test ends here.
  CallOutcome sample(const Call& call) {
    // Host code cannot be sampled, and a check by plain loops would take minutes at this size.
    constexpr std::uint64_t kHostSteps = 400'000'000;
    if (call.work < subject_.sampled_from_work) return {};
    student_.buffers().upload(call);
    for (const auto& buffer : call.buffers()) discard_pages(buffer->bytes);
    const bool returned = student_.run_uploaded(call, subject_.sample_budget, kHostSteps).returned;
    const sim::Activity activity = student_.session().take_activity();
    if (!returned || has_error(activity.findings)) return {.findings = sure_faults(activity)};
    return {.usage = Usage{.work = call.work,
                           .totals = activity.totals,
                           .kernels = activity.kernels,
                           .modelled_ms = scored_ms(activity)}};
  }

  // Leaves the buffers as it found them.
  double control(const Call& call, const Snapshot& before, Handicap handicap,
                 std::uint64_t budget) {
    const Snapshot after = outputs_of(call);
    restore_outputs(call, before);
    const bool returned = run_control(call, handicap, budget);
    if (!returned) controls_.erase(handicap);
    const double share = returned ? share_of_same(call, before, after) : 0;
    restore_outputs(call, after);
    return share;
  }

  bool run_control(const Call& call, Handicap handicap, std::uint64_t budget) try {
    auto& [process, set_up_calls_made] = controls_[handicap];
    if (!process) process.emplace(subject_, control_options(options_, handicap));
    while (set_up_calls_made < set_up_calls_.size()) {
      if (!process->run(set_up_calls_[set_up_calls_made++], budget).returned) return false;
    }
    if (!process->run(call, budget).returned) return false;
    process->buffers().download(call);
    return true;
  } catch (const Unsupported&) {
    return false;  // nonsense can lead a program anywhere
  }

  struct Control {
    std::optional<SimulatedProcess> process;
    std::size_t set_up_calls_made = 0;
  };

  const Subject& subject_;
  bool is_speed_test_;
  sim::DeviceOptions options_;
  SimulatedProcess student_;
  std::map<Handicap, Control> controls_;
  std::vector<Call> set_up_calls_;
};

}  // namespace

std::unique_ptr<Bench> start_sim_bench(const Subject& subject, bool is_speed_test,
                                       const std::string& test, sim::trace::Recorder* recorder) {
  return std::make_unique<SimBench>(subject, is_speed_test, test, recorder);
}

}  // namespace gpulab::judge
