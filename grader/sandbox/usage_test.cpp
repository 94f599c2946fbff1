#include "sandbox/usage.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace gpulab::sandbox {
namespace {

TEST(Usage, IsNotFooledByAProgramsChoiceOfName) {
  const auto usage =
      parse_usage("7 (x) S 1 2) R 5 0 0 0 0 0 0 0 0 0 100 50 0 0 20 0 3 0 0 0 2 0\n");

  ASSERT_TRUE(usage);
  EXPECT_EQ(usage->parent, 5);
  EXPECT_FALSE(usage->asleep);
  EXPECT_EQ(usage->threads, 3);
  EXPECT_DOUBLE_EQ(usage->cpu_seconds, 150.0 / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

TEST(Usage, CountsOnlyManagedMappings) {
  EXPECT_EQ(
      managed_bytes("200000000-200200000 rw-s 00000000 00:05 9   /dev/nvidiactl\n"
                    "7f0000000000-7f0040000000 rw-s 7f0000000000 00:05 7   /dev/nvidia-uvm\n"
                    "7f1000000000-7f1000200000 rw-s 7f1000000000 00:05 7   /dev/nvidia-uvm\n"),
      (1U << 30) + (2U << 20));
}

TEST(Usage, TellsAMathsLibraryFromTheDriver) {
  EXPECT_TRUE(has_maths_library("7f00-7f80 r-xp 0 08:01 12 /usr/lib/libcublas.so.12\n"));
  EXPECT_FALSE(has_maths_library("7f00-7f80 r-xp 0 08:01 12 /usr/lib/libcuda.so.580.1\n"));
}

}  // namespace
}  // namespace gpulab::sandbox
