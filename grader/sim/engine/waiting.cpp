#include "sim/engine/waiting.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "sim/engine/cluster.h"
#include "sim/engine/warp_scheduler.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kSpinsInATurn = 4096;

WatchedWord look_at(const Warp& warp, Address address, unsigned bytes) {
  WatchedWord word{address, bytes};
  const auto [owner, own_address] = resolve(*warp.block, address);
  const Region* const region = warp.worker.find_region(*owner, own_address);
  if (region != nullptr && region->contains(own_address, bytes)) {
    std::memcpy(word.value.data(), region->data + (own_address - region->address), bytes);
  }
  return word;
}

bool any_has_changed(const Warp& warp, LaneMask lanes) {
  const WatchedWord* last = nullptr;
  for (const unsigned lane : EachLane{lanes}) {
    const WatchedWord& word = warp.waits.words[lane];
    if (last != nullptr && word == *last) continue;
    if (word != look_at(warp, word.address, word.bytes)) return true;
    last = &word;
  }
  return false;
}

void yield_soon(Warp& warp) {
  warp.waits.spins = kSpinsInATurn;
  warp.next_ready = 0;
}

// Whether the warp has been just here before, with the same registers and no store since.
bool is_going_round(Warp& warp, BlockIndex at) {
  constexpr std::size_t kMostStates = 16;
  const std::string_view registers(reinterpret_cast<const char*>(warp.registers.data()),
                                   warp.worker.program.register_bytes);
  const Waits::State now{std::hash<std::string_view>()(registers), warp.effects, at, warp.active};
  std::vector<Waits::State>& states = warp.waits.states;
  if (std::ranges::contains(states, now)) return true;
  if (states.size() == kMostStates) states.clear();
  states.push_back(now);
  return false;
}

}  // namespace

void note_poll(const Op& op, Warp& warp) {
  const Site& site = warp.worker.program.sites[op.mode];
  Waits& waits = warp.waits;
  waits.poll = &op;
  if (warp.worker.is_in_step) return;  // no thread of such a kernel waits
  waits.words.resize(kWarpSize);
  // Outside a known spin loop, one lane's word is enough to go by.
  const unsigned first = first_lane(warp.active);
  const LaneMask lanes = site.spins ? warp.active : lane_bit(first);
  const WatchedWord before = waits.words[first];
  WatchedWord seen;
  for (const unsigned lane : EachLane{lanes}) {
    const Address address = warp.value(op.slots[0], lane, site.wide_address) + site.offset;
    if (lane == first || address != seen.address) seen = look_at(warp, address, site.lane_bytes());
    waits.words[lane] = seen;
  }
  waits.polled |= lanes;
  if (site.spins) return;
  waits.spins += waits.words[first] == before ? waits.weight_of_repeat : 1;
  if (waits.spins >= kSpinsInATurn) yield_soon(warp);
}

void note_fetch(const Op& op, Warp& warp) {
  constexpr std::uint64_t kSmallestJob = 128;  // in warp instructions
  constexpr std::uint64_t kShortestTurn = 2048;
  Worker& worker = warp.worker;
  const std::uint64_t together = worker.is_in_step ? warp.block->warps.size() : 1;
  const std::uint64_t now = worker.meter.executed();
  const Waits::Fetch fetch{addresses_of(op, warp)[first_lane(warp.active)], now};
  const Waits::Fetch last = std::exchange(warp.waits.last_fetch, fetch);
  if (window_of(fetch.counter) == kSharedWindow) return;
  warp.block->complete_length(warp);
  warp.block->lengths.end_job(warp.index);
  const bool is_back_for_more = last.counter == fetch.counter &&
                                now - last.time >= kSmallestJob * together &&
                                now - worker.turn_began >= kShortestTurn;
  // Blocks that take their places from a counter would finish in that order, whatever the seed,
  // and so would never find one another's work half done.
  const bool takes_its_place = worker.options.order_seed != 0 && last.counter == 0 &&
                               std::ranges::any_of(worker.program.accesses.all(), &Access::waits);
  if (is_back_for_more || takes_its_place) {
    worker.must_be_careful();
    worker.shares_out_work = true;
    yield_soon(warp);
  }
}

bool begin_waiting(Warp& warp) {
  Waits& waits = warp.waits;
  const LaneMask polled = waits.polled & warp.active;
  waits.polled &= ~warp.active;
  if (polled == 0 || any_has_changed(warp, polled)) return false;
  waits.lanes |= polled;
  return true;
}

Group::State state_after_polls(Warp& warp, BlockIndex at) {
  constexpr unsigned kLeastWeight = 4;
  Waits& waits = warp.waits;
  if (waits.spins < kSpinsInATurn) return Group::ready;
  waits.spins = 0;
  if (is_going_round(warp, at) && begin_waiting(warp)) return Group::waiting;
  // A search that looks at a flag between its steps should not be held up for long.
  waits.weight_of_repeat = std::max(waits.weight_of_repeat / 2, kLeastWeight);
  return Group::yielded;
}

bool has_news(const Warp& warp) { return any_has_changed(warp, warp.waits.lanes); }

void stop_waiting(Warp& warp) {
  warp.waits.lanes = 0;
  wake(warp, Group::waiting);
}

}  // namespace gpulab::sim
