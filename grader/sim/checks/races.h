// Finds conflicting accesses that nothing orders, by comparing each with its words' history.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "sim/checks/access.h"
#include "sim/checks/ordering.h"
#include "sim/checks/reporter.h"

namespace gpulab::sim {

// One lane's access.
struct Touch {
  Region& region;
  std::size_t offset;
  unsigned bytes;
  Epoch epoch;  // with no bytes
  WarpOrder& order;
  bool writes = false;      // a failed compare-and-swap does not
  bool same_value = false;  // a store of what is there already
  bool remembered = true;   // false for a read that may be the compiler's own
};

class Races {
 public:
  Races(const Accesses& accesses, const Ordering& ordering, const Reporter& reporter)
      : accesses_(accesses), ordering_(ordering), reporter_(reporter) {}

  // Returns the shadow for the value that a plain read gives.
  Shadow check(const Touch& touch);

  // Stops watching regions with a proven race, so that a racy kernel does not crawl.
  void end_block();
  bool has_found_any() const { return !found_.empty(); }
  // The races, and the suspect values that were used, the most severe first.
  std::vector<Finding> take_findings();

 private:
  // One of two accesses to a word.
  struct Side {
    Epoch epoch = 0;
    bool writes = false;
    const Access& access;
    Strength strength = Strength::plain;
  };
  struct Word {
    const Touch& touch;
    std::size_t index = 0;
    Side mine;
    BarrierClock clock;
    Shadow shadow = kDefined;
  };

  Side side(Epoch epoch, bool writes, const Touch& touch) const;
  void check_plain_read(Word& word);
  void check_plain_write(Word& word);
  void check_poll(Word& word);
  void check_update(Word& word);

  // Each returns whether it found an error, after which the word's other accesses say nothing new.
  bool compare(Word& word, Epoch earlier, bool earlier_writes);
  bool compare_with_store(Word& word);
  bool compare_all(Word& word, Concurrent& earlier, bool earlier_write);
  std::optional<Cause> weak_link(const Word& word, const Side& store) const;
  bool was_observed(const Word& word, const Side& theirs) const;
  std::optional<Cause> cause_of(const Word& word, const Side& theirs);
  Cause plain_cause_of(const Word& word, const Side& theirs) const;
  bool record(Word& word, const Side& theirs, Cause cause);

  bool tolerates_stale_value(const Access& read);
  bool repeats_before(const Access& store, const Access& read);
  ThreadAt thread_of(const Side& side) const;

  const Accesses& accesses_;
  const Ordering& ordering_;
  const Reporter& reporter_;
  std::map<std::tuple<int, int, Cause>, std::size_t> known_;  // by the two lines
  std::vector<Fault> found_;
  std::set<Region*> racy_regions_;
  std::map<const Access*, bool> tolerant_reads_;
  std::map<std::pair<const Access*, const Access*>, bool> repeated_stores_;
};

}  // namespace gpulab::sim
