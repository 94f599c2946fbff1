// Registers whose values are known before a thread starts: constants, arguments, %tid and the like.
#pragma once

#include <optional>
#include <string_view>

#include "sim/engine/program.h"

namespace gpulab::sim {

struct Block;
struct Launch;

// With %envreg2, it tells cooperative groups where the grid's barrier is.
constexpr std::string_view kGridBarrierRegister = "%envreg1";

// The preset for a special register such as "%tid.x", if there is one of that name.
std::optional<Preset> special_register(std::string_view name);

std::uint64_t value_of(const Preset& constant_or_parameter, const Launch& launch);
void fill_launch_presets(Warp& warp);
void fill_block_presets(Block& block);

}  // namespace gpulab::sim
