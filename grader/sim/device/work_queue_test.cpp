#include "sim/device/work_queue.h"

#include <gtest/gtest.h>

#include "chip/chip.h"
#include "sim/device/thread_clocks.h"

namespace gpulab::sim {
namespace {

constexpr Stream kLegacyStream{};
constexpr Stream kOneStream{1};
constexpr Stream kOtherStream{2};
constexpr Stream kNonBlockingStream{3, false};

class WorkQueueTest : public testing::Test {
 protected:
  // Work that updates one byte in a millisecond.
  Ticket push(Stream stream, Engine engine = Engine::none) {
    return queue.push(stream, {.run = [this, engine](Footprint* footprint) {
                        ++runs;
                        if (footprint == nullptr) return Cost{1, engine};
                        ++traced;
                        for (const AccessKind kind : {AccessKind::load, AccessKind::store}) {
                          footprint->emplace_back(Touched{kind}).bytes.add(kDeviceBegin, 1);
                        }
                        return Cost{1, engine};
                      }});
  }

  int runs = 0;
  int traced = 0;
  int conflicts = 0;
  Memory memory;
  WorkQueue queue{memory, [this](const Use&, const Use&, bool) { ++conflicts; }};
};

TEST_F(WorkQueueTest, RunsNothingPastWhatIsWaitedFor) {
  const Ticket first = push(kOneStream);
  push(kOneStream);
  EXPECT_EQ(runs, 0);

  queue.wait(first);

  EXPECT_EQ(runs, 1);
}

TEST_F(WorkQueueTest, OrderedWorkPaysForNoFootprint) {
  for (const Stream stream : {kOneStream, kLegacyStream, kOtherStream}) push(stream);

  queue.wait_for_all();

  EXPECT_EQ(traced, 0);
}

TEST_F(WorkQueueTest, TheLegacyStreamDoesNotOrderANonBlockingOne) {
  push(kNonBlockingStream);
  push(kLegacyStream);

  queue.wait_for_all();

  EXPECT_EQ(conflicts, 1);
}

TEST_F(WorkQueueTest, AWaitByTheHostOrdersWhatFollows) {
  queue.wait(push(kOneStream));
  push(kOtherStream);

  queue.wait_for_all();

  EXPECT_EQ(conflicts, 0);
}

TEST_F(WorkQueueTest, WorkThatRanAheadStillCountsAsPending) {
  const Ticket ticket = push(kOneStream);

  queue.run_ahead();
  EXPECT_TRUE(queue.unawaited_use(kDeviceBegin, 1, false));
  EXPECT_FALSE(queue.unawaited_use(kDeviceBegin + 1, 1, true));

  queue.wait(ticket);
  EXPECT_FALSE(queue.unawaited_use(kDeviceBegin, 1, false));
}

TEST_F(WorkQueueTest, StreamsOverlapInTimeOnlyOnDifferentEngines) {
  push(kOneStream, Engine::compute);
  const Ticket copy = push(kOtherStream, Engine::to_host);
  const Ticket kernel = push(kNonBlockingStream, Engine::compute);

  queue.wait_for_all();

  EXPECT_EQ(copy->end_ms, 1);
  EXPECT_EQ(kernel->end_ms, 2);
}

TEST_F(WorkQueueTest, CopiesInOppositeDirectionsSlowEachOther) {
  push(kOneStream, Engine::to_device);
  const Ticket copy = push(kOtherStream, Engine::to_host);

  queue.wait_for_all();

  EXPECT_DOUBLE_EQ(copy->end_ms, chip().two_way_slowdown);
}

TEST(ThreadClocks, OneThreadsWaitHoldsUpNoOtherUntilTheFirstCallsAgain) {
  ThreadClocks clocks;
  EXPECT_EQ(clocks.switch_to(0, 0), 0);
  EXPECT_EQ(clocks.switch_to(1, 0), 0);
  EXPECT_EQ(clocks.switch_to(2, 1), 1);
  EXPECT_EQ(clocks.switch_to(3, 9), 1);
  EXPECT_EQ(clocks.switch_to(2, 5), 9);
  EXPECT_EQ(clocks.switch_to(3, 9), 5);
  EXPECT_EQ(clocks.switch_to(1, 6), 9);
  EXPECT_EQ(clocks.switch_to(4, 9), 9);
}

}  // namespace
}  // namespace gpulab::sim
