#include "build/adjust.h"

#include <fmt/core.h>

#include <algorithm>

#include "build/flags.h"
#include "build/project.h"
#include "build/toolchain.h"
#include "chip/chip.h"
#include "common/runtime/nvidia_libraries.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

using Arguments = std::vector<std::string>;

bool has_any(const Arguments& arguments, std::initializer_list<std::string_view> words) {
  return std::ranges::find_first_of(arguments, words) != arguments.end();
}

// With the words of each `@FILE`, and of nvcc's `--options-file FILE,FILE`, in their place.
Arguments with_files_read(const Arguments& arguments, int depth = 0) {
  constexpr int kDeepestFile = 16;
  Arguments all;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    std::vector<std::string_view> files;
    const bool lists_files = is_among(option_name(word), {"-optf", "--options-file"});
    const bool takes_next = lists_files && !word.contains('=') && i + 1 < arguments.size();
    if (word.starts_with('@')) files = {std::string_view(word).substr(1)};
    if (lists_files) {
      files = split(
          takes_next ? arguments[i + 1] : std::string_view(word).substr(word.find('=') + 1), ',');
    }
    const auto is_readable = [](std::string_view file) {
      std::error_code absent;
      return std::filesystem::is_regular_file(file, absent);
    };
    // The tool says best what is wrong with a file.
    if (files.empty() || depth == kDeepestFile || !std::ranges::all_of(files, is_readable)) {
      all.push_back(word);
      continue;
    }
    for (const std::string_view file : files) {
      all.append_range(with_files_read(split_words(read_file(file)), depth + 1));
    }
    if (takes_next) ++i;
  }
  return all;
}

// "-Xptxas", "--compiler-options"
bool passes_next_word_on(std::string_view word) {
  return (word.starts_with("-X") || word.ends_with("-options")) && !word.contains('=');
}

bool names_nvidias_library(std::string_view word) {
  if (word.starts_with("-l:")) return wire::library_in_file(word.substr(3)) != nullptr;
  if (word.starts_with("-l")) return wire::library_linked_as(word.substr(2)) != nullptr;
  return !word.starts_with('-') && wire::library_in_file(word) != nullptr;
}

// Nothing if a linker's arguments name none of NVIDIA's libraries.
std::optional<Arguments> with_libraries_replaced(const Arguments& arguments,
                                                 const Arguments& stand_in) {
  const Arguments given = with_files_read(arguments);
  if (has_any(given, {"-r", "--relocatable"})) return std::nullopt;
  bool links_cuda = false;
  Arguments kept;
  for (std::size_t i = 0; i < given.size(); ++i) {
    std::string word = given[i];
    const bool has_next = i + 1 < given.size();
    if (word == "-l" && has_next) word += given[++i];
    if (names_nvidias_library(word)) {
      links_cuda = true;
      kept.append_range(stand_in);
    } else if (!is_among(word, {"-s", "--strip-all", "-S", "--strip-debug"})) {
      kept.push_back(word);
      if (is_among(word, {"-o", "-soname", "-h"}) && has_next) kept.push_back(given[++i]);
    }
  }
  return links_cuda ? std::optional(kept) : std::nullopt;
}

}  // namespace

Arguments adjusted_for_nvcc(const Arguments& arguments) {
  const std::string prelude = data_file("common/runtime/simulator_only.h");
  if (std::ranges::contains(arguments, prelude)) return arguments;
  const Arguments given = with_files_read(arguments);
  const unsigned architecture = chip().architecture;
  std::string_view variant;
  Arguments kept;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string& word = given[i];
    const bool has_next = i + 1 < given.size();
    if (chooses_architecture(word)) {
      const std::string& value = !word.contains('=') && has_next ? given[++i] : word;
      if (value.contains(fmt::format("_{}a", architecture))) variant = "a";
    } else if (!is_among(word, {"-G", "--device-debug", "-dlto", "--dlink-time-opt", "-lineinfo",
                                "--generate-line-info"})) {
      kept.push_back(word);
      if (passes_next_word_on(word) && has_next) kept.push_back(given[++i]);
    }
  }
  // These write one kind of code, and refuse to be asked for two.
  if (has_any(kept, {"-ptx", "--ptx", "-cubin", "--cubin"})) {
    kept.push_back(fmt::format("-arch=sm_{}{}", architecture, variant));
    return kept;
  }
  kept.insert(kept.begin(),
              {simulator_gencode(architecture, variant), "-lineinfo", "-include", prelude});
  return kept;
}

bool names_source(const Arguments& arguments) {
  return std::ranges::any_of(arguments, [](const std::filesystem::path& word) {
    return is_among(word.extension().native(), {".c", ".C", ".cc", ".cpp", ".cxx", ".c++", ".cu"});
  });
}

Arguments adjusted_for_compiler(Arguments arguments, bool is_clang) {
  if (has_any(arguments, {"-E", "-M", "-MM"})) return arguments;
  std::erase(arguments, "-g0");
  // First, so that the project's own `-g` adds to it.
  arguments.insert(arguments.begin(), "-g1");
  arguments.append_range(is_clang ? Arguments{"-fno-optimize-sibling-calls", "-gdwarf-aranges"}
                                  : flags_that_keep_lines());
  return arguments;
}

Arguments adjusted_for_linker(const Arguments& arguments) {
  const Arguments stand_in = {"--push-state", "-Bdynamic", shared_runtime(), "--pop-state"};
  return with_libraries_replaced(arguments, stand_in).value_or(arguments);
}

Arguments adjusted_for_answers_nvcc(const Arguments& arguments, const std::string& kept) {
  Arguments all = adjusted_for_nvcc(arguments);
  const auto is_cuda = [](const std::string& word) { return word.ends_with(".cu"); };
  if (std::ranges::any_of(all, is_cuda)) {
    all.insert(all.end(), {"-include", data_file(kCompatibilityHeader), "-Xptxas=-v",
                           "--no-compress", "-Xcompiler=-fsanitize-coverage=trace-pc"});
  }
  all.append_range(flags_as_on_x86());
  if (!has_any(all, {"--keep", "-keep"})) all.insert(all.end(), {"--keep", "--keep-dir", kept});
  return all;
}

Arguments adjusted_for_answers_linker(const Arguments& arguments) {
  std::optional<Arguments> all = with_libraries_replaced(arguments, {});
  if (!all) return arguments;
  if (has_any(*all, {"-shared"})) return *all;
  std::erase(*all, "-pie");
  // Ahead of the system's libraries, which it calls.
  const auto is_library = [](const std::string& word) { return word.starts_with("-l"); };
  all->insert(std::ranges::find_if(*all, is_library),
              {"--whole-archive", built_file(kProgramSupport), built_file(kStandInRuntime),
               "--no-whole-archive"});
  return *all;
}

}  // namespace gpulab::build
