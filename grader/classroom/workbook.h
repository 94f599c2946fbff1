// The cells of an .xlsx file (ECMA-376, SpreadsheetML), as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "classroom/csv.h"

namespace gpulab::classroom {

struct Worksheet {
  std::string name;
  Table rows;  // without the empty ones
};

// The visible sheets. A formula gives its saved value, a date "2027-02-03 18:15:00", and a
// percentage "85%". Throws Failure if the file is damaged, or is no workbook.
std::vector<Worksheet> read_workbook(std::string_view bytes);

}  // namespace gpulab::classroom
