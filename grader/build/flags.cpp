#include "build/flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "build/toolchain.h"
#include "chip/chip.h"
#include "common/runtime/nvidia_libraries.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

using Words = std::vector<std::string>;

// Host code is optimised, since learners check big products with plain loops. But it must behave as
// at nvcc's default of -O0, where their programs were seen to work.
constexpr std::string_view kHostFlags =
    "-O2,-g1,-fno-strict-aliasing,-fwrapv,-fno-aggressive-loop-optimizations,-fno-finite-loops,"
    "-fno-delete-null-pointer-checks,-fno-isolate-erroneous-paths-dereference,-ffp-contract=off,"
    "-U_FORTIFY_SOURCE,-Wno-unused-result,"
    "-Wuninitialized,-Wno-error=uninitialized,-Wno-error=maybe-uninitialized,"
    // With these two, a function that lacks its `return` still returns.
    "-fsanitize=unreachable,-fsanitize-undefined-trap-on-error,"
    // The linker then drops an unused main, and whatever only that needs.
    "-ffunction-sections,-fdata-sections";

// The user's arguments, less those that gpulab must decide: the steps, where output goes, separate
// device code, and for the simulator the chip, NVIDIA's libraries and that kernels are optimised.
Words users_flags(const Options& options) {
  const bool simulated = options.target == Target::simulator;
  Words kept;
  for (std::size_t i = 0; i < options.nvcc_args.size(); ++i) {
    const std::string& word = options.nvcc_args[i];
    if (simulated && word.find("-fsanitize=address") != std::string::npos) {
      throw Unsupported(
          "the simulator does not support AddressSanitizer, which takes the addresses of device "
          "memory");
    }
    const bool is_ours = is_among(option_name(word), {"-o", "--output-file", "-rdc", "-cudart",
                                                      "--relocatable-device-code", "--cudart"});
    const bool links_cuda =
        word.starts_with("-l") && wire::library_linked_as(word.substr(2)) != nullptr;
    if (is_among(word, {"-c", "-dc", "-dlink", "-run", "--compile", "--device-c", "--run"}))
      continue;
    if (simulated && is_among(word, {"-G", "--device-debug"})) continue;
    if (is_ours || (simulated && chooses_architecture(word))) {
      if (word.find('=') == std::string::npos) ++i;
    } else if (!simulated || !links_cuda) {
      kept.push_back(word);
    }
  }
  return kept;
}

// An H100's own target has all that sm_90 has, and wgmma too. `-arch=sm_90a` would also compile the
// code for plain sm_90, which refuses that.
std::string architecture_flag(const Options& options) {
  constexpr unsigned kHopper = 90;
  const bool simulated = options.target == Target::simulator;
  const unsigned architecture = architecture_of(options);
  if (architecture == kHopper) return simulator_gencode(kHopper, "a");
  return simulated ? simulator_gencode(architecture, "") : fmt::format("-arch=sm_{}", architecture);
}

Words with_common_flags(Words flags, const Options& options) {
  const Words users = users_flags(options);
  const auto names_compiler = [](std::string_view word) {
    return is_among(option_name(word), {"-ccbin", "--compiler-bindir"});
  };
  if (std::none_of(users.begin(), users.end(), names_compiler)) {
    flags.insert(flags.end(), {"-ccbin", toolchain().host_compiler});
  }
  if (std::none_of(users.begin(), users.end(), chooses_architecture)) {
    flags.push_back(architecture_flag(options));
  }
  flags.emplace_back("-Wno-deprecated-gpu-targets");
  flags.insert(flags.end(), users.begin(), users.end());
  return flags;
}

}  // namespace

unsigned architecture_of(const Options& options) {
  if (options.target == Target::gpu) return options.compute_capability;
  return options.simulated_architecture != 0 ? options.simulated_architecture : chip().architecture;
}

std::string simulator_gencode(unsigned architecture, std::string_view variant) {
  if (architecture == kModelledArchitecture) {
    return fmt::format("-gencode=arch=compute_{0}{1},code=[sm_{0}{1},compute_{0}{1}]", architecture,
                       variant);
  }
  // The simulator has no instructions that are newer than the modelled architecture's.
  return fmt::format("-gencode=arch=compute_{0},code=[sm_{1},sm_{2},compute_{0}]",
                     std::min(architecture, kModelledArchitecture), architecture,
                     kModelledArchitecture);
}

std::string_view option_name(std::string_view word) { return word.substr(0, word.find('=')); }

bool chooses_architecture(std::string_view word) {
  return is_among(option_name(word), {"-arch", "--gpu-architecture", "-code", "--gpu-code",
                                      "-gencode", "--generate-code"});
}

Words flags_that_keep_lines() {
  return {"-fno-optimize-sibling-calls", "-fno-crossjumping", "-fno-tree-tail-merge",
          "-fno-ipa-icf"};
}

Words host_flags_as_on_x86() {
#if defined(__x86_64__)
  return {};
#else
  return {"-fsigned-char", "-ffp-contract=off", "-fsanitize=integer-divide-by-zero",
          "-fsanitize-undefined-trap-on-error"};
#endif
}

Words flags_as_on_x86() {
  const Words host = host_flags_as_on_x86();
  if (host.empty()) return {};
  // nvcc tells its two front ends that `char` is unsigned, whatever the host compiler is given.
  return {"-Xcudafe=--signed_chars", "-Xcicc=--signed_chars", "-Xcompiler=" + join(host, ",")};
}

bool names_files_to_link(const Options& options) {
  return std::ranges::any_of(users_flags(options), [](const std::string& word) {
    return !word.starts_with("-D") && !word.starts_with("-O") && !word.starts_with("-std");
  });
}

Words flags_for_compiling(const Options& options) {
  Words flags = {"-Xptxas",    "-v",
                 "-Xcompiler", std::string(kHostFlags),
                 "-Xcompiler", join(flags_that_keep_lines(), ",")};
  flags.append_range(flags_as_on_x86());
  if (options.links_device_code) flags.emplace_back("-rdc=true");
  if (options.target == Target::simulator)
    flags.insert(flags.end(), {"-lineinfo", "--no-compress"});
  return with_common_flags(flags, options);
}

Words flags_for_the_cxx_library() {
  const std::filesystem::path& compiler = toolchain().host_compiler;
  if (is_within(compiler, "/usr/bin") || is_within(compiler, "/bin")) return {};
  return {"-static-libstdc++", "-static-libgcc"};
}

Words flags_for_linking(const Options& options) {
  Words flags = {"-Xcompiler", "-no-pie", "-Xlinker", "--gc-sections"};
  if (!options.links_device_code) {
    flags.insert(flags.end(), {"--no-device-link", "--cudadevrt=none"});
  }
  if (options.replace_main) flags.insert(flags.end(), {"-Xlinker", "--wrap=main"});
  for (const std::string& flag : flags_for_the_cxx_library()) flags.push_back("-Xcompiler=" + flag);
  return with_common_flags(flags, options);
}

}  // namespace gpulab::build
