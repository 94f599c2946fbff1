// Students can put any text in an `asm` statement, and any bytes in their object file.
#include <random>

#include "sim/engine/testing/kernel_test.h"
#include "sim/ptx/parser.h"

namespace gpulab::sim::testing {
namespace {

// Splits after every mark that ends a modifier or an operand.
std::vector<std::string> pieces_of(const std::string& text) {
  std::vector<std::string> pieces(1);
  for (const char c : text) {
    const bool is_mark = std::string_view(" \t\n.,;[]{}<>+").find(c) != std::string_view::npos;
    if (is_mark) pieces.emplace_back();
    pieces.back() += c;
    if (is_mark && c != '.') pieces.emplace_back();
  }
  std::erase(pieces, "");
  return pieces;
}

// Mostly swaps a piece for another that starts alike, which often leaves the text readable.
std::string damaged(std::vector<std::string> pieces, std::mt19937& random) {
  const auto any = [&]() -> std::string& { return pieces[random() % pieces.size()]; };
  const std::array extremes{"0", "-1", "3", "2147483648", "9223372036854775807", "_", "!", ""};
  for (unsigned edits = 1 + random() % 12; edits > 0; --edits) {
    std::string& victim = any();
    if (victim.size() < 2) continue;
    std::string other = any();
    for (int tries = 0; tries < 50 && !other.starts_with(victim[0]); ++tries) other = any();
    victim = random() % 8 == 0 ? extremes[random() % extremes.size()] : other;
  }
  return std::accumulate(pieces.begin(), pieces.end(), std::string());
}

// Returns how many kernels ran to their end.
int run_all_kernels(const std::string& ptx) try {
  Rig rig(ptx);
  rig.options.budget = 1000;
  const Address memory = rig.upload(std::vector<int>(1024, 9));
  int finished = 0;
  for (const ir::Function& function : rig.module.code().functions) {
    const Kernel* const kernel = rig.module.kernel(function.name);
    if (kernel == nullptr || kernel->parameters.size() != 2 ||
        kernel->parameters[0].size != sizeof memory ||
        kernel->parameters[1].size != sizeof memory) {
      continue;
    }
    finished += rig.launch(function.name, threads(40), memory, memory).stop == Stop::none ? 1 : 0;
  }
  return finished;
} catch (const Unsupported&) {
  return 0;
}

// For a longer search: --gtest_shuffle --gtest_repeat=1000, in a build with sanitizers.
TEST(DamagedPtx, IsRefusedOrRunsWithinItsBudget) {
  std::mt19937 random(GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed()
                                              : 1);
  int finished = 0;
  for (const char* file : {"/control.ptx", "/flags.ptx", "/races.ptx", "/values.ptx"}) {
    const std::vector<std::string> pieces = pieces_of(text_of(PTX_FOLDER + std::string(file)));
    for (int round = 0; round < 40; ++round) finished += run_all_kernels(damaged(pieces, random));
  }
  EXPECT_GT(finished, 0);
}

}  // namespace
}  // namespace gpulab::sim::testing
