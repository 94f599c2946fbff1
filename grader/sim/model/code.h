// A kernel's instructions as the model sees them. Worked out once, however often it is launched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "sim/exec/launch.h"
#include "sim/model/lowering.h"
#include "sim/model/merging.h"

namespace gpulab::sim::model {

struct Step : Lowered {
  const ptx::Instruction* instruction = nullptr;
  Merge merge;
  std::size_t line = 0;  // in Code::lines
  // Registers, numbered across all the kernel's functions.
  std::vector<std::uint32_t> reads;
  std::vector<std::uint32_t> writes;
  std::size_t target = 0;       // of a branch; the next step for anything else
  bool splits_block = false;    // a branch that some of a block's warps always take
  bool moves_matrices = false;  // ldmatrix or wmma: one instruction that makes several requests
  bool is_read_only = false;    // a load that no store can affect
  bool bypasses_l1 = false;
  bool is_integer_sum = false;   // an atomic that the chip can combine within a warp
  bool needs_swap_loop = false;  // an atomic that shared memory has no instruction for
};

class Code {
 public:
  // Takes in the kernel and the functions that it may call.
  explicit Code(const Kernel& kernel);

  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Location>& lines() const { return lines_; }  // by file and line
  std::size_t register_count() const { return register_count_; }
  bool has_barrier() const { return has_barrier_; }

  std::size_t index_of(const ptx::Instruction* instruction) const {
    for (const Body& body : bodies_) {
      if (!std::less()(instruction, body.begin) && std::less()(instruction, body.end)) {
        return body.first_step + static_cast<std::size_t>(instruction - body.begin);
      }
    }
    throw Unsupported("a call that the counters cannot follow");
  }

 private:
  struct Body {
    const ptx::Instruction* begin = nullptr;
    const ptx::Instruction* end = nullptr;
    std::size_t first_step = 0;
  };

  void append(const ptx::Function& function, const SharedOffsets& variables);
  void number_lines(const ptx::Module& module);

  std::vector<Body> bodies_;
  std::vector<Step> steps_;
  std::vector<Location> lines_;
  std::size_t register_count_ = 0;
  bool has_barrier_ = false;
};

}  // namespace gpulab::sim::model
