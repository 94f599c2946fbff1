// A *bundle* is one op that stands for several of an unrolled loop's. The loads that go through one
// register have their addresses checked once, and multiply-adds in a row are dispatched once.
#include <algorithm>

#include "sim/engine/decode/draft.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/ops/multiply_add.h"

namespace gpulab::sim {
namespace {

// More would push a block's registers out of the first-level cache.
constexpr std::size_t kMostOutputs = 16;
constexpr std::int64_t kFurthestOffset = 1 << 20;
constexpr std::size_t kFurthestOp = 256;

bool has_slot(Slot value, const std::vector<Slot>& values) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

bool can_join(const Program& program, const Op& first, const Op& op) {
  if (op.detail->purity != Purity::plain_load || op.detail->inputs != first.detail->inputs)
    return false;
  const Site& ours = program.sites[first.mode];
  const Site& theirs = program.sites[op.mode];
  const auto distance = static_cast<std::int64_t>(theirs.offset - ours.offset);
  return theirs.indexing == ours.indexing && theirs.element_bytes == ours.element_bytes &&
         theirs.elements == ours.elements && distance > -kFurthestOffset &&
         distance < kFurthestOffset && distance % ours.lane_bytes() == 0;
}

// The positions of the loads that can move up to the one at `first`, and its own.
std::vector<std::size_t> find_bundle(const Program& program, const std::vector<Op>& ops,
                                     std::size_t first) {
  const Slot base = ops[first].detail->inputs[0];
  const std::size_t most = kMostOutputs / ops[first].detail->outputs.size();
  const std::size_t end = std::min(ops.size(), first + kFurthestOp);
  std::vector<std::size_t> members;
  std::vector<Slot> passed;  // values that a load must not overwrite early
  for (std::size_t i = first; i < end && members.size() < most; ++i) {
    const OpDetail& detail = *ops[i].detail;
    if (detail.purity == Purity::other || has_slot(base, detail.outputs)) break;
    if (can_join(program, ops[first], ops[i]) &&
        std::none_of(detail.outputs.begin(), detail.outputs.end(),
                     [&](Slot output) { return has_slot(output, passed); })) {
      members.push_back(i);
    }
    passed.insert(passed.end(), detail.inputs.begin(), detail.inputs.end());
    passed.insert(passed.end(), detail.outputs.begin(), detail.outputs.end());
  }
  return members;
}

Op make_bundle(Draft& draft, std::vector<Op> loads) {
  const std::vector<Site>& sites = draft.program.sites;
  Site site = sites[loads.front().mode];
  site.strands.clear();
  site.output_offsets.clear();
  for (const Op& load : loads) {
    const Address offset = sites[load.mode].offset;
    if (static_cast<std::int64_t>(offset - site.offset) < 0) site.offset = offset;
  }
  auto detail = std::make_unique<OpDetail>(OpDetail{.instruction = site.instruction,
                                                    .inputs = loads.front().detail->inputs,
                                                    .flow = Flow::own,
                                                    .on_tainted = run_unbundled});
  for (const Op& load : loads) {
    site.add_strand({static_cast<std::uint32_t>(sites[load.mode].offset - site.offset), load.mode,
                     sites[load.mode].access});
    site.is_overwritten &= sites[load.mode].is_overwritten;
    const std::vector<Slot>& outputs = load.detail->outputs;
    detail->outputs.insert(detail->outputs.end(), outputs.begin(), outputs.end());
  }
  detail->bundled = std::move(loads);
  Op bundle{.detail = std::move(detail)};
  bundle.set_handler(quick_load(site));
  bundle.mode = draft.add_site(std::move(site));
  return bundle;
}

}  // namespace

void bundle_loads(Draft& draft) {
  for (BasicBlock& block : draft.program.blocks) {
    std::vector<Op>& ops = block.ops;
    for (std::size_t first = 0; first < ops.size(); ++first) {
      if (ops[first].detail->purity != Purity::plain_load) continue;
      const std::vector<std::size_t> members = find_bundle(draft.program, ops, first);
      if (members.size() < 2) continue;
      std::vector<Op> loads;
      for (const std::size_t member : members) loads.push_back(std::move(ops[member]));
      ops[first] = make_bundle(draft, std::move(loads));
      std::erase_if(ops, [](const Op& op) { return op.detail == nullptr; });
    }
  }
}

void bundle_multiply_adds(Program& program) {
  constexpr std::ptrdiff_t kFewest = 4;
  constexpr std::uint32_t kLargeGang = 4;  // which makes dispatch cheap enough
  for (BasicBlock& block : program.blocks) {
    if (block.strip >= kLargeGang) continue;
    std::vector<Op>& ops = block.ops;
    for (auto first = ops.begin(); first != ops.end();) {
      const auto end = std::find_if_not(first, ops.end(), is_plain_multiply_add);
      if (end - first >= kFewest) *first = bundle_of_multiply_adds({first, end});
      first = std::max(end, first + 1);
    }
    std::erase_if(ops, [](const Op& op) { return op.detail == nullptr; });
  }
}

}  // namespace gpulab::sim
