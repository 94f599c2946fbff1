// Logic, shifts and bit fields.
#include <algorithm>

#include "sim/engine/ops/basics.h"
#include "sim/engine/ops/literal.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/vectorised_if.h"

namespace gpulab::sim {
namespace {

template <class T>
constexpr u32 kBitsIn = 8 * sizeof(T);

// Unlike C++'s shifts, these may go past the width.
template <class T>
T shifted_left(T a, Stored<T> by) {
  return by < kBitsIn<T> ? a << by : 0;
}

template <class T>
T shifted_right(T a, Stored<T> by) {
  if constexpr (std::is_signed_v<T>) return a >> (by < kBitsIn<T> ? by : kBitsIn<T> - 1);
  return by < kBitsIn<T> ? a >> by : 0;
}

template <class T>
T low_bits(u32 count) {
  return ~shifted_left(~T{0}, count);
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
    return vectorised<1>([](T a, T by) { return shifted_left(a, by); });
  };
  const auto right = []<class T>(T) {
    return vectorised<1>([](T a, Stored<T> by) { return shifted_right(a, by); });
  };
  const ir::Type type = e.type();
  const Value a = e.read(1, type);
  Value by = e.read(2, kB32);
  const std::optional<u64> literal = literal_bits(e, by);
  by = literal ? e.constant(*literal, a.wide) : resize(e, by, a.wide);
  const Lanewise shift = e.is(Opcode::shl) ? by_width(a.wide, left) : by_integer(type, right);
  e.write(0, type, e.apply(shift, {a, by}));
}

void lower_funnel_shift(Emitter& e) {
  const Lanewise funnel = vectorised([](u32 low, u32 high, u32 count, u32 counted_bits, u32 left) {
    const u32 by = std::min(count & counted_bits, 32U);
    const u32 to_right = by + (left & (32 - 2 * by));
    const u32 of_low = (low >> to_right % 32) & as_predicate(to_right != 32);
    return of_low | ((high << -to_right % 32) & as_predicate(to_right != 0));
  });
  const bool clamps = e.which({Modifier::wrap, Modifier::clamp}) == 1;
  const bool left = e.which({Modifier::r, Modifier::l}) == 1;
  e.write(0, kB32,
          e.apply(funnel, {e.read(1, kB32), e.read(2, kB32), e.read(3, kB32),
                           e.constant(clamps ? ~0U : 31), e.constant(as_predicate(left))}));
}

// AVX2 cannot count a word's zeros, but it can make a float, whose exponent tells.
u32 leading_zeros(u32 a) {
  const auto never_rounds_up = static_cast<i32>(a & ~(a >> 1));
  const u32 exponent = std::bit_cast<u32>(static_cast<float>(never_rounds_up)) >> 23;
  return never_rounds_up < 0 ? 0 : std::min(127 + 31 - exponent, 32U);
}

u32 leading_zeros(u64 a) { return std::countl_zero(a); }

// Few vector units have an instruction for it, so it sums ever wider fields.
u32 count_ones(u32 a) {
  a -= a >> 1 & 0x55555555;
  a = (a & 0x33333333) + (a >> 2 & 0x33333333);
  a = (a + (a >> 4)) & 0x0f0f0f0f;
  a += a >> 8;
  return (a + (a >> 16)) & 0x3f;
}

u32 count_ones(u64 a) { return std::popcount(a); }

void lower_count(Emitter& e) {
  const auto ones = []<class T>(T) { return vectorised([](T a) { return count_ones(a); }); };
  const auto leading = []<class T>(T) {
    return vectorised_if<sizeof(T) == 4>([](T a) { return leading_zeros(a); });
  };
  const Value a = e.read(1, e.type());
  const bool counts_ones = e.is(Opcode::popc);
  e.write(0, kB32, e.apply(counts_ones ? by_width(a.wide, ones) : by_width(a.wide, leading), {a}));
}

void lower_find_top_bit(Emitter& e) {
  const auto find = []<class T>(T) {
    return vectorised_if<std::is_same_v<T, u32>>([](T a, u32 as_shift) {
      const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
      const u32 zeros = leading_zeros(bits);
      return (as_shift != 0 ? zeros : kBitsIn<T> - 1 - zeros) | as_predicate(bits == 0);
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
    return vectorised_if<sizeof(T) == 4>([](T a) {
      // Swaps the halves, then the halves of each half, and so on.
      T lows = ~T{0};
#pragma GCC unroll 6
      for (u32 half = kBitsIn<T> / 2; half > 0; half /= 2) {
        lows ^= lows << half;
        a = (a & lows) << half | (a >> half & lows);
      }
      return a;
    });
  };
  const Value a = e.read(1, e.type());
  e.write(0, e.type(), e.apply(by_width(a.wide, reverse), {a}));
}

void lower_extract(Emitter& e) {
  const auto extract = []<class T>(T) {
    return vectorised_if<std::is_same_v<T, u32>>([](T a, u32 start, u32 length) {
      start &= 0xff;
      length &= 0xff;
      const auto mask = low_bits<Stored<T>>(length);
      const Stored<T> field = shifted_right(a, start) & mask;
      const bool negative =
          std::is_signed_v<T> && length != 0 && (shifted_right(a, start + length - 1) & 1) != 0;
      return negative ? field | ~mask : field;
    });
  };
  e.write(0, e.type(),
          e.apply(by_integer(e.type(), extract),
                  {e.read(1, e.type()), e.read(2, kB32), e.read(3, kB32)}));
}

void lower_insert(Emitter& e) {
  const auto insert = []<class T>(T) {
    return vectorised_if<sizeof(T) == 4>([](T field, T into, u32 start, u32 length) {
      start &= 0xff;
      const T mask = shifted_left(low_bits<T>(length & 0xff), start);
      return (into & ~mask) | (shifted_left(field, start) & mask);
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
  const Lanewise permute = vectorised<2>([](u32 a, u32 b, u32 selectors) {
    u32 result = 0;
#pragma GCC unroll 4
    for (u32 byte = 0; byte < 4; ++byte, selectors >>= 4) {
      const u32 at_top = ((selectors & 4) != 0 ? b : a) << (~selectors & 3) * 8;
      const u32 picked = static_cast<i32>(at_top) >> ((selectors & 8) != 0 ? 31 : 24);
      result |= (picked & 0xff) << 8 * byte;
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
