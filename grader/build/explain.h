// Turns diagnostics into findings that a learner can act on.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "build/diagnostics.h"
#include "submission/outline.h"

namespace gpulab::build {

// One of the person's own files.
struct OwnFile {
  std::string name;  // for findings
  submission::Outline outline;
};

struct Context {
  std::map<std::string, OwnFile> files;   // by the path that the compiler prints
  std::vector<std::string> entry_points;  // declarations; none for a whole program
  bool is_answer = false;
};

// The functions of CUDA and its libraries that the linker did not find.
std::set<std::string> missing_cuda_calls(const std::vector<Diagnostic>& diagnostics);

// Whether the fault lies in the person's code beyond doubt, and not in the machine.
bool blames_own_code(const std::vector<Diagnostic>& diagnostics, const Context& context);

// Errors first. Throws Unsupported if all that is missing is a part of CUDA.
std::vector<Finding> explain(const std::vector<Diagnostic>& diagnostics, const Context& context);

}  // namespace gpulab::build
