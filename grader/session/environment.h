// The variables that put the simulator in the GPU's place, for a command and all that it starts.
#pragma once

#include <string>
#include <vector>

namespace gpulab {

// As "NAME=value", on top of our own environment. If it `may_build`, its compilers are seen to too.
std::vector<std::string> simulator_environment(bool may_build);

}  // namespace gpulab
