// wmma, mma, ldmatrix, stmatrix and movmatrix. Their loads and stores become ordinary ones, a tile
// at a time, and so get every check and counter.
#include <map>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/floats.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/matrix_product.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/presets.h"

namespace gpulab::sim {
namespace {

constexpr unsigned kTileRowBytes = 16;

void meet_as_whole_warp(const Op& op, Warp& warp) {
  Worker& worker = warp.worker;
  if (warp.active != kAllLanes && worker.is_first(op.detail->instruction, 0)) {
    worker.report(warp.at(op, first_lane(warp.active)), fault::PartialWarp{});
  }
  worker.events.lanes_meet(warp.order, warp.active, warp.alive);
}

// Every fourth lane has the start of one of a tile's rows.
void check_row_alignment(const Op& op, Warp& warp) {
  const Site& site = warp.worker.program.sites[op.mode];
  Address low_bits = 0;
  for (unsigned lane = 0; lane < kWarpSize; lane += 4) {
    low_bits |= warp.value(op.slots[0], lane, site.wide_address) + site.offset;
  }
  if (low_bits % kTileRowBytes == 0) return;

  const LaneAddresses addresses = addresses_of(op, warp);
  for (const unsigned lane :
       EachLane{warp.active & 0x11111111 & ~warp.shadows.tainted(op.slots[0])}) {
    if (addresses[lane] % kTileRowBytes == 0) continue;
    if (const Region* region = region_for(warp, lane, addresses[lane])) {
      warp.worker.halt(
          Stop::misaligned_address, warp.at(op, lane),
          fault::Misaligned{element_at(*region, addresses[lane], *op.detail->instruction),
                            kTileRowBytes});
    }
  }
}

template <class T>
struct TakeFromLanes {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    const T* const values = warp.lanes<T>(op.slots[0]);
    const u32* const sources = warp.lanes<u32>(op.slots[1]);
    T* const out = warp.lanes<T>(op.slots[2]);
    if constexpr (sizeof(T) == 4) {
      Vectors<kUnit>::permute(out, values, sources);
    } else {
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        out[lane] = values[sources[lane] % kWarpSize];
    }
  }
};

Value take_from_lanes(Emitter& e, Value value, Value sources) {
  const Value taken = e.draft().fresh(value.wide);
  e.emit(value.wide ? fastest<TakeFromLanes<u64>>() : fastest<TakeFromLanes<u32>>(),
         {value, sources}, {taken});
  e.on_tainted([](const Op& op, Warp& warp) {
    op.run(op, warp);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      warp.shadows.set(
          op.slots[2], lane,
          warp.shadows.get(op.slots[0], warp.lanes<u32>(op.slots[1])[lane] % kWarpSize));
    }
  });
  return taken;
}

Value lane_id(Emitter& e) {
  return e.draft().preset(special_register("%laneid").value_or(Preset{}));
}

// base + lane / 4 * per_line + lane % 4 * per_quarter
Value by_lane(Emitter& e, u32 base, u32 per_line, u32 per_quarter) {
  return e.apply(vectorised([](u32 lane, u32 first, u32 line, u32 quarter) {
                   return first + lane / 4 * line + lane % 4 * quarter;
                 }),
                 {lane_id(e), e.constant(base), e.constant(per_line), e.constant(per_quarter)});
}

// Of an 8 x 8 tile of 16-bit elements.
Value transpose(Emitter& e, Value tile) {
  const Lanewise source =
      vectorised([](u32 lane, u32 row) { return lane % 4 * 8 + row * 4 + lane / 8; });
  const Value upper = take_from_lanes(e, tile, e.apply(source, {lane_id(e), e.constant(0)}));
  const Value lower = take_from_lanes(e, tile, e.apply(source, {lane_id(e), e.constant(1)}));
  const Lanewise join = vectorised([](u32 a, u32 b, u32 lane) {
    return (lane & 4) != 0 ? a >> 16 | (b & 0xffff0000) : (a & 0xffff) | b << 16;
  });
  return e.apply(join, {upper, lower, lane_id(e)}, Flow::packing);
}

Value load_tile(Emitter& e, const Pointer& pointer, bool rows_aligned, bool transposed) {
  const Site site{.element_bytes = 4};
  if (rows_aligned) e.emit(check_row_alignment, {pointer.base}, {}, add_site_at(e, pointer, site));
  const Value tile = emit_load(e, pointer, site)[0];
  return transposed ? transpose(e, tile) : tile;
}

// Calls visit(register, pointer) for each tile. Eight lanes give the addresses of its rows.
template <class Visit>
void for_each_tile_of_rows(Emitter& e, std::size_t registers, std::size_t address, Visit visit) {
  if (!e.has(Modifier::m8n8) || !e.which({Modifier::x1, Modifier::x2, Modifier::x4})) e.refuse();
  e.emit(meet_as_whole_warp, {}, {});
  Pointer rows = pointer_of(e, e.operand(address), e.instruction().space);
  rows.base = copy_of(e, rows.base);  // a destination may be the same register
  const Value along_row = resize(e, by_lane(e, 0, 0, 4), rows.base.wide);
  u32 first_row = 0;
  for (const ir::Operand& tile : e.parts(registers)) {
    const Value row = take_from_lanes(e, rows.base, by_lane(e, first_row, 1, 0));
    visit(tile, Pointer{add(e, row, along_row), rows.offset});
    first_row += 8;
  }
}

void lower_load_matrix(Emitter& e) {
  for_each_tile_of_rows(e, 0, 1, [&](const ir::Operand& target, const Pointer& own) {
    e.write(target, kB32, load_tile(e, own, true, e.has(Modifier::trans)));
  });
}

void lower_store_matrix(Emitter& e) {
  for_each_tile_of_rows(e, 1, 0, [&](const ir::Operand& source, const Pointer& own) {
    const Site site{.element_bytes = 4};
    const Value tile = e.read(source, kB32);
    e.emit(check_row_alignment, {own.base}, {}, add_site_at(e, own, site));
    emit_store(e, own, site, {e.has(Modifier::trans) ? transpose(e, tile) : tile});
  });
  e.emit(meet_as_whole_warp, {}, {});
}

void lower_move_matrix(Emitter& e) {
  if (!e.has(Modifier::m8n8) || !e.has(Modifier::trans)) e.refuse();
  e.emit(meet_as_whole_warp, {}, {});
  e.write(0, kB32, transpose(e, e.read(1, kB32)));
}

ProductShape shape_of(Emitter& e) {
  const std::optional<ir::TileShape> shape = e.instruction().tile;
  if (!shape || std::max({shape->m, shape->n, shape->k}) > 32) e.refuse();
  return {static_cast<std::uint8_t>(shape->m), static_cast<std::uint8_t>(shape->n),
          static_cast<std::uint8_t>(shape->k)};
}

Operands operands_of(Emitter& e, ir::Type a, ir::Type b) {
  if (a.width == 8 && a.is_integer()) {
    const bool a_signed = a.kind == ir::Type::signed_int;
    if (b.kind == ir::Type::signed_int) return a_signed ? Operands::s8_s8 : Operands::u8_s8;
    return a_signed ? Operands::s8_u8 : Operands::u8_u8;
  }
  if (a != b || !is_float(a)) e.refuse();
  if (a.kind == ir::Type::floating) return a.width == 16 ? Operands::f16 : Operands::f64;
  return a.kind == ir::Type::bfloat ? Operands::bf16 : Operands::tf32;
}

// wmma pads its f16 fragments to eight registers; only the first few matter.
void read_fragment(Emitter& e, std::size_t operand, const Fragment& fragment,
                   std::vector<Value>& values) {
  const auto parts = e.parts(operand);
  if (fragment.tiles() == 0 || parts.size() < fragment.registers()) e.refuse();
  for (const ir::Operand& part : parts.first(fragment.registers())) {
    values.push_back(e.read(part, fragment.element_bits == 64 ? kB64 : kB32));
  }
}

void read_accumulator(Emitter& e, Fragment fragment, ir::Type type, std::vector<Value>& values) {
  if (type.width != 16) return read_fragment(e, 3, fragment, values);
  fragment.element_bits = 16;
  std::vector<Value> pairs;
  read_fragment(e, 3, fragment, pairs);
  for (const Value pair : pairs) {
    for (const unsigned shift : {0, 16})
      values.push_back(to_working(e, shift_right(e, pair, shift), type));
  }
}

void lower_product_of(Emitter& e, ir::Type d, ir::Type a, ir::Type b, ir::Type c) {
  ProductShape shape = shape_of(e);
  shape.operands = operands_of(e, a, b);
  if (shape.k > 16 && a.width != 8) e.refuse();
  if (a.width == 64) e.has(Modifier::rn);
  std::vector<Value> inputs;
  read_fragment(e, 1, shape.a(), inputs);
  read_fragment(e, 2, shape.b(), inputs);
  read_accumulator(e, shape.c(), c, inputs);
  if (inputs.back().wide != inputs.front().wide) e.refuse();

  std::vector<Value> sums;
  for (unsigned i = 0; i < shape.c().registers(); ++i)
    sums.push_back(e.draft().fresh(inputs.back().wide));
  e.emit(meet_as_whole_warp, {}, {});
  e.emit(matrix_product(shape.operands), inputs, sums, std::bit_cast<u32>(shape));
  e.on_tainted(matrix_product_of_tainted);

  const auto targets = e.parts(0);
  if (targets.size() * (d.width == 16 ? 2 : 1) != sums.size()) e.refuse();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (d.width != 16) {
      e.write(targets[i], d, sums[i]);
    } else {
      const Value low = from_working(e, sums[2 * i], d);
      e.write(targets[i], kB32, pack(e, low, from_working(e, sums[2 * i + 1], d), 16));
    }
  }
}

// An H100 has no such instruction. ptxas widens the low pair of each register to halves for one
// product and the high pair for another, and only then adds C.
void lower_product_of_float8(Emitter& e) {
  constexpr ir::Type kFloat{ir::Type::floating, 32};
  constexpr ProductShape kShape{16, 8, 16, Operands::f16};
  if (shape_of(e).k != 2 * kShape.k || e.type(0) != kFloat || e.type(3) != kFloat) e.refuse();
  std::vector<Value> factors;
  read_fragment(e, 1, kShape.a(), factors);
  read_fragment(e, 2, kShape.b(), factors);
  std::vector<Value> sums(kShape.c().registers(), e.constant(0));
  e.emit(meet_as_whole_warp, {}, {});
  for (const unsigned shift : {0, 16}) {
    std::vector<Value> inputs;
    for (const Value bytes : factors) {
      const ir::Type type = e.type(inputs.size() < kShape.a().registers() ? 1 : 2);
      const auto half_at = [&](unsigned bit) {
        return from_working(e, to_working(e, shift_right(e, bytes, bit), type),
                            {ir::Type::floating, 16});
      };
      const Value low = half_at(shift);
      inputs.push_back(pack(e, low, half_at(shift + 8), 16));
    }
    inputs.append_range(sums);
    for (Value& sum : sums) sum = e.draft().fresh(false);
    e.emit(matrix_product(kShape.operands), inputs, sums, std::bit_cast<u32>(kShape));
    e.on_tainted(matrix_product_of_tainted);
  }
  std::vector<Value> c;
  read_fragment(e, 3, kShape.c(), c);
  if (e.parts(0).size() != sums.size()) e.refuse();
  const Lanewise plus = scalar([](float x, float y) { return canonical(x + y); });
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = e.apply(plus, {sums[i], c[i]});
  for (std::size_t i = 0; i < sums.size(); ++i) e.write(e.parts(0)[i], kB32, sums[i]);
}

void lower_mma(Emitter& e) {
  if (!e.has(Modifier::row) || !e.has(Modifier::col)) e.refuse();
  if (e.type(1).is_float8()) return lower_product_of_float8(e);
  lower_product_of(e, e.type(0), e.type(1), e.type(2), e.type(3));
}

// A matrix in memory, and the fragment that it is loaded into or stored from.
class MatrixInMemory {
 public:
  MatrixInMemory(Emitter& e, std::size_t address_operand)
      : e_(e), start_(pointer_of(e, e.operand(address_operand), e.instruction().space)) {
    const ProductShape shape = shape_of(e);
    const unsigned bits = e.type().width;
    fragment = {Fragment::accumulator, shape.m, shape.n, bits};
    if (e.has(Modifier::a)) fragment = {Fragment::a, shape.m, shape.k, bits};
    if (e.has(Modifier::b)) fragment = {Fragment::b, shape.n, shape.k, bits};
    e.which({Modifier::c, Modifier::d});
    along_lines = (e.which({Modifier::row, Modifier::col}) == 0) != (fragment.role == Fragment::b);
    stride_ = e.instruction().operands.size() > 2
                  ? e.read(2, kB32)
                  : e.constant(along_lines ? fragment.length : fragment.lines);
    if (fragment.tiles() == 0) e.refuse();
  }

  // Whether a lane's part of a tile is one access. 16-bit tiles can be transposed afterwards.
  bool in_one_piece() const { return along_lines || fragment.element_bits == 16; }

  Pointer piece(unsigned line, unsigned position) {
    return along_lines ? at(line, position) : at(position, line);
  }

  Pointer element(unsigned line, unsigned position, unsigned i) { return at(position + i, line); }

  Site piece_site() const {
    return {.element_bytes = std::max(4U, fragment.element_bits / 8),
            .elements = fragment.registers_per_tile()};
  }
  Site element_site() const { return {.element_bytes = fragment.element_bits / 8}; }

  Fragment fragment;
  bool along_lines = false;  // memory runs along the fragment's lines

 private:
  // A lane's place in the tile that starts `minor` elements into stride `major`.
  Pointer at(unsigned major, unsigned minor) {
    const unsigned bytes = fragment.element_bits / 8;
    const auto [base, is_new] = bases_.try_emplace(major);
    if (is_new) {
      const unsigned per_lane = fragment.per_lane();
      const bool by_lines = in_one_piece();
      const Value strides = by_lines ? by_lane(e_, major, 1, 0) : by_lane(e_, major, 0, per_lane);
      const Value rest = by_lines ? by_lane(e_, 0, 0, per_lane) : by_lane(e_, 0, 1, 0);
      const Value index = add(e_, multiply(e_, strides, stride_), rest);
      const Value distance = multiply(e_, index, e_.constant(bytes));
      base->second = add(e_, start_.base, resize(e_, distance, start_.base.wide));
    }
    return {base->second, start_.offset + Address{minor} * bytes};
  }

  Emitter& e_;
  Pointer start_;
  Value stride_;
  std::map<unsigned, Value> bases_;  // by `major`
};

std::vector<Value> load_fragment_tile(Emitter& e, MatrixInMemory& matrix, unsigned line,
                                      unsigned position) {
  const Fragment& fragment = matrix.fragment;
  if (fragment.element_bits == 16) {
    const bool by_rows =
        e.instruction().space == Space::shared && fragment.role != Fragment::accumulator;
    return {load_tile(e, matrix.piece(line, position), by_rows, !matrix.along_lines)};
  }
  if (matrix.in_one_piece()) return emit_load(e, matrix.piece(line, position), matrix.piece_site());
  std::vector<Value> elements;
  for (unsigned i = 0; i < fragment.per_lane(); ++i) {
    elements.push_back(emit_load(e, matrix.element(line, position, i), matrix.element_site())[0]);
  }
  if (fragment.element_bits != 8) return elements;
  const Value low = pack(e, elements[0], elements[1], 8);
  return {pack(e, low, pack(e, elements[2], elements[3], 8), 16)};
}

void lower_fragment_load(Emitter& e) {
  MatrixInMemory matrix(e, 1);
  e.emit(meet_as_whole_warp, {}, {});
  std::vector<Value> registers;
  matrix.fragment.for_each_tile([&](unsigned line, unsigned position) {
    registers.append_range(load_fragment_tile(e, matrix, line, position));
  });
  const auto targets = e.parts(0);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Value value = registers[i % registers.size()];
    e.write(targets[i], value.wide ? kB64 : kB32, copy_of(e, value));
  }
  e.emit(meet_as_whole_warp, {}, {});
}

void lower_fragment_store(Emitter& e) {
  MatrixInMemory matrix(e, 0);
  const Fragment& fragment = matrix.fragment;
  std::vector<Value> registers;
  read_fragment(e, 1, fragment, registers);
  if (fragment.role != Fragment::accumulator) e.refuse();
  e.emit(meet_as_whole_warp, {}, {});
  auto next = registers.begin();
  fragment.for_each_tile([&](unsigned line, unsigned position) {
    std::vector<Value> values(next, next + fragment.registers_per_tile());
    next += fragment.registers_per_tile();
    if (fragment.element_bits == 16 && !matrix.along_lines) values[0] = transpose(e, values[0]);
    if (matrix.in_one_piece())
      emit_store(e, matrix.piece(line, position), matrix.piece_site(), values);
    for (unsigned i = 0; !matrix.in_one_piece() && i < values.size(); ++i) {
      emit_store(e, matrix.element(line, position, i), matrix.element_site(), {values[i]});
    }
  });
  e.emit(meet_as_whole_warp, {}, {});
}

void lower_fragment_product(Emitter& e) {
  e.has(Modifier::row);  // the loads have already applied the layouts
  e.has(Modifier::col);
  if (e.instruction().types.size() == 4)
    return lower_product_of(e, e.type(0), e.type(1), e.type(2), e.type(3));
  constexpr ir::Type kHalf{ir::Type::floating, 16};
  lower_product_of(e, e.type(0), kHalf, kHalf, e.type(1));
}

}  // namespace

Rules tensor_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::wmma_load, lower_fragment_load},
      {Opcode::wmma_store, lower_fragment_store},
      {Opcode::wmma_mma, lower_fragment_product},
      {Opcode::mma, lower_mma},
      {Opcode::ldmatrix, lower_load_matrix},
      {Opcode::stmatrix, lower_store_matrix},
      {Opcode::movmatrix, lower_move_matrix},
  });
  return kRules;
}

}  // namespace gpulab::sim
