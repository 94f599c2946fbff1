// One object in memory, with what the checks remember about each of its bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "chip/geometry.h"
#include "finding/finding.h"
#include "sim/memory/history.h"
#include "sim/memory/runs.h"
#include "sim/memory/zeroed_array.h"

namespace gpulab::sim {

// Whether a byte or a register holds a defined value. Other shadows name an entry of `Origins`.
using Shadow = std::uint8_t;
constexpr Shadow kNeverWritten = 0;
constexpr Shadow kDefined = 255;

struct Region {
  // All its bytes start unset. It keeps them in `backing` if given.
  Region(Space space, Address address, std::size_t size, std::byte* backing = nullptr);

  bool contains(Address first, std::size_t bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }

  // A value counts as defined if any of its bytes is, since structs are copied with their padding.
  Shadow shadow_of(std::size_t offset, std::size_t bytes) const;
  void set_shadows(std::size_t offset, std::size_t bytes, Shadow shadow);
  void unset_all();
  void forget_accesses();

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

  Space space;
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
