// How counters, models and cross-stream checks watch a launch without touching the instructions.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "sim/ir/module.h"
#include "sim/memory/memory.h"

namespace gpulab::sim {

enum class AccessKind : std::uint8_t { load, store, atomic };

// One warp's request to one memory space. Instructions that touch two spaces (cp.async) or several
// rows for each lane (wmma) make several requests.
struct WarpAccess {
  const ir::Instruction* instruction = nullptr;
  Space space = Space::global;  // never generic
  AccessKind kind = AccessKind::load;
  unsigned bytes = 0;  // for each lane
  LaneMask lanes = 0;
  // Shared addresses are offsets in the block's shared memory, laid out as on the chip. Local ones
  // are offsets in the thread's frame.
  alignas(32) std::array<Address, kWarpSize> addresses{};
};

class Observer {
 public:
  virtual ~Observer() = default;

  // A speculative run gives each worker an empty twin, and joins them in any order once it has
  // passed. What comes of that must not depend on which twin saw which block. An observer that has
  // no twins keeps its launches from being speculative.
  virtual std::unique_ptr<Observer> twin() const { return nullptr; }
  virtual void join(Observer& /*twin*/) {}

  // Every request of the launch, in batches and in no order: `times` requests had these addresses,
  // apart from a common shift. For an object in global or shared memory that is the multiple of 128
  // bytes which brings the lowest into its first 128. In a row of words in shared memory, they may
  // have had other lanes, but as many.
  virtual void tally(const WarpAccess& /*access*/, std::uint64_t /*times*/) {}

  // Asked once for each block, by its linear index. Tracing slows that block several times over.
  virtual bool traces(std::uint64_t /*block*/) { return false; }
  // Every request to global memory of a traced block, each warp's in order. `phase` counts the
  // barriers that the block has passed.
  virtual void trace(const WarpAccess& /*access*/, std::uint64_t /*block*/, unsigned /*warp*/,
                     std::uint64_t /*phase*/) {}
};

}  // namespace gpulab::sim
