// Emits loads and stores. Their ops have the address in slot 0, and the elements after it.
#pragma once

#include <vector>

#include "sim/engine/ops/basics.h"

namespace gpulab::sim {

// The generic address `base + offset`. With `indexing`, `base` is only the index.
struct Pointer {
  Value base;
  Address offset = 0;
  std::optional<Indexing> indexing;
};

Pointer pointer_of(Emitter& e, const ir::Operand& address, Space space);
// For an op that only `emit_load`, `emit_store` or `emit_atomic` will make.
Pointer indexed_pointer_of(Emitter& e, const ir::Operand& address, Space space);
std::uint32_t add_site_at(Emitter& e, const Pointer& pointer, Site site);
// `access` is the instruction that makes it, if that is not the present one.
void note_usage(Emitter& e, const Pointer& pointer, const Usage& usage,
                const ir::Instruction* access = nullptr);

std::vector<Value> emit_load(Emitter& e, const Pointer& pointer, Site site);
void emit_store(Emitter& e, const Pointer& pointer, Site site, const std::vector<Value>& elements);
// Gives the old value, if that is wanted.
std::vector<Value> emit_atomic(Emitter& e, const Pointer& pointer, Site site, Value a, Value b,
                               bool wanted);
// For `cp.async.mbarrier.arrive`, once the thread's copies are complete.
void emit_arrival_of_copies(Emitter& e);
// Lets a warp that keeps reading this address wait for it to change.
void emit_poll(Emitter& e, const Pointer& pointer, unsigned bytes);

// These move a whole warp's data at once where it lies in one object and nothing is amiss.
// Otherwise they pass the op on to those in careful_access.h.
GangHandler quick_load(const Site& site);
GangHandler quick_store(const Site& site);
GangHandler quick_atomic(const Site& site);
// Likewise for local memory and the arguments of calls, where each lane has its own object.
Handler frame_load();
Handler frame_store();
GangHandler local_word_load();

// Runs a bundle's ops one by one.
[[gnu::noinline]] void run_unbundled(const Op& op, Warp& warp);

}  // namespace gpulab::sim
