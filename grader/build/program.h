// Compiles and links CUDA programs with nvcc. Results are cached by content.
//
// Code that does not compile is a result. A missing compiler or a full disk throws Failure, and a
// CUDA call that the simulator lacks throws Unsupported.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "finding/finding.h"
#include "sim/model/counters.h"
#include "submission/submission.h"
#include "support/files.h"

namespace gpulab::build {

enum class Target {
  simulator,  // the chip in use, with readable PTX and line tables, linked with the stand-in
              // runtime
  gpu,        // linked with NVIDIA's runtime
};

struct Options {
  Target target = Target::simulator;
  int compute_capability = 90;          // of the GPU: 75, 86, ...
  unsigned simulated_architecture = 0;  // if it is not that of the chip in use
  std::vector<std::string> defines;     // for an answer: "TILE=16"
  std::vector<std::string> nvcc_args;   // the user's own, one word each; see split_words
  std::vector<std::filesystem::path> include_folders;  // beside common/include
  // Prebuilt objects and archives, such as the harness, linked whole. If one defines `__wrap_main`,
  // set `replace_main`: the program then starts there, and a main of the student's is never called.
  std::vector<std::filesystem::path> libraries;
  bool replace_main = false;
  bool links_device_code = false;  // nvcc's -rdc. A build that turns out to need it gets it anyway
  // Each basic block of an answer's host code calls a function that one of `libraries` defines.
  bool count_host_steps = false;
};

struct Program {
  std::filesystem::path executable;  // empty if it did not compile; lasts as long as this or a copy
  // Errors of kind "compile-error" or "missing-entry-point", the first cause first; nvcc's warning
  // 549 and GCC's like it as "uninitialized"; a use of what CUDA has removed as "removed-api"; its
  // other warnings as notes of kind "compiler-warning".
  std::vector<Finding> findings;
  std::string log;                                      // what the compiler printed. Hostile bytes
  std::map<std::string, sim::KernelResources> kernels;  // from ptxas, by mangled name
  std::set<std::string> fatbin_hashes;                  // of an answer, as nvcc made them
  std::vector<submission::Source> sources;              // of an answer, as they were compiled
  bool nan_literals_are_unset = false;                  // see nans.h
  bool from_cache = false;                              // nothing had to be compiled
  std::shared_ptr<const TempFolder> home;               // holds the executable

  bool ok() const { return !executable.empty(); }
};

struct Answer {
  submission::Submission submission;
  // Trusted CUDA C++ that calls the entry points, such as the lab's adapter to the harness. It is
  // compiled once, apart from the student's code, with the lab's headers at hand, and linked in.
  std::string adapter;
  // Declarations, for the message when one is not defined: "void add(const float* a, int n)".
  std::vector<std::string> entry_points;
};

// Builds a copy of a student's answer in the sandbox. In PTX and DWARF, its files are named
// kSourceRoot + Source::name; source_name undoes that.
Program build_answer(const Answer& answer, const Options& options);

// nvcc's flags for an answer, with each relative -I taken from the top of the answer's sources.
std::vector<std::string> for_answers_folder(std::vector<std::string> flags);

// Builds a person's own program where it lies, unconfined. Findings name files as they were given;
// PTX and DWARF have absolute paths.
Program build_own_program(const std::vector<std::filesystem::path>& files, const Options& options);

inline constexpr std::string_view kSourceRoot = "/submission/";

// The Source::name of a path in an answer's PTX or DWARF. Other paths come back unchanged.
std::string source_name(std::string_view path);

}  // namespace gpulab::build
