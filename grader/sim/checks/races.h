// Finds conflicting accesses that nothing orders, by comparing each with its words' history.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "sim/checks/ordering.h"
#include "sim/checks/origins.h"
#include "sim/checks/region.h"
#include "sim/checks/witness.h"

namespace gpulab::sim {

// One lane's access.
struct Touch {
  Region& region;
  std::size_t offset;
  unsigned bytes;
  Epoch epoch;  // time, thread and site
  const WarpOrder& order;
};

class Races {
 public:
  // `sites` are the instructions that epochs refer to.
  Races(const Scene& scene, std::span<const ir::Instruction* const> sites, const Ordering& ordering,
        Origins& origins)
      : scene_(scene), sites_(sites), ordering_(ordering), origins_(origins) {}

  // Returns the shadow for the value read. A read that may be the compiler's own is not
  // `remembered`.
  Shadow read(const Touch& touch, bool remembered);
  // Call before the bytes change.
  void write(const Touch& touch, const std::byte* values);
  [[gnu::noinline]] void atomic(const Touch& touch, bool modifies);

  // Stops watching regions with a proven race, so that a racy kernel does not crawl.
  void end_block();
  // One finding for each group of lines that race, if it is at least this severe.
  void report(Findings& findings, Severity least);

 private:
  struct Conflict {
    Epoch earlier = 0;
    Epoch mine = 0;
    bool earlier_writes = false;
    bool mine_writes = false;
    Order order = Order::unordered;

    Severity severity() const;
  };
  struct Tally {
    Finding finding;
    std::uint64_t repeats = 0;
  };

  std::optional<Conflict> conflict(const Touch& touch, Epoch mine, bool mine_writes, Epoch earlier,
                                   bool earlier_writes) const;
  void check_against_reads(const Touch& touch, std::size_t word, Epoch mine, bool mine_writes);
  void record(const Touch& touch, const Conflict& conflict);
  Finding describe(const Touch& touch, const Conflict& conflict) const;
  Witness witness(Epoch epoch) const;

  const Scene& scene_;
  std::span<const ir::Instruction* const> sites_;
  const Ordering& ordering_;
  Origins& origins_;
  std::map<std::tuple<int, int, Severity>, std::size_t> known_;  // by the two lines
  std::vector<Tally> found_;
  std::set<Region*> racy_regions_;
};

}  // namespace gpulab::sim
