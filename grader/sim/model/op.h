// An H100's machine instructions, decoded only as far as timing needs. Nothing executes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/model/code.h"
#include "sim/model/cubin.h"
#include "sim/model/demand.h"

namespace gpulab::sim::model {

constexpr unsigned kScoreboards = 6;

// What sets an op apart from the others of its role and pipe.
enum class Form : std::uint8_t {
  plain,
  unknown,            // so its cost is a guess
  wide_multiply,      // with a result of 64 bits
  lane_count,         // adds 1 to shared memory, for all the lanes on a word at once
  lane_vote,          // which, for an atomic, picks the lane that acts for the rest
  match,              // which takes a turn for each different value
  cluster_wait,       // at a cluster's barrier
  device_fence,       // waits for L2 to take the warp's stores
  warpgroup_product,  // which the warp does not wait for until a `product_wait`
  product_wait,
  arrival_test,  // of an mbarrier
};

struct Op {
  Role role = Role::other;
  Unit pipe = Unit::issue;  // that it occupies beside an issue slot
  Form form = Form::plain;
  std::uint16_t opcode = 0;
  std::size_t step = 0;   // that ptxas made it from
  unsigned bytes = 0;     // for each lane of a plain load or store
  bool is_local = false;  // a spill, or an array that did not stay in registers
  bool is_guarded = false;
  double slots = 1;  // of its scheduler; more if its operands queue for a bank of registers

  static constexpr std::size_t kExit = SIZE_MAX;
  static constexpr std::size_t kAnywhere = SIZE_MAX - 1;
  std::size_t target = kExit;  // the op that a branch or a call leads to

  // ptxas schedules statically. Only results of uncertain latency are waited for, on scoreboards.
  unsigned stall = 1;     // cycles before the warp issues again
  unsigned waits = 0;     // a bit for each scoreboard
  unsigned result = ~0U;  // the scoreboard that its result clears, if below kScoreboards

  bool changes_course() const { return role == Role::branch || role == Role::call; }
};

// With no words, each step stands for one op and little is overlapped, which errs on the slow side.
std::vector<Op> ops_of(const std::vector<MachineWord>& words, const Code& code);

}  // namespace gpulab::sim::model
