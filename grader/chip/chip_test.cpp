#include "chip/chip.h"

#include <gmock/gmock.h>

#include "chip/occupancy.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab {
namespace {

TEST(Chip, TakesItsShapeFromTheDriversAttributes) {
  EXPECT_EQ(chip().architecture, 90);
  EXPECT_EQ(chip().sms, 132);
  EXPECT_EQ(chip().largest_block, (Dim3{1024, 1024, 64}));
  EXPECT_EQ(chip().block_shared_bytes_on_request, 232448);
}

TEST(Chip, NamesAFigureThatItsFileLacks) {
  const std::string text =
      replace_all(read_file(data_file("chips/h100.toml")), "l1_latency", "typo");

  EXPECT_THAT([&] { parse_chip(text); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("measured.l1_latency")));
}

TEST(Occupancy, HoldsAsManyBlocksAsTheScarcestResourceAllows) {
  EXPECT_EQ(occupancy_of({.threads = 1024}).resident_blocks(), 264);
  EXPECT_EQ(occupancy_of({.threads = 1, .shared_bytes = 48 << 10}).resident_blocks(), 528);
  EXPECT_EQ(occupancy_of({.threads = 256, .registers = 255}).resident_blocks(), 132);
}

}  // namespace
}  // namespace gpulab
