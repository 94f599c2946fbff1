#include <fmt/core.h>

#include "sandbox/confined.h"
#include "sandbox/grants.h"
#include "sandbox/identity.h"
#include "sandbox/landlock.h"
#include "sandbox/syscall_filter.h"
#include "support/errors.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::sandbox {
namespace {

Layers probe_layers() {
  Layers layers{.landlock = landlock_abi() > 0,
                .seccomp = kernel_has_seccomp(),
                .other_user = spare_user().has_value()};
  const std::string withheld = environment_variable("GPULAB_WITHHOLD");
  for (const std::string_view name : split(withheld, ',')) {
    if (name == "landlock") {
      layers.landlock = false;
    } else if (name == "seccomp") {
      layers.seccomp = false;
    } else if (name == "user") {
      layers.other_user = false;
    } else if (!name.empty()) {
      throw Failure(fmt::format("GPULAB_WITHHOLD takes landlock, seccomp and user, not `{}`",
                                printable_line(name)));
    }
  }
  return layers;
}

// The secrets that exist, and the history of any Git repository that they lie in.
std::vector<std::filesystem::path> with_histories(
    const std::vector<std::filesystem::path>& secrets) {
  std::vector<std::filesystem::path> all;
  for (const auto& secret : secrets) {
    std::error_code absent;
    std::filesystem::path path = std::filesystem::canonical(secret, absent);
    if (absent) continue;
    all.push_back(path);
    for (; path != path.root_path(); path = path.parent_path()) {
      if (is_directory(path / ".git", absent)) all.push_back(path / ".git");
    }
  }
  return all;
}

std::optional<std::string> why_landlock_falls_short(const std::filesystem::path& secret) {
  Grants grants = grants_for_any_program();
  grants.add(grants_for_compilers());
  for (const std::string& granted : grants.readable) {
    std::error_code absent;
    const std::filesystem::path real = std::filesystem::canonical(granted, absent);
    if (!absent && is_within(secret, real)) {
      return fmt::format("{} lies under {}, which the compiler must be able to read; move it",
                         secret.string(), granted);
    }
  }
  return std::nullopt;
}

std::optional<std::string> why_a_separate_user_falls_short(const std::filesystem::path& secret) {
  for (const auto& compiler : {nvcc_path(), host_compiler_path()}) {
    if (exists(compiler) && !is_open_to_others(compiler)) {
      return fmt::format(
          "this kernel has no Landlock, and {} is out of a separate user's reach; set gpulab up "
          "again with GPULAB_HOME naming a folder that every user can read",
          compiler.string());
    }
  }
  if (!is_open_to_others(secret)) return std::nullopt;
  return fmt::format(
      "this kernel has no Landlock, and every user can read {}; close it with `chmod o-rwx {}`",
      secret.string(), shell_quote(secret.string()));
}

}  // namespace

std::vector<std::string> Layers::names() const {
  std::vector<std::string> names;
  if (landlock) names.emplace_back("Landlock");
  if (seccomp) names.emplace_back("seccomp");
  if (other_user) names.emplace_back("separate user");
  names.emplace_back("resource limits");
  return names;
}

const Layers& available_layers() {
  static const Layers layers = probe_layers();
  return layers;
}

std::optional<std::string> why_unprotected(const std::vector<std::filesystem::path>& secrets,
                                           const Layers& layers) {
  if (!layers.seccomp) {
    return "this kernel takes no seccomp filter, so a student's code could send the hidden cases "
           "over the network; grade on another machine";
  }
  if (!layers.landlock && !layers.other_user) {
    return "this kernel has no Landlock, so a student's code could read any file of yours; grade "
           "on Linux 5.13 or later with Landlock enabled, or as root in a container";
  }
  for (const auto& secret : with_histories(secrets)) {
    auto reason = layers.landlock ? why_landlock_falls_short(secret)
                                  : why_a_separate_user_falls_short(secret);
    if (reason) return reason;
  }
  return std::nullopt;
}

}  // namespace gpulab::sandbox
