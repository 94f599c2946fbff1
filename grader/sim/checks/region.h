// One object in memory, with what the checks remember about each of its bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "finding/finding.h"
#include "sim/checks/epoch.h"
#include "sim/checks/runs.h"
#include "sim/checks/zeroed_array.h"
#include "sim/geometry.h"
#include "sim/ir/module.h"

namespace gpulab::sim {

// Whether a byte or a register holds a defined value. Other shadows name an entry of `Origins`.
using Shadow = std::uint8_t;
constexpr Shadow kNeverWritten = 0;
constexpr Shadow kDefined = 255;

// A whole warp's access.
struct WarpTouch {
  const Runs* runs = nullptr;
  std::size_t begin = 0;  // its lowest offset in the region
  Epoch epoch = 0;        // of lane 0

  bool operator==(const WarpTouch&) const = default;
};

// The latest accesses to each word of a region. The arrays are made when first needed.
struct History {
  // A read of shared memory that cannot race unless a write follows before the next barrier.
  struct DeferredRead {
    WarpTouch touch;  // with no site in its epoch
    const Strands* strands = nullptr;
    std::size_t end = 0;
  };

  bool watched = false;  // false where the launch writes nothing, so that nothing can race
  bool has_atomics = false;
  bool has_race = false;
  ZeroedArray<Epoch> writes;
  ZeroedArray<Epoch> reads;       // and atomics
  ZeroedArray<Epoch> more_reads;  // a second reader, where it is not ordered with the first
  WarpTouch last_write;           // if it changed every lane's value; with no site in its epoch

  // Shared memory only: since the last barrier, with a bit for each 64th of the region.
  static constexpr std::size_t kMostDeferred = 16384;
  ZeroedArray<DeferredRead> deferred;
  std::size_t deferred_count = 0;
  std::uint64_t parts_deferred = 0;
  std::uint64_t parts_written = 0;
  unsigned part_shift = 0;
  unsigned siftings = 0;

  std::uint64_t parts(std::size_t begin, std::size_t end) const {
    return (std::uint64_t{2} << ((end - 1) >> part_shift)) -
           (std::uint64_t{1} << (begin >> part_shift));
  }
};

struct Region {
  // All its bytes start unset. It keeps them in `backing` if given.
  Region(ir::Space space, Address address, std::size_t size, std::byte* backing = nullptr);

  bool contains(Address first, std::size_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }

  // A value counts as defined if any of its bytes is, since structs are copied with their padding.
  Shadow shadow_of(std::size_t offset, std::size_t bytes) const;
  void set_shadows(std::size_t offset, std::size_t bytes, Shadow shadow);
  void unset_all();

  template <unsigned kBytes>
  void set_shadows(Piece<kBytes> piece, Shadow shadow) {
    Shadow* const first = shadows.data() + piece.offset;
    Shadow were_undefined = 0;
    for (unsigned i = 0; i < kBytes; ++i) were_undefined += first[i] != kDefined ? 1 : 0;
    std::memset(first, shadow, kBytes);
    undefined_bytes -= were_undefined;
    if (shadow == kDefined) return;
    undefined_bytes += kBytes;
    ++version;
  }

  Address address;
  std::size_t size;
  std::byte* data;
  std::size_t undefined_bytes;
  std::uint64_t version = 1;    // until this changes, what was seen to be defined still is
  ZeroedArray<Shadow> shadows;  // one for each byte; may be dropped while all are defined
  History history;

  ir::Space space;
  Address chip_address;  // what observers are told that `address` is
  bool host_sees = false;
  bool sized_by_launch = false;  // `extern __shared__`
  bool written_outside = false;  // then reads outside it have the same cause
  std::string name;
  Location allocated_at;
  Epoch prepared_at = 0;  // the start of the last launch that used it

 private:
  ZeroedArray<std::byte> storage_;
};

}  // namespace gpulab::sim
