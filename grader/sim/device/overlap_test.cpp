#include "sim/device/overlap.h"

#include <gtest/gtest.h>

#include "sim/model/metrics.h"

namespace gpulab::sim {
namespace {

// Four chunks, each of which takes 1 ms to copy in, to compute and to copy out.
Counters chunks_starting_every(double ms) {
  Overlap overlap;
  Counters totals;
  for (int chunk = 0; chunk < 4; ++chunk) {
    double now = chunk * ms;
    const auto add = [&](Task task) {
      overlap.add({.task = task, .start_ms = now, .end_ms = now + 1}, chunk == 0, totals);
      now += 1;
    };
    totals.bytes_to_device += 100;
    add(Task::to_device);
    totals += {.launches = 1, .multiply_adds = 10};
    add(Task::kernel);
    totals.bytes_to_host += 100;
    add(Task::to_host);
  }
  overlap.count_into(totals);
  return totals;
}

TEST(Overlap, StagesThatTakeTurnsHaveNoneThoughTheyTouch) {
  const Counters serial = chunks_starting_every(3);

  EXPECT_EQ(serial.overlapped_ns, 0);
  EXPECT_EQ(metric(serial, "serial_multiply_adds"), 40);
  EXPECT_EQ(serial.overlapped_copy_bytes, 0);
  EXPECT_EQ(metric(serial, "pipeline_excess"), 3);
}

TEST(Overlap, APipelineHidesAllButItsFirstAndLastCopies) {
  const Counters pipeline = chunks_starting_every(1);

  EXPECT_EQ(pipeline.busy_ns, 6'000'000);
  EXPECT_EQ(metric(pipeline, "overlap_share"), 1);
  EXPECT_EQ(metric(pipeline, "serial_multiply_adds"), 0);
  EXPECT_EQ(metric(pipeline, "overlapped_copy_share"), 0.75);
  EXPECT_EQ(metric(pipeline, "pipeline_excess"), 1.5);
  EXPECT_EQ(metric(pipeline, "graph_share"), 0.25);
}

TEST(Overlap, IdleTimeIsNotBusy) { EXPECT_EQ(chunks_starting_every(10).busy_ns, 12'000'000); }

}  // namespace
}  // namespace gpulab::sim
