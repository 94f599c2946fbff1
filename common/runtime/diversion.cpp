// `gpulab exec` preloads this library into every process. So it is there when a build starts nvcc,
// a compiler or a linker, by whatever path, and no build file has to name gpulab.
#include "common/runtime/diversion.h"

#include <alloca.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "common/runtime/connection.h"

namespace gpulab::runtime {
namespace {

[[gnu::constructor]] void divert_tool(int count, char** words) {
  char* adjuster = std::getenv(wire::kToolVariable);
  std::array<char, PATH_MAX> own{};
  if (adjuster == nullptr || count < 1 ||
      readlink("/proc/self/exe", own.data(), own.size() - 1) < 0 ||
      wire::tool_at(own.data()) == wire::Tool::other) {
    return;
  }
  if (std::getenv(wire::kAdjustedVariable) != nullptr) {
    unsetenv(wire::kAdjustedVariable);
    return;
  }
  auto** diverted = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  diverted[0] = adjuster;
  diverted[1] = own.data();
  // The path that it was started by, since a tool may go by the name of a link to it.
  diverted[2] = pointer<char>(getauxval(AT_EXECFN));
  std::copy(words + 1, words + count + 1, diverted + 3);
  execv(adjuster, diverted);
  std::perror(adjuster);
  _exit(2);
}

}  // namespace
}  // namespace gpulab::runtime
