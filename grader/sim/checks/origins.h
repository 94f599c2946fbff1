// Suspect values, and where each came from.
//
// A read of unset memory, past a shared array or in a race is harmless if its value is thrown away,
// and nvcc makes such reads in correct programs. So the value only carries a mark, and its finding
// is reported if the mark reaches an output, a branch or an address.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "sim/checks/region.h"
#include "sim/checks/witness.h"
#include "sim/finding.h"

namespace gpulab::sim {

// A register that nothing has set, until an instruction uses it and so gives it an origin.
constexpr Mark kNeverAssigned = 254;

enum class Cause { unset, absent_lane, overrun, race, copy_in_flight };

class Origins {
 public:
  // The mark for a cause at the witness's place in the source, told apart further by `detail`.
  // `describe` makes its finding, and is called only the first time.
  template <class Describe>
  Mark intern(Cause cause, const Witness& witness, std::uint64_t detail, Describe describe) {
    const ptx::SourceLine& at = witness.instruction->source;
    const Key key{cause, witness.scene->module, at.file, at.line, at.column, detail};
    if (const auto known = marks_.find(key); known != marks_.end()) return known->second;
    return marks_[key] = add(cause, describe());
  }

  Cause cause(Mark mark) const { return origins_[mark].cause; }
  const Location& place(Mark mark) const { return origins_[mark].finding.locations.front(); }
  bool is_used(Mark mark) const { return origins_[mark].used; }
  // Unset values may rest in memory; for the other causes any store counts as a use.
  bool may_be_stored(Mark mark) const {
    return cause(mark) == Cause::unset || cause(mark) == Cause::absent_lane;
  }

  // Both return false if the origin's finding has been made already.
  bool note_use(Mark mark, const Witness& user, const char* how);
  bool note_store(Mark mark, const Witness& storer);

  // The findings of origins used since the last call. An unset read on a line that races, here or
  // in `races`, is only a symptom, and is excused.
  std::vector<Finding> take_used(const std::vector<Finding>& races);
  // The finding for a value that has reached the host, unless it is excused.
  std::optional<Finding> finding_for_output(Mark mark) const;

 private:
  using Key = std::tuple<Cause, const ptx::Module*, int, int, int, std::uint64_t>;
  struct Origin {
    Cause cause = Cause::unset;
    Finding finding;
    bool used = false;
    bool stored = false;
    bool excused = false;
  };

  Mark add(Cause cause, Finding finding);
  void excuse_unset_reads_in(const Finding& race);

  std::vector<Origin> origins_{1};  // by mark
  std::map<Key, Mark> marks_;
  std::vector<Mark> newly_used_;
};

Finding describe_unset_memory(const Region& region, Address address, const Witness& reader);
Finding describe_unset_register(const Witness& user);
Finding describe_copy_in_flight(const Region& region, Address address, const Witness& reader,
                                const Location& copy);

}  // namespace gpulab::sim
