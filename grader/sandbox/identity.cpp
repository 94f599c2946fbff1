#include "sandbox/identity.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "support/errors.h"

namespace gpulab::sandbox {
namespace {

using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

bool may_manage_other_users() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  CapabilitySets sets{};
  constexpr std::uint32_t kNeeded = 1 << CAP_CHOWN | 1 << CAP_DAC_OVERRIDE | 1 << CAP_FOWNER |
                                    1 << CAP_KILL | 1 << CAP_SETGID | 1 << CAP_SETUID;
  return syscall(SYS_capget, &header, sets.data()) == 0 && (sets[0].effective & kNeeded) == kNeeded;
}

bool is_mapped(const char* map_file, std::uint64_t id) {
  std::ifstream map(map_file);
  if (!map) return true;  // a kernel without user namespaces
  for (std::uint64_t first = 0, outside = 0, count = 0; map >> first >> outside >> count;) {
    if (id >= first && id < first + count) return true;
  }
  return false;
}

}  // namespace

std::optional<uid_t> spare_user() {
  if (geteuid() != 0 || !may_manage_other_users()) return std::nullopt;
  // The first range is one that systemd's conventions leave unused. A rootless container has only
  // 65,536 ids, and the second is the part of those that is set aside for passing users.
  const auto pid = static_cast<uid_t>(getpid());
  for (const uid_t id : {0x7000'0000 + pid, 61'184 + pid % 4'336}) {
    if (is_mapped("/proc/self/uid_map", id) && is_mapped("/proc/self/gid_map", id)) return id;
  }
  return std::nullopt;
}

void hand_over(const std::string& folder, uid_t user) {
  const auto give = [&](const std::filesystem::path& path) {
    if (lchown(path.c_str(), user, user) != 0) {
      throw system_failure("cannot give " + path.string() + " to the sandbox's user");
    }
  };
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) give(entry);
  give(folder);
}

void become(uid_t user, const std::vector<std::string>& devices) {
  std::vector<gid_t> groups;
  for (const std::string& device : devices) {
    struct stat status{};
    const bool needs_group = stat(device.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) == 0;
    if (needs_group && status.st_gid != 0) groups.push_back(status.st_gid);
  }
  if (setgroups(groups.size(), groups.data()) != 0 || setresgid(user, user, user) != 0 ||
      setresuid(user, user, user) != 0) {
    throw system_failure("cannot change to the sandbox's user");
  }
}

void drop_privileges() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  CapabilitySets none{};
  if (syscall(SYS_capset, &header, none.data()) != 0 ||
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    throw system_failure("cannot drop privileges");
  }
}

}  // namespace gpulab::sandbox
