// Logic, shifts and bit fields.
#include <algorithm>

#include "sim/engine/ops/basics.h"
#include "sim/engine/ops/lowering.h"

namespace gpulab::sim {
namespace {

template <class T>
constexpr u32 kBitsIn = 8 * sizeof(T);

template <class T>
T low_bits(u32 count) {
  return count >= kBitsIn<T> ? ~T{0} : (T{1} << count) - 1;
}

template <Value (*kCombine)(Emitter&, Value, Value)>
void lower_logic(Emitter& e) {
  const Value a = e.read(1, e.type());
  e.write(0, e.type(), kCombine(e, a, e.read(2, e.type())));
}

void lower_not(Emitter& e) { e.write(0, e.type(), bit_not(e, e.read(1, e.type()))); }

void lower_logical_not(Emitter& e) {
  const Value a = e.read(1, e.type());
  e.write(
      0, e.type(),
      e.apply(by_width(a.wide, []<class T>(T) { return scalar([](T x) { return T{x == 0}; }); }),
              {a}));
}

void lower_table_logic(Emitter& e) {
  const Lanewise look_up = scalar([](u32 a, u32 b, u32 c, u32 table) {
    u32 result = 0;
    for (u32 row = 0; row < 8; ++row) {
      const u32 matches =
          ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
      result |= (table >> row & 1) != 0 ? matches : 0;
    }
    return result;
  });
  e.write(0, kB32,
          e.apply(look_up, {e.read(1, kB32), e.read(2, kB32), e.read(3, kB32), e.read(4, kB32)}));
}

void lower_shift(Emitter& e) {
  const auto left = []<class T>(T) {
    return vectorised([](T a, u32 by) { return by < kBitsIn<T> ? a << (by % kBitsIn<T>) : 0; });
  };
  const auto right = []<class T>(T) {
    return vectorised([](T a, u32 by) {
      const T shifted = a >> (by < kBitsIn<T> ? by : kBitsIn<T> - 1);
      return by < kBitsIn<T> || std::is_signed_v<T> ? shifted : 0;
    });
  };
  const ir::Type type = e.type();
  const Lanewise shift =
      e.is(Opcode::shl) ? by_width(type.width == 64, left) : by_integer(type, right);
  e.write(0, type, e.apply(shift, {e.read(1, type), e.read(2, kB32)}));
}

void lower_funnel_shift(Emitter& e) {
  const Lanewise funnel = scalar([](u32 low, u32 high, u32 by, u32 left, u32 clamps) {
    by = clamps != 0 ? std::min(by, 32U) : by % 32;
    return static_cast<u32>((u64{high} << 32 | low) >> (left != 0 ? 32 - by : by));
  });
  e.write(0, kB32,
          e.apply(funnel, {e.read(1, kB32), e.read(2, kB32), e.read(3, kB32),
                           e.constant(e.which({Modifier::r, Modifier::l}).value_or(0)),
                           e.constant(e.which({Modifier::wrap, Modifier::clamp}).value_or(0))}));
}

void lower_count(Emitter& e) {
  const auto ones = []<class T>(T) { return vectorised([](T a) { return std::popcount(a); }); };
  const auto leading = []<class T>(T) { return scalar([](T a) { return std::countl_zero(a); }); };
  const Value a = e.read(1, e.type());
  const bool counts_ones = e.is(Opcode::popc);
  e.write(0, kB32, e.apply(counts_ones ? by_width(a.wide, ones) : by_width(a.wide, leading), {a}));
}

void lower_find_top_bit(Emitter& e) {
  const auto find = []<class T>(T) {
    return scalar([](T a, u32 as_shift) {
      const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
      const u32 zeros = std::countl_zero(bits);
      if (bits == 0) return ~0U;
      return as_shift != 0 ? zeros : kBitsIn<T> - 1 - zeros;
    });
  };
  e.write(0, kB32,
          e.apply(by_integer(e.type(), find),
                  {e.read(1, e.type()), e.constant(e.has(Modifier::shiftamt) ? 1 : 0)}));
}

void lower_find_nth_bit(Emitter& e) {
  const Lanewise find = scalar([](u32 mask, u32 base, i32 offset) {
    if (offset == 0) return base < 32 && has_lane(mask, base) ? base : ~0U;
    i64 remaining = std::abs(i64{offset});
    for (u32 at = base; at < 32; at += offset > 0 ? 1 : -1) {
      if (has_lane(mask, at) && --remaining == 0) return at;
    }
    return ~0U;
  });
  e.write(0, kB32, e.apply(find, {e.read(1, kB32), e.read(2, kB32), e.read(3, kB32)}));
}

void lower_reverse(Emitter& e) {
  const auto reverse = []<class T>(T) {
    return scalar([](T a) {
      T reversed = 0;
      for (u32 bit = 0; bit < kBitsIn<T>; ++bit) reversed = reversed << 1 | (a >> bit & 1);
      return reversed;
    });
  };
  const Value a = e.read(1, e.type());
  e.write(0, e.type(), e.apply(by_width(a.wide, reverse), {a}));
}

void lower_extract(Emitter& e) {
  const auto extract = []<class T>(T) {
    return scalar([](T a, u32 start, u32 length) {
      using Unsigned = std::make_unsigned_t<T>;
      start &= 0xff;
      length &= 0xff;
      const u32 available = std::min(length, kBitsIn<T> - std::min(start, kBitsIn<T>));
      const Unsigned field =
          (static_cast<Unsigned>(a) >> (start % kBitsIn<T>)) & low_bits<Unsigned>(available);
      const bool negative = std::is_signed_v<T> && length != 0 &&
                            (a >> std::min(start + length - 1, kBitsIn<T> - 1) & 1) != 0;
      return negative ? field | ~low_bits<Unsigned>(available) : field;
    });
  };
  e.write(0, e.type(),
          e.apply(by_integer(e.type(), extract),
                  {e.read(1, e.type()), e.read(2, kB32), e.read(3, kB32)}));
}

void lower_insert(Emitter& e) {
  const auto insert = []<class T>(T) {
    return scalar([](T field, T into, u32 start, u32 length) {
      start &= 0xff;
      if (start >= kBitsIn<T>) return into;
      const T mask = low_bits<T>(length & 0xff) << start;
      return (into & ~mask) | (field << start & mask);
    });
  };
  const ir::Type type = e.type();
  e.write(
      0, type,
      e.apply(by_width(type.width == 64, insert),
              {e.read(1, type), e.read(2, type), e.read(3, kB32), e.read(4, kB32)}, Flow::packing));
}

void lower_mask(Emitter& e) {
  const Lanewise mask = scalar([](u32 start, u32 length, u32 clamps) {
    if (clamps != 0 && start >= 32) return 0U;
    return low_bits<u32>(clamps != 0 ? length : length % 32) << start % 32;
  });
  e.write(0, kB32,
          e.apply(mask, {e.read(1, kB32), e.read(2, kB32),
                         e.constant(e.which({Modifier::wrap, Modifier::clamp}).value_or(0))}));
}

void lower_permute(Emitter& e) {
  const Lanewise permute = scalar([](u32 a, u32 b, u32 selectors) {
    u32 result = 0;
    for (u32 byte = 0; byte < 4; ++byte, selectors >>= 4) {
      const u32 picked = (u64{b} << 32 | a) >> (selectors & 7) * 8 & 0xff;
      result |= ((selectors & 8) != 0 ? (picked >> 7) * 0xff : picked) << 8 * byte;
    }
    return result;
  });
  e.write(0, kB32,
          e.apply(permute, {e.read(1, kB32), e.read(2, kB32), e.read(3, kB32)}, Flow::packing));
}

}  // namespace

Rules bit_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::and_, lower_logic<bit_and>},
      {Opcode::or_, lower_logic<bit_or>},
      {Opcode::xor_, lower_logic<bit_xor>},
      {Opcode::not_, lower_not},
      {Opcode::cnot, lower_logical_not},
      {Opcode::lop3, lower_table_logic},
      {Opcode::shl, lower_shift},
      {Opcode::shr, lower_shift},
      {Opcode::shf, lower_funnel_shift},
      {Opcode::popc, lower_count},
      {Opcode::clz, lower_count},
      {Opcode::bfind, lower_find_top_bit},
      {Opcode::fns, lower_find_nth_bit},
      {Opcode::brev, lower_reverse},
      {Opcode::bfe, lower_extract},
      {Opcode::bfi, lower_insert},
      {Opcode::bmsk, lower_mask},
      {Opcode::prmt, lower_permute},
  });
  return kRules;
}

}  // namespace gpulab::sim
