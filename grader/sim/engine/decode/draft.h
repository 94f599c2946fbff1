// A program while it is being decoded. Its ops name values, which become slots at the end.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/engine/decode/decode.h"
#include "sim/engine/program.h"

namespace gpulab::sim {

struct Value {
  std::uint32_t id = 0;
  bool wide = false;  // 64 bits
};

struct ValueInfo {
  bool wide = false;
  bool is_uniform = false;  // throughout a block
  unsigned used_bits = 64;  // those above are known to be 0
  std::optional<std::size_t> preset;
  std::optional<Value> alias;  // the preset that it always equals
};

struct Draft {
  Draft(const ir::Module& module, const Symbols& symbols) : module(module), symbols(symbols) {}

  Value fresh(bool wide);
  Value preset(Preset preset);
  BlockIndex add_block();
  std::uint32_t add_site(Site site);
  // The defined functions that a call may enter: one, or through a pointer any.
  std::vector<const ir::Function*> callees_of(const ir::Instruction& call) const;
  // The variable's address in the shared window. It is given a place on first use.
  std::uint32_t place_shared(const ir::Variable& variable);
  std::uint32_t place_reserved_shared();

  const ir::Module& module;
  const Symbols& symbols;
  bool nan_literals_are_unset = false;
  Program program;
  Kernel kernel;
  std::vector<ValueInfo> values;
  std::map<ir::PointerSources::Set, Usage> usage;  // of global memory

 private:
  std::map<std::tuple<Preset::Kind, bool, unsigned, std::uint64_t>, Value> presets_;
  std::unordered_map<const ir::Variable*, std::uint32_t> shared_addresses_;
};

// Appends a variable to a layout that is `size` bytes so far.
Extent append_variable(std::size_t& size, const ir::Variable& variable);

// How many times each value is an op's input.
std::vector<std::uint32_t> count_readers(const Draft& draft);

// The passes that finish a draft, in order.
void order_blocks(Program& program);
void drop_unused_ops(Draft& draft);
void find_overwritten_loads(Program& program);
void note_variation(Draft& draft);
void bundle_loads(Draft& draft);
void assign_slots(Draft& draft);
void bundle_multiply_adds(Program& program);

}  // namespace gpulab::sim
