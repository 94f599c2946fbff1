#include "sim/ptx/linker.h"

#include <gmock/gmock.h>

namespace gpulab::sim::ptx {
namespace {

const std::vector<std::string> kTwoFiles = {R"(
.extern .func (.param .b32 result) helper();
.extern .global .u32 total;
.weak .global .u32 counter;
.global .b8 $str[1] = {1};
.visible .entry kernel() { .reg .b64 %a; .loc 1 10 1
  mov.u64 %a, $str; }
.file 1 "first.cu"
)",
                                            R"(
.visible .global .u32 total = 3;
.weak .global .u32 counter;
.global .b8 $str[1] = {2};
.visible .func (.param .b32 result) helper() { .reg .b64 %a; .loc 1 20 1
  mov.u64 %a, $str; }
.file 1 "second.cu"
)"};

TEST(Linker, PutsDefinitionsInThePlaceOfDeclarationsAndKeepsOneOfEachWeakName) {
  const ir::Module whole = link(kTwoFiles);

  ASSERT_EQ(whole.functions.size(), 2U);
  EXPECT_TRUE(whole.functions[0].is_defined);
  ASSERT_EQ(whole.variables.size(), 4U);
  EXPECT_EQ(whole.variables[0].initializer.at(0).value, 3);
}

TEST(Linker, LeavesEachFunctionItsOwnFilesNamesAndLines) {
  const ir::Module whole = link(kTwoFiles);

  for (const ir::Function& function : whole.functions) {
    const ir::Instruction& move = function.instructions.at(0);
    const auto text =
        std::ranges::find(whole.variables, move.operands.at(1).name, &ir::Variable::name);
    ASSERT_NE(text, whole.variables.end());
    EXPECT_EQ(text->initializer.at(0).value, function.is_kernel ? 1 : 2);
    EXPECT_EQ(whole.locate(move.source).file, function.is_kernel ? "first.cu" : "second.cu");
  }
}

}  // namespace
}  // namespace gpulab::sim::ptx
