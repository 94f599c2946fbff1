// One object in memory, with what the checks remember about each of its bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "sim/checks/stamp.h"
#include "sim/checks/zeroed_array.h"
#include "sim/finding.h"
#include "sim/geometry.h"
#include "sim/ptx/syntax.h"

namespace gpulab::sim {

// Whether a byte or a register holds a sound value. Other marks name an entry of `Origins`.
using Mark = std::uint8_t;
constexpr Mark kNeverWritten = 0;
constexpr Mark kSound = 255;

// A warp's request, cut into runs of neighbouring lanes that touch neighbouring memory.
struct Runs {
  struct Run {
    std::uint32_t offset = 0;  // in bytes, from the lowest address
    std::uint16_t lane = 0;
    std::uint16_t lanes = 0;
  };

  unsigned lane_bytes = 0;
  unsigned count = 0;
  std::array<Run, kWarpSize> runs;

  const Run* begin() const { return runs.data(); }
  const Run* end() const { return runs.data() + count; }
};

// The latest accesses to each word of a region. The arrays are made when first needed.
struct History {
  // A read of shared memory that cannot race unless a write follows before the next barrier.
  struct DeferredRead {
    const Runs* runs = nullptr;
    std::size_t offset = 0;
    Stamp stamp = 0;  // of lane 0
  };

  bool watched = false;  // false where the launch writes nothing, so that nothing can race
  bool has_atomics = false;
  bool has_race = false;
  ZeroedArray<Stamp> writes;
  ZeroedArray<Stamp> reads;       // and atomics
  ZeroedArray<Stamp> more_reads;  // a second reader, where it is not ordered with the first

  // Shared memory only: since the last barrier, with a bit for each 64th of the region.
  static constexpr std::size_t kMostDeferred = 16384;
  ZeroedArray<DeferredRead> deferred;
  std::size_t deferred_count = 0;
  std::uint64_t parts_deferred = 0;
  std::uint64_t parts_written = 0;
  unsigned part_shift = 0;

  std::uint64_t parts(std::size_t begin, std::size_t end) const {
    return (std::uint64_t{2} << ((end - 1) >> part_shift)) -
           (std::uint64_t{1} << (begin >> part_shift));
  }
};

struct Region {
  // All its bytes start unset. It keeps them in `backing` if given.
  Region(ptx::Space space, Address address, std::size_t size, std::byte* backing = nullptr);

  bool contains(Address first, std::size_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }

  // A value counts as sound if any of its bytes is, since structs are copied with their padding.
  Mark mark_of(std::size_t offset, std::size_t bytes) const;
  void set_marks(std::size_t offset, std::size_t bytes, Mark mark);

  Address address;
  std::size_t size;
  std::byte* data;
  std::size_t unsound_bytes;
  ZeroedArray<Mark> marks;  // one for each byte; may be dropped while all are sound
  History history;

  ptx::Space space;
  Address chip_address;  // what observers are told that `address` is
  bool host_sees = false;
  std::string name;
  Location allocated_at;
  Stamp prepared_at = 0;  // the start of the last launch that used it

 private:
  ZeroedArray<std::byte> storage_;
};

}  // namespace gpulab::sim
