#include "support/paths.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/config.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab {

// Conda rewrites the folder in these when it installs the package, and pads them with zeros. So
// they are not literals, whose lengths the compiler would take, and whose ends the linker shares.
char configured_nvcc[] = GPULAB_NVCC;
char configured_cuda_include[] = GPULAB_CUDA_INCLUDE;
char configured_host_compiler[] = GPULAB_HOST_COMPILER;
char configured_suite_compiler[] = GPULAB_SUITE_COMPILER;
char configured_suite_flags[] = GPULAB_SUITE_FLAGS;

namespace {

struct Layout {
  std::filesystem::path data;
  std::filesystem::path built;
  bool installed = false;
};

Layout find_layout() {
  const std::filesystem::path program = own_executable();
  for (auto folder = program.parent_path();; folder = folder.parent_path()) {
    if (access((folder / "lib/gpulab").c_str(), F_OK) == 0) {
      return {folder / "share/gpulab", folder / "lib/gpulab", true};
    }
    if (access((folder / kBuildTreeMarker).c_str(), F_OK) == 0) {
      return {trim(read_file(folder / kBuildTreeMarker)), folder, false};
    }
    if (folder == folder.root_path()) {
      throw Failure("cannot find gpulab's own files near " + program.string() +
                    "; run `meson install` and do not copy the program alone");
    }
  }
}

const Layout& layout() {
  static const Layout found = find_layout();
  return found;
}

std::filesystem::path must_exist(std::filesystem::path path) {
  if (access(path.c_str(), F_OK) != 0) {
    throw system_failure("cannot find " + path.string() + ", which is part of gpulab");
  }
  return path;
}

// What the cache holds is run, and some of it is secret, so a folder of anyone else's won't do.
bool make_private_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return false;
  if (status.st_uid != geteuid() || access(folder.c_str(), W_OK) != 0) return false;
  return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(folder.c_str(), S_IRWXU) == 0;
}

}  // namespace

std::string_view version() { return GPULAB_VERSION; }

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

const std::filesystem::path& data_folder() { return layout().data; }

const std::filesystem::path& built_folder() { return layout().built; }

bool is_installed() { return layout().installed; }

std::filesystem::path data_file(const std::filesystem::path& relative) {
  return must_exist(data_folder() / relative);
}

std::filesystem::path built_file(const std::filesystem::path& relative) {
  return must_exist(built_folder() / relative);
}

std::filesystem::path nvcc_path() { return std::string(configured_nvcc); }

std::filesystem::path cuda_include_path() { return std::string(configured_cuda_include); }

std::filesystem::path host_compiler_path() { return std::string(configured_host_compiler); }

std::filesystem::path suite_compiler_path() { return std::string(configured_suite_compiler); }

std::string_view suite_library_flags() { return configured_suite_flags; }

std::filesystem::path cache_folder() {
  std::vector<std::filesystem::path> candidates;
  const auto consider = [&](const char* variable, const std::string& suffix) {
    const std::string value = environment_variable(variable);
    if (!value.empty()) candidates.emplace_back(value + suffix);
  };
  consider("GPULAB_CACHE", "");
  if (candidates.empty()) {
    const std::string per_user = "/gpulab-cache-" + std::to_string(geteuid());
    consider("XDG_CACHE_HOME", "/gpulab");
    consider("HOME", "/.cache/gpulab");
    consider("TMPDIR", per_user);
    candidates.emplace_back("/tmp" + per_user);
  }
  for (const auto& folder : candidates) {
    if (make_private_folder(folder)) return std::filesystem::canonical(folder);
  }
  throw Failure("cannot keep a cache in " + candidates.front().string() +
                "; set GPULAB_CACHE to a folder of your own");
}

}  // namespace gpulab
