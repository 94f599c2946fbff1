#include "sim/engine/call_stack.h"

#include <algorithm>
#include <cstring>

#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

void renew(std::unique_ptr<Region>& region, std::uint32_t base, Extent extent) {
  if (region && region->size == extent.size) {
    region->unset_all();
  } else {
    region = std::make_unique<Region>(Space::local, 0, extent.size);
  }
  region->address = kLocalWindow + base + extent.offset;
  region->chip_address = extent.offset;
}

void pass(const Region& from, const std::vector<Extent>& sources, Region& to,
          const std::vector<Extent>& targets) {
  for (std::size_t i = 0; i < std::min(sources.size(), targets.size()); ++i) {
    for (std::size_t byte = 0; byte < std::min(sources[i].size, targets[i].size); ++byte) {
      to.data[targets[i].offset + byte] = from.data[sources[i].offset + byte];
      to.set_shadows(targets[i].offset + byte, 1, from.shadows[sources[i].offset + byte]);
    }
  }
}

// Wide and narrow registers put a lane's bytes in different places, so save and restore by slot.
template <class Visit>
void for_each_register(Warp& warp, unsigned lane, const Routine& routine, Visit visit) {
  for (Slot slot = routine.first_slot; slot < routine.end_slot;) {
    const std::size_t bytes = slot < routine.first_wide_slot ? 4 : 8;
    visit(slot, warp.lanes<std::byte>(slot) + lane * bytes, bytes);
    slot += bytes * kWarpSize;
  }
}

}  // namespace

Frame& CallStack::push(const Routine& routine) {
  if (size_ == frames_.size()) frames_.emplace_back();
  Frame& frame = frames_[size_];
  frame.routine = &routine;
  frame.saved_registers.clear();
  frame.saved_shadows.clear();
  frame.locals.resize(routine.locals.size());
  for (std::size_t i = 0; i < frame.locals.size(); ++i) {
    renew(frame.locals[i], frame_address(size_, false) + i * kLocalGap, routine.locals[i]);
  }
  renew(frame.parameters, frame_address(size_, true), {0, routine.parameter_bytes});
  ++size_;
  return frame;
}

bool CallStack::is_running(const Routine& routine) const {
  return std::any_of(frames_.data(), frames_.data() + size_,
                     [&](const Frame& frame) { return frame.routine == &routine; });
}

Region* CallStack::find(Address address) {
  const unsigned stretch = stretch_of(address);
  if (stretch / 2 >= size_) return nullptr;
  const Frame& frame = frames_[stretch / 2];
  if (stretch % 2 == 1) return frame.parameters.get();
  std::size_t nearest = frame.locals.size() - 1;
  while (nearest > 0 && address + kLocalGap / 2 < frame.locals[nearest]->address) --nearest;
  return frame.locals[nearest].get();
}

BlockIndex enter_call(Warp& warp, unsigned lane, const BasicBlock& caller) {
  Worker& worker = warp.worker;
  const Op& control = caller.control;
  const auto callee = worker.program.routine_at.find(warp.lanes<Address>(control.slots[0])[lane]);
  if (callee == worker.program.routine_at.end()) {
    worker.halt(Stop::illegal_address, warp.at(control, lane),
                fault::Abort{fault::Abort::bad_call});
  }
  CallStack& stack = warp.stack(lane);
  if (stack.size() == CallStack::kDeepest) {
    worker.halt(Stop::illegal_address, warp.at(control, lane),
                fault::Abort{fault::Abort::stack_overflow});
  }
  const Routine& routine = worker.program.routines[callee->second];
  const bool recurses = stack.is_running(routine);
  const Region& arguments = *stack.top().parameters;
  Frame& frame = stack.push(routine);
  frame.caller = &caller;
  pass(arguments, worker.program.calls[control.mode].arguments, *frame.parameters,
       routine.parameters);
  if (recurses) {
    for_each_register(
        warp, lane, routine, [&](Slot slot, const std::byte* value, std::size_t size) {
          frame.saved_registers.insert(frame.saved_registers.end(), value, value + size);
          frame.saved_shadows.push_back(warp.shadows.get(slot, lane));
        });
  }
  return routine.entry;
}

BlockIndex leave_call(Warp& warp, unsigned lane) {
  CallStack& stack = warp.stack(lane);
  const Frame& frame = stack.pop();
  pass(*frame.parameters, frame.routine->results, *stack.top().parameters,
       warp.worker.program.calls[frame.caller->control.mode].results);
  if (!frame.saved_shadows.empty()) {
    const std::byte* saved = frame.saved_registers.data();
    const Shadow* shadow = frame.saved_shadows.data();
    for_each_register(warp, lane, *frame.routine,
                      [&](Slot slot, std::byte* value, std::size_t size) {
                        std::memcpy(value, saved, size);
                        saved += size;
                        warp.shadows.set(slot, lane, *shadow++);
                      });
  }
  return frame.caller->next;
}

}  // namespace gpulab::sim
