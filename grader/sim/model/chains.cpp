#include "sim/model/chains.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <vector>

#include "chip/chip.h"

namespace gpulab::sim::model {
namespace {

using Requests = std::span<const BlockTrace::Request>;

Address first_word(const BlockTrace& block, const BlockTrace::Request& request) {
  const BlockTrace::Line& line = block.lines[request.first_line];
  return line.number * kLineBytes + Address{4} * std::countr_zero(line.words);
}

// A block that starts by drawing a ticket may come back for more. Each job is a link of its own.
std::vector<Requests> jobs_of(const BlockTrace& block, const Code& code) {
  const Requests all = block.requests;
  if (all.empty() || !code.draws_tickets() || all[0].kind != AccessKind::atomic) return {all};
  const auto goes_on = [&](const auto& /*last*/, const auto& next) {
    return next.kind != AccessKind::atomic || first_word(block, next) != first_word(block, all[0]);
  };
  return {std::from_range, all | std::views::chunk_by(goes_on)};
}

// One job's signals to others.
class Signals {
 public:
  Signals(const BlockTrace& block, Requests job, const Code& code)
      : block_(block), requests_(job), code_(code) {}

  // Null unless the block spins, and on one word only.
  const BlockTrace::Request* wait() const {
    const BlockTrace::Request* first = nullptr;
    for (const BlockTrace::Request& request : requests_) {
      if (!spins(request)) continue;
      if (first == nullptr) first = &request;
      if (word_of(request) != word_of(*first)) return nullptr;
    }
    return first;
  }

  // The last write beside the awaited word; null if one comes before the wait too.
  const BlockTrace::Request* hand_on(const BlockTrace::Request& wait) const {
    const BlockTrace::Request* last = nullptr;
    for (const BlockTrace::Request& request : requests_) {
      const bool is_ticket = &request == requests_.data() && request.kind == AccessKind::atomic &&
                             word_of(request) != word_of(wait);
      if (is_ticket || !writes_near(request, word_of(wait))) continue;
      const bool is_later =
          request.warp == wait.warp ? &request > &wait : request.phase > wait.phase;
      if (!is_later) return nullptr;
      last = &request;
    }
    return last;
  }

  bool writes_to(Address word) const {
    return std::ranges::any_of(requests_, [&](const BlockTrace::Request& request) {
      return writes_near(request, word) && word_of(request) == word;
    });
  }

  Address word_of(const BlockTrace::Request& request) const { return first_word(block_, request); }

 private:
  bool spins(const BlockTrace::Request& request) const { return code_.steps()[request.step].spins; }

  bool writes_near(const BlockTrace::Request& request, Address word) const {
    const auto [low, high] = std::minmax({word_of(request), word});
    return request.kind != AccessKind::load && !spins(request) && high - low <= kLineBytes;
  }

  const BlockTrace& block_;
  Requests requests_;
  const Code& code_;
};

// The signal goes to L2, and a poll brings it back. Each fence in between takes another trip, and
// so do the loads together.
double cycles_for_a_link(const Code& code, const Counts& counts, std::size_t wait,
                         std::size_t end) {
  double fences = 0;
  double loads = 0;
  for (std::size_t i = wait + 1; i <= end; ++i) {
    const ir::Instruction& instruction = *code.steps()[i].instruction;
    if (counts.steps[i].warps == 0) continue;
    if (instruction.opcode == ir::Opcode::fence || instruction.releases()) ++fences;
    if (code.steps()[i].role == Role::load && instruction.space == Space::global) loads = 1;
  }
  return (1.5 + loads) * chip().l2_latency + fences * chip().fence_latency;
}

}  // namespace

// What lies near a word may be chance, so half of the jobs that wait must agree.
void find_chains(std::span<const BlockTrace> blocks, const Code& code, Locality& locality) {
  int waiters = 0;
  std::vector<std::pair<std::size_t, std::size_t>> links;  // the steps that wait and hand on
  for (const BlockTrace& block : blocks) {
    for (const Requests job : jobs_of(block, code)) {
      const Signals signals(block, job, code);
      const BlockTrace::Request* wait = signals.wait();
      if (wait == nullptr) continue;
      ++waiters;
      const BlockTrace::Request* hand_on = signals.hand_on(*wait);
      if (hand_on == nullptr) continue;
      // A block that clears its own flag hands nothing on, but one that advances a common one does.
      const Address word = signals.word_of(*wait);
      const auto is_written_by = [&](const BlockTrace& one) {
        return Signals(one, one.requests, code).writes_to(word);
      };
      if (signals.word_of(*hand_on) != word || std::ranges::all_of(blocks, is_written_by)) {
        links.emplace_back(wait->step, hand_on->step);
      }
    }
  }
  if (2 * std::ssize(links) < waiters) return;
  for (const auto& [wait, hand_on] : links) locality[hand_on].ends_wait_at = wait;
}

double chain_cycles(const Code& code, const Workload& work) {
  double longest = 0;
  for (const Traffic& traffic : work.counts.traffic) {
    if (const std::optional<std::size_t> wait = work.locality[traffic.step].ends_wait_at) {
      const double link = cycles_for_a_link(code, work.counts, *wait, traffic.step);
      longest = std::max(longest, (traffic.requests - 1) * link);
    }
  }
  return longest;
}

}  // namespace gpulab::sim::model
