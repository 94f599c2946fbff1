// One build's folder, and the compiler runs in it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "build/cache.h"
#include "build/flags.h"
#include "build/program.h"

namespace gpulab::build {

inline constexpr const char* kCompatibilityHeader = "common/runtime/compat.h";
inline constexpr const char* kStandInRuntime = "common/runtime/libgpulab_runtime.a";

// What one run of nvcc compiles: a short text of ours that includes the real sources, so that their
// names never pass through the shell that nvcc uses.
struct Unit {
  std::string extension = ".cu";  // chooses the language
  std::string text;
  std::vector<std::string> flags;
  bool uses_runtime = false;  // plain C++ that calls CUDA
  std::string phase = "-c";
  bool is_the_labs = false;  // it needs no file of the student's, so one object serves a class
};

struct Attempt {
  bool ok = false;
  Artifact output;
  std::string limit_passed;  // "used more than 120 s of processor time"
  bool from_cache = false;
};

struct InputFile {
  std::filesystem::path name;
  std::string bytes;
};

class CompilerDriver {
 public:
  // Compiles files where they lie, unconfined.
  explicit CompilerDriver(Options options);
  // Compiles in the sandbox, where there is nothing to read but `files` and the toolchain.
  // The lab's own units have only `labs_files`.
  CompilerDriver(Options options, std::vector<InputFile> files,
                 std::vector<InputFile> labs_files = {});

  Target target() const { return options_.target; }

  unsigned architecture() const { return architecture_of(options_); }

  CompilerDriver linking_device_code() const;
  CompilerDriver simulating(unsigned architecture) const;

  // `number` sets the names in one unit's anonymous namespaces apart from another's.
  Attempt compile(const Unit& unit, std::size_t number) const;

  // `other_inputs` are objects and libraries of the user's own.
  Attempt link(const std::vector<std::string>& objects,
               const std::vector<std::filesystem::path>& other_inputs) const;

  // Throws Failure if the compiler fails on a program that is known to be right.
  void require_working_compiler() const;

 private:
  struct Part {
    enum Kind { object, whole_archive };
    Kind kind = object;
    std::string bytes;
  };

  std::string text_of(const Unit& unit) const;
  std::vector<std::string> compile_flags(const Unit& unit) const;
  Attempt run(const TempFolder& folder, std::vector<std::string> words) const;
  Attempt run_nvcc(const TempFolder& folder, std::vector<std::string> arguments) const;
  Attempt run_overlapped(const TempFolder& folder, std::vector<std::string> arguments) const;
  Attempt compile_afresh(const Unit& unit, std::size_t number, Inputs& inputs) const;
  Attempt link_afresh(const std::vector<Part>& parts,
                      const std::vector<std::filesystem::path>& other_inputs) const;

  Options options_;
  std::optional<std::vector<InputFile>> files_;
  std::string files_hash_;
  std::vector<InputFile> labs_files_;
};

}  // namespace gpulab::build
