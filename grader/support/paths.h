// Where gpulab's own files are, in a build tree and once installed.
//
// A file has the same relative path in both: what is at REL in the source tree is installed under
// share/gpulab/REL, and what Meson builds at REL is installed under lib/gpulab/REL.
#pragma once

#include <filesystem>
#include <string_view>

namespace gpulab {

// Meson writes the source tree's path into this file, at the top of a build tree.
inline constexpr const char* kBuildTreeMarker = "gpulab-source-tree";

std::string_view version();

// The running program.
std::filesystem::path own_executable();

// The source tree, or share/gpulab. It holds the course that comes with gpulab.
const std::filesystem::path& data_folder();

// The build tree, or lib/gpulab.
const std::filesystem::path& built_folder();

// Whether this is an installed gpulab and not one in a build tree.
bool is_installed();

// data_file("common/include"), built_file("grader/sandbox/gpulab-confine"). Throw Failure if
// absent.
std::filesystem::path data_file(const std::filesystem::path& relative);
std::filesystem::path built_file(const std::filesystem::path& relative);

// The compilers that gpulab was built with. See build/toolchain.h.
std::filesystem::path nvcc_path();
std::filesystem::path cuda_include_path();
std::filesystem::path host_compiler_path();
std::filesystem::path suite_compiler_path();
std::string_view suite_library_flags();

// $GPULAB_CACHE, or gpulab under the user's cache folder, or failing that under $TMPDIR. It exists,
// and only this user can enter it.
std::filesystem::path cache_folder();

}  // namespace gpulab
