// Follows a few blocks through L1, to learn what the rest ask of L2 and DRAM. They are those that
// the first SM starts with, and the grid's last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "chip/occupancy.h"
#include "sim/checks/observer.h"
#include "sim/model/code.h"
#include "sim/model/requests.h"

namespace gpulab::sim::model {

// What one instruction's traced requests to global memory did.
struct Reuse {
  bool is_cached = false;  // in L1
  double requests = 0;
  double waiting_requests = 0;  // that missed L1, or hit data still on its way there
  double sectors = 0;
  double missed_sectors = 0;  // that went on to L2
  double missed_bursts = 0;   // halves of lines
  double missed_lines = 0;

  // Requests, and those that wait, weighted by how far on in their warps they come. By then few
  // lanes may be left, and L1 is warm.
  double late_requests = 0;
  double late_waiting_requests = 0;

  // Of a load's missed sectors: those that the SM had read before, and how many of them L2 would
  // have lost too, if no two SMs shared any data.
  double reread_sectors = 0;
  double stale_sectors = 0;

  // L2 applies an atomic to a sector in as many passes as the most lanes on one of its words.
  double passes = 0;
  double clash_chance = 0;         // that passes from two blocks want the same slice of L2
  double sector_clash_chance = 0;  // or the same sector

  double first_block_requests = 0;
  AddressRange first_block;
  AddressRange other_blocks;

  // What a load would have missed too, had no other block on the SM just read it.
  double borrowed_sectors = 0;
  double borrowed_lines = 0;

  std::optional<std::size_t> ends_wait_at;  // of a write that hands a chain on: the spinning step
};

// For each step. An instruction that the trace did not reach has no requests.
using Locality = std::vector<Reuse>;

struct BlockTrace {
  struct Request {
    std::uint64_t phase = 0;
    std::uint32_t turn = 0;  // how many requests its warp had made since the last barrier
    std::uint32_t step = 0;
    std::uint32_t first_line = 0;
    std::uint8_t warp = 0;
    std::uint8_t lines = 0;
    AccessKind kind = AccessKind::load;
  };
  struct Line : Footprint::Line {
    std::array<std::uint8_t, kLineSectors> passes{};  // of an atomic, over each sector
  };
  struct WarpProgress {
    std::uint64_t phase = 0;
    std::uint32_t turn = 0;
    std::uint32_t kept = 0;
    std::uint32_t kept_lines = 0;
  };

  std::uint64_t index = 0;
  std::vector<Request> requests;
  std::vector<Line> lines;
  std::array<WarpProgress, kWarpSize> warps{};
};

// How blocks share the chip.
struct Residency {
  double on_sm = 1;
  double on_chip = 1;
  double l1_bytes = 0;  // what shared memory leaves of an SM's
};

Residency residency_of(const Occupancy& occupancy, double blocks, double shared_bytes);

class Tracer : public Observer {
 public:
  // Only the start of each warp's work is kept, so the memory that this takes is bounded.
  Tracer(const Code& code, const Launch& launch, const Residency& residency);

  // The first block and the last come first.
  std::vector<std::uint64_t> blocks() const;

  std::unique_ptr<Observer> twin() const override { return std::make_unique<Tracer>(*this); }
  void join(Observer& twin) override;
  bool traces(std::uint64_t block) override;
  void trace(const WarpAccess& access, std::uint64_t block, unsigned warp,
             std::uint64_t phase) override;

  Locality finish() &&;

 private:
  const Code& code_;
  Residency residency_;
  std::uint32_t kept_per_warp_;
  std::vector<BlockTrace> blocks_;
};

}  // namespace gpulab::sim::model
