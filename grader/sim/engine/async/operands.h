// What the ops of this folder share in taking their operands.
#pragma once

#include "sim/engine/decode/emitter.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {

struct Object {
  Element element(const ThreadAt& user) const {
    return element_at(region, address, *user.instruction);
  }

  Block& owner;  // which for shared memory may be another of the cluster
  Region& region;
  Address address;  // as the owner calls it
};

// The object that an address in or near it names. Ends the launch if there is none.
Object object_at(Warp& warp, const ThreadAt& user, Address address, AccessKind kind);

// For an op whose inputs all steer it: reports those that are suspect, and ends the launch.
// Whatever came of going on, such as a hang, would only be a symptom.
void halt_at_suspect_operand(const Op& op, Warp& warp);

// An operand in brackets, as a generic address.
Value generic_address(Emitter& e, std::size_t operand, Space space);

}  // namespace gpulab::sim
