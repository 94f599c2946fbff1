#include "sim/engine/presets.h"

#include <algorithm>
#include <cstring>

#include "chip/chip.h"
#include "sim/engine/cluster.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

std::uint32_t multiprocessors() { return static_cast<std::uint32_t>(chip().sms); }

struct Special {
  std::string_view name;
  Preset::Kind kind;
  std::uint32_t (*value)(const Warp& warp, unsigned lane);
};

template <std::uint32_t Dim3::* kAxis>
constexpr std::array<Special, 4> specials_of_axis(std::array<std::string_view, 4> names) {
  return {{
      {names[0], Preset::special,
       [](const Warp& w, unsigned lane) {
         return w.worker.launch.block.position_of(w.thread(lane)).*kAxis;
       }},
      {names[1], Preset::special_of_launch,
       [](const Warp& w, unsigned) { return w.worker.launch.block.*kAxis; }},
      {names[2], Preset::special_of_block,
       [](const Warp& w, unsigned) { return w.block->position.*kAxis; }},
      {names[3], Preset::special_of_launch,
       [](const Warp& w, unsigned) { return w.worker.launch.grid.*kAxis; }},
  }};
}

Dim3 cluster_size(const Warp& warp) { return warp.worker.launch.cluster.value_or(Dim3{}); }

template <std::uint32_t Dim3::* kAxis>
constexpr std::array<Special, 4> cluster_specials_of_axis(std::array<std::string_view, 4> names) {
  return {{
      {names[0], Preset::special_of_block,
       [](const Warp& w, unsigned) { return w.block->position.*kAxis % cluster_size(w).*kAxis; }},
      {names[1], Preset::special_of_launch,
       [](const Warp& w, unsigned) { return cluster_size(w).*kAxis; }},
      {names[2], Preset::special_of_block,
       [](const Warp& w, unsigned) { return w.block->position.*kAxis / cluster_size(w).*kAxis; }},
      {names[3], Preset::special_of_launch,
       [](const Warp& w, unsigned) { return w.worker.launch.clusters().*kAxis; }},
  }};
}

std::vector<Special> list_specials() {
  using Value = std::uint32_t;
  std::vector<Special> all{
      {"%laneid", Preset::special, [](const Warp&, unsigned lane) { return lane; }},
      {"%warpid", Preset::special, [](const Warp& w, unsigned) { return w.index; }},
      {"%nwarpid", Preset::special_of_launch,
       [](const Warp&, unsigned) { return static_cast<Value>(chip().sm_threads / kWarpSize); }},
      {"%nsmid", Preset::special_of_launch,
       [](const Warp&, unsigned) { return multiprocessors(); }},
      {"%smid", Preset::special_of_block,
       [](const Warp& w, unsigned) -> Value { return w.block->index() % multiprocessors(); }},
      {"%lanemask_eq", Preset::special, [](const Warp&, unsigned lane) { return lane_bit(lane); }},
      {"%lanemask_lt", Preset::special, [](const Warp&, unsigned lane) { return ~(~0U << lane); }},
      {"%lanemask_le", Preset::special, [](const Warp&, unsigned lane) { return ~(~1U << lane); }},
      {"%lanemask_gt", Preset::special, [](const Warp&, unsigned lane) { return ~1U << lane; }},
      {"%lanemask_ge", Preset::special, [](const Warp&, unsigned lane) { return ~0U << lane; }},
      {"%dynamic_smem_size", Preset::special_of_launch,
       [](const Warp& w, unsigned) -> Value { return w.worker.launch.dynamic_shared_bytes; }},
      {"%cluster_ctarank", Preset::special_of_block,
       [](const Warp& w, unsigned) { return rank_in_cluster(w.worker.launch, w.block->position); }},
      {"%cluster_nctarank", Preset::special_of_launch,
       [](const Warp& w, unsigned) -> Value { return cluster_size(w).count(); }},
      {"%is_explicit_cluster", Preset::special_of_launch,
       [](const Warp& w, unsigned) { return w.worker.launch.cluster ? ~0U : 0U; }},
      {kGridBarrierRegister, Preset::special_of_launch,
       [](const Warp& w, unsigned) -> Value { return w.worker.launch.grid_barrier >> 32; }},
      {"%envreg2", Preset::special_of_launch,
       [](const Warp& w, unsigned) -> Value { return w.worker.launch.grid_barrier; }},
  };
  for (const auto& axis :
       {specials_of_axis<&Dim3::x>({"%tid.x", "%ntid.x", "%ctaid.x", "%nctaid.x"}),
        specials_of_axis<&Dim3::y>({"%tid.y", "%ntid.y", "%ctaid.y", "%nctaid.y"}),
        specials_of_axis<&Dim3::z>({"%tid.z", "%ntid.z", "%ctaid.z", "%nctaid.z"}),
        cluster_specials_of_axis<&Dim3::x>(
            {"%cluster_ctaid.x", "%cluster_nctaid.x", "%clusterid.x", "%nclusterid.x"}),
        cluster_specials_of_axis<&Dim3::y>(
            {"%cluster_ctaid.y", "%cluster_nctaid.y", "%clusterid.y", "%nclusterid.y"}),
        cluster_specials_of_axis<&Dim3::z>(
            {"%cluster_ctaid.z", "%cluster_nctaid.z", "%clusterid.z", "%nclusterid.z"})}) {
    all.insert(all.end(), axis.begin(), axis.end());
  }
  return all;
}

const std::vector<Special>& specials() {
  static const std::vector<Special> kAll = list_specials();
  return kAll;
}

void broadcast(Warp& warp, const Preset& preset, std::uint64_t value) {
  if (preset.wide) {
    std::fill_n(warp.lanes<std::uint64_t>(preset.slot), kWarpSize, value);
  } else {
    std::fill_n(warp.lanes<std::uint32_t>(preset.slot), kWarpSize, value);
  }
}

}  // namespace

std::optional<Preset> special_register(std::string_view name) {
  for (std::size_t i = 0; i < specials().size(); ++i) {
    if (specials()[i].name == name) return Preset{.kind = specials()[i].kind, .value = i};
  }
  return std::nullopt;
}

std::uint64_t value_of(const Preset& preset, const Launch& launch) {
  if (preset.kind == Preset::constant) return preset.value;
  std::uint64_t value = 0;
  if (preset.value + preset.bytes <= launch.parameters.size()) {
    std::memcpy(&value, &launch.parameters[preset.value], preset.bytes);
  }
  return value;
}

void fill_launch_presets(Warp& warp) {
  for (const Preset& preset : warp.worker.program.presets) {
    if (preset.kind == Preset::constant || preset.kind == Preset::parameter) {
      broadcast(warp, preset, value_of(preset, warp.worker.launch));
    } else if (preset.kind == Preset::special_of_launch) {
      broadcast(warp, preset, specials()[preset.value].value(warp, 0));
    } else if (preset.kind == Preset::special) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        warp.lanes<std::uint32_t>(preset.slot)[lane] = specials()[preset.value].value(warp, lane);
      }
    }
  }
}

void fill_block_presets(Block& block) {
  for (const Preset& preset : block.worker.program.presets) {
    if (preset.kind != Preset::special_of_block) break;  // they come first
    const std::uint32_t value = specials()[preset.value].value(block.warps.front(), 0);
    for (const Warp& warp : block.warps) {
      std::fill_n(warp.lanes<std::uint32_t>(preset.slot), kWarpSize, value);
    }
  }
}

}  // namespace gpulab::sim
