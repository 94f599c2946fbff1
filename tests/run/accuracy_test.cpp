// Holds the time model to what an H100 and an H200 were measured to take.
// benchmarks/kernels/compare.sh goes through all the cases; these are enough of them to lean on
// each of the model's rules.
#include <gtest/gtest.h>

#include <cmath>

#include "chip/profiles.h"
#include "programs.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

struct RecordedCase {
  std::string program;
  std::string name;
  std::string card = "h100";
};

double recorded_ms(const RecordedCase& one) {
  const std::string table = read_file(data_file("benchmarks/kernels/" + one.card + ".tsv"));
  for (const std::string_view row : split_lines(table)) {
    const std::vector<std::string_view> cells = split(row, '\t');
    if (cells.at(0) == one.program && cells.at(1) == one.name) {
      return std::stod(std::string(cells.at(2)));
    }
  }
  throw std::out_of_range(one.name + " was never measured");
}

double error_of(const RecordedCase& one) {
  const ChipInUse in_use(chip_named(one.card));
  const Result result =
      run_built(kAllPrograms, {.arguments = {one.program, one.name}, .estimate = true});
  EXPECT_FALSE(result.kernels.at(0).time.is_guess) << one.name;
  return std::abs(result.kernels.at(0).time.ms / recorded_ms(one) - 1);
}

TEST(Accuracy, ModelledTimesStayNearTheRecordedOnes) {
  const std::vector<RecordedCase> cases = {
      {"maps", "axpy_in_l2"},
      {"maps", "axpy_blocks_of_32"},
      {"maps", "copy_vectors"},
      {"maps", "gather"},
      {"maps", "transpose_directly"},
      {"maps", "five_point_stencil"},
      {"maps", "filter_33_taps"},
      {"maps", "exp_sqrt_divide"},
      {"folds", "dot_with_one_block"},
      {"folds", "atomic_for_each_value"},
      {"folds", "histogram_256_bins"},
      {"folds", "histogram_in_shared"},
      {"folds", "softmax"},
      {"folds", "scan_by_doubling"},
      {"tensor", "wmma_direct/1024"},
      {"tensor", "mma_pipelined/1024"},
      {"atomics", "integers/1", "h200"},
      {"atomics", "floats/32", "h200"},
      {"caches", "fill_one_field/8", "h200"},
      {"caches", "count_in_local/16", "h200"},
      {"caches", "constant_addresses/8", "h200"},
      {"hopper_kernels", "bulk_copies/2/512/16384", "h200"},
  };
  double sum = 0;
  for (const RecordedCase& one : cases) {
    const double error = error_of(one);
    EXPECT_LT(error, 0.12) << one.name;
    sum += error;
  }

  EXPECT_LT(sum / static_cast<double>(cases.size()), 0.05);
}

}  // namespace
}  // namespace gpulab::judge
