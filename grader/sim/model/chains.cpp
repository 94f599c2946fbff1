#include "sim/model/chains.h"

#include <algorithm>
#include <bit>

#include "chip/chip.h"

namespace gpulab::sim::model {
namespace {

// A block that starts by drawing a ticket may come back for more. Each is a link of its own.
std::span<const BlockTrace::Request> first_job_of(const BlockTrace& block, const Code& code) {
  const std::span all = block.requests;
  if (all.empty() || !code.draws_tickets() || all[0].kind != AccessKind::atomic) return all;
  return {all.begin(), std::ranges::find(all.subspan(1), all[0].step, &BlockTrace::Request::step)};
}

// One traced block's signals to others.
class Signals {
 public:
  Signals(const BlockTrace& block, const Code& code)
      : block_(block), code_(code), requests_(first_job_of(block, code)) {}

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

  Address word_of(const BlockTrace::Request& request) const {
    const BlockTrace::Line& line = block_.lines[request.first_line];
    return line.number * kLineBytes + Address{4} * std::countr_zero(line.words);
  }

 private:
  bool spins(const BlockTrace::Request& request) const { return code_.steps()[request.step].spins; }

  bool writes_near(const BlockTrace::Request& request, Address word) const {
    const auto [low, high] = std::minmax({word_of(request), word});
    return request.kind != AccessKind::load && !spins(request) && high - low <= kLineBytes;
  }

  const BlockTrace& block_;
  const Code& code_;
  std::span<const BlockTrace::Request> requests_;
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

void find_chains(std::span<const BlockTrace> blocks, const Code& code, Locality& locality) {
  for (const BlockTrace& block : blocks) {
    const Signals signals(block, code);
    const BlockTrace::Request* wait = signals.wait();
    const BlockTrace::Request* hand_on = wait != nullptr ? signals.hand_on(*wait) : nullptr;
    if (hand_on == nullptr) continue;
    // A block that clears its own flag hands nothing on, but one that advances a common one does.
    const Address word = signals.word_of(*wait);
    const auto is_written_by = [&](const BlockTrace& one) {
      return Signals(one, code).writes_to(word);
    };
    if (signals.word_of(*hand_on) != word || std::ranges::all_of(blocks, is_written_by)) {
      locality[hand_on->step].ends_wait_at = wait->step;
    }
  }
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
