// Blocks that run at the same time, reach each other's shared memory, and have a barrier in common.
//
// An address in another block's shared memory lies some stretches further on in the shared window:
// if the kernel has n shared variables, those of the block of rank r start at stretch (r + 1) n.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/checks/events.h"
#include "sim/engine/launch.h"

namespace gpulab::sim {

struct Block;
struct Warp;

// The linear index of the n-th block, counting cluster by cluster.
std::uint64_t block_by_cluster(const Launch& launch, std::uint64_t n);
unsigned rank_in_cluster(const Launch& launch, Dim3 block);

// The block whose shared memory an address is in, and what that block calls it. Any other address
// is taken as the asking block's own.
struct Resolved {
  Block* owner = nullptr;
  Address address = 0;
};
Resolved resolve(Block& block, Address address);

class Cluster {
 public:
  // The blocks have been started, and are in the order of their ranks.
  explicit Cluster(std::vector<Block*> blocks);

  const std::vector<Block*>& blocks() const { return blocks_; }
  bool is_finished() const;

  // As `mapa` gives it, without the window.
  std::uint32_t map(const Block& from, std::uint32_t address, unsigned rank) const;

  // The block must have started, and must not end until the access is over. False if it has ended.
  bool check_presence(const Block& owner, Warp& visitor, unsigned lane, const ThreadAt& thread);
  void block_ends(const Block& block);

  // For a warp whose lanes are all at `barrier.cluster`. `also_waits` if that is what comes next.
  void arrive(Warp& warp, bool also_waits);
  void wait(Warp& warp);
  // After a warp has ended, which counts as arriving.
  void complete_if_all_have_arrived();

 private:
  struct Visit {
    ThreadAt thread;
    Epoch epoch = 0;
  };
  struct Member {
    std::uint32_t arrived = 0;            // warps, in this phase
    std::uint32_t may_pass = 0;           // that have arrived in an earlier one, and not waited
    std::uint32_t waiting = 0;            // that are held at their wait
    std::map<const Warp*, Visit> visits;  // the last of each warp to its shared memory
  };

  Member& member(const Block& block);
  void pass(Warp& warp);

  std::vector<Block*> blocks_;
  std::vector<Member> members_;
  bool has_met_ = false;
  bool all_wait_at_once_ = true;  // in this phase
};

}  // namespace gpulab::sim
