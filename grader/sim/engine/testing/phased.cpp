#include "sim/engine/testing/phased.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>

namespace gpulab::sim::phased {
namespace {

// Each block has this many slots of the data. In a phase that writes, a slot has one owner.
constexpr unsigned kSlots = 128;

class Writer {
 public:
  explicit Writer(std::uint64_t seed) : random_(seed) {}

  Kernel write() && {
    if (is_shared_) {
      for (const unsigned first : {0U, kSlots / 2}) define_slots_from(first);
      body_ += "bar.sync 0;\n";
    }
    for (unsigned phases = 1 + below(4); phases > 0; --phases) {
      write_phase();
      if (!one_in(12)) body_ += "bar.sync 0;\n";
    }
    kernel_.ptx = fmt::format(R"(.version 8.0
.target sm_90
.address_size 64
.entry phased(.param .u64 data, .param .u64 table, .param .u64 results) {{
.reg .b32 %t, %b, %n, %sum, %tile, %x<4>, %i<99>, %o<99>, %s<99>;
.reg .b64 %data, %table, %results, %w, %d<99>, %g<99>;
.reg .pred %p;
.shared .align 16 .b8 tile[{}];
ld.param.u64 %data, [data]; ld.param.u64 %table, [table]; ld.param.u64 %results, [results];
mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %tile, tile;
mad.lo.u32 %n, %b, {}, %t; mov.u32 %sum, %n;
{}mul.wide.u32 %w, %n, 4; add.s64 %w, %results, %w; st.global.u32 [%w], %sum;
ret;
}})",
                              kSlots * slot_bytes_, kernel_.block_threads, body_);
    return std::move(kernel_);
  }

 private:
  enum Verb { load, store, store_flag, add };
  using Slots = std::vector<int>;  // by thread of a block

  unsigned below(unsigned limit) { return random_() % limit; }
  bool one_in(unsigned odds) { return below(odds) == 0; }

  void define_slots_from(unsigned first) {
    Slots slots(kernel_.block_threads, -1);
    std::iota(slots.begin(), slots.begin() + kSlots / 2, first);
    write_step(store, slots, slot_bytes_);
  }

  void write_phase() {
    const unsigned kind = only_verb_ ? 0 : below(5);
    const Slots owned = random_ownership();
    for (unsigned steps = 1 + below(3); steps > 0; --steps) {
      if (only_verb_) {
        write_varied(*only_verb_, *only_verb_ == store ? owned : anywhere());
      } else if (kind < 2) {
        write_varied(kind == 0 ? load : add, anywhere());
      } else {
        write_varied(one_in(6) ? add : one_in(2) ? load : store, owned);
      }
    }
    if (kind != 4) return;
    if (!one_in(4)) body_ += "bar.warp.sync -1;\n";
    Slots swapped = owned;
    for (unsigned thread = 0; thread < owned.size(); ++thread) swapped[thread] = owned[thread ^ 5];
    write_varied(one_in(2) ? load : store, swapped);
  }

  Slots random_ownership() {
    Slots slots(kSlots);
    std::iota(slots.begin(), slots.end(), 0);
    if (one_in(3)) std::ranges::shuffle(slots, random_);
    if (one_in(3)) std::ranges::rotate(slots, slots.begin() + below(kSlots));
    slots.resize(kernel_.block_threads);
    return slots;
  }

  Slots anywhere() {
    if (one_in(3)) return random_ownership();
    Slots slots(kernel_.block_threads);
    const unsigned spread = one_in(3) ? 1 : kSlots;
    std::ranges::generate(slots, [&] { return below(spread); });
    return slots;
  }

  void write_varied(Verb verb, Slots slots) {
    if (one_in(3)) {
      for (const unsigned odds = 2 + below(20); int& slot : slots)
        slot = below(odds) < 2 && one_in(2) ? slot : -1;
    } else if (one_in(3)) {
      for (int& slot : slots) slot = one_in(4) ? -1 : slot;
    }
    if (verb == add && slot_bytes_ < 4) verb = load;
    const unsigned bytes = one_in(4) ? std::max(slot_bytes_ >> below(3), 1U) : slot_bytes_;
    write_step(verb, slots,
               verb == add          ? 4
               : verb == store_flag ? std::min(bytes, 8U)
                                    : bytes,
               true);
  }

  void write_step(Verb verb, const Slots& slots, unsigned bytes, bool may_stray = false) {
    const unsigned step = steps_++;
    const unsigned scale = slot_bytes_ / bytes;
    const bool is_own_index = std::ranges::equal(slots, std::views::iota(0, std::ssize(slots)));
    if (is_own_index && is_shared_) {
      body_ += fmt::format("mul.lo.u32 %i{}, %t, {};\n", step, scale);
    } else {
      look_up_index(step, slots, scale, may_stray && one_in(12));
    }
    const int shift = std::countr_zero(bytes);
    body_ +=
        is_shared_
            ? fmt::format("shl.b32 %o{0}, %i{0}, {1}; add.s32 %s{0}, %tile, %o{0};\n", step, shift)
        : one_in(2) ? fmt::format("mul.wide.s32 %d{0}, %i{0}, {1}; add.s64 %g{0}, %data, %d{0};\n",
                                  step, bytes)
                    : fmt::format("mad.wide.s32 %g{0}, %i{0}, {1}, %data;\n", step, bytes);
    body_ += instruction_for(verb, bytes, fmt::format("[%{}{}]", is_shared_ ? 's' : 'g', step));
    body_ += fmt::format("after{}:\n", step);
  }

  void look_up_index(unsigned step, const Slots& slots, unsigned scale, bool strays) {
    const std::size_t first = kernel_.table.size();
    const unsigned part = below(scale);
    for (unsigned block = 0; block < kBlocks; ++block) {
      const unsigned start = is_shared_ ? 0 : block * kSlots;
      for (const int slot : slots) {
        kernel_.table.push_back(slot < 0 ? -1 : static_cast<int>((start + slot) * scale + part));
      }
    }
    if (strays) {
      kernel_.table[first + below(kBlocks * slots.size())] =
          static_cast<int>(below((is_shared_ ? 1 : kBlocks) * kSlots * scale));
    }
    body_ += fmt::format(
        "mad.wide.u32 %w, %n, 4, %table; ld.global.s32 %i{0}, [%w+{1}];\n"
        "setp.lt.s32 %p, %i{0}, 0; @%p bra after{0};\n",
        step, 4 * first);
  }

  std::string instruction_for(Verb verb, unsigned bytes, const std::string& address) const {
    const char* const space = is_shared_ ? "shared" : "global";
    const std::string type =
        bytes > 4 ? fmt::format("v{}.u32", bytes / 4) : fmt::format("u{}", 8 * bytes);
    const auto list = [&](const char* one, const char* two, const char* four) {
      return bytes <= 4 ? one : bytes == 8 ? two : four;
    };
    if (verb == add) return fmt::format("red.{}.add.u32 {}, %n;\n", space, address);
    if (verb == store_flag) return fmt::format("st.{}.u{} {}, 1;\n", space, 8 * bytes, address);
    if (verb == store) {
      return fmt::format("add.u32 %sum, %sum, 1; st.{}.{} {}, {};\n", space, type, address,
                         list("%sum", "{%sum, %n}", "{%sum, %n, %t, %b}"));
    }
    return fmt::format("ld.{}.{} {}, {}; mad.lo.u32 %sum, %sum, 3, %x0;\n", space, type,
                       list("%x0", "{%x1, %x0}", "{%x1, %x2, %x0, %x3}"), address);
  }

  std::mt19937_64 random_;
  Kernel kernel_{.block_threads = one_in(4) ? 80U : 96U};
  bool is_shared_ = one_in(2);
  unsigned slot_bytes_ = one_in(2) ? 4 : 1U << below(5);
  // Global memory that is used in just one way is screened in a way of its own.
  std::optional<Verb> only_verb_ =
      !is_shared_ && one_in(3) ? std::optional(static_cast<Verb>(1 + below(3))) : std::nullopt;
  unsigned steps_ = 0;
  std::string body_;
};

}  // namespace

Kernel random_kernel(std::uint64_t seed) { return Writer(seed).write(); }

}  // namespace gpulab::sim::phased
