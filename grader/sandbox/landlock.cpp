#include "sandbox/landlock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "support/errors.h"

namespace gpulab::sandbox {
namespace {

// The kernel's interface, spelled out because distributions' headers lag behind their kernels.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr int kAskForVersion = 1;
constexpr int kRulePathBeneath = 1;

constexpr std::uint64_t kExecute = 1 << 0;
constexpr std::uint64_t kWriteFile = 1 << 1;
constexpr std::uint64_t kReadFile = 1 << 2;
constexpr std::uint64_t kReadFolder = 1 << 3;
constexpr std::uint64_t kRemoveFolder = 1 << 4;
constexpr std::uint64_t kRemoveFile = 1 << 5;
constexpr std::uint64_t kMakeFolder = 1 << 7;
constexpr std::uint64_t kMakeFile = 1 << 8;
constexpr std::uint64_t kRefer = 1 << 13;        // from version 2
constexpr std::uint64_t kTruncate = 1 << 14;     // from version 3
constexpr std::uint64_t kDeviceIoctl = 1 << 15;  // from version 5
constexpr std::uint64_t kTcp = 3;                // bind and connect, from version 4
constexpr std::uint64_t kSocketsAndSignals = 3;  // from version 6

constexpr std::uint64_t kFileRights = kExecute | kWriteFile | kReadFile | kTruncate | kDeviceIoctl;
constexpr std::uint64_t kRead = kReadFile | kReadFolder;
constexpr std::uint64_t kWrite = kRead | kWriteFile | kTruncate;

struct RulesetAttributes {
  std::uint64_t files;
  std::uint64_t network;
  std::uint64_t scoped;
};

struct [[gnu::packed]] PathBeneath {
  std::uint64_t access;
  std::int32_t descriptor;
};

std::uint64_t file_rights_of(int abi) {
  return (kRefer - 1) | (abi >= 2 ? kRefer : 0) | (abi >= 3 ? kTruncate : 0) |
         (abi >= 5 ? kDeviceIoctl : 0);
}

}  // namespace

int landlock_abi() {
  return static_cast<int>(std::max(syscall(kCreateRuleset, nullptr, 0, kAskForVersion), 0L));
}

Ruleset::Ruleset(const Plan& plan) {
  const int abi = landlock_abi();
  handled_ = file_rights_of(abi);
  const RulesetAttributes attributes{handled_, abi >= 4 ? kTcp : 0,
                                     abi >= 6 ? kSocketsAndSignals : 0};
  ruleset_ =
      Descriptor(static_cast<int>(syscall(kCreateRuleset, &attributes, sizeof attributes, 0)));
  if (!ruleset_) throw system_failure("cannot make a Landlock ruleset");

  allow(plan.program, kRead | kExecute);
  for (const std::string& path : plan.readable) allow(path, kRead | kExecute);
  for (const std::string& path : plan.writable) allow(path, kWrite | kDeviceIoctl);
  // A file that is deleted while open would fill the disk unseen, so only compilers may delete.
  const std::uint64_t rearrange = kRemoveFile | kRemoveFolder | kMakeFolder | kRefer;
  allow(plan.scratch, kWrite | kMakeFile | (plan.settings.may_start_programs ? rearrange : 0));
}

void Ruleset::allow(const std::string& path, std::uint64_t access) {
  Descriptor file(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return;  // the lists cover many kinds of machine
  const PathBeneath rule{access & (S_ISDIR(status.st_mode) ? handled_ : handled_ & kFileRights),
                         file.get()};
  if (syscall(kAddRule, ruleset_.get(), kRulePathBeneath, &rule, 0) != 0) {
    throw system_failure("cannot add " + path + " to a Landlock ruleset");
  }
  pinned_.push_back(std::move(file));
}

void Ruleset::enforce() {
  allow("/proc/self", kWrite);  // the driver names its threads there
  if (syscall(kRestrictSelf, ruleset_.get(), 0) != 0) throw system_failure("cannot apply Landlock");
}

}  // namespace gpulab::sandbox
