// What one warp's request costs in L1 and shared memory. The rules are those that
// benchmarks/chip/wavefronts.cu measures.
#pragma once

#include <array>
#include <cstdint>

#include "sim/checks/observer.h"

namespace gpulab::sim::model {

constexpr unsigned kSectorBytes = 32;
constexpr unsigned kLineBytes = 128;  // also one word in each of the 32 banks
constexpr unsigned kLineSectors = kLineBytes / kSectorBytes;

struct AddressRange {
  Address begin = ~Address{0};
  Address end = 0;

  double size() const { return end > begin ? static_cast<double>(end - begin) : 0; }
  void include(const AddressRange& other);
};

// The distinct lines that a request touches, and which of their words.
class Footprint {
 public:
  struct Line {
    Address number;  // its address over kLineBytes
    std::uint32_t words;

    // A bit for each of the line's four sectors, eight bits apart.
    std::uint32_t sectors() const {
      std::uint32_t any = words | words >> 4;
      any |= any >> 2;
      return (any | any >> 1) & 0x01010101;
    }
    unsigned sector_count() const { return sectors() * 0x01010101 >> 24; }
  };

  explicit Footprint(const WarpAccess& access);

  const Line* begin() const { return lines_.data(); }
  const Line* end() const { return lines_.data() + count_; }
  unsigned line_count() const { return count_; }
  unsigned distinct_bytes() const { return distinct_bytes_; }

 private:
  std::array<Line, kWarpSize> lines_;
  unsigned count_ = 0;
  unsigned distinct_bytes_ = 0;
};

struct RequestCost {
  unsigned wavefronts = 0;        // passes through the banks
  unsigned ideal_wavefronts = 0;  // had no two words shared a bank
  unsigned data_cycles = 0;       // at least one for each part of the warp, even if it is idle
  // Global requests only.
  unsigned sectors = 0;
  unsigned ideal_sectors = 0;
  unsigned lines = 0;
  unsigned tag_cycles = 0;
  unsigned addresses = 0;  // different ones; those within a word count as one
};

// `bytes` is the width of each lane's access, which is more than `access.bytes` after a merge.
RequestCost shared_cost(const WarpAccess& access, unsigned bytes);
RequestCost global_cost(const WarpAccess& access, unsigned bytes);

// The most lanes that name one address, or one bank.
unsigned most_lanes_on_an_address(const WarpAccess& access);
unsigned most_lanes_on_a_bank(const WarpAccess& access);

}  // namespace gpulab::sim::model
