#include "chip/chip.h"

#include <cuda_occupancy.h>
#include <gmock/gmock.h>

#include <random>

#include "chip/occupancy.h"
#include "chip/profiles.h"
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

std::string t4_with(std::string_view from, std::string_view to) {
  return replace_all(chip_named("T4").profile, from, to);
}

TEST(Profiles, AreFoundByAnySpellingOfACardsName) {
  EXPECT_EQ(chip_named("t4").architecture, 75);
  EXPECT_EQ(chip_named("rtx4090").name, "RTX 4090");
  EXPECT_EQ(&chip_named("H100"), &default_chip());
  EXPECT_EQ(chip_of_card("NVIDIA A100-SXM4-80GB"), &chip_named("a100"));
  EXPECT_EQ(chip_of_card("NVIDIA L40S"), nullptr);
  EXPECT_EQ(chip_of_card("A10"), nullptr);
  EXPECT_THAT([] { chip_named("V100"); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("L4, RTX 4090, T4")));
}

TEST(Profiles, OnlyAMeasuredChipIsTimedAsItselfAndItsOtherSpeedsAreTheH100s) {
  const Chip measured =
      parse_chip(chip_named("T4").profile + "[measured]\nl2_latency = 200\n", &default_chip());

  EXPECT_EQ(&timed_chip(chip_named("T4")), &default_chip());
  EXPECT_EQ(&timed_chip(measured), &measured);
  EXPECT_EQ(measured.l2_latency, 200);
  EXPECT_EQ(measured.l1_latency, default_chip().l1_latency);
}

TEST(Profiles, TheH200HasTheH100sSmsAndQuickerMemory) {
  const Chip& h200 = chip_named("H200");

  EXPECT_EQ(&timed_chip(h200), &h200);
  EXPECT_EQ(h200.warpgroup_latency, default_chip().warpgroup_latency);
  EXPECT_GT(h200.dram_read_bytes, 1.4 * default_chip().dram_read_bytes);
}

TEST(Profiles, AreRefusedInWordsIfNoCardCouldBeSo) {
  const std::pair<std::string, std::string> mistakes[] = {
      {t4_with("Count = 40", "Count = 0"), "`MultiProcessorCount` must be a whole number, 1 or"},
      {t4_with("Count = 40", "Count = 4000000"), "may have 1024 SMs"},
      {t4_with("L2CacheSize = 4", "L2CacheSise = 4"), "did you mean `L2CacheSize`"},
      {t4_with("Optin = 65536", "Optin = 99999"), "more shared memory than its SM"},
      {t4_with("[attributes]", "[measured]\nl1_latency = nan\n[attributes]"), "above 0"},
      {t4_with("[attributes]", "[attribute]"), "no key `attribute`"},
      {t4_with("[attributes]", "[attributes"), "line 6"}};
  for (const auto& [profile, words] : mistakes) {
    EXPECT_THAT([&] { parse_chip(profile, &default_chip()); },
                testing::ThrowsMessage<Failure>(testing::HasSubstr(words)));
  }
}

int blocks_by_nvidias_calculator(const BlockNeeds& block) {
  cudaOccDeviceProp card;
  card.computeMajor = static_cast<int>(chip().architecture / 10);
  card.computeMinor = static_cast<int>(chip().architecture % 10);
  card.maxThreadsPerBlock = static_cast<int>(chip().block_threads);
  card.maxThreadsPerMultiprocessor = static_cast<int>(chip().sm_threads);
  card.regsPerBlock = card.regsPerMultiprocessor = static_cast<int>(chip().sm_registers);
  card.warpSize = kWarpSize;
  card.numSms = static_cast<int>(chip().sms);
  card.sharedMemPerBlock = chip().block_shared_bytes;
  card.sharedMemPerBlockOptin = chip().block_shared_bytes_on_request;
  card.sharedMemPerMultiprocessor = static_cast<std::size_t>(chip().sm_shared_bytes);
  card.reservedSharedMemPerBlock = static_cast<std::size_t>(chip().reserved_shared_bytes);
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = card.maxThreadsPerBlock;
  kernel.numRegs = static_cast<int>(block.registers);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = card.sharedMemPerBlockOptin;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &card, &kernel, &state,
                                              static_cast<int>(block.threads), block.shared_bytes),
      CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, AgreesWithNvidiasCalculatorOnEveryChip) {
  std::mt19937 random(1);
  for (const auto& file : list_files(data_file("chips"))) {
    const ChipInUse in_use(chip_named(file.native(), data_file("chips")));
    for (int trial = 0; trial < 2000; ++trial) {
      const BlockNeeds block{
          .threads = 1 + (random() % 1024 >> trial % 4),
          .registers = 8 + static_cast<unsigned>(random() % 248 >> trial % 3),
          .shared_bytes = random() % chip().block_shared_bytes_on_request >> trial % 19};

      ASSERT_EQ(occupancy_of(block).blocks_per_sm, blocks_by_nvidias_calculator(block))
          << chip().name << ", trial " << trial;
    }
  }
}

TEST(Occupancy, HoldsAsManyBlocksAsTheScarcestResourceAllows) {
  EXPECT_EQ(occupancy_of({.threads = 1024}).resident_blocks(), 264);
  EXPECT_EQ(occupancy_of({.threads = 1, .shared_bytes = 48 << 10}).resident_blocks(), 528);
  EXPECT_EQ(occupancy_of({.threads = 256, .registers = 255}).resident_blocks(), 132);
}

}  // namespace
}  // namespace gpulab
