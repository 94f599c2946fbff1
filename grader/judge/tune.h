// Checks and times an answer under every combination of some macros' values.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/grade.h"

namespace gpulab::judge {

using Defines = std::vector<std::string>;  // "TILE_X=8", "TILE_Y=16"

// Takes "TILE_X=8,16,32" for each macro. Throws Failure if one is malformed or there are too many.
std::vector<Defines> combinations_of(const std::vector<std::string>& sweeps);

struct Variant {
  Defines defines;
  std::optional<Speed> speed;  // in its slowest case; only for a right answer
  Points points;
  std::string bottleneck;  // in the model
  std::string problem;     // the first thing wrong with it
};

// The fastest first, and those with no time last. Calls `progress` with the number finished.
// Throws Failure if a variant cannot be graded.
std::vector<Variant> tune(const course::Course& course, const course::Lab& lab,
                          const std::vector<std::filesystem::path>& paths, GradeOptions options,
                          const std::vector<Defines>& combinations,
                          const std::function<void(std::size_t)>& progress);

}  // namespace gpulab::judge
