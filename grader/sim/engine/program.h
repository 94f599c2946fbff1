// A kernel decoded for execution: basic blocks of ops, each of which works on a whole warp.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "chip/geometry.h"
#include "sim/checks/access.h"
#include "sim/checks/observer.h"
#include "sim/checks/usage.h"
#include "sim/ir/module.h"
#include "sim/memory/memory.h"
#include "sim/memory/runs.h"
#include "sim/memory/shape.h"

namespace gpulab::sim {

// Generic addresses outside global memory. No host pointer looks like one.
constexpr Address kSharedWindow = Address{1} << 56;
constexpr Address kLocalWindow = Address{2} << 56;
constexpr Address kParameterWindow = Address{3} << 56;
constexpr Address kCodeWindow = Address{4} << 56;
constexpr Address window_of(Address address) { return address >> 32 << 32; }

// Within the shared and local windows, object n lies in the middle of the n-th stretch.
constexpr unsigned kStretchBits = 21;
constexpr unsigned kStretches = 1U << (32 - kStretchBits);
constexpr std::uint32_t stretch_address(unsigned n) { return (2 * n + 1) << (kStretchBits - 1); }
constexpr unsigned stretch_of(Address address) {
  return static_cast<std::uint32_t>(address) >> kStretchBits;
}

// A register's place in a warp's register file, in bytes. Registers of 32 bits or fewer take one
// row of 32 lanes, and wider ones two. Predicates hold 0 or all ones.
using Slot = std::uint32_t;
constexpr Slot kRowBytes = kWarpSize * sizeof(std::uint32_t);

// Where an op leaves its result if some lanes of the output must be kept.
constexpr Slot kSpareSlot = 0;
constexpr Slot kFirstSlot = 2 * kRowBytes;

struct Gang;
struct Op;
struct Warp;
using Handler = void (*)(const Op&, Warp&);
using GangHandler = void (*)(const Op&, Gang);

// How an op passes on the shadows of suspect inputs.
enum class Flow : std::uint8_t {
  any,          // tainted if any input is
  copy,         // likewise, but a copy does not count as the value's first use
  packing,      // of its first two inputs, so tainted only if both are
  select,       // from the condition and the input that it picks
  conjunction,  // a defined 0 decides the result
  disjunction,  // a defined all-ones does
  own,          // `OpDetail::on_tainted` runs in place of the op
};

// What a load may be moved across.
enum class Purity : std::uint8_t { pure, plain_load, other };

struct OpDetail {
  const ir::Instruction* instruction = nullptr;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  Flow flow = Flow::any;
  Handler on_tainted = nullptr;
  Handler inner = nullptr;          // for an op that wraps another
  GangHandler for_gangs = nullptr;  // if it was written for them
  Purity purity = Purity::other;
  unsigned wide_inputs = 0;  // of a pure op; a bit for each
  bool wide_output = false;
  bool is_store = false;
  bool is_refusal = false;  // stands for an instruction that the simulator lacks
  std::vector<Op> bundled;  // the ops that a bundle stands for
};

// An op is written for one warp or for a gang, and these let it serve the other as well.
void run_on_each_warp(const Op& op, Gang gang);
void run_as_gang_of_one(const Op& op, Warp& warp);

struct Op {
  void set_handler(GangHandler handler) {
    run = run_as_gang_of_one;
    run_gang = detail->for_gangs = handler;
  }

  Handler run = nullptr;
  GangHandler run_gang = run_on_each_warp;
  std::array<Slot, 6> slots{};       // the first few of the inputs, then the outputs
  std::uint32_t mode = 0;            // the op's own; for a memory access, its site
  LaneMask free_lanes = 0;           // inactive lanes of the outputs that may be overwritten
  std::uint32_t uniform_inputs = 0;  // a bit for each that is the same throughout a block
  std::unique_ptr<OpDetail> detail;
};

enum class Exit : std::uint8_t { jump, branch, call, leave, stop, barrier, collective, wait };

using BlockIndex = std::uint32_t;

// Blocks are so ordered that running the lowest first makes split lanes meet again.
struct BasicBlock {
  std::vector<Op> ops;
  Exit exit = Exit::jump;
  BlockIndex next = 0;
  BlockIndex taken = 0;
  std::uint32_t weight = 0;  // the number of its instructions
  std::uint32_t strip = 1;   // as many warps as can run it within the first-level cache
  // A *counter* changes, but from nothing that differs between threads. So it stays alike in all
  // the threads of a block, as long as they all change it together.
  bool changes_counter = false;
  std::uint8_t uniform_test_ops = 0;  // its last ones, if they only test counters and constants
  Op control;                         // operands of the exit
  std::vector<const ir::Instruction*> instructions;

  std::vector<BlockIndex*> successors() {
    if (exit == Exit::branch) return {&taken, &next};
    if (exit == Exit::stop || exit == Exit::leave) return {};
    return {&next};
  }
};

// A register that is filled before a thread starts, and never written.
struct Preset {
  enum Kind : std::uint8_t { constant, parameter, special, special_of_block, special_of_launch };

  Kind kind = constant;
  bool wide = false;
  unsigned bytes = 0;       // of a parameter
  std::uint64_t value = 0;  // the constant, the parameter's offset or the special register's number
  Slot slot = 0;

  bool operator==(const Preset&) const = default;
};

// For an op that takes the index of `a[i]` in place of its address, which saves working that out.
struct Indexing {
  // The index plus this is never negative.
  std::uint32_t bias() const { return is_signed ? 1U << 31 : 0; }
  bool operator==(const Indexing&) const = default;

  Preset base;  // a constant or a parameter
  unsigned shift = 0;
  bool is_signed = false;
};

// What an atomic makes of the old value and its operands.
struct Combination {
  std::uint64_t (*of_one)(std::uint64_t old, std::uint64_t a, std::uint64_t b) = nullptr;
  // Updates each lane's element in turn, and returns false if the `olds` show that none changed.
  // They may be null.
  bool (*of_warp)(std::byte* lowest, const Shape& shape, const void* a, const void* b,
                  void* olds) = nullptr;
};

// An op that accesses memory.
struct Site {
  const ir::Instruction* instruction = nullptr;
  AccessKind kind = AccessKind::load;
  unsigned access = 0;        // in Program::accesses
  bool lane_by_lane = false;  // a load or a store that may synchronise
  bool spins = false;         // the poll of a spin loop
  bool compares = false;      // an atomic that writes only if it finds its first operand
  bool exchanges = false;
  bool wide_address = true;  // its register has 64 bits
  std::optional<Indexing> indexing;
  // A load whose thread stores to the same bytes before it meets any other. Whatever races with
  // the load races with that store too.
  bool is_overwritten = false;
  bool has_fixed_address = false;  // for each thread, the same whenever and in whichever block
  bool counted = true;
  bool remembered = true;  // false for a load that nvcc may have moved out of its `if`
  unsigned element_bytes = 0;
  unsigned elements = 1;
  Address offset = 0;  // added to the address register to give a generic address
  Combination combine;
  BlockIndex block = 0;
  Strands strands;                            // itself alone, unless it is a bundle
  std::vector<std::uint32_t> output_offsets;  // from `offset`
  std::uint32_t furthest_strand = 0;

  unsigned lane_bytes() const { return element_bytes * elements; }
  void add_strand(Strand strand) {
    strands.push_back(strand);
    furthest_strand = std::max(furthest_strand, strand.offset);
    for (unsigned i = 0; i < elements; ++i)
      output_offsets.push_back(strand.offset + i * element_bytes);
  }
};

struct Extent {
  std::size_t offset = 0;
  std::size_t size = 0;
};

// A kernel or a device function. Its frame has local arrays, and apart from them parameters.
struct Routine {
  const ir::Function* function = nullptr;
  BlockIndex entry = 0;
  BlockIndex end = 0;
  std::vector<Extent> locals;
  std::size_t parameter_bytes = 0;
  std::vector<Extent> parameters;
  std::vector<Extent> results;
  Slot first_slot = 0;  // its registers, which a recursive call saves
  Slot first_wide_slot = 0;
  Slot end_slot = 0;
};

// In the caller's frame. The callee's address is the control op's input.
struct CallSite {
  std::vector<Extent> arguments;
  std::vector<Extent> results;
};

struct SharedVariable {
  std::string name;
  std::size_t size = 0;
  std::size_t chip_offset = 0;
  bool is_reserved = false;  // CUDA's own, through which groups of several warps meet
};

// What a kernel does to global memory, by where its pointers can come from.
struct PointerUsage {
  Usage anywhere;
  std::vector<std::pair<std::size_t, Usage>> parameters;  // by offset
  std::vector<std::pair<Address, Usage>> variables;
};

struct Program {
  std::vector<BasicBlock> blocks;
  std::vector<Routine> routines;  // the kernel first
  std::unordered_map<Address, std::size_t> routine_at;
  std::vector<CallSite> calls;
  std::vector<Site> sites;
  std::deque<ir::Analysis> analyses;  // by routine
  Accesses accesses;
  std::vector<Preset> presets;
  std::vector<SharedVariable> shared;  // by stretch; the first is the dynamic part
  PointerUsage usage;
  BlockIndex end_of_atomics = 0;  // no path from here on leads to one on global memory
  bool reads_grid_barrier = false;
  Slot scratch_bytes = 0;  // slots below this do not outlive their basic block
  Slot register_bytes = 0;
};

}  // namespace gpulab::sim
