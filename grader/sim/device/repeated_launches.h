// Spares a timing loop from running the same launch again and again.
//
// What a launch does follows from its arguments and from the allocations that it uses. So if those
// hold what they held when it last started, it is enough to give them what they held at its end.
// Ids of contents tell that for free. Where they differ, a snapshot may show that the bytes do not.
#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "sim/device/finished_launch.h"
#include "sim/device/snapshots.h"

namespace gpulab::sim {

class RepeatedLaunches {
 public:
  explicit RepeatedLaunches(Memory& memory) : memory_(memory), snapshots_(memory) {}

  // Leaves memory as the launch would, and returns what it would report. Null if it has to run;
  // then `remember` or `note_writes` must follow.
  const FinishedLaunch* replay(const Launch& launch, const LaunchOptions& options);
  void remember(const Launch& launch, const LaunchOptions& options, FinishedLaunch finished);
  // For a launch that is not to be repeated.
  void note_writes(const FinishedLaunch& finished);

  void forget_all();

 private:
  struct Effect : AllocationUse {
    ContentsId before = 0;
    ContentsId after = 0;
    bool is_worth_a_snapshot = false;

    bool is_in_place() const { return allocation->contents == after; }
  };

  struct Record {
    Launch launch;
    std::uint64_t order_seed = 0;
    FinishedLaunch finished;
    std::vector<Effect> effects;
    std::uint64_t misses = 0;  // since it was last replayed
    // It started as it did before, and ran only because there is no snapshot to restore these from.
    std::vector<Allocation*> to_snapshot;
  };

  // Moves it to the front.
  Record* find(const Launch& launch, const LaunchOptions& options);
  bool starts_as_before(Record& record);
  bool starts_as_before(const Effect& effect);
  Effect note_effect(const Record& record, const AllocationUse& use);
  void drop_unneeded_snapshots();

  Memory& memory_;
  Snapshots snapshots_;
  std::list<Record> records_;  // the latest first
};

}  // namespace gpulab::sim
