// The conformance cases, as both the recorder on a GPU and the test on the simulator run them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpulab::conformance {

struct Tolerance {
  double relative = 0;
  double floor = 0;  // smaller results are allowed the error of one this large
};

struct Case {
  std::string name;
  std::string kernel;
  std::string result_type;             // "f32"; the PTX ISA leaves the bits of a NaN open
  std::optional<Tolerance> tolerance;  // none: bit for bit
};

struct Suite {
  std::string ptx;
  std::vector<Case> cases;
};

Suite suite_from_table(const std::string& instructions);
Suite suite_from_kernels(const std::string& ptx);
std::vector<std::uint64_t> make_inputs();

// What is kept of a case's results: a digest if they must be exact, else a sample of the values.
std::string summarise(const Case& test, const std::vector<std::uint64_t>& results);
bool agree(const Case& test, const std::string& ours, const std::string& recorded);

}  // namespace gpulab::conformance
