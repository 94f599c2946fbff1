#include "build/toolchain.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/paths.h"

namespace gpulab::build {
namespace {

std::string cuda_version_in(const std::filesystem::path& include_folder) {
  constexpr std::string_view kDefinition = "#define CUDART_VERSION";
  const std::string header = read_file(include_folder / "cuda_runtime_api.h", 1 << 15);
  const std::size_t at = header.find(kDefinition);
  if (at == std::string::npos) throw Failure("cannot tell the version of the CUDA Toolkit");
  const int number = std::stoi(header.substr(at + kDefinition.size(), 16));
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

Toolchain find_toolchain() {
  Toolchain found{.nvcc = nvcc_path(),
                  .host_compiler = host_compiler_path(),
                  .suite_compiler = suite_compiler_path(),
                  .cuda_include = cuda_include_path().lexically_normal()};
  Hasher identity;
  identity.add(fingerprint(found.nvcc))
      .add(fingerprint(found.host_compiler))
      .add(fingerprint(found.suite_compiler));
  found.cuda_version = cuda_version_in(found.cuda_include);
  found.identity = identity.add(found.cuda_version).hex();
  return found;
}

}  // namespace

std::string fingerprint(const std::filesystem::path& compiler) {
  struct stat status{};
  if (stat(compiler.c_str(), &status) != 0) {
    throw Failure(fmt::format(
        "the compiler {} has gone; put it back, or remove the build folder and set gpulab up again",
        compiler.string()));
  }
  return fmt::format("{} {} {}", compiler.string(), status.st_size, status.st_mtime);
}

std::filesystem::path shared_runtime() { return built_file("common/runtime/libgpulab_cuda.so"); }

const Toolchain& toolchain() {
  static const Toolchain found = find_toolchain();
  return found;
}

}  // namespace gpulab::build
