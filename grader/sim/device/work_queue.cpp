#include "sim/device/work_queue.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "chip/chip.h"

namespace gpulab::sim {
namespace {

// A real launch queue is about this long, and blocks the host when it is full.
constexpr std::size_t kLongestQueue = 1024;
constexpr std::size_t kMostHeldBytes = std::size_t{64} << 20;
// Past this, the oldest footprints are forgotten, which can hide a conflict but never invent one.
constexpr std::size_t kMostFootprintBytes = std::size_t{48} << 20;

bool are_unordered(const Issued& one, const Issued& other) {
  const Issued& earlier = one.number < other.number ? one : other;
  const Issued& later = one.number < other.number ? other : one;
  return !earlier.is_marker && !later.is_marker && earlier.stream.id != later.stream.id &&
         earlier.awaited_before > later.number && !later.is_or_follows(earlier);
}

bool must_be_blocked(const Issued& issued) {
  return issued.work.is_host_function() ||
         std::ranges::any_of(issued.predecessors, &Issued::is_blocked);
}

}  // namespace

bool Issued::is_or_follows(const Issued& other) const {
  const auto last = after.find(other.stream.id);
  return last != after.end() && last->second >= other.number;
}

Ticket WorkQueue::push(Stream stream, Work work, const std::vector<Ticket>& also_after) {
  if (is_full()) wait_for_all();
  has_one_stream_ = live_.empty() || (has_one_stream_ && live_.back()->stream.id == stream.id);
  held_bytes_ += work.held_bytes;
  queued_blocks_ += work.blocks;
  process_work_ += work.needs_process ? 1 : 0;
  has_new_host_function_ = has_new_host_function_ || work.is_host_function();
  auto issued = std::make_shared<Issued>();
  issued->is_marker = !work.run;
  issued->work = std::move(work);
  issued->stream = stream;
  issued->number = next_number_++;
  if (!issued->is_marker) last_work_number_ = issued->number;
  issued->end_ms = host_ms_;
  issued->predecessors = predecessors_in(stream);
  issued->predecessors.append_range(also_after);
  std::erase(issued->predecessors, nullptr);
  issued->is_blocked = must_be_blocked(*issued);

  const std::uint64_t oldest = live_.empty() ? issued->number : live_.front()->number;
  for (const Ticket& predecessor : issued->predecessors) {
    for (const auto& [id, number] : predecessor->after) {
      if (number >= oldest) issued->after[id] = std::max(issued->after[id], number);
    }
  }
  issued->after[stream.id] = issued->number;
  return live_.emplace_back(std::move(issued));
}

void WorkQueue::withdraw_from(std::uint64_t number) {
  while (!live_.empty() && live_.back()->number >= number && !live_.back()->has_run) {
    take_out_of_totals(live_.back()->work);
    live_.pop_back();
  }
}

void WorkQueue::take_out_of_totals(const Work& work) {
  held_bytes_ -= work.held_bytes;
  queued_blocks_ -= work.blocks;
  process_work_ -= work.needs_process ? 1 : 0;
}

bool WorkQueue::is_full() const {
  return held_bytes_ > kMostHeldBytes || live_.size() >= kLongestQueue;
}

// The legacy stream follows every blocking stream, and they follow it.
std::vector<Ticket> WorkQueue::predecessors_in(Stream stream) const {
  std::vector<Ticket> found;
  for (const auto& earlier : live_ | std::views::reverse) {
    const Stream other = earlier->stream;
    const bool is_same = other.id == stream.id;
    const bool takes_turns = stream.is_blocking && other.is_blocking &&
                             (stream.id == Stream::kLegacy || other.id == Stream::kLegacy);
    if (is_same || takes_turns) found.push_back(earlier);
    if (is_same || (takes_turns && other.id == Stream::kLegacy)) break;
  }
  return found;
}

bool WorkQueue::holds_blocked_work() const {
  return std::ranges::any_of(live_, &Issued::is_blocked);
}

void WorkQueue::wait(const Ticket& ticket) {
  wait_for([&](const Issued& issued) { return ticket->is_or_follows(issued); });
}

void WorkQueue::wait_for_all() {
  wait_for([](const Issued& /*issued*/) { return true; });
}

void WorkQueue::wait_for(const std::function<bool(const Issued&)>& is_covered) {
  ++waits_;
  std::vector<Ticket> covered;
  for (const auto& issued : live_) {
    if (issued->is_awaited() || issued->is_blocked || !is_covered(*issued)) continue;
    issued->awaited_before = next_number_;
    if (issued->work.is_kernel) last_waits_.for_kernel = next_number_;
    if (!issued->is_marker) last_waits_.for_any_work = next_number_;
    covered.push_back(issued);
  }
  if (covered.empty()) return;
  run_through(covered.back()->number);
  for (const Ticket& issued : covered) host_ms_ = std::max(host_ms_, issued->end_ms);

  const auto waiting =
      std::find_if(live_.begin(), live_.end(), [](const auto& issued) { return !issued->has_run; });
  const std::uint64_t next_to_run = waiting != live_.end() ? (*waiting)->number : next_number_;
  std::erase_if(live_, [&](const auto& issued) { return issued->awaited_before <= next_to_run; });
}

Ticket WorkQueue::last_unawaited(const std::function<bool(const Issued&)>& is_wanted) const {
  const auto last = std::ranges::find_last_if(
      live_, [&](const auto& issued) { return !issued->is_awaited() && is_wanted(*issued); });
  return last.empty() ? nullptr : last.front();
}

bool WorkQueue::note_poll(const Issued& ticket) {
  bool is_first = false;
  for (const auto& issued : live_) {
    if (issued->is_marker || issued->is_awaited() || !ticket.is_or_follows(*issued)) continue;
    is_first = !std::exchange(issued->was_polled, true) || is_first;
  }
  return is_first;
}

Ticket WorkQueue::start_host_function() {
  const auto first =
      std::ranges::find_if(live_, [](const auto& one) { return one->work.is_host_function(); });
  if (first == live_.end()) return nullptr;
  started_host_function_ = *first;
  wait(started_host_function_);
  return started_host_function_;
}

// What is left of it is a marker.
void WorkQueue::finish_host_function() {
  if (!started_host_function_) return;
  std::exchange(started_host_function_, nullptr)->work.parameters = {};
  unblock();
}

void WorkQueue::unblock() {
  for (const auto& issued : live_) issued->is_blocked = must_be_blocked(*issued);
}

void WorkQueue::run_process_work() {
  if (process_work_ == 0) return;
  const auto last = std::ranges::find_last_if(live_, [](const auto& one) {
    return one->work.needs_process && !one->has_run && !one->is_blocked;
  });
  if (!last.empty()) run_through(last.front()->number);
}

bool WorkQueue::drop_process_work() {
  bool has_dropped = false;
  for (const auto& issued : live_) {
    if (issued->has_run || !(issued->work.needs_process || issued->work.is_host_function()))
      continue;
    has_dropped = issued->is_marker = true;
    issued->work.parameters = {};
  }
  unblock();
  return has_dropped;
}

bool WorkQueue::holds_polling_work() const {
  return std::ranges::any_of(live_,
                             [](const auto& one) { return !one->has_run && one->work.may_poll; });
}

void WorkQueue::run_ahead() { run_through(next_number_); }

void WorkQueue::run_and_gather(Footprint& footprint) {
  run_ahead();
  for (const auto& issued : live_) {
    for (const Touched& part : issued->footprint) part_like(footprint, part).bytes.add(part.bytes);
  }
}

void WorkQueue::run_through(std::uint64_t number) {
  for (const auto& issued : live_) {
    if (issued->number > number) break;
    if (!issued->has_run && !issued->is_blocked) run(issued);
  }
}

void WorkQueue::run(const std::shared_ptr<Issued>& issued) {
  issued->has_run = true;
  take_out_of_totals(issued->work);
  double start_ms = issued->end_ms;
  for (const Ticket& earlier : issued->predecessors) start_ms = std::max(start_ms, earlier->end_ms);
  issued->predecessors.clear();
  issued->end_ms = start_ms;
  if (issued->is_marker) return;

  const bool is_watched = on_conflict_ && may_be_overlapped(*issued);
  const auto action = std::exchange(issued->work.run, nullptr);
  Cost cost = action(is_watched ? &issued->footprint : nullptr);
  double& engine_free_ms = engine_free_ms_.at(static_cast<std::size_t>(cost.engine));
  if (cost.engine != Engine::none) start_ms = std::max(start_ms, engine_free_ms);
  // Copies in opposite directions slow each other a little. The later one pays for both.
  if (cost.engine == Engine::to_device || cost.engine == Engine::to_host) {
    const Engine opposite = cost.engine == Engine::to_host ? Engine::to_device : Engine::to_host;
    const double beside_ms = engine_free_ms_.at(static_cast<std::size_t>(opposite)) - start_ms;
    cost.ms += std::clamp(beside_ms, 0.0, cost.ms) * std::max(0.0, chip().two_way_slowdown - 1);
  }
  issued->end_ms = engine_free_ms = start_ms + cost.ms;
  if (on_run_) on_run_(*issued, cost);
  if (!is_watched) return;

  for (Touched& part : issued->footprint) {
    if (part.kind == AccessKind::store) part.digest = part.bytes.digest(memory_);
  }
  check_against_others(issued);
  limit_footprints();
}

bool WorkQueue::may_be_overlapped(const Issued& issued) const {
  if (!issued.is_awaited()) return true;
  return !has_one_stream_ && std::any_of(live_.begin(), live_.end(), [&](const auto& other) {
    return are_unordered(*other, issued);
  });
}

// Only the latest work that it conflicts with is reported: one missing wait is one cause.
void WorkQueue::check_against_others(const Ticket& later) const {
  for (const auto& earlier : live_ | std::views::reverse) {
    if (earlier->footprint.empty() || !are_unordered(*earlier, *later)) continue;
    bool has_conflict = false;
    for (const Touched& first : earlier->footprint) {
      for (const Touched& second : later->footprint) {
        if (has_conflict || !first.can_conflict_with(second)) continue;
        const auto address = first.bytes.first_in(second.bytes);
        if (!address) continue;
        const bool is_harmless =
            first.kind == AccessKind::store && second.kind == AccessKind::store &&
            first.lifetime == Lifetime::unchanged && second.lifetime == Lifetime::unchanged &&
            first.digest == first.bytes.digest(memory_);
        on_conflict_({earlier, &first, *address}, {later, &second, *address}, is_harmless);
        has_conflict = !is_harmless;
      }
    }
    if (has_conflict) return;
  }
}

std::optional<Use> WorkQueue::unawaited_use(Address first, std::size_t size,
                                            bool host_writes) const {
  for (const auto& issued : live_ | std::views::reverse) {
    if (issued->is_awaited()) continue;
    for (const Touched& part : issued->footprint) {
      if (!host_writes && !part.writes()) continue;
      if (const auto address = part.bytes.first_in(first, size)) {
        return Use{issued, &part, *address};
      }
    }
  }
  return std::nullopt;
}

void WorkQueue::limit_footprints() {
  std::size_t kept = 0;
  for (const auto& issued : live_ | std::views::reverse) {
    if (kept > kMostFootprintBytes) issued->footprint.clear();
    for (const Touched& part : issued->footprint) kept += part.bytes.memory_use();
  }
}

}  // namespace gpulab::sim
