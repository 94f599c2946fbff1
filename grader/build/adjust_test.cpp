#include "build/adjust.h"

#include <gmock/gmock.h>

#include <random>

#include "build/toolchain.h"
#include "common/runtime/diversion.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string for_nvcc(const std::string& line) {
  return join(adjusted_for_nvcc(split_words(line)), " ");
}

std::string for_linker(const std::string& line) {
  return replace_all(join(adjusted_for_linker(split_words(line)), " "),
                     "--push-state -Bdynamic " + shared_runtime().native() + " --pop-state",
                     "OURS");
}

TEST(Adjust, KnowsToolsByTheirExecutables) {
  using enum wire::Tool;
  const std::map<std::string, wire::Tool> tools = {
      {"/cuda/bin/nvcc", nvcc},     {"/bin/x86_64-linux-gnu-g++-12", gcc},
      {"/bin/clang-22", clang},     {"/bin/aarch64-conda-linux-gnu-ld.bfd", linker},
      {"/bin/clang-format", other}, {"/bin/x86_64-linux-gnu-gcc-ar-12", other},
      {"/home/me/toy-cc", other},   {"/lib/ld-linux-x86-64.so.2", other}};
  for (const auto& [path, tool] : tools) EXPECT_EQ(wire::tool_at(path), tool) << path;
}

TEST(Adjust, NvccLosesEveryChoiceOfChipButKeepsWhatItPassesOn) {
  const std::string line =
      for_nvcc("-arch native -G --generate-code=arch=compute_75,code=[sm_75] -Xlinker -G a.cu");

  EXPECT_THAT(line, testing::StartsWith("-gencode=arch=compute_90,code=[sm_90,compute_90] "));
  EXPECT_THAT(line, EndsWith("simulator_only.h -Xlinker -G a.cu"));
}

TEST(Adjust, NvccKeepsHoppersOwnTargetEvenFromAFileOfOptions) {
  const TempFolder folder;
  write_file(folder / "options", "-gencode arch=compute_90a,code=sm_90a \"-DA B\"");

  const auto words = adjusted_for_nvcc({"--options-file", folder / "options"});

  EXPECT_THAT(words.front(), HasSubstr("code=[sm_90a,compute_90a]"));
  EXPECT_EQ(words.back(), "-DA B");
}

TEST(Adjust, TheLinkerLosesNvidiasLibrariesAndNoOthers) {
  EXPECT_EQ(for_linker("-s a.o -lcudart_static -l cublas /lib/libcuda.so.1 -lcudadevrt"),
            "a.o OURS OURS OURS -lcudadevrt");
  for (const char* line : {"-s -lcuda_utils libcublas_helpers.a cublas.o", "-o libcurand.so a.o"}) {
    EXPECT_EQ(for_linker(line), line);
  }
}

TEST(Adjust, ASecondAdjustmentOfAnyCommandLineChangesNothing) {
  const std::vector<std::string> words = {"-arch",   "-arch=sm_90a", "-G", "-Xptxas", "-optf",
                                          "@absent", "-lcudart",     "-o", "a.cu",    ""};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> line(random() % 6);
    for (std::string& word : line) word = words[random() % words.size()];

    ASSERT_EQ(adjusted_for_nvcc(adjusted_for_nvcc(line)), adjusted_for_nvcc(line));
    ASSERT_EQ(adjusted_for_linker(adjusted_for_linker(line)), adjusted_for_linker(line));
  }
}

}  // namespace
}  // namespace gpulab::build
