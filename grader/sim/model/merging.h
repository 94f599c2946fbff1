// ptxas turns neighbouring shared accesses into one wider access, if it can prove the alignment.
#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/model/dataflow.h"
#include "sim/ptx/syntax.h"

namespace gpulab::sim::model {

struct Merge {
  unsigned bytes = 0;   // of the wider access; 0 if the instruction stands alone
  unsigned offset = 0;  // of this instruction's bytes within it
  unsigned behind = 0;  // how many instructions earlier the group's first one is

  bool is_follower() const { return behind != 0; }
  bool operator==(const Merge&) const = default;
};

using SharedOffsets = std::unordered_map<std::string, std::size_t>;

// One for each instruction of the function.
std::vector<Merge> find_merges(const ptx::Function& function, const Dataflow& dataflow,
                               const SharedOffsets& variables);

}  // namespace gpulab::sim::model
