#include "build/library_headers.h"

#include <fmt/core.h>

#include <cstdio>
#include <set>

#include "build/toolchain.h"
#include "common/runtime/nvidia_libraries.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

namespace fs = std::filesystem;

// Named as a toolkit's are, so that a fault in one is blamed on its caller.
fs::path supplied_headers() {
  return cache_folder() / fmt::format("cuda-{}-linux/include", toolchain().cuda_version);
}

// As GCC and Clang word it, in colour or not.
std::string_view missing_header_in(std::string_view log) {
  for (const std::string_view ending : {": No such file or directory", "' file not found"}) {
    const std::size_t end = log.find(ending);
    if (end == std::string_view::npos) continue;
    std::string_view name = log.substr(0, end);
    name.remove_prefix(name.find_last_of(" '") + 1);
    while (name.starts_with('\x1b'))
      name.remove_prefix(std::min(name.find_first_of("mK"), name.size() - 1) + 1);
    return name;
  }
  return {};
}

// The files and folders of this library's in a folder of headers.
std::vector<fs::path> headers_of(const wire::Library& library, const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const wire::Library* owner = wire::library_of(entry.path().filename().native());
    if (owner != nullptr && owner->package == library.package) found.push_back(entry.path());
  }
  return found;
}

std::vector<fs::path> headers_in_toolkit(const wire::Library& library, const fs::path& root) {
  std::vector<fs::path> found = headers_of(library, root / "include");
  std::error_code absent;
  for (const fs::directory_entry& target : fs::directory_iterator(root / "targets", absent)) {
    if (found.empty()) found = headers_of(library, target.path() / "include");
  }
  return found;
}

std::vector<fs::path> headers_on_this_machine(const wire::Library& library) {
  std::vector<fs::path> roots = {environment_variable("CUDA_HOME"),
                                 environment_variable("CUDA_PATH")};
  if (const auto nvcc = find_on_path("nvcc")) {
    roots.push_back(canonical(*nvcc).parent_path().parent_path());
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda", "/usr"});
  for (const fs::path& root : roots) {
    if (root.empty()) continue;
    if (auto found = headers_in_toolkit(library, root); !found.empty()) return found;
  }
  return {};
}

std::optional<fs::path> find_conda() {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (auto found = find_on_path(name)) return found;
  }
  // These are often shell functions, which leave a variable.
  for (const char* variable : {"MAMBA_EXE", "CONDA_EXE"}) {
    if (fs::path named = environment_variable(variable); exists(named)) return named;
  }
  return std::nullopt;
}

std::vector<fs::path> fetch_headers(const wire::Library& library, const fs::path& prefix) {
  std::string why = "fetching them needs micromamba or conda";
  if (const auto conda = find_conda()) {
    std::fputs(
        fmt::format("gpulab: fetching {}'s headers from conda-forge\n", library.title).c_str(),
        stderr);
    const Captured run = run_command(
        {.arguments = {*conda, "create", "--yes", "--no-deps", "--prefix", prefix,
                       "--override-channels", "--channel", "conda-forge",
                       std::string(library.package), "cuda-version=" + toolchain().cuda_version}});
    if (auto found = headers_in_toolkit(library, prefix); run.exit.ok() && !found.empty()) {
      return found;
    }
    why = fmt::format("{} could not fetch `{}`: {}", conda->filename().native(), library.package,
                      shorten(trim(run.err.empty() ? run.out : run.err), 500));
  }
  throw Failure(fmt::format(
      "{}'s headers are not on this machine, and {}\nInstall the whole CUDA Toolkit, and set "
      "CUDA_HOME if it is in an unusual place",
      library.title, why));
}

}  // namespace

std::vector<std::string> library_header_flags() {
  const fs::path folder = supplied_headers();
  return exists(folder) ? std::vector<std::string>{"-isystem", folder} : std::vector<std::string>{};
}

bool supply_missing_header(std::string_view log) {
  const std::string_view header = missing_header_in(log);
  const wire::Library* library = wire::library_of(header);
  if (library == nullptr || !headers_of(*library, toolchain().cuda_include).empty()) return false;

  const fs::path folder = supplied_headers();
  const Descriptor lock =
      lock_file(cache_folder() / "headers.lock");  // a build's compilers run at once
  if (headers_of(*library, folder).empty()) {
    const TempFolder scratch(cache_folder());
    std::vector<fs::path> headers = headers_on_this_machine(*library);
    if (headers.empty()) headers = fetch_headers(*library, scratch / "fetched");
    for (const fs::path& source : headers) {
      fs::copy(source, scratch / source.filename(), fs::copy_options::recursive);
    }
    make_folders(folder);
    for (const fs::path& copy : headers_of(*library, scratch.path())) {
      fs::rename(copy, folder / copy.filename());
    }
  }
  // Once for each header, so that a compiler which cannot read it is not run for ever.
  static std::set<std::string> supplied;
  return exists(folder / header) && supplied.emplace(header).second;
}

}  // namespace gpulab::build
