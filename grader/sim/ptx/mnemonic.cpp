#include "sim/ptx/mnemonic.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "sim/ptx/lexer.h"
#include "support/text.h"

namespace gpulab::sim::ptx {
namespace {

using namespace ir;
using Words = std::vector<std::string_view>;
template <class T>
using Dictionary = std::unordered_map<std::string_view, T>;

template <class T>
std::optional<T> look_up(const Dictionary<T>& names, std::string_view word) {
  const auto found = names.find(word);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

Words words_of(std::string_view spelling) {
  static const Dictionary<std::string_view> kSynonyms = {{"barrier", "bar"},
                                                         {"ldu", "ld"},
                                                         {"membar", "fence"},
                                                         {"prefetchu", "prefetch"},
                                                         {"try_wait", "test_wait"}};
  Words words = split(spelling, '.');
  for (std::string_view& word : words) word = look_up(kSynonyms, word).value_or(word);
  return words;
}

// Takes the words of the first row that fits out of `words`.
Opcode take_opcode(Words& words) {
  static const auto kRows = [] {
    Dictionary<std::vector<std::pair<Opcode, Words>>> rows;
    for (int i = 0; i < static_cast<int>(Opcode::unknown); ++i) {
      const Words row = split(kOpcodes[i].spelling, '.');
      rows[row.front()].emplace_back(static_cast<Opcode>(i), row);
    }
    return rows;
  }();
  const auto candidates = kRows.find(words.front());
  if (candidates == kRows.end()) return Opcode::unknown;
  for (const auto& [opcode, row] : candidates->second) {
    const auto is_there = [&](std::string_view word) {
      return std::ranges::count(words, word) > 0;
    };
    if (!std::ranges::all_of(row, is_there)) continue;
    for (const std::string_view word : row) words.erase(std::ranges::find(words, word));
    return opcode;
  }
  return Opcode::unknown;
}

Modifier modifier_named(std::string_view word) {
  static const Dictionary<Modifier> kModifiers = [] {
    Dictionary<Modifier> names{{"L2::cache_hint", Modifier::cache_policy},
                               {"mbarrier::complete_tx::bytes", Modifier::complete_tx},
                               {"multicast::cluster", Modifier::multicast},
                               {"tensormap::generic", Modifier::tensormap},
                               {"1d", Modifier::d1},
                               {"2d", Modifier::d2},
                               {"3d", Modifier::d3},
                               {"4d", Modifier::d4},
                               {"5d", Modifier::d5}};
    const auto add = [&](std::string_view name, Modifier modifier) {
      names[name.substr(0, name.find_last_not_of('_') + 1)] = modifier;
    };
#define GPULAB_ADD(name) add(#name, Modifier::name);
    GPULAB_MODIFIERS(GPULAB_ADD)
#undef GPULAB_ADD
    return names;
  }();
  return look_up(kModifiers, word).value_or(Modifier::unknown);
}

// These change nothing but which lines a cache keeps.
bool is_cache_hint(std::string_view word) {
  const std::string_view level = word.substr(0, word.find("::"));
  return is_among(level, {"L1", "L2", "nc", "ca", "cs", "lu", "wb"}) && word != "L2::cache_hint";
}

// A warpgroup's product has any number of columns up to 256: m64n128k16.
std::optional<TileShape> warpgroup_tile_named(std::string_view word) {
  const std::size_t depth = word.find('k');
  if (!word.starts_with("m64n") || depth == std::string_view::npos) return std::nullopt;
  const auto n = parse_whole<std::uint16_t>(word.substr(4, depth - 4));
  const auto k = parse_whole<std::uint16_t>(word.substr(depth + 1));
  return n && k ? std::optional(TileShape{64, *n, *k}) : std::nullopt;
}

void read_modifier(Instruction& instruction, std::string_view word) {
  static const Dictionary<Space> kSpaces = {
      {"global", Space::global},         {"shared", Space::shared},
      {"shared::cta", Space::shared},    {"local", Space::local},
      {"const", Space::constant},        {"param", Space::param},
      {"param::func", Space::param},     {"param::entry", Space::param},
      {"shared::cluster", Space::shared}};
  static const Dictionary<Order> kOrders = {
      {"weak", Order::weak},       {"volatile", Order::volatile_}, {"relaxed", Order::relaxed},
      {"acquire", Order::acquire}, {"release", Order::release},    {"acq_rel", Order::acq_rel},
      {"sc", Order::acq_rel}};
  static const Dictionary<Scope> kScopes = {{"cta", Scope::block},
                                            {"cluster", Scope::cluster},
                                            {"gpu", Scope::device},
                                            {"gl", Scope::device},
                                            {"sys", Scope::system}};
  static const Dictionary<TileShape> kTiles = {
      {"m16n8k16", {16, 8, 16}},   {"m16n8k8", {16, 8, 8}},   {"m16n8k4", {16, 8, 4}},
      {"m16n8k32", {16, 8, 32}},   {"m8n8k4", {8, 8, 4}},     {"m8n8k16", {8, 8, 16}},
      {"m16n16k16", {16, 16, 16}}, {"m16n16k8", {16, 16, 8}}, {"m32n8k16", {32, 8, 16}},
      {"m8n32k16", {8, 32, 16}}};
  if (const auto type = type_named(word)) {
    instruction.types.push_back(*type);
  } else if (const auto space = look_up(kSpaces, word)) {
    (instruction.space == Space::generic ? instruction.space : instruction.source_space) = *space;
    if (word == "shared::cluster") instruction.modifiers.push_back(Modifier::shared_cluster);
  } else if (const auto order = look_up(kOrders, word)) {
    instruction.order = *order;
  } else if (const auto scope = look_up(kScopes, word)) {
    instruction.scope = *scope;
  } else if (const auto tile = look_up(kTiles, word)) {
    instruction.tile = tile;
  } else if (const auto large_tile = warpgroup_tile_named(word)) {
    instruction.tile = large_tile;
  } else if (is_among(word, {"cg", "cv", "wt"})) {
    instruction.bypasses_l1 = true;
  } else if (!is_cache_hint(word)) {
    instruction.modifiers.push_back(modifier_named(word));
  }
}

// As the PTX ISA gives it for an instruction that names none.
Order default_order(Opcode opcode) {
  switch (opcode) {
    case Opcode::atom:
    case Opcode::red:
    case Opcode::red_async:
    case Opcode::bulk_reduce:
    case Opcode::mbarrier_expect:
    case Opcode::mbarrier_done:
      return Order::relaxed;
    case Opcode::fence:
      return Order::acq_rel;
    case Opcode::cluster_arrive:
    case Opcode::cp_arrive:
    case Opcode::mbarrier_arrive:
    case Opcode::mbarrier_drop:
      return Order::release;
    case Opcode::cluster_wait:
    case Opcode::mbarrier_test:
      return Order::acquire;
    default:
      return Order::weak;
  }
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, Type>>({
      {"b32", {Type::bits, 32}},
      {"s32", {Type::signed_int, 32}},
      {"u32", {Type::unsigned_int, 32}},
      {"f32", {Type::floating, 32}},
      {"b64", {Type::bits, 64}},
      {"s64", {Type::signed_int, 64}},
      {"u64", {Type::unsigned_int, 64}},
      {"f64", {Type::floating, 64}},
      {"pred", {Type::predicate, 32}},
      {"b8", {Type::bits, 8}},
      {"s8", {Type::signed_int, 8}},
      {"u8", {Type::unsigned_int, 8}},
      {"b16", {Type::bits, 16}},
      {"s16", {Type::signed_int, 16}},
      {"u16", {Type::unsigned_int, 16}},
      {"f16", {Type::floating, 16}},
      {"bf16", {Type::bfloat, 16}},
      {"tf32", {Type::tf32, 32}},
      {"f16x2", {Type::floating, 16, 2}},
      {"bf16x2", {Type::bfloat, 16, 2}},
      {"s16x2", {Type::signed_int, 16, 2}},
      {"u16x2", {Type::unsigned_int, 16, 2}},
      {"e4m3", {Type::e4m3, 8}},
      {"e5m2", {Type::e5m2, 8}},
      {"e4m3x2", {Type::e4m3, 8, 2}},
      {"e5m2x2", {Type::e5m2, 8, 2}},
      {"b128", {Type::bits, 128}},
  });
  for (const auto& [spelling, type] : kTypes) {
    if (spelling == name) return type;
  }
  return std::nullopt;
}

void read_mnemonic(Instruction& instruction) {
  Words words = words_of(instruction.spelling);
  instruction.opcode = take_opcode(words);
  instruction.order = default_order(instruction.opcode);
  for (const std::string_view word : words) read_modifier(instruction, word);
}

}  // namespace gpulab::sim::ptx
