#include "sandbox/grants.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::sandbox {
namespace {

namespace fs = std::filesystem;

// The paths in `folder` whose names `wanted` picks.
std::vector<std::string> entries_of(const fs::path& folder, bool (*wanted)(std::string_view)) {
  std::vector<std::string> paths;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (wanted(entry.path().filename().native())) paths.push_back(entry.path());
  }
  return paths;
}

bool is_toolchain_folder(std::string_view name) {
  for (const char* known : {"bin", "include", "lib", "lib64", "libexec", "nvvm", "targets"}) {
    if (name == known) return true;
  }
  return name.ends_with("-linux-gnu");  // a compiler's own system root
}

bool is_shared_proc_entry(std::string_view name) {
  const bool is_process = name.find_first_not_of("0123456789") == std::string_view::npos;
  return !is_process && name != "self" && name != "thread-self" && name != "net" &&
         name != "mounts";
}

bool is_gpu_device(std::string_view name) { return name.starts_with("nvidia") || name == "dxg"; }

bool has_mode(const fs::path& path, mode_t bits) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & bits) != 0;
}

bool others_can_enter_as_spelled(const fs::path& folder) {
  fs::path so_far;
  for (const fs::path& step : folder) {
    so_far /= step;
    if (!has_mode(so_far, S_IXOTH)) return false;
  }
  return true;
}

}  // namespace

void Grants::add(const Grants& more) {
  readable.insert(readable.end(), more.readable.begin(), more.readable.end());
  writable.insert(writable.end(), more.writable.begin(), more.writable.end());
  // Of two settings of a variable, the C library would take the first and a shell the last.
  for (const std::string& setting : more.environment) {
    const auto sets_the_same = [name = setting.substr(0, setting.find('=') + 1)](auto& other) {
      return other.starts_with(name);
    };
    if (std::ranges::none_of(environment, sets_the_same)) environment.push_back(setting);
  }
}

Grants grants_for_any_program() {
  return {.readable = {"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache",
                       "/etc/localtime", "/dev/random", "/dev/urandom", "/proc/cpuinfo",
                       "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"},
          .writable = {"/dev/null", "/dev/zero"},
          .environment = {"LC_ALL=C"}};
}

Grants grants_for_compilers() {
  Grants grants{.readable = {"/bin", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/nvcc.profile",
                             "/usr/local/include"}};
  std::set<fs::path> prefixes = {"/usr"};
  std::string search_path = "PATH=";
  for (const fs::path& compiler : {host_compiler_path(), nvcc_path()}) {
    std::error_code gone;
    const fs::path real = fs::canonical(compiler, gone);
    for (const fs::path& spelling : {compiler, real}) {
      if (!gone) prefixes.insert(spelling.parent_path().parent_path());
    }
    search_path += compiler.parent_path().native() + ":";
  }
  // A link in ~/bin must not open ~/lib.
  prefixes.erase(environment_variable("HOME"));
  for (const fs::path& prefix : prefixes) {
    grants.add({.readable = entries_of(prefix, is_toolchain_folder)});
  }
  grants.environment.push_back(search_path + "/usr/bin:/bin");
  return grants;
}

Grants grants_for_gpu() {
  Grants grants{.readable = entries_of("/proc", is_shared_proc_entry),
                .writable = entries_of("/dev", is_gpu_device)};
  grants.add({.readable = {"/sys", "/usr/local/nvidia", "/usr/local/cuda/compat"},
              .environment = {"CUDA_CACHE_DISABLE=1"}});
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"}) {
    if (const char* value = std::getenv(name)) {
      grants.environment.push_back(std::string(name) + "=" + value);
    }
  }
  const std::string library_path = environment_variable("LD_LIBRARY_PATH");
  for (const fs::path folder : split(library_path, ':')) {
    if (folder.is_absolute() && access((folder / "libcuda.so.1").c_str(), F_OK) == 0) {
      grants.add({.readable = {folder}, .environment = {"LD_LIBRARY_PATH=" + folder.native()}});
      break;
    }
  }
  return grants;
}

bool others_can_enter(const fs::path& folder) {
  std::error_code absent;
  const fs::path real = fs::canonical(folder, absent);
  return !absent && others_can_enter_as_spelled(real);
}

bool is_open_to_others(const fs::path& path) {
  std::error_code absent;
  const fs::path real = fs::canonical(path, absent);
  if (absent) return false;
  if (fs::is_directory(real)) return others_can_enter_as_spelled(real);
  return others_can_enter_as_spelled(real.parent_path()) && has_mode(real, S_IROTH);
}

}  // namespace gpulab::sandbox
