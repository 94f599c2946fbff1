// Registers whose values are known before a thread starts: constants, arguments, %tid and the like.
#pragma once

#include <optional>
#include <string_view>

#include "sim/engine/program.h"

namespace gpulab::sim {

struct Block;

// The preset for a special register such as "%tid.x", if there is one of that name.
std::optional<Preset> special_register(std::string_view name);

void fill_launch_presets(Warp& warp);
void fill_block_presets(Block& block);

}  // namespace gpulab::sim
