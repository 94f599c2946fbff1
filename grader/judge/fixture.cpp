#include "judge/fixture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/model/metrics.h"
#include "support/errors.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

constexpr std::size_t kLongestMessage = 4 << 10;
constexpr std::size_t kLongestPictureSide = 256;

Fixture* running = nullptr;

std::string describe_sizes(const std::vector<suite::Quantity>& sizes) {
  std::vector<std::string> parts;
  parts.reserve(sizes.size());
  for (const suite::Quantity& size : sizes) {
    const bool is_whole = size.value == std::floor(size.value);
    parts.push_back(is_whole ? fmt::format("{} = {:.0f}", size.name, size.value)
                             : fmt::format("{} = {:.4g}", size.name, size.value));
  }
  return join(parts, ", ");
}

Picture shrunk(const Picture& full) {
  if (full.cells.size() != full.rows * full.columns) {
    throw Failure("a test's picture does not have rows * columns cells");
  }
  const auto ceiling = [](std::size_t count, std::size_t unit) {
    return (count + unit - 1) / unit;
  };
  Picture small{
      .title = full.title,
      .rows_per_cell = std::max<std::size_t>(ceiling(full.rows, kLongestPictureSide), 1),
      .columns_per_cell = std::max<std::size_t>(ceiling(full.columns, kLongestPictureSide), 1)};
  small.rows = ceiling(full.rows, small.rows_per_cell);
  small.columns = ceiling(full.columns, small.columns_per_cell);
  small.cells.resize(small.rows * small.columns);
  for (std::size_t row = 0; row < full.rows; ++row) {
    for (std::size_t column = 0; column < full.columns; ++column) {
      Cell& cell =
          small.cells[row / small.rows_per_cell * small.columns + column / small.columns_per_cell];
      cell = std::max(cell, full.cells[row * full.columns + column]);
    }
  }
  return small;
}

void draw_blocks(const std::vector<sim::KernelReport>& kernels, Picture& picture) {
  const auto longest = std::max_element(kernels.begin(), kernels.end(),
                                        [](auto& a, auto& b) { return a.time.ms < b.time.ms; });
  if (longest == kernels.end()) return;
  picture.block_columns = longest->block[0];
  picture.block_rows = longest->block[1];
}

void settle_sides(const Call& call, const course::Lab& lab) {
  using suite::Side;
  if (call.result) call.result->side = Side::host;
  for (const auto& buffer : call.buffers()) {
    if (buffer->side != Side::usual) continue;
    buffer->side = lab.pointers == course::Pointers::host ? Side::host : Side::device;
  }
}

}  // namespace

Fixture::Fixture(const Subject& subject, const PlannedTest& test)
    : subject_(subject),
      is_speed_test_(subject.lab->is_speed_test(test.name)),
      record_{.result = {.name = test.name, .hidden = test.hidden, .verdict = Verdict::passed}} {
  // The speed test's values depend on the answer's text too. Else one submission could print its
  // outputs, and the next could hold them ready.
  Hasher seed;
  for (const auto& source : subject.program.sources) seed.add(source.text);
  seed_ = is_speed_test_ ? seed.add(subject.seed).hex() : subject.seed;
  running = this;
}

Fixture::~Fixture() { running = nullptr; }

Fixture& Fixture::current() {
  if (running == nullptr) throw Failure("a suite uses the fixture outside a test's body");
  return *running;
}

std::uint64_t Fixture::next_seed() {
  return derive_seed(seed_, fmt::format("{} {}", record_.result.name, seeds_used_++));
}

void Fixture::fail(const std::string& message, std::optional<Picture> picture) {
  TestResult& result = record_.result;
  result.verdict = Verdict::failed;
  if (result.message.size() < kLongestMessage) {
    if (!result.message.empty()) result.message += '\n';
    result.message += shorten(trim(message), kLongestMessage);
  }
  if (picture && !result.picture) result.picture = shrunk(*picture);
}

void Fixture::take_findings(std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    if (finding.severity == Severity::error) record_.result.verdict = Verdict::failed;
    if (finding.severity != Severity::note) {
      finding.notes.push_back(
          fmt::format("in test {}, with {}", record_.result.name, record_.result.sizes));
    } else if (!is_speed_test_) {
      continue;  // advice on speed means little at small sizes
    }
    findings_.add(std::move(finding));
  }
}

bool Fixture::call(const suite::Problem& problem, const std::string& entry_point,
                   const std::vector<suite::Argument>& arguments,
                   const std::shared_ptr<suite::Storage>& result) {
  if (record_.failed()) return false;  // the first failure is the one to explain
  const std::vector<std::string>& names = subject_.lab->entry_points;
  const auto named = std::find(names.begin(), names.end(), entry_point);
  if (named == names.end()) {
    throw Failure(fmt::format("a test calls `{}`, which lab.toml's `entry_points` lacks{}",
                              entry_point, did_you_mean(entry_point, names)));
  }
  if (!bench_) {
    bench_ =
        subject_.device == Device::gpu
            ? start_gpu_bench(subject_, is_speed_test_)
            : start_sim_bench(subject_, is_speed_test_, record_.result.name, explainer_.recorder());
  }
  record_.result.sizes = describe_sizes(problem.sizes());
  const Call call{entry_point, static_cast<std::int32_t>(named - names.begin()),
                  arguments,   problem.work(),
                  result,      problem.terms()};
  settle_sides(call, *subject_.lab);
  const bool has_buffers = !call.buffers().empty();
  if (has_buffers) explainer_.before(call, *bench_);
  CallOutcome outcome = bench_->call(call);
  if (has_buffers) explainer_.after(call);
  return take_outcome(problem, std::move(outcome), "`" + entry_point + "` never returned");
}

bool Fixture::take_run(const suite::Problem& problem, std::string sizes, CallOutcome outcome,
                       const std::string& printed) {
  record_.result.sizes = sizes.empty() ? describe_sizes(problem.sizes()) : std::move(sizes);
  record_.result.output = shorten(to_valid_utf8(printed), kShownOutputBytes);
  return take_outcome(problem, std::move(outcome), "the program never ended");
}

bool Fixture::take_outcome(const suite::Problem& problem, CallOutcome outcome,
                           const std::string& if_silent) {
  record_.timed_out = outcome.timed_out;
  record_.may_be_slow =
      outcome.timed_out && !outcome.is_stuck && (is_speed_test_ || problem.work() > kLargeWork);
  record_.is_too_slow = outcome.is_too_slow;
  for (const std::string& failure : outcome.failures) fail(failure);
  take_findings(std::move(outcome.findings));
  if (!outcome.returned && !record_.failed()) fail(if_silent);
  if (outcome.usage) {
    Usage& usage = record_.calls.emplace_back(std::move(*outcome.usage));
    usage.sizes = record_.result.sizes;
    for (const auto* quantities : {&problem.sizes(), &problem.defined()}) {
      for (const auto& [name, value] : *quantities) usage.quantities.push_back({name, value});
    }
  }
  return outcome.returned;
}

std::optional<double> Fixture::counted(const std::string& counter) const {
  if (!sim::metric({}, counter)) {
    throw Failure(fmt::format("a test asks for `{}`, which is no counter", counter));
  }
  if (record_.calls.empty()) return std::nullopt;
  return sim::metric(record_.calls.back().totals, counter);
}

bool Fixture::wants_another_round() {
  return bench_ && !record_.failed() && bench_->wants_another_round();
}

// Only now is it known whether the outputs were right. If not, that says more than the gate would.
void Fixture::judge_the_gate() {
  record_.is_right = !record_.failed();
  const auto evader = std::find_if(record_.calls.begin(), record_.calls.end(),
                                   [](const Usage& call) { return !call.evasion.empty(); });
  if (!record_.is_right || evader == record_.calls.end()) return;
  record_.result.sizes = evader->sizes;
  fail(evader->evasion);
}

Record Fixture::finish() {
  TestResult& result = record_.result;
  result.findings = findings_.all();
  if (bench_) bench_->finish(record_);
  judge_the_gate();
  if (record_.failed() && !record_.calls.empty()) result.kernels = record_.calls.back().kernels;
  if (result.picture) draw_blocks(result.kernels, *result.picture);
  return std::move(record_);
}

}  // namespace gpulab::judge
