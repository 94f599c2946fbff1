// Whether two blocks of a speculative launch can race, told by a bit for each unit of a region.
//
// All workers share the claims, and a block makes its claim before it touches the bytes. Of two
// blocks that conflict, at least one sees the other's claim and stops short. So not even a racy
// kernel makes the host's threads race.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/checks/usage.h"
#include "sim/memory/undo.h"

namespace gpulab::sim {

class Claims {
 public:
  using Units = std::uint64_t;  // a bit for each unit of a line
  static constexpr unsigned kLineUnits = 64;
  using Held = std::array<Units, 3>;  // what one block has claimed in a line, by AccessKind

  // `is_shared` unless there is only one worker.
  Claims(Region& region, const Usage& code, bool is_shared);

  // For units that the block does not yet hold for this kind. False if it may not have them.
  bool try_claim(std::size_t line, Units units, AccessKind kind, const Held& held);

  Region& region;
  const Usage usage;
  const unsigned unit_shift;  // no write covers only a part of a unit
  Undo undo;

 private:
  struct Claimed {
    ZeroedArray<Units> once;
    ZeroedArray<Units> again;  // by a second block
  };

  bool is_shared_;
  std::array<Claimed, 3> by_kind_;
};

}  // namespace gpulab::sim
