// What a block has going on beside its threads. Data moves and sums are taken at once, so all that
// is kept is what the checks need at the wait. See checks/async_checks.h.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <vector>

#include "sim/checks/async_checks.h"
#include "sim/engine/async/whole_block.h"

namespace gpulab::sim {

// One instruction's use of one object.
struct Flight {
  ThreadAt issuer;
  unsigned access = 0;
  AccessKind kind = AccessKind::load;
  Block* owner = nullptr;  // of the object, if that is in shared memory
  Address object = 0;      // where its region starts
  std::vector<Stretch> stretches;
  Epoch began = 0;
};

// A copy into shared memory, which ends when a thread sees its barrier's phase end.
struct Delivery {
  Flight source;
  Flight destination;
  std::vector<Shadow> shadows;  // of the destination's stretches; empty if all are defined
};

struct Inbox {
  std::vector<Delivery> deliveries;
  std::size_t complete = 0;  // so many of the first belong to phases that have ended
};

// Flights that are committed in groups, and waited for by the age of their group.
struct Groups {
  struct Member {
    Flight flight;
    std::uint32_t group = 0;
  };

  std::deque<Member> members;
  std::uint32_t committed = 0;
};

// A thread's copies out of shared memory.
struct Outbox {
  Groups sources;
  Groups destinations;
};

struct AsyncWork {
  std::map<Address, Inbox> inboxes;        // by barrier
  std::map<unsigned, Outbox> outboxes;     // by thread
  std::array<Groups, kWarpSize> products;  // by warp
  WholeBlockBarriers whole_block;
  Epoch proxy_fence = 0;  // the last that any thread made
};

AsyncWork& async_work_of(Block& block);

// Checks the flight against earlier accesses, and sets its time. Gives the shadow for what it
// reads. It must come before the bytes are touched, since another worker may own them.
Shadow begin_flight(Flight& flight, Warp& warp, unsigned lane, Region& region);
// For a lane that has waited for it.
void end_flight(const Flight& flight, Warp& warp, unsigned lane);

void add_to_open_group(Groups& groups, Flight flight, const Worker& worker);
// Ends all committed groups but the newest few.
void wait_for_groups(Groups& groups, std::uint32_t newest, Warp& warp, unsigned lane);

// Tells the counters of a flight, as requests of 16 bytes for each lane.
void count_flight(const Flight& flight, Warp& warp, const Region& region);

// Joins it to the last one if they touch.
void append_stretch(std::vector<Stretch>& stretches, Stretch stretch);

}  // namespace gpulab::sim
