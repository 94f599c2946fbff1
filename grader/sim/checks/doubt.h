// Ends a speculative run that cannot show its launch to be clean. See engine/speculation.h.
#pragma once

namespace gpulab::sim {

struct Doubt {
  // What might settle it, from the cheapest to the dearest.
  enum Remedy {
    better_hints,    // which the shared screen has now learnt
    tags_on_output,  // memory that is only written has been written twice
    shared_history,  // the shared screen saw accesses that it cannot order
    careful_run,
  };

  Remedy remedy = careful_run;
};

}  // namespace gpulab::sim
