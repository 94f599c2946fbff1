// All that the passes work out about one function before it runs.
#pragma once

#include "sim/ir/choices.h"
#include "sim/ir/flow_graph.h"
#include "sim/ir/hoisted_loads.h"
#include "sim/ir/pointer_sources.h"
#include "sim/ir/polls.h"
#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {

struct Analysis {
  explicit Analysis(const Function& analysed) : function(analysed) {}

  const Function& function;
  const RegisterUses uses{function};
  const FlowGraph flow{function};
  const PointerSources pointers{function};
  const Polls polls{function, uses, flow};
  const Choices choices{function, uses};
  const HoistedLoads hoisted{function, uses};
  const std::vector<unsigned> variation = variation_of_registers(function, uses);
};

}  // namespace gpulab::sim::ir
