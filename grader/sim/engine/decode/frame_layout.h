// Where the variables that a function can name are kept.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "sim/engine/decode/draft.h"
#include "sim/engine/decode/local_objects.h"

namespace gpulab::sim {

class FrameLayout {
 public:
  enum Part { locals, parameters, kernel_parameters };
  struct Place {
    Part part = locals;
    Extent extent;
  };

  // Also fills in the routine's sizes and, for a kernel, its parameters.
  FrameLayout(Draft& draft, Routine& routine);

  std::optional<Place> find(const std::string& name) const;
  const ir::Variable* find_shared(const std::string& name) const;
  // What to add to a constant, if it is an offset in the frame.
  std::uint32_t move_of(const ir::Operand& offset) const;

 private:
  LocalObjects objects_;
  std::unordered_map<std::string, Place> places_;
  std::unordered_map<std::string, const ir::Variable*> shared_;
};

}  // namespace gpulab::sim
