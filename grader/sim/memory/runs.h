// A warp's request to memory, cut into stretches that vectors can work on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "chip/geometry.h"

namespace gpulab::sim {

// Runs of neighbouring lanes that touch neighbouring memory, all of one size.
struct Runs {
  static constexpr std::array<unsigned, 6> kSizes{64, 16, 8, 4, 2, 1};

  struct Run {
    std::uint32_t offset = 0;    // in bytes, from the lowest address
    std::uint32_t position = 0;  // in the lanes' bytes, laid one lane after another
  };

  unsigned lane_bytes = 0;
  unsigned run_bytes = 0;
  unsigned count = 0;
  std::array<Run, kWarpSize> runs;

  const Run* begin() const { return runs.data(); }
  const Run* end() const { return runs.data() + count; }
};

// Loads whose addresses differ by constants are made as one request, and each is a strand of it.
struct Strand {
  std::uint32_t offset = 0;
  std::uint32_t site = 0;
  std::uint32_t access = 0;  // as epochs number it
};
using Strands = std::vector<Strand>;

// A run in its place. Its size is a constant, so that loops over it become single instructions.
template <unsigned kSize>
struct Piece {
  static constexpr unsigned kBytes = kSize;

  std::size_t offset = 0;  // in the region
  unsigned position = 0;
};

template <unsigned kBytes, class Visit>
bool for_each_piece_of(const Runs& runs, std::size_t begin, Visit visit) {
  for (const Runs::Run run : runs) {
    if (!visit(Piece<kBytes>{begin + run.offset, run.position})) return false;
  }
  return true;
}

// Calls visit(piece) for each piece of a request at `begin`, until it returns false.
template <class Visit>
bool for_each_piece(const Runs& runs, std::size_t begin, Visit visit) {
  if (runs.run_bytes == 64) return for_each_piece_of<64>(runs, begin, visit);
  if (runs.run_bytes == 16) return for_each_piece_of<16>(runs, begin, visit);
  if (runs.run_bytes == 8) return for_each_piece_of<8>(runs, begin, visit);
  if (runs.run_bytes == 4) return for_each_piece_of<4>(runs, begin, visit);
  if (runs.run_bytes == 2) return for_each_piece_of<2>(runs, begin, visit);
  return for_each_piece_of<1>(runs, begin, visit);
}

}  // namespace gpulab::sim
