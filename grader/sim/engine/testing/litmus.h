// Random kernels that pass data between threads, rightly or with a flaw, as steps and as PTX.
//
// Some threads take each step, and all take the steps in one order. A step waits only for earlier
// ones, so no kernel hangs, and apart from who gets a lock first, what happens before what does
// not depend on the schedule.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "chip/geometry.h"

namespace gpulab::sim::litmus {

constexpr unsigned kBlocks = 3;
constexpr unsigned kBlockThreads = 96;
constexpr unsigned kThreads = kBlocks * kBlockThreads;
constexpr unsigned kElements = 128;  // of data, each of one to four words
constexpr unsigned kMostSteps = 256;

// Neighbouring threads of one block, numbered across the grid.
struct Team {
  unsigned first = 0;
  unsigned count = 1;

  unsigned block() const { return first / kBlockThreads; }
  unsigned end() const { return first + count; }
  bool operator==(const Team&) const = default;
};

enum class Scope { none, block, device };

struct Step {
  enum Kind {
    load,
    store,
    add,  // atomically
    fence,
    sync_warp,
    sync_block,
    named_barrier,   // `team` arrives, and `others` wait
    memory_barrier,  // likewise
    signal,          // by counting up the flag
    wait,            // until all of `others` have
    locked_store,    // each in turn, with a fence before it unlocks
  };

  Kind kind = load;
  Team team;
  Team others;
  unsigned element = 0;       // of the team's first thread
  unsigned stride = 1;        // from one thread's element to the next one's
  Scope scope = Scope::none;  // of the fence that it is or holds
  unsigned number = 0;        // of its flag, lock or barrier
  bool is_narrow = false;     // the flag's atomics have block scope
  unsigned spelling = 0;      // chooses among instructions that mean the same

  bool signals_by_a_store() const {
    return kind == signal && scope == Scope::none && !is_narrow && team.count == 1 && spelling == 0;
  }
  unsigned element_of(unsigned thread) const {
    return (element + (thread - team.first) * stride) % kElements;
  }
};

struct Kernel {
  Space space = Space::global;  // of the data
  unsigned words = 1;           // in an element
  std::vector<Step> steps;
};

Kernel random_kernel(std::uint64_t seed);

// The entry `litmus` takes the data, the flags, a word for each thread's result, and for each lock
// a word for each thread, in which it notes its turn.
std::string ptx_of(const Kernel& kernel);

}  // namespace gpulab::sim::litmus
