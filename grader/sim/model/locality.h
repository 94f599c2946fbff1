// Follows the first and the last block through L1, to learn what the rest ask of L2 and DRAM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/checks/observer.h"
#include "sim/model/code.h"
#include "sim/model/requests.h"

namespace gpulab::sim::model {

struct AddressRange {
  Address begin = ~Address{0};
  Address end = 0;

  double size() const { return end > begin ? static_cast<double>(end - begin) : 0; }
  void include(const AddressRange& other);
};

// What one instruction's traced requests to global memory did.
struct Reuse {
  double requests = 0;
  double waiting_requests = 0;  // that missed L1, or hit data still on its way there
  double sectors = 0;
  double missed_sectors = 0;
  double missed_lines = 0;
  double contended_rounds = 0;  // of atomics, on the line that blocks fight over most
  double first_block_requests = 0;
  AddressRange first_block;
  AddressRange last_block;
};

// For each step. An instruction that the trace did not reach has no requests.
using Locality = std::vector<Reuse>;

class Tracer : public Observer {
 public:
  // Only the start of each warp's work is kept, so the memory that this takes is bounded.
  Tracer(const Code& code, const Launch& launch, bool traces_last_block);

  std::unique_ptr<Observer> twin() const override { return std::make_unique<Tracer>(*this); }
  void join(Observer& twin) override;
  bool traces(std::uint64_t block) override { return block == 0 || block == last_block_; }
  void trace(const WarpAccess& access, std::uint64_t block, unsigned warp,
             std::uint64_t phase) override;

  // `l1_bytes` is one block's share of the cache.
  Locality finish(double l1_bytes) &&;

  struct Request {
    std::uint64_t phase = 0;
    std::uint32_t turn = 0;  // how many requests its warp had made since the last barrier
    std::uint32_t step = 0;
    std::uint32_t first_line = 0;
    std::uint8_t warp = 0;
    std::uint8_t lines = 0;
    std::uint8_t rounds = 1;
    AccessKind kind = AccessKind::load;
  };

  struct BlockTrace {
    std::vector<Request> requests;
    std::vector<Footprint::Line> lines;
  };

 private:
  struct WarpProgress {
    std::uint64_t phase = 0;
    std::uint32_t turn = 0;
    std::uint32_t kept = 0;
  };

  const Code& code_;
  std::uint64_t last_block_;
  std::uint32_t kept_per_warp_;
  std::array<BlockTrace, 2> blocks_;
  std::array<std::array<WarpProgress, 32>, 2> warps_{};
};

}  // namespace gpulab::sim::model
