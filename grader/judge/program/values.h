// Reads the values in a program's output, which may be hostile, or in a file of expected ones.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "course/program.h"

namespace gpulab::judge {

// A number, or a run of anything else but white space: "sum=-2.5," is "sum=", "-2.5" and ",".
struct Word {
  std::string_view text;
  std::optional<double> number;
  std::size_t line = 1;
};

class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  std::optional<Word> next();

 private:
  std::string_view rest_;
  std::size_t line_ = 1;
};

struct Array {
  std::size_t rows = 0;
  std::size_t columns = 1;
  std::size_t channels = 1;
  std::vector<double> values;  // fewer than its shape says if the file is cut short

  std::size_t size() const { return rows * columns * channels; }
  std::string shape() const;  // "64 rows of 32 values"
};

// Nothing if the bytes are not of that format. `words` and `exact` give `values_in`.
std::optional<Array> read_array(std::string_view bytes, course::Format format);

bool is_text(std::string_view bytes);

// For a file of no known format: the numbers in a text, or else each 4 bytes as a whole number.
std::vector<double> values_in(std::string_view bytes);

// A libwb file or an image of the same shape, with every value zero.
std::string zeros_like(const Array& array, course::Format format);

}  // namespace gpulab::judge
