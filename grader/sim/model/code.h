// A kernel's PTX instructions as the model sees them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "sim/engine/launch.h"
#include "sim/model/role.h"

namespace gpulab::sim::model {

struct Step {
  const ir::Instruction* instruction = nullptr;
  Role role = Role::other;
  Arithmetic arithmetic;
  std::size_t line = 0;         // in Code::lines
  std::size_t entry = 0;        // the first step of its function
  std::size_t target = 0;       // of a branch; the next step for anything else
  bool splits_block = false;    // a branch that some of a block's warps always take
  bool moves_matrices = false;  // ldmatrix or wmma: one instruction that makes several requests
  bool works_on_data = false;   // it calculates with a loaded value
  bool bypasses_l1 = false;
  bool spins = false;            // a read that waits for another thread's signal, and no lock
  bool is_bulk = false;          // a copy that goes past L1's tags and banks
  bool fills_by_sector = false;  // a cp.async that L2 answers straight into shared memory
  bool may_be_remote = false;    // if it reaches shared memory, that is another block's
  bool needs_swap_loop = false;  // an atomic that shared memory has no instruction for

  // What ptxas did to an access.
  unsigned widened_to = 0;    // bytes for each lane, if it took in its neighbours
  bool counts_lanes = false;  // see Form
  bool is_combined = false;  // an atomic that one lane makes for all, as they must share an address
  bool is_absorbed = false;  // by a wider neighbour, or by a load of the same address
};

class Code {
 public:
  // Takes in the kernel and the functions that it may call.
  explicit Code(const Kernel& kernel);

  const std::vector<Step>& steps() const { return steps_; }
  Step& step(std::size_t index) { return steps_[index]; }
  const std::vector<Location>& lines() const { return lines_; }  // by file and line
  bool has_barrier() const { return has_barrier_; }
  // Whether a loop takes numbers from a global counter, as blocks do that fetch their own work.
  bool draws_tickets() const { return draws_tickets_; }

  std::size_t index_of(const ir::Instruction* instruction) const {
    for (const Body& body : bodies_) {
      if (!std::less()(instruction, body.begin) && std::less()(instruction, body.end)) {
        return body.first_step + static_cast<std::size_t>(instruction - body.begin);
      }
    }
    throw Unsupported("a call that the counters cannot follow");
  }

 private:
  struct Body {
    const ir::Instruction* begin = nullptr;
    const ir::Instruction* end = nullptr;
    std::size_t first_step = 0;
  };

  void append(const ir::Function& function);
  void number_lines(const ir::Module& module);

  std::vector<Body> bodies_;
  std::vector<Step> steps_;
  std::vector<Location> lines_;
  bool has_barrier_ = false;
  bool draws_tickets_ = false;
};

}  // namespace gpulab::sim::model
