#include "sim/device/repeated_launches.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostRecords = 64;
constexpr std::size_t kLongestRecordedOutput = std::size_t{128} << 10;

bool is_same_launch(const Launch& one, const Launch& other) {
  return one.kernel == other.kernel && one.grid == other.grid && one.block == other.block &&
         one.dynamic_shared_bytes == other.dynamic_shared_bytes &&
         one.parameters == other.parameters && one.launched_at == other.launched_at &&
         one.cluster == other.cluster && one.grid_barrier == other.grid_barrier;
}

// These are state that no allocation holds.
bool has_used_clock_or_heap(const Profile& profile) {
  const auto is_clock_or_heap = [](const ir::Operand& one) {
    return one.kind == ir::Operand::symbol &&
           (ir::is_clock(one) || one.name == "malloc" || one.name == "free");
  };
  return std::ranges::any_of(profile.instructions, [&](const auto& executed) {
    return std::ranges::any_of(executed.first->operands, is_clock_or_heap);
  });
}

bool can_be_repeated(const FinishedLaunch& finished) {
  return !finished.has_findings && finished.result.stop == Stop::none &&
         !finished.report.is_estimate && finished.result.output.size() <= kLongestRecordedOutput &&
         !has_used_clock_or_heap(finished.result.profile);
}

// A timing loop settles at once. A launch that keeps missing is more likely a step of a
// computation, so it is tried ever more rarely.
bool are_snapshots_due(std::uint64_t misses) {
  constexpr std::uint64_t kFirstTries = 2;
  constexpr std::uint64_t kFirstRetry = 32;
  return misses < kFirstTries || (misses >= kFirstRetry && std::has_single_bit(misses));
}

// Copying or comparing more than this could take longer than the launch itself.
std::uint64_t bytes_worth_copying(const Counters& counters) {
  constexpr std::uint64_t kForAnyLaunch = std::uint64_t{64} << 10;
  constexpr std::uint64_t kForAnInstruction = 16;
  return kForAnyLaunch + kForAnInstruction * counters.warp_instructions +
         counters.global_load_bytes + counters.global_store_bytes;
}

// The checks take up to five times the program's memory, and gpulab is to stay within six.
std::size_t room_for_snapshots(const FinishedLaunch& finished) {
  std::size_t room = std::size_t{32} << 20;
  for (const AllocationUse& use : finished.result.uses) room += use.allocation->size / 2;
  return room;
}

}  // namespace

const FinishedLaunch* RepeatedLaunches::replay(const Launch& launch, const LaunchOptions& options) {
  Record* const record = find(launch, options);
  if (record == nullptr || record->finished.result.profile.warp_instructions >= options.budget ||
      !starts_as_before(*record)) {
    return nullptr;
  }
  for (const Effect& effect : record->effects) {
    if (!effect.is_in_place() && !(effect.is_worth_a_snapshot && snapshots_.has(effect.after))) {
      record->to_snapshot.push_back(effect.allocation);
    }
  }
  if (!record->to_snapshot.empty()) return nullptr;

  for (const Effect& effect : record->effects) {
    if (!effect.is_in_place()) snapshots_.restore(*effect.allocation, effect.after);
  }
  record->misses = 0;
  return &record->finished;
}

void RepeatedLaunches::remember(const Launch& launch, const LaunchOptions& options,
                                FinishedLaunch finished) {
  if (!can_be_repeated(finished)) return note_writes(finished);
  Record* record = find(launch, options);
  if (record == nullptr) {
    if (records_.size() == kMostRecords) records_.pop_back();
    record = &records_.emplace_front(Record{launch, options.order_seed});
  }
  snapshots_.allow(room_for_snapshots(finished));
  finished.result.profile.instructions = {};
  record->finished = std::move(finished);
  record->effects.clear();
  for (const AllocationUse& use : record->finished.result.uses) {
    record->effects.push_back(note_effect(*record, use));
  }
  record->to_snapshot.clear();
  drop_unneeded_snapshots();
}

void RepeatedLaunches::note_writes(const FinishedLaunch& finished) {
  for (const AllocationUse& use : finished.result.uses) {
    if (use.was_written) memory_.note_change(*use.allocation);
  }
}

void RepeatedLaunches::forget_all() {
  records_.clear();
  drop_unneeded_snapshots();
}

RepeatedLaunches::Record* RepeatedLaunches::find(const Launch& launch,
                                                 const LaunchOptions& options) {
  for (auto record = records_.begin(); record != records_.end(); ++record) {
    if (record->order_seed != options.order_seed || !is_same_launch(record->launch, launch)) {
      continue;
    }
    records_.splice(records_.begin(), records_, record);
    return &*record;
  }
  return nullptr;
}

// Takes snapshots of what has changed, in case it comes back.
bool RepeatedLaunches::starts_as_before(Record& record) {
  const bool takes_snapshots = are_snapshots_due(record.misses);
  bool is_as_before = true;
  record.to_snapshot.clear();
  for (const Effect& effect : record.effects) {
    if (effect.allocation->freed_at) return false;
    if (starts_as_before(effect)) continue;
    is_as_before = false;
    if (takes_snapshots && effect.is_worth_a_snapshot) {
      snapshots_.take(*effect.allocation);
    }
  }
  if (!is_as_before) ++record.misses;
  return is_as_before;
}

bool RepeatedLaunches::starts_as_before(const Effect& effect) {
  // What it does not read cannot steer it, and storing the same again changes nothing.
  return effect.allocation->contents == effect.before ||
         (!effect.was_read && effect.is_in_place()) ||
         (effect.is_worth_a_snapshot && snapshots_.recognise(*effect.allocation, effect.before));
}

// Until now, the allocation has kept the id that it had when the launch started.
RepeatedLaunches::Effect RepeatedLaunches::note_effect(const Record& record,
                                                       const AllocationUse& use) {
  Allocation& allocation = *use.allocation;
  const ContentsId before = allocation.contents;
  const bool is_worth = allocation.size <= bytes_worth_copying(record.finished.report.counters);
  if (use.was_written) memory_.note_change(allocation);
  if (use.was_written && is_worth && !snapshots_.recognise(allocation, before) &&
      std::ranges::count(record.to_snapshot, &allocation) > 0) {
    snapshots_.take(allocation);
  }
  return {use, before, allocation.contents, is_worth};
}

void RepeatedLaunches::drop_unneeded_snapshots() {
  snapshots_.keep_only([this](ContentsId id) {
    for (const Record& record : records_) {
      for (const Effect& effect : record.effects) {
        if (effect.before == id || effect.after == id) return true;
      }
    }
    return false;
  });
}

}  // namespace gpulab::sim
