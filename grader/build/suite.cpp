#include "build/suite.h"

#include <fmt/core.h>

#include <atomic>
#include <deque>

#include "build/cache.h"
#include "build/toolchain.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

void run_suite_compiler(const std::vector<std::string>& arguments, const std::string& attempt) {
  Command command{.arguments = {toolchain().suite_compiler}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  const Captured result = run_command(command);
  if (!result.exit.ok())
    throw Failure(fmt::format("cannot {}:\n{}", attempt, printable(result.err)));
}

std::vector<std::string> suite_flags(const Suite& suite) {
  std::vector<std::string> flags = {"-std=c++23", "-O1", "-fPIC", "-I" + data_folder().native(),
                                    "-I" + (data_folder() / "grader").native()};
  for (const auto& folder : suite.include_folders)
    flags.push_back("-I" + absolute(folder).native());
  for (const std::string& flag : split_words(suite_library_flags())) flags.push_back(flag);
  return flags;
}

// A folder in which GCC finds <gtest/gtest.h> precompiled. If that fails, it reads the header.
TempFolder precompile_googletest() {
  TempFolder folder;
  write_scratch_file(folder / "gtest/all.h", "#include <gtest/gtest.h>\n");
  Command command{.arguments = {toolchain().suite_compiler}};
  command.arguments.append_range(suite_flags({}));
  command.arguments.insert(command.arguments.end(), {"-x", "c++-header", folder / "gtest/all.h",
                                                     "-o", folder / "gtest/gtest.h.gch"});
  if (!run_command(command).exit.ok()) remove_tree(folder / "gtest");
  return folder;
}

// They change nothing in the object. Precompiling takes as long as it saves in four compiles, so it
// is for a process that has already made as many: one that goes through a whole course.
std::vector<std::string> flags_for_haste() {
  constexpr int kBreakEven = 4;
  static std::atomic<int> compiles = 0;
  if (++compiles <= kBreakEven) return {};
  static const TempFolder kPrecompiled = precompile_googletest();
  return {"-isystem", kPrecompiled.path()};
}

// Each source has an entry of its own, so that `grade` reuses the public suite of `check`.
std::string compile_suite_source(const std::filesystem::path& source,
                                 std::vector<std::string> flags) {
  flags.insert(flags.end(), {"-c", absolute(source)});
  const std::string key = Hasher().add(toolchain().identity).add(join(flags, "\n")).hex();
  const Cache cache;
  if (const auto cached = cache.load(key)) return cached->bytes;

  // When a class's gradings start together, one compiles and the rest wait for it.
  const Descriptor turn = lock_file(cache_folder() / "locks" / key.substr(0, 2));
  if (const auto cached = cache.load(key)) return cached->bytes;
  const TempFolder folder;
  Inputs inputs;
  flags.insert(flags.end(), {"-o", folder / "suite.o", "-MMD", "-MT", "suite"});
  flags.insert_range(flags.begin(), flags_for_haste());
  run_suite_compiler(flags, "compile the lab's tests in " + source.string());
  inputs.files = parse_dependencies(read_file(folder / "suite.d"));
  const Artifact object{read_file(folder / "suite.o")};
  cache.store(key, object, inputs);
  return object.bytes;
}

std::string link_suite(const std::vector<std::string>& objects, const Suite& suite) {
  Hasher hasher;
  hasher.add(toolchain().identity).add("shared library");
  for (const std::string& object : objects) hasher.add(object);
  for (const auto& library : suite.libraries) hasher.add(read_file(library));
  const Cache cache;
  if (const auto cached = cache.load(hasher.hex())) return cached->bytes;

  const TempFolder folder;
  std::vector<std::string> arguments = {"-shared", "-o", folder / "suite.so"};
  for (const std::string& object : objects) {
    arguments.push_back(folder / fmt::format("{}.o", arguments.size()));
    write_scratch_file(arguments.back(), object);
  }
  arguments.insert(arguments.end(), suite.libraries.begin(), suite.libraries.end());
  run_suite_compiler(arguments, "link the lab's tests");
  const Artifact library{read_file(folder / "suite.so")};
  cache.store(hasher.hex(), library);
  return library.bytes;
}

}  // namespace

std::filesystem::path build_suite(const Suite& suite) {
  const std::vector<std::string> flags = suite_flags(suite);
  std::vector<std::string> objects(suite.sources.size());
  parallel_for(objects.size(),
               [&](std::size_t i) { objects[i] = compile_suite_source(suite.sources[i], flags); });

  // In memory, it cannot be evicted under us or read by a student. It is never closed, since dlopen
  // would take a later library with the same number for this one.
  static std::deque<Descriptor> libraries;
  const int library = libraries.emplace_back(memory_file()).get();
  write_all(library, link_suite(objects, suite));
  return fmt::format("/proc/self/fd/{}", library);
}

}  // namespace gpulab::build
