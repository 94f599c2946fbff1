// Follows the advice that each of the labs' mistakes gets, which must remove its finding.
//
// All the mistakes and their mended twins make one program, so that nvcc runs once.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "judge/run_program.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::judge::advice {
namespace {

struct Mistake {
  std::string call;    // of its entry point
  std::string advice;  // part of the help
  // What a reader makes of it. Advice such as "call `f()` after line 7" needs none.
  std::vector<std::pair<std::string, std::string>> edits;
};

const std::map<std::string, Mistake>& mistakes() {
  const std::string unified = "matmul_init(9, 30, 7); call_on_host(matmul, 9, 30, 7)";
  const std::string plain = "call_on_host(matmul, 20)";
  static const std::map<std::string, Mistake> kAll = {
      {"00-first-kernel/mistakes/no_guard.cu",
       {"call_add(add, 300)", "as in `if (i < n)`", {{"  c[i] =", "  if (i < n) c[i] ="}}}},
      {"00-first-kernel/mistakes/one_huge_block.cu",
       {"call_add(add, 2000)", "blocks", {{"<<<1, n>>>", "<<<(n + 255) / 256, 256>>>"}}}},
      {"01-unified-memory/mistakes/host_pointer_in_kernel.cu",
       {unified, "for `a`, pass a copy in memory from", {{">>>(a, ", ">>>(as, "}}}},
      {"01-unified-memory/mistakes/reads_before_waiting.cu",
       {unified,
        "cudaDeviceSynchronize",
        {{"std::memcpy(c,", "cudaDeviceSynchronize(); std::memcpy(c,"}}}},
      {"01-unified-memory/mistakes/wrong_stride.cu",
       {unified, "`m` or `k`, not by `n`", {{"a[row * n", "a[row * k"}}}},
      {"02-grid-2d/mistakes/adds_into_fresh_memory.cu",
       {plain,
        "clear `dc` with `cudaMemset` before the launch",
        {{"  product<<<", "  cudaMemset(dc, 0, bytes); product<<<"}}}},
      {"02-grid-2d/mistakes/guard_with_and.cu", {plain, "write `||` for `&&` on line 8"}},
      {"03-sgemm/mistakes/loops_over_the_output.cu",
       {"call_sgemm(sgemm, 5, 6, 7)",
        "10: it needs a bound that fits the size",
        {{"i < m * n", "i < k"}}}},
      {"03-sgemm/mistakes/reads_c_when_beta_is_zero.cu",
       {"call_sgemm(sgemm, 5, 6, 7)",
        "do not read `c` when `beta` is 0",
        {{"beta * c[row * ldc + col]", "(beta == 0 ? 0 : beta * c[row * ldc + col])"}}}},
      {"05-tiled/mistakes/no_second_barrier.cu",
       {"call_matmul(matmul, 32, 32, 64)", "call `__syncthreads()` after line 16"}},
      {"05-tiled/mistakes/returns_before_loading.cu",
       {"call_matmul(matmul, 20, 20, 32)",
        "the threads that return on line 11",
        {{"if (row >= m || col >= n) return;", ""},
         {"first + x < k ?", "row < m && first + x < k ?"},
         {"first + y < k ?", "col < n && first + y < k ?"},
         {"  c[row", "  if (row < m && col < n) c[row"}}}},
      {"05-tiled/mistakes/whole_tiles_only.cu",
       {"call_matmul(matmul, 20, 20, 20)",
        "round the number of blocks up",
        {{"n / kTile, m / kTile", "(n + kTile - 1) / kTile, (m + kTile - 1) / kTile"}}}},
      {"06-reduction/mistakes/assumes_alignment.cu",
       {"call_sum(sum, 100, 1)",
        "test the address",
        {{"= reinterpret_cast<const float4*>(values)[i];",
          "= reinterpret_cast<uintptr_t>(values) % 16 == 0 ? reinterpret_cast<const "
          "float4*>(values)[i] : float4{values[4 * i], values[4 * i + 1], values[4 * i + 2], "
          "values[4 * i + 3]};"}}}},
      {"06-reduction/mistakes/total_not_zeroed.cu",
       {"call_sum(sum, 100)",
        "with `cudaMemset` before the launch",
        {{"  add_up<<<", "  cudaMemset(total, 0, 4); add_up<<<"}}}},
      {"06-reduction/mistakes/warp_in_step.cu",
       {"call_sum(sum, 100)", "call `__syncthreads()` after line 15"}},
      {"07-register-tiling/mistakes/one_barrier_one_buffer.cu",
       {"call_matmul(matmul, 128, 128, 16)", "call `__syncthreads()` after line 42"}},
      {"07-register-tiling/mistakes/quad_past_the_edge.cu",
       {"call_matmul(matmul, 1, 1, 2)",
        "test the vector's last element",
        {{"if (col < cols &&", "if (col + 3 < cols &&"}}}},
      {"07-register-tiling/mistakes/trusts_the_pointers.cu",
       {"call_matmul(matmul, 8, 8, 8, 1)",
        "test the address",
        {{"cols % 4 == 0", "reinterpret_cast<uintptr_t>(from) % 16 == 0"}}}},
      {"08-tensor-cores/mistakes/barrier_without_wait.cu",
       {"call_matmul(matmul, 32, 32, 32)", "call `__pipeline_wait_prior(0)` after line 37"}},
  };
  return kAll;
}

std::string text_of(const std::string& mistake) {
  return read_file(data_folder() / "solutions" / mistake);
}

// Empty if its first line names none.
std::string kind_named_in(const std::string& text) {
  std::smatch match;
  const std::string first_line = text.substr(0, text.find('\n'));
  return std::regex_search(first_line, match, std::regex("finding: ([a-z-]+)")) ? match.str(1) : "";
}

std::string mended(const std::string& text, const Mistake& mistake) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line);
  std::smatch said;
  if (std::regex_match(mistake.advice, said, std::regex("call `(.*)` after line (\\d+)"))) {
    lines.at(std::stoul(said[2]) - 1) += said.str(1) + ";";
  } else if (std::regex_match(mistake.advice, said,
                              std::regex("write `(.*)` for `(.*)` on line (\\d+)"))) {
    std::string& line = lines.at(std::stoul(said[3]) - 1);
    line = replace_all(line, said.str(2), said.str(1));
  }
  std::string result = join(lines, "\n");
  for (const auto& [from, to] : mistake.edits) result = replace_all(result, from, to);
  return result;
}

// Its argument is twice a mistake's number, or one more for the twin.
std::filesystem::path write_program(const std::filesystem::path& folder) {
  std::string program = fmt::format(
      "#include <cuda_pipeline.h>\n#include <mma.h>\n#include <cstdint>\n#include <cstring>\n"
      "#include \"{}\"\n#include \"{}\"\n",
      data_file("common/include/cuda_check.h").string(),
      data_file("tests/run/programs/lab_drivers.h").string());
  std::string calls;
  int number = 0;
  for (const auto& [file, mistake] : mistakes()) {
    for (const std::string& text : {text_of(file), mended(text_of(file), mistake)}) {
      write_file(folder / fmt::format("{}.cuh", number), replace_all(text, "#include", "//"));
      program += fmt::format("namespace n{0} {{\n#include \"{0}.cuh\"\nvoid run() {{ {1}; }}\n}}\n",
                             number, mistake.call);
      calls += fmt::format("if (std::atoi(argv[1]) == {0}) n{0}::run();\n", number++);
    }
  }
  write_file(folder / "main.cu", program + "int main(int, char** argv) {\n" + calls + "}\n");
  return folder / "main.cu";
}

// lab_drivers.h can call the answers to labs 00 to 08.
TEST(Advice, IsFollowedForEveryMistakeOfTheFirstNineLabsThatHasAFinding) {
  for (const auto& file : list_files(data_folder() / "solutions")) {
    if (file.parent_path().filename() != "mistakes" || file.string() >= "09") continue;
    EXPECT_EQ(mistakes().contains(file), !kind_named_in(text_of(file)).empty()) << file;
  }
}

TEST(Advice, RemovesTheFindingOfEachMistake) {
  const TempFolder folder;
  const std::filesystem::path program = write_program(folder.path());
  int number = 0;
  const auto helps_of_next = [&](const std::string& kind) {
    const Result result =
        run_program({.files = {program}, .arguments = {std::to_string(number++)}});
    EXPECT_EQ(result.outcome, Outcome::graded) << result.compiler_output;
    std::vector<std::string> helps;
    for (const Finding& finding : result.findings) {
      if (name_of(finding.kind) == kind) helps.push_back(finding.help);
    }
    return helps;
  };

  for (const auto& [file, mistake] : mistakes()) {
    const std::string kind = kind_named_in(text_of(file));
    EXPECT_THAT(helps_of_next(kind), testing::Contains(testing::HasSubstr(mistake.advice))) << file;
    EXPECT_THAT(helps_of_next(kind), testing::IsEmpty()) << file;
  }
}

}  // namespace
}  // namespace gpulab::judge::advice
