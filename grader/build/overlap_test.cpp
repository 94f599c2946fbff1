#include "build/overlap.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/files.h"
#include "support/process.h"

namespace gpulab::build {
namespace {

// Each tool says its name. A front end makes the id that it is set to, or else says which it read.
constexpr const char* kFakeTool = R"sh(#!/bin/sh
name=${0##*/}
[ "$name" != "$FAILING" ] || { echo "$name fails"; exit 1; }
case "$name $*" in
  "cudafe++ "*) printf host > module_id; echo "$name" ;;
  *--gen_module_id_file*) printf "$DEVICE_ID" > "$2"; echo "$name early" ;;
  "cicc "*) echo "$name for $(cat "$2")" ;;
  *) echo "$name $2" ;;
esac
)sh";

constexpr std::string_view kSteps = R"(#$ gcc -E host
#$ cudafe++ --gen_module_id_file --module_id_file_name "module_id"
#$ gcc -E device
#$ cicc --module_id_file_name "module_id" -o "unit.ptx"
#$ ptxas -arch=sm_90 "unit.ptx"
)";

std::string log_of_steps(std::string_view device_id, std::string_view failing = "") {
  const TempFolder folder;
  for (const char* name : {"gcc", "cudafe++", "cicc", "ptxas"}) {
    write_scratch_file(folder / name, kFakeTool);
    permissions(folder / name, std::filesystem::perms::owner_all);
  }
  const std::string dry_run =
      fmt::format("#$ PATH={}:/usr/bin:/bin\n#$ _SPACE_= \n#$ DEVICE_ID={}\n#$ FAILING={}\n{}",
                  folder.path().native(), device_id, failing, kSteps);
  const Captured run = run_command(
      {.arguments = {"/bin/sh", "-c", "trap wait EXIT\n" + overlapped_steps(dry_run).value_or("")},
       .folder = folder.path()});
  EXPECT_EQ(run.exit.ok(), failing.empty());
  return run.out;
}

TEST(OverlappedSteps, PrintWhatNvccWouldInItsOrder) {
  EXPECT_EQ(log_of_steps("host"), "gcc host\ncudafe++\ngcc device\ncicc early\nptxas unit.ptx\n");
}

TEST(OverlappedSteps, CompileForTheDeviceAgainIfItsModuleIdDiffers) {
  EXPECT_EQ(log_of_steps("other"),
            "gcc host\ncudafe++\ngcc device\ncicc for host\nptxas unit.ptx\n");
}

TEST(OverlappedSteps, EndAtTheFirstThatFails) {
  EXPECT_EQ(log_of_steps("host", "cudafe++"), "gcc host\ncudafe++ fails\n");
  EXPECT_EQ(log_of_steps("host", "cicc"), "gcc host\ncudafe++\ngcc device\ncicc fails\n");
}

TEST(OverlappedSteps, AreLeftToNvccIfItWarnsOrHasOtherSteps) {
  EXPECT_FALSE(overlapped_steps(fmt::format("nvcc warning : old option\n{}", kSteps)));
  EXPECT_FALSE(overlapped_steps(fmt::format("#$ gcc -E first\n{}", kSteps)));
  EXPECT_FALSE(overlapped_steps(""));
}

}  // namespace
}  // namespace gpulab::build
