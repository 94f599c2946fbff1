// Polling is waiting. Lanes that would only read the same words again and again are set aside
// until one of those words changes, so that others can run, and the polls are neither made nor
// counted.
//
// Most spin loops are known from the code (ir::Polling::spun), and their lanes wait at the end of
// the first pass. Any other loop waits once its warp has come round to a state that it was in
// before. A warp that polls but may be getting somewhere only yields now and then.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

// The op before a read of memory that another thread may be about to change.
void note_poll(const Op& op, Warp& warp);
// The op before an atomic that may fetch a job from a work queue. A warp that comes back for more
// yields, or the first block would do all the work.
void note_fetch(const Op& op, Warp& warp);

// For the active lanes at the end of a spin loop's pass: whether they now wait.
bool begin_waiting(Warp& warp);
// For the active lanes, on their way to `at`: whether they go on, yield or wait.
Group::State state_after_polls(Warp& warp, BlockIndex at);

bool has_news(const Warp& warp);
void stop_waiting(Warp& warp);

}  // namespace gpulab::sim
