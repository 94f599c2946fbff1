// Which lanes of a warp's registers hold suspect values.
#pragma once

#include <array>
#include <vector>

#include "sim/checks/region.h"
#include "sim/exec/program.h"

namespace gpulab::sim {

class RegisterMarks {
 public:
  explicit RegisterMarks(Slot register_bytes) : rows_(register_bytes / kRowBytes) {}

  // False nearly always, which lets ops run without looking at marks.
  bool any() const { return marked_rows_ != 0; }
  LaneMask marked(Slot slot) const { return rows_[slot / kRowBytes].lanes; }
  Mark get(Slot slot, unsigned lane) const {
    return has_lane(marked(slot), lane) ? rows_[slot / kRowBytes].marks[lane] : kSound;
  }

  void clear(Slot slot, LaneMask lanes) {
    LaneMask& held = rows_[slot / kRowBytes].lanes;
    if (held != 0 && (held &= ~lanes) == 0) --marked_rows_;
  }
  void clear_below(Slot end) {
    for (Slot slot = 0; slot < end && any(); slot += kRowBytes) clear(slot, kAllLanes);
  }
  void set(Slot slot, unsigned lane, Mark mark) {
    if (mark == kSound) {
      if (any()) clear(slot, lane_bit(lane));
      return;
    }
    Row& row = rows_[slot / kRowBytes];
    if (row.lanes == 0) ++marked_rows_;
    row.lanes |= lane_bit(lane);
    row.marks[lane] = mark;
  }

 private:
  struct Row {
    LaneMask lanes = 0;
    std::array<Mark, kWarpSize> marks{};
  };

  std::size_t marked_rows_ = 0;
  std::vector<Row> rows_;
};

// Runs an op in a warp that has marks, and passes them on to its outputs.
void run_tracking_marks(const Op& op, Warp& warp);

// The mark for a variable that nothing set, and that this op uses.
Mark unset_variable_mark(const Op& op, Warp& warp, unsigned lane);

// The mark of a lane's input. A register that nothing set gets its origin here, at its first use.
Mark mark_in_use(const Op& op, Warp& warp, Slot slot, unsigned lane);

// Reports the origin of each active lane's mark, which has reached a branch or the like.
void report_use(const Op& op, Warp& warp, Slot slot, const char* how);

}  // namespace gpulab::sim
