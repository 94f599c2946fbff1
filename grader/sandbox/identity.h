// The separate-user layer: who a confined program runs as.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace gpulab::sandbox {

// A user and group id for the calling process's sandbox alone, which owns no file on the machine.
// Nothing if this process lacks the privilege to use one.
std::optional<uid_t> spare_user();

// Gives the folder and its contents to `user`.
void hand_over(const std::string& folder, uid_t user);

// Becomes `user`, in the groups that own `devices`.
void become(uid_t user, const std::vector<std::string>& devices);

// Gives up every capability, and any way of gaining one. Root then has only an owner's rights.
void drop_privileges();

}  // namespace gpulab::sandbox
