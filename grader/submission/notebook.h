// The source files in a Jupyter or Colab notebook (nbformat 4). No cell is ever run.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpulab::submission {

// Most of a large notebook is its outputs' pictures.
inline constexpr std::size_t kMaxNotebookBytes = 32 << 20;

struct NotebookFile {
  std::string name;      // relative, with no ".."
  std::size_t cell = 0;  // counted from 1
  std::string text;      // with the magic line, so that lines are numbered as in the cell
};

bool has_notebook_name(std::string_view name);

// What its `%%writefile` and `%%cuda` cells hold, in their order. Nothing if it is no notebook.
std::vector<NotebookFile> notebook_files(std::string_view bytes);

}  // namespace gpulab::submission
