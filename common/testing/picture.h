// A lab's view of an output, which reports draw without knowing what it means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace gpulab::suite {

// In rising order of interest: a cell that stands for several takes the greatest.
enum class Cell : std::uint8_t { right, unwritten, wrong };

struct Picture {
  std::string title;  // "c"
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<Cell> cells;  // row by row
  // The judge sets the rest. Large pictures are shrunk: a cell then stands for this many outputs.
  std::size_t rows_per_cell = 1;
  std::size_t columns_per_cell = 1;
  // Threads in a block of the call's longest kernel, y by x, to draw a grid with; 0 if unknown.
  std::size_t block_rows = 0;
  std::size_t block_columns = 0;
};

}  // namespace gpulab::suite
