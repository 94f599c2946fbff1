#include "sim/device/child_grids.h"

#include <fmt/core.h>

#include <deque>
#include <ranges>

#include "sim/device/device_runtime.h"
#include "sim/device/kernel_run.h"
#include "sim/device/missing_sync.h"
#include "sim/device/wording.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kDeepestNesting = 256;
constexpr Stream kParentsOwn{1, false};

// One grid, and the chain of tail launches that follows it. That chain may be long, so it is taken
// in a loop, where other children are a level of recursion.
class Family {
 public:
  Family(Context& context, unsigned depth) : context_(context), depth_(depth) {}

  Cost run(const Launch& launch, const Compiled& compiled, Footprint* footprint) {
    if (depth_ > kDeepestNesting) {
      throw lacking("launches from kernels that nest more than 256 deep", launch.launched_at);
    }
    Cost cost = run_grid_and_children(launch, compiled, footprint);
    while (!tails_.empty() && context_.sticky_error == cudaSuccess) {
      const ChildWork tail = std::move(tails_.front());
      tails_.pop_front();
      if (const auto* grid = std::get_if<ChildWork::Grid>(&tail.what)) {
        cost.ms += run_grid_and_children(grid->launch, grid->entry->compiled(), footprint).ms;
      } else {
        cost.ms += run_child(tail, footprint).ms;
      }
    }
    return cost;
  }

 private:
  Cost run_grid_and_children(const Launch& launch, const Compiled& compiled, Footprint* footprint) {
    std::vector<ChildWork> children;
    Footprint last;
    Cost cost;
    {
      DeviceRuntime runtime(context_, launch);
      cost = run_grid(context_, launch, compiled, footprint, &runtime);
      children = runtime.take_work();
      last = runtime.take_last_footprint();
    }
    cost.ms += run_children(launch, children, last, footprint);
    for (ChildWork& child : std::views::reverse(children)) {
      if (child.stream == ChildWork::kTailStream) tails_.push_front(std::move(child));
    }
    return cost;
  }

  double run_children(const Launch& parent, std::vector<ChildWork>& children, Footprint& last,
                      Footprint* footprint) {
    WorkQueue queue(context_.memory, [&](const Use& earlier, const Use& later, bool is_harmless) {
      const bool is_with_parent =
          earlier.issued->stream.id == kParentsOwn.id || later.issued->stream.id == kParentsOwn.id;
      context_.report(child_conflict(context_, earlier, later, is_with_parent, is_harmless));
    });
    Ticket parent_so_far;
    const auto push_parents = [&](Footprint& touched) {
      if (touched.empty()) return;
      parent_so_far = queue.push(
          kParentsOwn, {.name = work_name(*parent.kernel), .run = [&touched](Footprint* seen) {
                          if (seen != nullptr) *seen = std::move(touched);
                          return Cost{};
                        }});
    };
    std::map<std::uint64_t, Ticket> events;
    for (ChildWork& child : children) {
      if (queue.is_full() && footprint != nullptr) queue.run_and_gather(*footprint);
      push_parents(child.before);
      if (child.stream == ChildWork::kTailStream) continue;
      const Stream stream{child.stream, false};
      if (const auto* use = std::get_if<ChildWork::EventUse>(&child.what)) {
        const Ticket marker = queue.push(stream, {}, {use->waits ? events[use->event] : nullptr});
        if (!use->waits) events[use->event] = marker;
        continue;
      }
      const auto* grid = std::get_if<ChildWork::Grid>(&child.what);
      queue.push(stream,
                 {.name = grid != nullptr ? work_name(*grid->launch.kernel) : "a copy or a fill",
                  .run = [this, &child](Footprint* seen) { return run_child(child, seen); }},
                 {parent_so_far});
    }
    push_parents(last);
    if (footprint != nullptr) queue.run_and_gather(*footprint);
    queue.wait_for_all();
    return queue.host_ms();
  }

  Cost run_child(const ChildWork& child, Footprint* footprint) {
    if (context_.sticky_error != cudaSuccess) return {};
    if (const auto* grid = std::get_if<ChildWork::Grid>(&child.what)) {
      return Family(context_, depth_ + 1).run(grid->launch, grid->entry->compiled(), footprint);
    }
    if (const auto* copy = std::get_if<ChildWork::Copy>(&child.what)) {
      run_copy(*copy, child.issued_at, footprint);
    }
    return {};
  }

  void run_copy(const ChildWork::Copy& copy, const Location& at, Footprint* footprint) {
    Memory& memory = context_.memory;
    const auto find = [&](Address first, AccessKind kind) -> Allocation* {
      Allocation* const allocation = memory.find(first);
      if (allocation == nullptr || !allocation->contains(first, copy.bytes)) return nullptr;
      if (allocation->freed_at) {
        Finding finding = use_after_free("a kernel's copy or fill uses", *allocation);
        finding.locations.insert(finding.locations.begin(), at);
        context_.report(std::move(finding));
        return nullptr;
      }
      if (footprint != nullptr)
        part_like(*footprint, {.kind = kind, .at = at}).bytes.add(first, copy.bytes);
      return allocation;
    };
    Allocation* const to = find(copy.to, AccessKind::store);
    if (to == nullptr) return;
    if (copy.from == 0) return memory.fill(*to, copy.to - to->address, copy.bytes, copy.value);
    if (Allocation* const from = find(copy.from, AccessKind::load)) {
      memory.copy(*to, copy.to - to->address, *from, copy.from - from->address, copy.bytes);
    }
  }

  Context& context_;
  unsigned depth_;
  std::deque<ChildWork> tails_;
};

}  // namespace

Cost run_with_children(Context& context, const Launch& launch, const Compiled& compiled,
                       Footprint* footprint) {
  return Family(context, 0).run(launch, compiled, footprint);
}

}  // namespace gpulab::sim
