// The thread that a finding is about, and the words that name it and what it touched.
#pragma once

#include <cstdint>
#include <string>

#include "finding/finding.h"
#include "sim/checks/region.h"
#include "sim/geometry.h"
#include "sim/ir/module.h"

namespace gpulab::sim {

// The launch that is running.
struct Scene {
  const ir::Module* module = nullptr;
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  Location launched_at;
};

struct Witness {
  const Scene* scene = nullptr;
  const ir::Instruction* instruction = nullptr;
  std::uint64_t block = 0;
  unsigned thread = 0;

  std::string thread_name() const;  // "thread (3, 4)"
  std::string block_name() const;   // "block 7"
  Location location(std::string label = {}) const;
  Location doing(const std::string& action) const;  // labelled "thread 3 reads here"
  std::string context() const;                      // "in block 7 of `add`, launched with ..."
  std::string launch_context() const;               // likewise, with no block
};

std::string name_of(const Region& region);  // "`tile`", or "an allocation of 400 bytes"
// "element 255 of `tile`", counting in elements of the size that the instruction accesses.
std::string element_of(const Region& region, Address address, const ir::Instruction& instruction);
unsigned element_bytes(const ir::Instruction& instruction);

inline bool on_same_line(const Location& a, const Location& b) {
  return a.line == b.line && a.file == b.file;
}

// Adds a place in the host's code to a finding, unless that place is unknown.
void add_host_location(Finding& finding, Location where, std::string label);

}  // namespace gpulab::sim
