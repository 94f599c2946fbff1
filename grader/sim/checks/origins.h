// Suspect values, and where each came from.
//
// A read of unset memory, past a shared array or in a race is harmless if its value is thrown away,
// and nvcc makes such reads in correct programs. So the value only carries a shadow, and its
// finding is reported if the shadow reaches an output, a branch or an address.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "finding/finding.h"
#include "sim/checks/region.h"
#include "sim/checks/witness.h"

namespace gpulab::sim {

// A register that nothing has set, until an instruction uses it and so gives it an origin.
constexpr Shadow kNeverAssigned = 254;

enum class Cause { unset, absent_lane, overrun, race, copy_in_flight };

class Origins {
 public:
  // The shadow for a cause at the witness's place in the source, told apart further by `detail`.
  // `describe` makes its finding, and is called only the first time.
  template <class Describe>
  Shadow intern(Cause cause, const Witness& witness, std::uint64_t detail, Describe describe) {
    const ir::SourceLine& at = witness.instruction->source;
    const Key key{cause, witness.scene->module, at.file, at.line, at.column, detail};
    if (const auto known = shadows_.find(key); known != shadows_.end()) return known->second;
    return shadows_[key] = add(cause, describe());
  }

  Cause cause(Shadow shadow) const { return origins_[shadow].cause; }
  const Location& place(Shadow shadow) const { return origins_[shadow].finding.locations.front(); }
  bool is_used(Shadow shadow) const { return origins_[shadow].used; }
  // Unset values may rest in memory; for the other causes any store counts as a use.
  bool may_be_stored(Shadow shadow) const {
    return cause(shadow) == Cause::unset || cause(shadow) == Cause::absent_lane;
  }

  // Both return false if the origin's finding has been made already.
  bool note_use(Shadow shadow, const Witness& user, const char* how);
  bool note_store(Shadow shadow, const Witness& storer);

  // The findings of origins used since the last call. An unset read on a line that races, here or
  // in `races`, is only a symptom, and is excused.
  std::vector<Finding> take_used(const std::vector<Finding>& races);
  // The finding for a value that has reached the host, unless it is excused.
  std::optional<Finding> finding_for_output(Shadow shadow) const;

 private:
  using Key = std::tuple<Cause, const ir::Module*, int, int, int, std::uint64_t>;
  struct Origin {
    Cause cause = Cause::unset;
    Finding finding;
    bool used = false;
    bool stored = false;
    bool excused = false;
  };

  Shadow add(Cause cause, Finding finding);
  void excuse_unset_reads_in(const Finding& race);

  std::vector<Origin> origins_{1};  // by shadow
  std::map<Key, Shadow> shadows_;
  std::vector<Shadow> newly_used_;
};

Finding describe_unset_memory(const Region& region, Address address, const Witness& reader);
Finding describe_unset_register(const Witness& user);
Finding describe_copy_in_flight(const Region& region, Address address, const Witness& reader,
                                const Location& copy);

}  // namespace gpulab::sim
