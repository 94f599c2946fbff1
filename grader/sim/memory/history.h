// The latest accesses to each word of a region. Every array is made when it is first needed.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/memory/epoch.h"
#include "sim/memory/runs.h"
#include "sim/memory/zeroed_array.h"

namespace gpulab::sim {

// A whole warp's access.
struct WarpTouch {
  const Runs* runs = nullptr;
  std::size_t begin = 0;  // its lowest offset in the region
  Epoch epoch = 0;        // of lane 0

  bool operator==(const WarpTouch&) const = default;
};

// A list of epochs for each word, the newest first. All the lists draw on one bounded pool.
class EpochLists {
 public:
  bool is_empty() const { return links_.empty(); }
  bool is_empty(std::size_t word) const { return is_empty() || heads_[word] == 0; }
  bool has_overflowed() const { return has_overflowed_; }

  void push(std::size_t word, Epoch epoch, std::size_t words);
  void clear(std::size_t word);
  void clear();

  // Calls visit(epoch) until it returns true, and says whether it did.
  template <class Visit>
  bool any_of(std::size_t word, Visit visit) const {
    for (std::uint32_t at = is_empty() ? 0 : heads_[word]; at != 0; at = links_[at].next) {
      if (visit(links_[at].epoch)) return true;
    }
    return false;
  }

 private:
  struct Link {
    Epoch epoch = 0;
    std::uint32_t next = 0;
  };

  ZeroedArray<std::uint32_t> heads_;
  std::vector<Link> links_;  // the first is unused
  std::uint32_t free_ = 0;
  bool has_overflowed_ = false;
};

// Accesses to each word that do not clash with each other, and that nothing orders.
struct Concurrent {
  ZeroedArray<Epoch> first;
  ZeroedArray<Epoch> second;
  EpochLists rest;  // only if the history `keeps_all`
};

struct History {
  // A read of shared memory that cannot race unless a write follows before the next barrier.
  struct DeferredRead {
    WarpTouch touch;  // with no access in its epoch
    const Strands* strands = nullptr;
    std::size_t end = 0;
  };

  // Forgets the lists, once all that is on record happens before all that is to come. Epochs in the
  // arrays can stay, since their times tell that they are old.
  void start_afresh();
  // Takes the arrays away to be used again, for whichever kind of access next needs one.
  void recycle();
  void allocate(ZeroedArray<Epoch>& epochs);

  std::uint64_t parts(std::size_t begin, std::size_t end) const {
    return (std::uint64_t{2} << ((end - 1) >> part_shift)) -
           (std::uint64_t{1} << (begin >> part_shift));
  }

  bool watched = false;  // false where the launch writes nothing, so that nothing can race
  // Where only whole blocks and whole warps synchronise, a write that follows two readers from
  // different warps follows all the others too. Anywhere else every one of them must be kept.
  bool keeps_all = false;
  bool has_strong = false;  // in `updates` or `polls`
  bool has_narrow = false;  // an atomic whose scope leaves out some who can reach the region
  bool has_race = false;
  std::size_t words = 0;
  ZeroedArray<Epoch> writes;  // the last plain one
  Concurrent reads;           // plain
  Concurrent updates;         // atomics and strong stores
  EpochLists polls;           // strong reads
  WarpTouch last_write;       // with no access in its epoch
  std::vector<ZeroedArray<Epoch>> spare;

  // Shared memory only: since the last barrier, with a bit for each 64th of the region.
  static constexpr std::size_t kMostDeferred = 16384;
  ZeroedArray<DeferredRead> deferred;
  std::size_t deferred_count = 0;
  std::uint64_t parts_deferred = 0;
  std::uint64_t parts_written = 0;
  unsigned part_shift = 0;
  unsigned siftings = 0;
};

}  // namespace gpulab::sim
