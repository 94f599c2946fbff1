// wgmma. Each of a warpgroup's four warps works out its own 16 rows at once, but its sums stay
// tainted as in flight until it waits for their group.
//
// The four meet at each wait. CUTLASS lets one thread's wait stand for the whole warpgroup's, when
// it hands a tile back to be refilled, so no warp may get ahead of the others there.
#include <algorithm>

#include "sim/engine/async/operands.h"
#include "sim/engine/async/shared_matrix.h"
#include "sim/engine/barriers.h"
#include "sim/engine/ops/literal.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kRows = WarpProduct::kRows;
constexpr unsigned kRegistersOfA = 4;

// What an instruction's literal operands say.
enum Option : u32 { a_in_registers = 1, a_transposed = 2, b_transposed = 4, negated = 8 };

// The op's inputs, up to A's descriptor or registers. The sums come last.
enum Input : std::uint8_t { options, keeps_sums, b_descriptor, first_of_a };

Shadow shadow_of_group(std::uint32_t group) { return kFirstInFlight + group % kGroupsInFlight; }

class WarpgroupProduct {
 public:
  WarpgroupProduct(const Op& op, Warp& warp)
      : op_(op),
        warp_(warp),
        lane_(first_lane(warp.active)),
        options_(warp.lanes<u32>(op.slots[options])[lane_]) {
    const ir::Instruction& instruction = *op.detail->instruction;
    product_.sum_type = instruction.types[0];
    product_.a_type = instruction.types[1];
    product_.b_type = instruction.types[2];
    product_.columns = op.detail->outputs.size() * (has_halves() ? 4 : 2);
    product_.negates = (options_ & negated) != 0;
    product_.saturates = instruction.has(Modifier::satfinite);
    row_shadows_.fill(kDefined);
    column_shadows_.fill(kDefined);
  }

  void run() {
    if ((options_ & a_in_registers) != 0) {
      read_a_from_registers();
    } else {
      read_shared_matrix({descriptor(first_of_a), (options_ & a_transposed) != 0,
                          warp_.index % kWarpgroupWarps * kRows},
                         product_.a, row_shadows_, op_, warp_);
    }
    read_shared_matrix({descriptor(b_descriptor), (options_ & b_transposed) != 0, 0, true},
                       std::span(product_.b).first(product_.columns), column_shadows_, op_, warp_);
    report_use(op_, warp_, op_.slots[keeps_sums], ValueUse::branch);
    const bool adds = warp_.lanes<u32>(op_.slots[keeps_sums])[lane_] != 0;
    const auto old_sums = std::span(op_.detail->inputs).last(op_.detail->outputs.size());
    if (adds) {
      read_sums(old_sums);
    } else {
      std::fill_n(product_.sums.begin(), kRows * product_.columns, 0);
    }
    product_.is_exact = warp_.worker.checking;
    product_.compute();
    write_sums();
    if (warp_.worker.checking) mark_in_flight(adds ? old_sums : old_sums.first(0));
  }

 private:
  bool has_halves() const { return product_.sum_type.width == 16; }

  MatrixDescriptor descriptor(Input input) const {
    const Slot slot = op_.slots[input];
    if (warp_.shadows.tainted(slot) != 0) {
      report_use(op_, warp_, slot, ValueUse::address);
      throw Halt{Stop::illegal_address};
    }
    return MatrixDescriptor(warp_.lanes<u64>(slot)[lane_]);
  }

  void read_a_from_registers() {
    for (std::size_t i = 0; i < kRegistersOfA; ++i) {
      const Slot slot = op_.detail->inputs[first_of_a + i];
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const std::size_t row = lane / 4 + i % 2 * 8;
        std::memcpy(&product_.a[row][i / 2 * kChunkBytes + lane % 4 * kWordBytes],
                    &warp_.lanes<u32>(slot)[lane], kWordBytes);
        if (has_lane(warp_.shadows.tainted(slot), lane)) {
          row_shadows_[row] = shadow_in_use(op_, warp_, slot, lane);
        }
      }
    }
  }

  // In the sums, of the register's first or only element. A second one is in the next column.
  std::size_t cell_of(std::size_t index, std::size_t lane) const {
    const std::size_t element = has_halves() ? 2 * index : index;
    return (element / 4 * 8 + element % 2 + lane % 4 * 2) * kRows + element / 2 % 2 * 8 + lane / 4;
  }

  template <class Visit>
  void for_each_sum(std::span<const Slot> slots, Visit visit) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      u32* const words = warp_.lanes<u32>(slots[i]);
      u32* const first = &product_.sums[cell_of(i, 0)];
#pragma GCC unroll 32
      for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
        visit(words[lane], first + lane % 4 * 2 * kRows + lane / 4);
      }
    }
  }

  void read_sums(std::span<const Slot> slots) {
    if (!has_halves()) return for_each_sum(slots, [](u32 word, u32* sum) { *sum = word; });
    for_each_sum(slots, [](u32 word, u32* sum) {
      sum[0] = word & 0xffff;
      sum[kRows] = word >> 16;
    });
  }

  void write_sums() {
    const std::vector<Slot>& slots = op_.detail->outputs;
    if (!has_halves()) return for_each_sum(slots, [](u32& word, const u32* sum) { word = *sum; });
    for_each_sum(slots, [](u32& word, const u32* sum) { word = sum[0] | sum[kRows] << 16; });
  }

  // A sum that is suspect for another reason keeps that.
  void mark_in_flight(std::span<const Slot> old_sums) {
    RegisterShadows& shadows = warp_.shadows;
    const Shadow in_flight =
        shadow_of_group(async_work_of(*warp_.block).products[warp_.index].committed);
    const bool has_suspect_lines =
        std::ranges::min(row_shadows_) != kDefined || std::ranges::min(column_shadows_) != kDefined;
    for (std::size_t i = 0; i < op_.detail->outputs.size(); ++i) {
      const Slot output = op_.detail->outputs[i];
      const LaneMask suspect =
          old_sums.empty()
              ? 0
              : shadows.tainted(old_sums[i]) &
                    ~shadows.lanes_with(old_sums[i], kFirstInFlight, kNeverAssigned - 1);
      const LaneShadows kept =
          suspect != 0 ? shadows_in_use(op_, warp_, old_sums[i], suspect) : LaneShadows{};
      if (has_suspect_lines) {
        shadows.set_lanes(output, kAllLanes, shadows_of_lines(i, in_flight));
      } else {
        shadows.fill(output, in_flight);
      }
      if (suspect != 0) shadows.set_lanes(output, suspect, kept);
    }
  }

  // For a register of sums: each lane's row's or column's, or else `otherwise`.
  LaneShadows shadows_of_lines(std::size_t index, Shadow otherwise) const {
    constexpr u32 kInEachByte = 0x01010101;
    const std::size_t cell = cell_of(index, 0);
    std::array<Shadow, 4> of_columns;
    for (std::size_t i = 0; i < of_columns.size(); ++i) {
      of_columns[i] = std::min(column_shadows_[cell / kRows + 2 * i], otherwise);
    }
    std::array<u32, kOctet> rows;
    std::array<u32, kOctet> columns;
    for (std::size_t i = 0; i < kOctet; ++i) {
      rows[i] = row_shadows_[cell % kRows + i] * kInEachByte;
      columns[i] = std::bit_cast<u32>(of_columns);
    }
    auto shadows = std::bit_cast<LaneShadows>(rows);
    const auto others = std::bit_cast<LaneShadows>(columns);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      shadows[lane] = std::min(shadows[lane], others[lane]);
    }
    return shadows;
  }

  const Op& op_;
  Warp& warp_;
  unsigned lane_;
  u32 options_;
  WarpProduct product_;
  std::array<Shadow, kRows> row_shadows_;
  std::array<Shadow, WarpProduct::kMostColumns> column_shadows_;
};

void multiply_as_warpgroup(const Op& op, Warp& warp) {
  // It writes all the lanes, so it cannot go on without some.
  if (warp.active != kAllLanes) {
    warp.worker.halt(Stop::trap, warp.at(op, first_lane(warp.active)), fault::PartialWarp{});
  }
  WarpgroupProduct(op, warp).run();
}

// Of all committed groups but the newest few. They may have been moved to any other register.
void release_sums(Warp& warp, std::uint32_t committed, unsigned newest) {
  std::array<bool, kGroupsInFlight> has_ended{};
  for (unsigned age = newest + 1; age < kGroupsInFlight; ++age) {
    has_ended[(committed - age) % kGroupsInFlight] = true;
  }
  RegisterShadows& shadows = warp.shadows;
  for (Slot slot = 0; slot < warp.worker.program.register_bytes && shadows.any();
       slot += kRowBytes) {
    for (LaneMask rest = shadows.tainted(slot); rest != 0;) {
      const Shadow shadow = shadows.get(slot, first_lane(rest));
      const LaneMask alike = shadows.lanes_with(slot, shadow, shadow);
      if (is_in_flight(shadow) && has_ended[shadow - kFirstInFlight]) shadows.clear(slot, alike);
      rest &= ~alike;
    }
  }
}

void commit_products(const Op& /*op*/, Warp& warp) {
  std::uint32_t& committed = async_work_of(*warp.block).products[warp.index].committed;
  release_sums(warp, committed, kGroupsInFlight - 2);  // the next group takes the oldest's shadow
  ++committed;
}

// Leaves the newest `op.mode` groups in flight.
void wait_for_products(const Op& op, Warp& warp) {
  Groups& products = async_work_of(*warp.block).products[warp.index];
  wait_for_groups(products, op.mode, warp, first_lane(warp.active));
  release_sums(warp, products.committed, op.mode);
}

void only_gather(const Op& /*op*/, Warp& /*warp*/) {}

// Lanes that have waited at an mbarrier each in its own time come together again.
void emit_meeting_of_lanes(Emitter& e) {
  e.end_block(Exit::collective, only_gather, {e.constant(kAllLanes)});
}

bool is_known_product(ir::Type sum, ir::Type a, ir::Type b, ir::TileShape shape) {
  const bool are_alike =
      a == b || (a.width == 8 && b.width == 8 && a.is_integer() == b.is_integer());
  return are_alike && sum.is_integer() == a.is_integer() && (sum.width == 16 || sum.width == 32) &&
         (!a.is_integer() || a.width == 8) && (a.kind != ir::Type::floating || a.width == 16) &&
         a.count == 1 && shape.m == 64 && shape.k * a.bytes() == MatrixDescriptor::kLineBytes &&
         shape.n > 0 && shape.n % 8 == 0 && shape.n <= WarpProduct::kMostColumns;
}

// After the sums, A, B and whether to add: the signs of A and B if they are floats, and then
// whether each that is in shared memory is transposed, if they have 16 bits.
u32 options_of(Emitter& e) {
  const ir::Type a = e.type(1);
  u32 found = e.operand(1).kind == ir::Operand::list ? u32{a_in_registers} : 0;
  if (!a.is_integer() && literal_operand(e, 4) != literal_operand(e, 5)) found |= negated;
  if (a.width != 16) return found;
  if ((found & a_in_registers) == 0 && literal_operand(e, 6) != 0) found |= a_transposed;
  if (literal_operand(e, e.instruction().operands.size() - 1) != 0) found |= b_transposed;
  return found;
}

void lower_warpgroup_product(Emitter& e) {
  const std::optional<ir::TileShape> shape = e.instruction().tile;
  const auto targets = e.parts(0);
  if (!shape || !is_known_product(e.type(0), e.type(1), e.type(2), *shape) ||
      targets.size() * 64 != std::size_t{shape->n} * e.type(0).width) {
    e.refuse();
  }
  e.has(Modifier::satfinite);
  emit_meeting_of_lanes(e);
  const u32 chosen = options_of(e);
  std::vector<Value> inputs{e.constant(chosen), e.read(3, kPredicate), e.read(2, kB64)};
  if ((chosen & a_in_registers) != 0 && e.parts(1).size() != kRegistersOfA) e.refuse();
  for (const ir::Operand& part : e.parts(1)) {
    inputs.push_back(e.read(part, (chosen & a_in_registers) != 0 ? kB32 : kB64));
  }
  std::vector<Value> sums;
  for (const ir::Operand& target : targets) {
    inputs.push_back(e.read(target, kB32));
    sums.push_back(e.draft().fresh(false));
  }
  e.emit(multiply_as_warpgroup, inputs, sums, e.add_site({.element_bytes = 1}));
  e.on_tainted(multiply_as_warpgroup);
  for (std::size_t i = 0; i < targets.size(); ++i) e.write(targets[i], kB32, sums[i]);
}

void lower_commit_of_products(Emitter& e) {
  emit_meeting_of_lanes(e);
  e.emit(commit_products, {}, {});
}

void lower_wait_for_products(Emitter& e) {
  const i64 newest = std::clamp<i64>(literal_operand(e, 0), 0, INT32_MAX);
  emit_meeting_of_lanes(e);
  e.emit(wait_for_products, {}, {}, newest);
  e.end_block(Exit::barrier, nullptr, {e.constant(0), e.constant(u64{kWarpgroupWarps} * kWarpSize)},
              {}, std::to_underlying(BarrierMode::warpgroup));
}

}  // namespace

Rules warpgroup_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::wgmma, lower_warpgroup_product},
      {Opcode::wgmma_commit, lower_commit_of_products},
      {Opcode::wgmma_wait, lower_wait_for_products},
      {Opcode::wgmma_fence, emit_meeting_of_lanes},
  });
  return kRules;
}

}  // namespace gpulab::sim
