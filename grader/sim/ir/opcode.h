// The instructions that the simulator knows, and the one table of what each does. Analyses,
// checks and counters ask this table, and keep no list of opcodes for their own purposes.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpulab::sim::ir {

using Effects = std::uint8_t;
constexpr Effects kResult = 1;        // its first operand is a destination
constexpr Effects kReads = 2;         // memory, through its last address
constexpr Effects kWrites = 4;        // memory, through its first address
constexpr Effects kSynchronises = 8;  // with other threads, so no access is moved across it
constexpr Effects kChangesFlow = 16;  // the next instruction may be another than the following
constexpr Effects kReadModifyWrite = kReads | kWrites | kSynchronises;

// The part of the chip that an instruction occupies, as far as the counters care.
enum class Pipe : std::uint8_t {
  other,
  arithmetic,  // for floats, an addition or a multiplication, which is one machine instruction
  product,     // on the tensor cores
  load,
  store,
  atomic,
  async_copy,
  async_commit,
  async_wait,
  shuffle,
  barrier,
  branch,
  call,
};

// Name, spelling, effects, pipe, and float operations for each element. Where PTX tells very
// different instructions apart by a modifier, each has a row, which comes before the plainer one.
// clang-format off
#define GPULAB_OPCODES(X) \
  X(abs,             "abs",                   kResult,                    other,        0) \
  X(activemask,      "activemask",            kResult | kSynchronises,    other,        0) \
  X(add,             "add",                   kResult,                    arithmetic,   1) \
  X(addc,            "addc",                  kResult,                    other,        0) \
  X(and_,            "and",                   kResult,                    other,        0) \
  X(applypriority,   "applypriority",         0,                          other,        0) \
  X(atom,            "atom",                  kResult | kReadModifyWrite, atomic,       0) \
  X(cluster_arrive,  "bar.cluster.arrive",    kSynchronises,              barrier,      0) \
  X(cluster_wait,    "bar.cluster.wait",      kSynchronises,              barrier,      0) \
  X(bar_arrive,      "bar.arrive",            kSynchronises,              barrier,      0) \
  X(bar_red,         "bar.red",               kResult | kSynchronises,    barrier,      0) \
  X(bar_warp,        "bar.warp",              kSynchronises,              other,        0) \
  X(bar,             "bar",                   kSynchronises,              barrier,      0) \
  X(bfe,             "bfe",                   kResult,                    other,        0) \
  X(bfi,             "bfi",                   kResult,                    other,        0) \
  X(bfind,           "bfind",                 kResult,                    other,        0) \
  X(bmsk,            "bmsk",                  kResult,                    other,        0) \
  X(bra,             "bra",                   kChangesFlow,               branch,       0) \
  X(brev,            "brev",                  kResult,                    other,        0) \
  X(brx,             "brx.idx",               kChangesFlow,               branch,       0) \
  X(call,            "call",                  kSynchronises,              call,         0) \
  X(clz,             "clz",                   kResult,                    other,        0) \
  X(cnot,            "cnot",                  kResult,                    other,        0) \
  X(copysign,        "copysign",              kResult,                    other,        0) \
  X(cos,             "cos",                   kResult,                    other,        1) \
  X(bulk_commit,     "cp.async.bulk.commit_group", kSynchronises,              other,        0) \
  X(bulk_wait,       "cp.async.bulk.wait_group", kSynchronises,              other,        0) \
  X(bulk_prefetch,   "cp.async.bulk.prefetch", 0,                          other,        0) \
  X(bulk_reduce,     "cp.reduce.async.bulk",  kReadModifyWrite,           async_copy,   0) \
  X(bulk_copy,       "cp.async.bulk",         kReads | kWrites,           async_copy,   0) \
  X(cp_arrive,       "cp.async.mbarrier.arrive", kReadModifyWrite,          async_wait,   0) \
  X(cp_commit,       "cp.async.commit_group", kSynchronises,              async_commit, 0) \
  X(cp_wait,         "cp.async.wait_group",   kSynchronises,              async_wait,   0) \
  X(cp_wait_all,     "cp.async.wait_all",     kSynchronises,              async_wait,   0) \
  X(cp_async,        "cp.async",              kReads | kWrites,           async_copy,   0) \
  X(createpolicy,    "createpolicy",          kResult,                    other,        0) \
  X(cvt,             "cvt",                   kResult,                    other,        0) \
  X(cvta,            "cvta",                  kResult,                    other,        0) \
  X(div,             "div",                   kResult,                    other,        1) \
  X(dp2a,            "dp2a",                  kResult,                    other,        0) \
  X(dp4a,            "dp4a",                  kResult,                    other,        0) \
  X(elect,           "elect",                 kResult | kSynchronises,    other,        0) \
  X(ex2,             "ex2",                   kResult,                    other,        1) \
  X(exit,            "exit",                  kChangesFlow,               branch,       0) \
  X(fence_init,      "fence.mbarrier_init",   kSynchronises,              other,        0) \
  X(fence_proxy,     "fence.proxy",           kSynchronises,              other,        0) \
  X(fence,           "fence",                 kSynchronises,              other,        0) \
  X(fma,             "fma",                   kResult,                    arithmetic,   2) \
  X(fns,             "fns",                   kResult,                    other,        0) \
  X(getctarank,      "getctarank",            kResult,                    other,        0) \
  X(griddepcontrol,  "griddepcontrol",        0,                          other,        0) \
  X(isspacep,        "isspacep",              kResult,                    other,        0) \
  X(ld,              "ld",                    kResult | kReads,           load,         0) \
  X(ldmatrix,        "ldmatrix",              kResult | kReads,           load,         0) \
  X(lg2,             "lg2",                   kResult,                    other,        1) \
  X(lop3,            "lop3",                  kResult,                    other,        0) \
  X(mad,             "mad",                   kResult,                    arithmetic,   2) \
  X(mad24,           "mad24",                 kResult,                    other,        0) \
  X(madc,            "madc",                  kResult,                    other,        0) \
  X(mapa,            "mapa",                  kResult,                    other,        0) \
  X(match,           "match",                 kResult | kSynchronises,    other,        0) \
  X(max,             "max",                   kResult,                    other,        0) \
  X(mbarrier_arrive, "mbarrier.arrive",       kResult | kReadModifyWrite, other,        0) \
  X(mbarrier_drop,   "mbarrier.arrive_drop",  kResult | kReadModifyWrite, other,        0) \
  X(mbarrier_expect, "mbarrier.expect_tx",    kReadModifyWrite,           other,        0) \
  X(mbarrier_done,   "mbarrier.complete_tx",  kReadModifyWrite,           other,        0) \
  X(mbarrier_count,  "mbarrier.pending_count", kResult,                    other,        0) \
  X(mbarrier_init,   "mbarrier.init",         kWrites,                    other,        0) \
  X(mbarrier_inval,  "mbarrier.inval",        0,                          other,        0) \
  X(mbarrier_test,   "mbarrier.test_wait",    kResult | kReads | kSynchronises, other,  0) \
  X(min,             "min",                   kResult,                    other,        0) \
  X(mma,             "mma",                   kResult,                    product,      0) \
  X(mov,             "mov",                   kResult,                    other,        0) \
  X(movmatrix,       "movmatrix",             kResult,                    other,        0) \
  X(mul,             "mul",                   kResult,                    arithmetic,   1) \
  X(mul24,           "mul24",                 kResult,                    other,        0) \
  X(nanosleep,       "nanosleep",             0,                          other,        0) \
  X(neg,             "neg",                   kResult,                    other,        0) \
  X(not_,            "not",                   kResult,                    other,        0) \
  X(or_,             "or",                    kResult,                    other,        0) \
  X(popc,            "popc",                  kResult,                    other,        0) \
  X(prefetch,        "prefetch",              0,                          other,        0) \
  X(prmt,            "prmt",                  kResult,                    other,        0) \
  X(rcp,             "rcp",                   kResult,                    other,        1) \
  X(red_async,       "red.async",             kReadModifyWrite,           atomic,       0) \
  X(red,             "red",                   kReadModifyWrite,           atomic,       0) \
  X(redux,           "redux",                 kResult | kSynchronises,    shuffle,      0) \
  X(rem,             "rem",                   kResult,                    other,        0) \
  X(ret,             "ret",                   kChangesFlow,               branch,       0) \
  X(rsqrt,           "rsqrt",                 kResult,                    other,        1) \
  X(sad,             "sad",                   kResult,                    other,        0) \
  X(selp,            "selp",                  kResult,                    other,        0) \
  X(set,             "set",                   kResult,                    other,        0) \
  X(setmaxnreg,      "setmaxnreg",            0,                          other,        0) \
  X(setp,            "setp",                  kResult,                    other,        0) \
  X(shf,             "shf",                   kResult,                    other,        0) \
  X(shfl,            "shfl",                  kResult | kSynchronises,    shuffle,      0) \
  X(shl,             "shl",                   kResult,                    other,        0) \
  X(shr,             "shr",                   kResult,                    other,        0) \
  X(sin,             "sin",                   kResult,                    other,        1) \
  X(slct,            "slct",                  kResult,                    other,        0) \
  X(sqrt,            "sqrt",                  kResult,                    other,        1) \
  X(st_async,        "st.async",              kWrites | kSynchronises,    store,        0) \
  X(st,              "st",                    kWrites,                    store,        0) \
  X(stmatrix,        "stmatrix",              kWrites,                    store,        0) \
  X(sub,             "sub",                   kResult,                    arithmetic,   1) \
  X(subc,            "subc",                  kResult,                    other,        0) \
  X(suld,            "suld",                  kResult | kReads,           load,         0) \
  X(suq,             "suq",                   kResult,                    other,        0) \
  X(sust,            "sust",                  kWrites,                    store,        0) \
  X(tanh,            "tanh",                  kResult,                    other,        1) \
  X(testp,           "testp",                 kResult,                    other,        0) \
  X(tex,             "tex",                   kResult | kReads,           load,         0) \
  X(tld4,            "tld4",                  kResult | kReads,           load,         0) \
  X(trap,            "trap",                  kChangesFlow,               other,        0) \
  X(txq,             "txq",                   kResult,                    other,        0) \
  X(vote,            "vote",                  kResult | kSynchronises,    other,        0) \
  X(wgmma,           "wgmma.mma_async",       kResult | kReads | kSynchronises, product,      0) \
  X(wgmma_commit,    "wgmma.commit_group",    kSynchronises,              other,        0) \
  X(wgmma_fence,     "wgmma.fence",           kSynchronises,              other,        0) \
  X(wgmma_wait,      "wgmma.wait_group",      kSynchronises,              other,        0) \
  X(wmma_load,       "wmma.load",             kResult | kReads,           load,         0) \
  X(wmma_mma,        "wmma.mma",              kResult,                    product,      0) \
  X(wmma_store,      "wmma.store",            kWrites,                    store,        0) \
  X(xor_,            "xor",                   kResult,                    other,        0) \
  X(unknown,         "",                      kResult | kReadModifyWrite, other,        0)

// The modifiers that choose among an instruction's forms. Types, spaces, orders and scopes have
// fields of their own. A name that C++ reserves ends in an underscore, `d2` is `.2d`, and
// `shared_cluster` marks an instruction whose first space is `.shared::cluster`.
#define GPULAB_MODIFIERS(X) \
  X(NaN) X(a) X(a1d) X(a2d) X(acube) X(add) X(alias) X(aligned) X(all) X(and_) X(any) X(approx) \
  X(array_size) X(async) X(b) X(ballot) X(base) X(bfly) X(bulk_group) X(c) X(cas) X(cc) X(clamp) \
  X(col) X(complete_tx) X(cube) X(d) X(d1) X(d2) X(d3) X(d4) X(d5) X(dec) X(depth) X(down) X(eq) \
  X(equ) X(exch) X(expect_tx) X(finite) X(fractional) X(ftz) X(full) X(g) X(ge) X(geu) X(grad) \
  X(gt) X(gtu) X(height) X(hi) X(hs) X(idx) X(inc) X(infinite) X(l) X(launch_dependents) X(le) \
  X(leu) X(level) X(lo) X(ls) X(lt) X(ltu) X(m8n8) X(max) X(min) X(multicast) X(nan) X(ne) X(neu) \
  X(noComplete) X(noftz) X(noinc) X(normal) X(notanumber) X(num) X(num_mipmap_levels) X(number) \
  X(or_) X(parity) X(popc) X(r) X(read) X(relu) X(rm) X(rmi) X(rn) X(rna) X(rni) X(row) X(rp) \
  X(rpi) X(rz) X(rzi) X(sat) X(satfinite) X(shared_cluster) X(shiftamt) X(subnormal) X(sync) \
  X(tensor) X(tensormap) X(tile) X(to) X(trans) X(trap) X(uni) X(up) X(v2) X(v4) X(v8) X(wait) \
  X(wide) X(width) X(wrap) X(x1) X(x2) X(x4) X(xor_) X(zero)
// clang-format on

#define GPULAB_ENUMERATOR(name, ...) name,
enum class Opcode : std::uint8_t { GPULAB_OPCODES(GPULAB_ENUMERATOR) };
// No lowering asks for `unknown`, so an instruction that has it is unsupported.
enum class Modifier : std::uint8_t { GPULAB_MODIFIERS(GPULAB_ENUMERATOR) cache_policy, unknown };
#undef GPULAB_ENUMERATOR

struct OpcodeFacts {
  std::string_view spelling;
  Effects effects = 0;
  Pipe pipe = Pipe::other;
  unsigned flops = 0;
};

#define GPULAB_ROW(name, spelling, effects, pipe, flops) {spelling, effects, Pipe::pipe, flops},
inline constexpr OpcodeFacts kOpcodes[] = {GPULAB_OPCODES(GPULAB_ROW)};
#undef GPULAB_ROW

constexpr const OpcodeFacts& facts_of(Opcode opcode) { return kOpcodes[static_cast<int>(opcode)]; }

}  // namespace gpulab::sim::ir
