// The source lines that a finding points at.
#pragma once

#include <string>
#include <vector>

#include "finding/finding.h"
#include "judge/result.h"

namespace gpulab::report {

using Sources = std::vector<judge::SourceFile>;

// One location of a finding. The line is cut in three, printable, with spaces for its tabs.
struct Excerpt {
  Location at;
  bool is_main = false;
  std::string before;
  std::string marked;  // empty if the line is not at hand
  std::string after;
};

// The main location's file comes first, and each file's lines are in order.
std::vector<Excerpt> excerpts_of(const Finding& finding, const Sources& sources);

// Null if no source has that name.
const judge::SourceFile* find_source(const Sources& sources, const std::string& name);

// The file as its owner knows it, with the line: "labs/05-tiled/matmul.cu:17".
std::string place_of(const Location& at, const Sources& sources);

}  // namespace gpulab::report
