// Doing something again whenever a source file is saved.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace gpulab::cli {

// Calls `action` now and after each change to `paths` or the sources beside them, each time in a
// fresh process. Goes on until it is interrupted.
[[noreturn]] void watch(const std::vector<std::filesystem::path>& paths,
                        const std::function<int()>& action);

}  // namespace gpulab::cli
