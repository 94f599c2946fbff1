#include "sim/engine/testing/litmus.h"

#include <fmt/core.h>

#include <random>
#include <utility>

namespace gpulab::sim::litmus {
namespace {

constexpr unsigned kMostBarriers = 15;

class Author {
 public:
  explicit Author(std::uint64_t seed) : random_(seed) {}

  // Teams take turns at the data. Before each access, those that it conflicts with hand over.
  Kernel write() {
    kernel_.space = one_in(2) ? Space::shared : Space::global;
    kernel_.words = 1U << below(3);
    std::vector<Team> writers;
    std::vector<Team> readers;
    for (unsigned turns = 2 + below(4); turns > 0; --turns) {
      Step access = any_access();
      for (const Team& writer : writers) hand_over(writer, access.team);
      if (access.kind != Step::load) {
        for (const Team& reader : std::exchange(readers, {})) hand_over(reader, access.team);
      }
      if (access.kind == Step::store) writers.clear();
      (access.kind == Step::load ? readers : writers).push_back(access.team);
      add(access);
    }
    return kernel_;
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  bool one_in(unsigned odds) { return below(odds) == 0; }
  void add(Step step) { kernel_.steps.push_back(step); }

  Team any_team() {
    constexpr std::array kSizes{1U, 1U, 8U, kWarpSize, kWarpSize, kBlockThreads};
    const unsigned count = kSizes[below(kSizes.size())];
    const unsigned block = kernel_.space == Space::shared || one_in(2) ? 1 : below(kBlocks);
    return {block * kBlockThreads + below(kBlockThreads / count) * count, count};
  }

  Step any_access() {
    constexpr std::array kKinds{Step::load,  Step::load, Step::load,        Step::store,
                                Step::store, Step::add,  Step::locked_store};
    Step step{.kind = kKinds[below(kKinds.size())], .team = any_team()};
    step.element = one_in(4) ? below(kElements) : below(2);
    if (step.kind != Step::store) step.stride = below(2);
    if (step.kind == Step::locked_store) {
      step.team.count = std::min(step.team.count, 8U);
      step.scope = any_scope();
      step.number = flags_++;
    }
    return step;
  }

  Scope any_scope() { return one_in(12) ? Scope::none : one_in(6) ? Scope::block : Scope::device; }

  static Team warps_of(Team team) {
    return {team.first / kWarpSize * kWarpSize, std::max(team.count, kWarpSize)};
  }

  void hand_over(Team from, Team to) {
    if (one_in(10)) return;
    if (one_in(8)) from = any_team();
    if (one_in(5)) {
      const Team relay = any_team();
      // Fencing first, and signalling from another thread, is how many kernels publish a block's
      // work.
      if (one_in(2)) add({.kind = Step::fence, .team = from, .scope = any_scope()});
      link(from, relay);
      from = relay;
    }
    link(from, to);
  }

  void link(Team from, Team to) {
    const unsigned way = from.block() == to.block() ? below(6) : 0;
    if (way == 1) {
      add({.kind = Step::sync_block, .team = {from.block() * kBlockThreads, kBlockThreads}});
    } else if (way == 2 && barriers_ < kMostBarriers) {
      add({.kind = Step::memory_barrier, .team = from, .others = to, .number = ++barriers_});
    } else if (way >= 3 && warps_of(from) == warps_of(to) && warps_of(to).count == kWarpSize) {
      const unsigned first = std::min(from.first, to.first);
      add({.kind = Step::sync_warp, .team = {first, std::max(from.end(), to.end()) - first}});
    } else if (way >= 4 && std::max(from.count, to.count) <= kWarpSize &&
               barriers_ < kMostBarriers) {
      add({.kind = Step::named_barrier,
           .team = warps_of(from),
           .others = warps_of(to),
           .number = ++barriers_});
    } else {
      link_by_flag(from, to);
    }
  }

  void link_by_flag(Team from, Team to) {
    Step signal{.kind = Step::signal,
                .team = from,
                .number = flags_++,
                .is_narrow = one_in(25),
                .spelling = below(3)};
    const bool is_late = one_in(20);
    const Step fence{.kind = Step::fence, .team = from, .scope = any_scope()};
    if (one_in(3) && !signal.is_narrow) {
      signal.scope = fence.scope == Scope::device ? fence.scope : Scope::none;
    } else if (!is_late) {
      add(fence);
    }
    add(signal);
    if (is_late) add(fence);
    add({.kind = Step::wait,
         .team = to,
         .others = from,
         .number = signal.number,
         .is_narrow = signal.is_narrow,
         .spelling = below(4)});
  }

  std::mt19937_64 random_;
  Kernel kernel_;
  unsigned flags_ = 0;
  unsigned barriers_ = 0;
};

class PtxWriter {
 public:
  explicit PtxWriter(const Kernel& kernel) : kernel_(kernel) {}

  std::string write() {
    put(R"(.version 8.0
      .target sm_90
      .visible .entry litmus(.param .u64 data, .param .u64 flags, .param .u64 results, .param .u64 turns) {{
      .shared .align 16 .b8 tile[{}];
      .shared .align 8 .b8 barriers[128];
      .reg .pred %p; .reg .b32 %t, %me, %sum, %r, %v<4>; .reg .b64 %data, %flags, %a, %b;
      mov.u32 %t, %tid.x; mov.u32 %r, %ctaid.x; mad.lo.u32 %me, %r, {}, %t; mov.u32 %sum, 0;
      ld.param.u64 %flags, [flags]; {};)",
        kElements * element_bytes(), kBlockThreads,
        is_shared() ? "mov.u64 %data, tile" : "ld.param.u64 %data, [data]");
    prepare_shared_memory();
    for (const Step& step : kernel_.steps) write_step(step);
    put("bar.sync 0; ld.param.u64 %a, [results]; mad.wide.u32 %a, %me, 4, %a;");
    put("st.global.u32 [%a], %sum; ret; }}");
    return text_;
  }

 private:
  template <class... Arguments>
  void put(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  bool is_shared() const { return kernel_.space == Space::shared; }
  const char* space() const { return is_shared() ? "shared" : "global"; }
  unsigned element_bytes() const { return 4 * kernel_.words; }
  std::string vector() const {
    return kernel_.words == 1 ? "" : fmt::format(".v{}", kernel_.words);
  }
  const char* values() const {
    return kernel_.words == 1 ? "%v0" : kernel_.words == 2 ? "{%v0, %v1}" : "{%v0, %v1, %v2, %v3}";
  }

  template <class Body>
  void by(Team team, Body body) {
    const unsigned end = labels_++;
    put("sub.u32 %r, %me, {}; setp.ge.u32 %p, %r, {}; @%p bra L{};", team.first, team.count, end);
    body();
    put("L{}:", end);
  }

  void repeat_until_p(const std::string& attempt) {
    put("L{0}: {1}; @!%p bra L{0};", labels_++, attempt);
  }

  void prepare_shared_memory() {
    for (unsigned first = 0; is_shared() && first < kElements * kernel_.words; first += 64) {
      put("setp.lt.u32 %p, %t, 64; mad.wide.u32 %a, %t, 4, %data; @%p st.shared.u32 [%a+{}], %t;",
          4 * first);
    }
    for (const Step& step : kernel_.steps) {
      if (step.kind != Step::memory_barrier) continue;
      put("setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [barriers+{}], {};", 8 * step.number,
          step.team.count);
    }
    put("bar.sync 0;");
  }

  // `by` has left the thread's rank in its team in %r. No two stores write the same value.
  void access(const Step& step, Step::Kind kind) {
    put("mad.lo.u32 %r, %r, {}, {}; rem.u32 %r, %r, {}; mad.wide.u32 %a, %r, {}, %data;",
        step.stride, step.element, kElements, element_bytes());
    if (kind == Step::load) {
      put("ld.{}{}.u32 {}, [%a]; add.u32 %sum, %sum, %v0;", space(), vector(), values());
    } else if (kind == Step::add) {
      put("red.{}.add.u32 [%a], 1;", space());
    } else {
      for (unsigned word = 0; word < kernel_.words; ++word)
        put("add.u32 %v{}, %me, {};", word, 1000 * labels_);
      put("st.{}{}.u32 [%a], {};", space(), vector(), values());
    }
  }

  void fence(Scope scope) {
    if (scope != Scope::none) put("membar.{};", scope == Scope::block ? "cta" : "gl");
  }

  static std::string flag(const Step& step) { return fmt::format("[%flags+{}]", 8 * step.number); }

  void signal(const Step& step) {
    const char* const scope = step.is_narrow ? "cta" : "gpu";
    if (step.signals_by_a_store()) {
      put("st.volatile.global.u32 {}, 1;", flag(step));
    } else {
      put("red.{}.{}.global.add.u32 {}, 1;", step.scope == Scope::none ? "relaxed" : "release",
          scope, flag(step));
    }
  }

  void wait(const Step& step) {
    const std::array polls{"ld.acquire.gpu", "ld.relaxed.sys", "ld.volatile", "atom.add"};
    repeat_until_p(fmt::format("{}.global.u32 %r, {}{}; setp.ge.u32 %p, %r, {}",
                               step.is_narrow ? "ld.acquire.cta" : polls[step.spelling], flag(step),
                               !step.is_narrow && step.spelling == 3 ? ", 0" : "",
                               step.others.count));
  }

  void locked_store(const Step& step) {
    repeat_until_p(
        fmt::format("atom.global.cas.b32 %v0, {}, 0, 1; setp.eq.u32 %p, %v0, 0", flag(step)));
    put("atom.global.add.u32 %v0, [%flags+{}], 1;", 8 * step.number + 4);
    put("ld.param.u64 %b, [turns]; mad.wide.u32 %b, %me, 4, %b; st.global.u32 [%b+{}], %v0;",
        4 * kThreads * step.number);
    access(step, Step::store);
    fence(step.scope);
    put("atom.global.exch.b32 %v3, {}, 0;", flag(step));
  }

  void write_step(const Step& step) {
    put(".loc 1 {} 1", &step - kernel_.steps.data() + 1);
    const unsigned both = step.team.count + step.others.count;
    by(step.team, [&] {
      switch (step.kind) {
        case Step::fence:
          return fence(step.scope);
        case Step::sync_warp:
          return put("bar.warp.sync {};", kAllLanes >> (kWarpSize - step.team.count)
                                                           << step.team.first % kWarpSize);
        case Step::sync_block:
          return put("bar.sync 0;");
        case Step::named_barrier:
          return put("bar.arrive {}, {};", step.number, both);
        case Step::memory_barrier:
          return put("mbarrier.arrive.shared.b64 _, [barriers+{}];", 8 * step.number);
        case Step::signal:
          return signal(step);
        case Step::wait:
          return wait(step);
        case Step::locked_store:
          return locked_store(step);
        default:
          return access(step, step.kind);
      }
    });
    if (step.kind == Step::named_barrier) {
      by(step.others, [&] { put("bar.sync {}, {};", step.number, both); });
    } else if (step.kind == Step::memory_barrier) {
      by(step.others, [&] {
        repeat_until_p(fmt::format("mbarrier.try_wait.parity.shared.b64 %p, [barriers+{}], 0",
                                   8 * step.number));
      });
    }
  }

  const Kernel& kernel_;
  std::string text_;
  unsigned labels_ = 0;
};

}  // namespace

Kernel random_kernel(std::uint64_t seed) { return Author(seed).write(); }

std::string ptx_of(const Kernel& kernel) { return PtxWriter(kernel).write(); }

}  // namespace gpulab::sim::litmus
