#include "sim/ptx/parser.h"

#include <gmock/gmock.h>

namespace gpulab::sim::ptx {
namespace {

using namespace ir;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Module parse_kernel(const std::string& body, const std::string& rest = "") {
  return parse(".version 8.0\n.target sm_90\n.visible .entry k(.param .u64 p) {\n" + body +
               "\n}\n" + rest);
}

TEST(PtxParser, ReadsAnInstructionsGuardModifiersAndOperands) {
  const Module module = parse_kernel(
      ".reg .pred %p<2>; .reg .f32 %f<3>; .reg .b64 %rd<2>;"
      "@!%p1 ld.global.v2.f32 {%f1, %f2}, [%rd1+-8];");
  const Instruction& load = module.functions.at(0).instructions.at(0);

  EXPECT_EQ(load.spelling, "ld.global.v2.f32");
  EXPECT_EQ(load.space, Space::global);
  EXPECT_TRUE(load.guard.value_or(Operand{}).negated);
  EXPECT_EQ(load.registers_written().size(), 2);
  EXPECT_EQ(load.registers_read().size(), 2);
  EXPECT_EQ(load.operands.at(1).value, -8);
}

TEST(PtxParser, GivesOrdersAndScopesAsTheIsaDefinesThem) {
  const auto meaning_of = [](const std::string& text) {
    const Instruction one = parse_kernel(text + ";").functions[0].instructions[0];
    return std::tuple(one.opcode, one.order, one.scope);
  };

  EXPECT_EQ(meaning_of("atom.add.u32"), std::tuple(Opcode::atom, Order::relaxed, Scope::device));
  EXPECT_EQ(meaning_of("ld.acquire.cta.b32"), std::tuple(Opcode::ld, Order::acquire, Scope::block));
  EXPECT_EQ(meaning_of("membar.cta"), std::tuple(Opcode::fence, Order::acq_rel, Scope::block));
  EXPECT_EQ(meaning_of("fence.sc.sys"), std::tuple(Opcode::fence, Order::acq_rel, Scope::system));
  EXPECT_EQ(std::get<Opcode>(meaning_of("barrier.cta.red.or.pred")), Opcode::bar_red);
}

TEST(PtxParser, KeepsAModifierThatItDoesNotKnow) {
  const Module module = parse_kernel("ld.global.L2::128B.mmio.b32;");

  EXPECT_THAT(module.functions[0].instructions[0].modifiers, ElementsAre(Modifier::unknown));
}

TEST(PtxParser, ReadsNumbersInEveryBase) {
  const Module module =
      parse_kernel("x 10, 010, 0x10, 0b10, -1U, 0f3F800000, -0d3FF0000000000000;");
  std::vector<std::uint64_t> values;
  for (const Operand& operand : module.functions[0].instructions[0].operands) {
    values.push_back(operand.value);
  }

  EXPECT_THAT(values, ElementsAre(10, 8, 16, 2, ~0ULL, 0x3f800000, 0xbff0000000000000));
}

TEST(PtxParser, TakesAnExpressionWhereverItTakesAValue) {
  const Module module =
      parse_kernel(".reg .b64 a; x (1 << 22) - 1, !5, {2*3}, [a + 4*8]; call f, (7|8);",
                   ".global .u8 bytes[] = {1 + 1, 0xFF00(0x1234 + 1)};");
  const auto& code = module.functions[0].instructions;

  EXPECT_EQ(code[0].operands.at(0).value, 0x3fffff);
  EXPECT_EQ(code[0].operands.at(1).value, 0);
  EXPECT_EQ(code[0].operands.at(2).parts.at(0).value, 6);
  EXPECT_EQ(code[0].operands.at(3).value, 32);
  EXPECT_EQ(code[1].operands.at(1).parts.at(0).value, 15);
  EXPECT_EQ(module.variables[0].initializer.at(0).value, 2);
  EXPECT_EQ(module.variables[0].initializer.at(1).value, 0x12);
}

TEST(PtxParser, GivesARegisterInAnInnerScopeItsOwnNumber) {
  const Module module =
      parse_kernel(".reg .b32 t; mov.b32 t, 1; { .reg .b32 t; mov.b32 t, 2; } mov.b32 t, 3;");
  const auto& code = module.functions[0].instructions;

  EXPECT_NE(code[0].operands[0].index, code[1].operands[0].index);
  EXPECT_EQ(code[0].operands[0].index, code[2].operands[0].index);
}

TEST(PtxParser, ResolvesLabelsInBothDirections) {
  const Module module = parse_kernel("bra later; earlier: ret; later: bra earlier;");
  const auto& code = module.functions[0].instructions;

  EXPECT_EQ(code[0].operands[0].index, 2);
  EXPECT_EQ(code[2].operands[0].index, 1);
  EXPECT_TRUE(code[1].is_branch_target);
}

TEST(PtxParser, PutsInlinedLibraryCodeOnItsCallersLine) {
  const Module module =
      parse_kernel(".loc 1 7 3\n.loc 2 99 1, function_name f, inlined_at 1 7 3\nret;",
                   ".file 1 \"mine.cu\"\n.file 2 \"/cuda/bin/../include/sm_30_intrinsics.hpp\"");
  const Location at = module.locate(module.functions[0].instructions[0].source);

  EXPECT_EQ(at.file, "mine.cu");
  EXPECT_EQ(at.line, 7);
}

TEST(PtxParser, NamesTheLineThatItCannotRead) {
  EXPECT_THAT([] { parse_kernel("ret;\nmov.b32 [;"); },
              ThrowsMessage<Unsupported>(HasSubstr("line 5")));
}

TEST(PtxParser, RefusesNestingAndSizesBeyondAnyRealKernel) {
  EXPECT_THROW(parse_kernel("mov.b32 " + std::string(100000, '{')), Unsupported);
  EXPECT_THROW(parse_kernel(std::string(100000, '{')), Unsupported);
  EXPECT_THROW(parse_kernel(".shared .b64 s[4294967296][4294967296];"), Unsupported);
}

TEST(PlainName, DropsScopesAndParameters) {
  EXPECT_EQ(plain_name("_Z5tiledIfLi16EEvPT_"), "tiled<float, 16>");
  EXPECT_EQ(plain_name("_ZZ1kPiE4tile"), "tile");
  EXPECT_EQ(plain_name("add"), "add");
  EXPECT_EQ(plain_name("__nv_static_23__c2de202b_4_a_cu__Z1kPi__Z4fillv"), "fill");
}

}  // namespace
}  // namespace gpulab::sim::ptx
