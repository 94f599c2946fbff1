// Hopper's own instructions, from nvcc through tensor maps to the simulator.
#include <gtest/gtest.h>

#include "programs.h"
#include "support/files.h"
#include "support/paths.h"

namespace gpulab::judge {
namespace {

TEST(Run, HoppersOwnInstructionsGiveWhatTheCardGives) {
  testing::internal::CaptureStdout();
  const Result result = run_built(kAllPrograms, {.arguments = {"hopper"}});

  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            read_file(data_file("grader/sim/conformance/hopper_h200.txt")));
  EXPECT_EQ(exit_status(result), 0);
}

}  // namespace
}  // namespace gpulab::judge
