// The ladder's results, as Markdown tables and as a chart.
#pragma once

#include <string>
#include <vector>

namespace gpulab::ladder {

struct Outcome {
  double ms = 0;
  double error = 0;  // relative root mean square, against float64
};

struct Row {
  std::string lab;
  std::string problem;
  std::string peer;
  bool is_bound_by_memory = false;
  double work = 0;  // bytes if it is, and floating-point operations if not
  Outcome ours;
  Outcome peers;
};

struct Results {
  std::string machine;
  std::vector<Row> ladder;
  std::vector<Row> other_sizes;
};

std::string markdown_tables(const Results& results);
std::string svg_chart(const Results& results);

}  // namespace gpulab::ladder
